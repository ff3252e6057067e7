# Burke, Hsiang and Miguel (2015): growth on temperature and its square. The panel is
# data/input/GrowthClimateDataset.csv in the authors' archive, https://purl.stanford.edu/wb587wt4560.
# Their coefficients are from data/output/estimatedCoefficients.csv, as copied in the GitHub
# repository greenguy33/environmental-bayesian-modeling.
#   heatwave-econ run --configfile burke_2015_growth.yaml
dataset: growth
datasets:
  growth:
    label: Burke, Hsiang and Miguel's panel
    weather:
      source: features
      path: &panel GrowthClimateDataset.csv
      id_column: iso
      name_column: countryname
      unit: country
      features:
        temp: {column: UDel_temp_popweight, degree: 2, unit: °C, words: mean temperature}
        rain: {column: UDel_precip_popweight, degree: 2, scale: 0.001, unit: m, words: rain}
    outcome:
      path: *panel
      id_column: iso
      value_column: growthWDI
      name: growth in GDP per person
      unit: fraction # 0.01 is one percent

panel: {transform: level, lags: 0} # the outcome is already a growth rate
model: {response: temp, controls: [rain], trends: region, trend_degree: 2, cluster: [region]}
report: {title: "Is there a best temperature for growth?"}
