# Homes' use of electricity on heating and cooling degree days, by US state and month.
# Sales are from EIA's form 861M (https://www.eia.gov/electricity/data/eia861m/), joined in one table
# with the columns year, month, state and residential_mwh. For the years from 2010, its workbook
# reads as published: see docs/tables.md. The states' outlines need postal codes, as in the Census
# Bureau's column STUSPS. docs/findings.md describes the weather.
#   heatwave-econ run --configfile electricity.yaml
dataset: electricity
datasets:
  electricity:
    label: NOAA stations
    weather: {source: file, path: weather.nc} # a grid of daily highs and lows
    regions: {path: states.gpkg, id_column: state, unit: state}
    outcome:
      path: eia_sales.csv.gz
      value_column: residential_mwh
      name: residential electricity sales
      unit: MWh

time: month
years: {first: 1990, last: 2021}
heatwaves: null
indices:
  dd: {kind: degree_days, variable: tmean, edges: [18], under: true} # heating, and cooling
panel: {transform: log, lags: 0}
model: {response: dd, effects: [region*month, region*year, year*month], cluster: [region]}
report: {title: "How much electricity do hot and cold days use?"}
