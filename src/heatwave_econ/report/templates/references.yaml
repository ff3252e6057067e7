# What the templates can cite. Only the works that a paper cites are listed in it.
akyapi2023:
  authors: Akyapı, B.
  year: 2023
  title: "Machine learning and feature selection: Applications in economics and climate change"
  journal: Environmental Data Science

# Weather and the economy
burke2015:
  authors: Burke, M. and Hsiang, S. M. and Miguel, E.
  year: 2015
  title: Global non-linear effect of temperature on economic production
  journal: Nature
  volume: 527
  pages: 235–239
burke2016:
  authors: Burke, M. and Emerick, K.
  year: 2016
  title: "Adaptation to climate change: Evidence from US agriculture"
  journal: "American Economic Journal: Economic Policy"
  volume: 8
  pages: 106–140
dell2012:
  authors: Dell, M. and Jones, B. F. and Olken, B. A.
  year: 2012
  title: "Temperature shocks and economic growth: Evidence from the last half century"
  journal: "American Economic Journal: Macroeconomics"
  volume: 4
  pages: 66–95
dell2014:
  authors: Dell, M. and Jones, B. F. and Olken, B. A.
  year: 2014
  title: What do we learn from the weather? The new climate–economy literature
  journal: Journal of Economic Literature
  volume: 52
  pages: 740–798
kahn2021:
  authors: Kahn, M. E. and Mohaddes, K. and Ng, R. N. C. and Pesaran, M. H. and Raissi, M. and Yang, J.-C.
  year: 2021
  title: "Long-term macroeconomic effects of climate change: A cross-country analysis"
  journal: Energy Economics
  volume: 104
  pages: 105624
perkins2013:
  authors: Perkins, S. E. and Alexander, L. V.
  year: 2013
  title: On the measurement of heat waves
  journal: Journal of Climate
  volume: 26
  pages: 4500–4517
schlenker2009:
  authors: Schlenker, W. and Roberts, M. J.
  year: 2009
  title: Nonlinear temperature effects indicate severe damages to U.S. crop yields under climate change
  journal: Proceedings of the National Academy of Sciences
  volume: 106
  pages: 15594–15598

# Selection and inference
cameron2008:
  authors: Cameron, A. C. and Gelbach, J. B. and Miller, D. L.
  year: 2008
  title: Bootstrap-based improvements for inference with clustered errors
  journal: Review of Economics and Statistics
  volume: 90
  pages: 414–427
cameron2011:
  authors: Cameron, A. C. and Gelbach, J. B. and Miller, D. L.
  year: 2011
  title: Robust inference with multiway clustering
  journal: Journal of Business & Economic Statistics
  volume: 29
  pages: 238–249
canay2017:
  authors: Canay, I. A. and Romano, J. P. and Shaikh, A. M.
  year: 2017
  title: Randomization tests under an approximate symmetry assumption
  journal: Econometrica
  volume: 85
  pages: 1013–1030
conley1999:
  authors: Conley, T. G.
  year: 1999
  title: GMM estimation with cross sectional dependence
  journal: Journal of Econometrics
  volume: 92
  pages: 1–45
dhaene2015:
  authors: Dhaene, G. and Jochmans, K.
  year: 2015
  title: Split-panel jackknife estimation of fixed-effect models
  journal: Review of Economic Studies
  volume: 82
  pages: 991–1030
hansen2011:
  authors: Hansen, P. R. and Lunde, A. and Nason, J. M.
  year: 2011
  title: The model confidence set
  journal: Econometrica
  volume: 79
  pages: 453–497
hyndman1996:
  authors: Hyndman, R. J. and Fan, Y.
  year: 1996
  title: Sample quantiles in statistical packages
  journal: The American Statistician
  volume: 50
  pages: 361–365
nickell1981:
  authors: Nickell, S.
  year: 1981
  title: Biases in dynamic models with fixed effects
  journal: Econometrica
  volume: 49
  pages: 1417–1426
romano2005:
  authors: Romano, J. P. and Wolf, M.
  year: 2005
  title: Stepwise multiple testing as formalized data snooping
  journal: Econometrica
  volume: 73
  pages: 1237–1282
simon2013:
  authors: Simon, N. and Friedman, J. and Hastie, T. and Tibshirani, R.
  year: 2013
  title: A sparse-group lasso
  journal: Journal of Computational and Graphical Statistics
  volume: 22
  pages: 231–245
yuan2006:
  authors: Yuan, M. and Lin, Y.
  year: 2006
  title: Model selection and estimation in regression with grouped variables
  journal: Journal of the Royal Statistical Society, Series B
  volume: 68
  pages: 49–67

# Second opinions
anderson1949:
  authors: Anderson, T. W. and Rubin, H.
  year: 1949
  title: Estimation of the parameters of a single equation in a complete system of stochastic equations
  journal: Annals of Mathematical Statistics
  volume: 20
  pages: 46–63
hartford2017:
  authors: Hartford, J. and Lewis, G. and Leyton-Brown, K. and Taddy, M.
  year: 2017
  title: "Deep IV: A flexible approach for counterfactual prediction"
  journal: Proceedings of Machine Learning Research
  volume: 70
  pages: 1414–1423
athey2019:
  authors: Athey, S. and Tibshirani, J. and Wager, S.
  year: 2019
  title: Generalized random forests
  journal: Annals of Statistics
  volume: 47
  pages: 1148–1178
belloni2014:
  authors: Belloni, A. and Chernozhukov, V. and Hansen, C.
  year: 2014
  title: Inference on treatment effects after selection among high-dimensional controls
  journal: Review of Economic Studies
  volume: 81
  pages: 608–650
belloni2016:
  authors: Belloni, A. and Chernozhukov, V. and Hansen, C. and Kozbur, D.
  year: 2016
  title: Inference in high-dimensional panel models with an application to gun control
  journal: Journal of Business & Economic Statistics
  volume: 34
  pages: 590–605
breiman2001:
  authors: Breiman, L.
  year: 2001
  title: Random forests
  journal: Machine Learning
  volume: 45
  pages: 5–32
buhlmann2003:
  authors: Bühlmann, P. and Yu, B.
  year: 2003
  title: "Boosting with the L2 loss: Regression and classification"
  journal: Journal of the American Statistical Association
  volume: 98
  pages: 324–339
chernozhukov2018:
  authors: Chernozhukov, V. and Chetverikov, D. and Demirer, M. and Duflo, E. and Hansen, C. and Newey, W. and Robins, J.
  year: 2018
  title: Double/debiased machine learning for treatment and structural parameters
  journal: Econometrics Journal
  volume: 21
  pages: C1–C68
friedman2001:
  authors: Friedman, J. H.
  year: 2001
  title: "Greedy function approximation: A gradient boosting machine"
  journal: Annals of Statistics
  volume: 29
  pages: 1189–1232
granger1969:
  authors: Granger, C. W. J.
  year: 1969
  title: Investigating causal relations by econometric models and cross-spectral methods
  journal: Econometrica
  volume: 37
  pages: 424–438
peters2016:
  authors: Peters, J. and Bühlmann, P. and Meinshausen, N.
  year: 2016
  title: "Causal inference by using invariant prediction: Identification and confidence intervals"
  journal: Journal of the Royal Statistical Society, Series B
  volume: 78
  pages: 947–1012
scardapane2017:
  authors: Scardapane, S. and Comminiello, D. and Hussain, A. and Uncini, A.
  year: 2017
  title: Group sparse regularization for deep neural networks
  journal: Neurocomputing
  volume: 241
  pages: 81–89
spirtes1991:
  authors: Spirtes, P. and Glymour, C.
  year: 1991
  title: An algorithm for fast recovery of sparse causal graphs
  journal: Social Science Computer Review
  volume: 9
  pages: 62–72
tibshirani1996:
  authors: Tibshirani, R.
  year: 1996
  title: Regression shrinkage and selection via the lasso
  journal: Journal of the Royal Statistical Society, Series B
  volume: 58
  pages: 267–288
tsamardinos2003:
  authors: Tsamardinos, I. and Aliferis, C. F. and Statnikov, A.
  year: 2003
  title: Algorithms for large scale Markov blanket discovery
  note: Proceedings of the Sixteenth International Florida Artificial Intelligence Research Society Conference
wang2008:
  authors: Wang, H. and Leng, C.
  year: 2008
  title: A note on adaptive group lasso
  journal: Computational Statistics & Data Analysis
  volume: 52
  pages: 5277–5286
zheng2018:
  authors: Zheng, X. and Aragam, B. and Ravikumar, P. and Xing, E. P.
  year: 2018
  title: "DAGs with NO TEARS: Continuous optimization for structure learning"
  journal: Advances in Neural Information Processing Systems
  volume: 31
zou2005:
  authors: Zou, H. and Hastie, T.
  year: 2005
  title: Regularization and variable selection via the elastic net
  journal: Journal of the Royal Statistical Society, Series B
  volume: 67
  pages: 301–320
zou2006:
  authors: Zou, H.
  year: 2006
  title: The adaptive lasso and its oracle properties
  journal: Journal of the American Statistical Association
  volume: 101
  pages: 1418–1429

# Data
era5:
  authors: Hersbach, H. and Bell, B. and Berrisford, P. and others
  year: 2020
  title: The ERA5 global reanalysis
  journal: Quarterly Journal of the Royal Meteorological Society
  volume: 146
  pages: 1999–2049
era5_data:
  authors: Hersbach, H. and Bell, B. and Berrisford, P. and others
  year: 2023
  title: ERA5 hourly data on single levels from 1940 to present
  note: Data set, Copernicus Climate Change Service (C3S) Climate Data Store, doi:10.24381/cds.adbb2d47
era5_land:
  authors: Muñoz-Sabater, J. and Dutra, E. and Agustí-Panareda, A. and others
  year: 2021
  title: "ERA5-Land: A state-of-the-art global reanalysis dataset for land applications"
  journal: Earth System Science Data
  volume: 13
  pages: 4349–4383
era5_land_data:
  authors: Muñoz-Sabater, J.
  year: 2019
  title: ERA5-Land hourly data from 1950 to present
  note: Data set, Copernicus Climate Change Service (C3S) Climate Data Store, doi:10.24381/cds.e2161bac
earthengine:
  authors: Gorelick, N. and Hancher, M. and Dixon, M. and Ilyushchenko, S. and Thau, D. and Moore, R.
  year: 2017
  title: "Google Earth Engine: Planetary-scale geospatial analysis for everyone"
  journal: Remote Sensing of Environment
  volume: 202
  pages: 18–27
nclimgrid:
  authors: Durre, I. and Arguez, A. and Schreck, C. J. and Squires, M. F. and Vose, R. S.
  year: 2022
  title: Daily high-resolution temperature and precipitation fields for the contiguous United States from 1951 to present
  journal: Journal of Atmospheric and Oceanic Technology
  volume: 39
  pages: 1837–1855
bea:
  authors: U.S. Bureau of Economic Analysis
  title: Regional Economic Accounts, county tables
  note: Data set
cpi:
  authors: U.S. Bureau of Labor Statistics
  title: Consumer Price Index for All Urban Consumers (CPIAUCSL)
  note: Data set, from FRED, Federal Reserve Bank of St. Louis
census:
  authors: U.S. Census Bureau
  title: Cartographic boundary files, counties
  note: Data set
