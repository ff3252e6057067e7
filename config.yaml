# yaml-language-server: $schema=config.schema.json
# The published study's settings. Edit them here, or override some with `--configfile mine.yaml`.
# docs/settings.md explains each one.

dataset: sample # which entry below to study; era5 regenerates the paper

datasets:
  sample: # made from a seed; needs no network
    weather: {source: synthetic}
  era5: # needs an Earth Engine account
    weather: {source: earthengine, project: null} # or set EARTHENGINE_PROJECT
    income: &income https://apps.bea.gov/regional/histdata/releases/1122lapi/CAINC1.zip
    cpi: &cpi https://fred.stlouisfed.org/graph/fredgraph.csv?id=CPIAUCSL
    counties: &counties https://www2.census.gov/geo/tiger/GENZ2018/shp/cb_2018_us_county_500k.zip
    population: &population https://www2.census.gov/geo/docs/reference/cenpop2010/tract/CenPop2010_Mean_TR.txt
  era5_open: # the same weather with no account, from a public store; a far larger download
    weather: {source: era5_open}
    income: *income
    cpi: *cpi
    counties: *counties
    population: *population
  nclimgrid: # NOAA's county averages: real weather, no account
    weather: {source: nclimgrid}
    income: *income
    cpi: *cpi
    counties: *counties
    population: *population
  # mine:
  #   label: my weather # what the paper calls the weather
  #   weather: {source: file, path: weather/*.nc} # a file, a folder or a pattern
  #   income: CAINC1.zip # each of these is a path or a URL
  #   cpi: CPIAUCSL.csv
  #   counties: cb_2018_us_county_5m.zip
  # my_panel: # ready features by region and period: no daily weather, and outlines only for maps
  #   weather: {source: features, path: panel.csv, features: {temp: {degree: 2, unit: °C}}}
  #   outcome: {path: panel.csv, value_column: gdp}

years: {first: auto, last: auto} # auto is 2000 to 2019, or the years of a ready table
time: year # or quarter or month: what a row is. Whole years stay the blocks of every test.

heatwaves: # every combination of the first five lists is one definition; null measures none
  variables: [tmax, tmin]
  percentiles: [90, 95]
  window_days: [5, 15] # odd: centred on the calendar day
  min_days: [3, 6]
  baselines: [fixed, moving]
  baseline_years: 20
  # By month or quarter, this very list stands for days, longest and count.
  measures: [days, longest, count, days_q1, days_q2, days_q3, count_q1, count_q2, count_q3]
  quantile_type: 7 # 7 is NumPy's linear rule; 8 is that of ETCCDI and xclim
  remove_seasonal_cycle: false
  cross_new_year: false # true lets a heatwave run on into January
  max_missing_days: 0 # a place's year, quarter or month with more is missing
  baseline_period: null # such as [1981, 2010]: pins the fixed baseline to those years
  cold_percentiles: [] # such as [5]: cold spells, below them
  above: {} # such as {tmax: [35]}: spells above fixed thresholds, in °C
  below: {} # such as {tmin: [0]}

seasons: {} # such as {growing: [4, 9]}: first and last month; days_growing is then a measure

indices: {} # the field's usual measures; each entry is one group in selection
# indices:
#   dd: {kind: degree_days, edges: [10, 29], season: growing}
#   poly: {kind: polynomial, variable: tmean, degree: 4}
#   spl: {kind: spline, variable: tmean, knots: [0, 10, 20, 30]}
#   wet: {kind: total, variable: rain, degree: 2, season: growing}

aggregation:
  level: cell # cell: find heatwaves, then average; region: average temperature first
  weights: area # or population, or the path of a raster such as cropland

panel:
  transform: growth # or change, log, level; features are differenced with the first two
  base_year: 2015 # of real dollars
  lags: 2 # of the outcome, in periods
  trim_percentiles: [1, 99] # of growth or change; null keeps every row
  exclude_states: [AK, HI, DC] # of a dataset with `counties`
  parents: [] # study only these states, or other parents
  exclude_parents: []

model:
  feature: null # name one in advance, to skip the search
  response: null # or name a whole index, such as its bins: no search, and one joint test
  effects: auto # or a list such as [region*month, parent*year]; covariates may be named too
  time_effects: year # parent_year adds an effect for each parent in each year
  trends: none # or trends by region or by parent
  trend_degree: 1 # 2 makes them quadratic
  weather_lags: auto # or the number of earlier periods whose weather enters the estimate
  weights: equal # or population, or a column of the covariates or the outcome's table
  cluster: [] # such as [region]: an error of your choice, shown beside the default one
  by: null # a column of the covariates table: a slope for each value, and a test of equality
  family: linear # or poisson, for counts, with the population as exposure
  covariates: [] # columns of the dataset's covariates table to force into the model, as they are
  controls: [] # features, indices or covariates to force in, transformed as the candidates are
  exposures: [] # columns of the covariates table that the effect may be in proportion to
  jackknife: false # half-panel correction of the bias that lags and county effects cause
  horizon: 5 # periods over which the effect of one period's weather is followed

selection:
  penalty: auto # Group LASSO's; auto lies between the first two definitions to enter
  sparse_penalty: auto # Sparse Group LASSO's
  alpha: 0.465 # the lasso share of the sparse penalty
  lags: penalised # or projected
  path_penalties: 100
  zero_tolerance: 1.0e-6 # asgl's: a smaller coefficient is zero
  max_residual: 1.0e-4 # a fit further than this from optimality stops the run

inference:
  seed: 1
  level: 0.05
  conley_km: [250, 500, 1000]
  sign_flips: 9999 # for the search-adjusted test and the wild bootstrap
  resamples: 1000 # of states, and of years
  placebos: 999

report:
  title: Which heatwaves matter for the economy?
  authors: []
  map_day: 2019-06-21 # the map of one day; outside the study years, the nearest of them is shown
  hot_degc: 35
  map_year: 2012 # the heatwave maps; likewise
  stata: false # true also writes the panel as panel.dta, with a codebook
  by_region: true # false keeps every region's own outcome out of the maps, the report and the package

robustness: # `snakemake robustness`: each variant overrides settings above; null drops one
  no_trimming: {panel: {trim_percentiles: null}}
  no_lags: {panel: {lags: 0}}
  lags_projected_out: {selection: {lags: projected}}
  half_panel_jackknife: {model: {jackknife: true}}
  population_weighted_cells: {aggregation: {weights: population}}
  population_weighted_counties: {model: {weights: population}}
  state_by_year_effects: {model: {time_effects: state_year}}
  regional_trends: {model: {trends: region}}
  type_8_quantiles: {heatwaves: {quantile_type: 8}}
  seasonal_cycle_removed: {heatwaves: {remove_seasonal_cycle: true}}
  county_level_temperature: {aggregation: {level: county}}
  quarterly_measures:
    heatwaves:
      measures:
        [days_q1, days_q2, days_q3, longest_q1, longest_q2, longest_q3, count_q1, count_q2, count_q3]
  against_the_usual_measures:
    indices:
      usual_bins: {kind: bins, variable: tmean, edges: [0, 5, 10, 15, 20, 25, 30]}
      usual_degree_days: {kind: degree_days, edges: [10, 29]}
      usual_mean: {kind: mean, variable: tmean, degree: 2}
    model: {controls: [..., usual_bins, usual_degree_days, usual_mean]} # ... keeps those above
  with_rain:
    indices: {usual_rain: {kind: total, variable: rain, degree: 2}}
    model: {controls: [..., usual_rain]}

compare: [] # `snakemake compare`: the datasets to put beside `dataset`

# The other optional sections have these defaults. Uncomment a section to change them.
# methods: # `snakemake methods`
#   seed: 1
#   folds: 5 # of whole years
#   trees: 200
#   climate_regions: 5
# warming: # `snakemake warming`; a dataset's `warming` key adds climate models
#   degrees: [1, 2, 3] # °C added to every day
#   add_up: false # true totals an outcome that is a count, such as deaths, over the regions
# adaptation: # `snakemake adaptation`
#   periods: 2 # equal spans of years, or a list such as [[1970, 1994], [1995, 2019]]
#   climates: 3 # sets of regions, by usual temperature
#   long_difference: null # two windows, such as [[1978, 1982], [1998, 2002]]; null takes the first and last years
#   east_of: null # a longitude, such as -100, for the long difference only
# joint_extremes: # `snakemake joint_extremes`
#   seed: 1 # of the pairs drawn
#   spans: 3 # of years, as environments
#   by_parent: true # parents are environments too
#   covariates: null # up to five columns of the dataset's covariates; null takes all

tiles: 1 # jobs that share the cells between them; raise it on a cluster

dataset_defaults: # what an entry under `datasets` gets unless it says otherwise
  income: {deflate: true}
  outcome: {deflate: false}
  channel: {deflate: false} # a second outcome, for `snakemake channel`
  counties: {combine_areas: true} # join counties as BEA does
  weather:
    synthetic: {seed: 1, effect: -0.5} # percentage points of growth per planted heatwave
    file: {utc_offset_hours: 0} # of the days that hourly data are cut into
    earthengine:
      collection: era5 # or era5_land
      utc_offset_hours: 0 # such as -6 for Central Standard Time; the paper's days are UTC
      cell_positions: auto # or as_published
      parallel_requests: 4
      timeout_seconds: 330
      retries: 5
      url: https://earthengine.googleapis.com
    era5_open:
      utc_offset_hours: 0
      snapshot: null # the newest at the first download, and that one from then on
      parallel_requests: 8
      timeout_seconds: 300
      retries: 5
      url: https://s3.us-east-1.amazonaws.com/earthmover-icechunk-era5/icechunkV2 # host/bucket/prefix
      region: us-east-1
    nclimgrid:
      shift_tmax: true # NOAA dates a maximum, and rain, by the morning after
      timeout_seconds: 120
      retries: 5
      url: https://www.ncei.noaa.gov/data/nclimgrid-daily/access/averages

downloads: {timeout_seconds: 25, retries: 5} # of income, prices, outlines and population
