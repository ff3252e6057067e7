# Income over 1970-2019, with an effect that may run through farms. Needs no account.
# Make farm_share.csv first (it downloads BEA's table CAINC4, or takes the path of a copy):
#   python farm_share.py
#   heatwave-econ run --cores 8 --configfile long_study.yaml
dataset: long
datasets:
  long:
    weather: {source: nclimgrid} # from 1951, which leaves 19 years for the first baseline
    income: https://apps.bea.gov/regional/histdata/releases/1122lapi/CAINC1.zip # from 1969
    cpi: https://fred.stlouisfed.org/graph/fredgraph.csv?id=CPIAUCSL
    counties: https://www2.census.gov/geo/tiger/GENZ2018/shp/cb_2018_us_county_500k.zip
    covariates: farm_share.csv

years: {first: 1970, last: 2019} # growth and its two lags are known from 1972
heatwaves: {baseline_years: 19}
model: {exposures: [farm_share]}
report: {title: Do heatwaves lower income where farming matters?}
