# Dell, Jones and Olken (2012), Table 2, column 2: growth on temperature, in rich and poor countries.
# Their coefficients are from a public replication, prantoine/DellReplicate.jl on GitHub.
# Take climate_panel.dta from the authors' archive,
# https://scholar.harvard.edu/files/dell/files/aej_mac2010-0092-reproduction.zip, and run:
#   python dell_2012_sample.py climate_panel.dta
#   heatwave-econ run --configfile dell_2012_growth.yaml
dataset: rich_and_poor
datasets:
  rich_and_poor:
    label: Dell, Jones and Olken's panel
    weather:
      source: features
      path: &panel dell_2012_sample.csv
      id_column: fips60_06
      name_column: country
      parent_column: parent # joins countries that were once one
      unit: country
      parent_unit: parent country
      features:
        temp: {column: wtem, unit: °C, words: mean temperature}
    outcome: {path: *panel, id_column: fips60_06, value_column: g, name: growth in GDP per person, unit: percentage points}
    covariates: {path: *panel, id_column: fips60_06}

panel: {transform: level, lags: 0} # the outcome is already a growth rate
model:
  response: temp
  by: poor
  effects: [region, area*year, poor*year] # an area is one of six parts of the world
  cluster: [parent, area*year]
report: {title: "Do hot years slow growth in poor countries?"}
