# How do corn yields respond to a day's temperature, and which form fits best? Beside the files:
#   heatwave-econ run --configfile corn_curve.yaml
dataset: corn
datasets:
  corn:
    label: NOAA stations
    weather: {source: file, path: weather.parquet} # by county and day, with rain; or a grid
    counties: {path: cb_2018_us_county_5m.zip, combine_areas: false} # NASS keeps cities apart
    outcome: # USDA NASS's county yields
      path: corn_county_yield.csv
      value_column: yield_bu_acre
      name: corn yield
      missing: [0]

years: {first: 1980, last: 2019}
seasons: {growing: [4, 9]}
heatwaves: {measures: [days_growing, excess_growing]}
indices: # each is ranked on held-out years, beside the leading heatwave feature
  spl: {kind: spline, variable: tmax, knots: [15, 22, 28, 34], season: growing}
  poly: {kind: polynomial, variable: tmax, degree: 4, season: growing}
  bins: {kind: bins, variable: tmax, edges: [15, 18, 21, 24, 27, 30, 33, 36], omit: 25, season: growing}
  dd: {kind: degree_days, edges: [10, 29], season: growing}
  wet: {kind: total, variable: rain, degree: 2, season: growing}
panel: {transform: log, lags: 0}
model: {response: spl, controls: [wet]} # the spline is named in advance, so nothing is searched
report: {title: "How do corn yields respond to temperature?"}
