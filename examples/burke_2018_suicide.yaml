# Burke and others (2018): the suicide rate on the month's temperature, in US counties.
# The rates are the authors' (https://github.com/sheftneal/NCC2018), saved with the columns fips,
# year, month, rate and population. The rate is the mean of the men's and the women's in
# inputs/SuicideCountyMonth_Gender_AgeAdj_FullPeriod.rds, and the population is the Census of 2010's.
# Their own regression reads another file, with its own weights. Their figure is the mean of
# inputs/bootstrap_runs/BootstrapMainModel_us.csv. docs/findings.md describes the weather.
# Outlines are the Census Bureau's, from https://www2.census.gov/geo/tiger/GENZ2018/shp/.
#   heatwave-econ run --configfile burke_2018_suicide.yaml
dataset: suicide
datasets:
  suicide:
    label: NOAA stations
    weather: {source: file, path: weather.parquet} # by county and day, with rain; or a grid
    counties: {path: cb_2018_us_county_5m.zip, combine_areas: false}
    outcome: {path: suicide_rates.parquet, value_column: rate, name: the suicide rate, unit: "deaths per 100,000"}

time: month
years: {first: 1968, last: 2004}
heatwaves: null
indices:
  temp: {kind: mean, variable: tmean}
  wet: {kind: total, variable: rain}
panel: {transform: level, lags: 0}
model:
  response: temp
  controls: [wet]
  effects: [region*month, parent*year]
  weights: population
  cluster: [region]
report:
  title: Do warmer months raise the suicide rate?
  by_region: false # keeps each county's rate out of the maps, the report and the package
