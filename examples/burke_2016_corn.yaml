# Burke and Emerick (2016): corn east of 100°W, as a yearly panel and as a long difference.
# Yields and acres are USDA NASS's (https://quickstats.nass.usda.gov), with the columns fips, year,
# yield_bu_acre and acres_harvested. Outlines are the Census Bureau's, from
# https://www2.census.gov/geo/tiger/GENZ2018/shp/. docs/findings.md describes the weather.
# The authors' figures are the means of the bootstraps in their output files. They count their lower
# degree days from 0 °C, let rain's slope change at 42 cm, and weight the panel by the acres of
# 1978-2002. Here a county is east of 100°W if the centre of its outline is.
#   heatwave-econ run all adaptation --configfile burke_2016_corn.yaml
dataset: corn
datasets:
  corn:
    label: NOAA stations
    weather: {source: file, path: weather.parquet} # by county and day, with rain; or a grid
    counties: {path: cb_2018_us_county_5m.zip, combine_areas: false, east_of: -100}
    outcome:
      path: &corn corn_county_yield.csv
      value_column: yield_bu_acre
      name: corn yield
      unit: bushels per acre
      missing: [0]
    covariates: {path: *corn, average_years: [1978, 1982]} # the early acres, in every year

years: {first: 1978, last: 2002}
seasons: {growing: [4, 9]}
heatwaves: null
indices:
  dd: {kind: degree_days, edges: [10, 29], season: growing}
  wet: {kind: total, variable: rain, degree: 2, season: growing}
panel: {transform: log, lags: 0}
model: {response: dd, controls: [wet], weights: acres_harvested, cluster: [parent]}
adaptation: {long_difference: [[1978, 1982], [1998, 2002]]}
report: {title: "Does heat harm corn less when it lasts?"}
