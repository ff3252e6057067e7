"""Facts about the published study, to set beside ours. Nothing is computed from them."""

CITATION = (
    "Akyapı (2023). Machine learning and feature selection: Applications in economics and "
    "climate change. Environmental Data Science."
)
GROUP_PENALTY, SPARSE_PENALTY = 0.034, 0.0355
COEFFICIENT, STD_ERROR = -0.126, 0.0198

# The settings that the paper states, by section and key, each with its name in words.
SETTINGS = {
    ("years", "first"): ("first year", 2000),
    ("years", "last"): ("last year", 2019),
    ("heatwaves", "variables"): ("temperatures", ["tmax", "tmin"]),
    ("heatwaves", "percentiles"): ("percentiles", [90, 95]),
    ("heatwaves", "window_days"): ("windows", [5, 15]),
    ("heatwaves", "min_days"): ("minimum lengths", [3, 6]),
    ("heatwaves", "baselines"): ("baselines", ["fixed", "moving"]),
    ("heatwaves", "baseline_years"): ("years in a baseline", 20),
    ("panel", "base_year"): ("base year of prices", 2015),
    ("panel", "lags"): ("lags of growth", 2),
    ("panel", "trim_percentiles"): ("trimming percentiles", [1, 99]),
    ("panel", "exclude_states"): ("states left out", ["AK", "DC", "HI"]),
    ("model", "time_effects"): ("time effects", "year"),
    ("model", "weights"): ("regression weights", "equal"),
    ("model", "covariates"): ("covariates", []),
    ("model", "jackknife"): ("jackknife correction", False),
    ("selection", "alpha"): ("LASSO share of the sparse penalty", 0.465),
    ("selection", "lags"): ("treatment of the lags in selection", "penalised"),
}

DATA_CITATIONS = {
    "earthengine": (
        "Copernicus Climate Change Service: ERA5 and ERA5-Land reanalyses, through Google Earth "
        "Engine. Contains modified Copernicus Climate Change Service information. Neither the "
        "European Commission nor ECMWF is responsible for any use that may be made of it."
    ),
    "nclimgrid": "NOAA National Centers for Environmental Information: nClimGrid-Daily.",
    "income": "U.S. Bureau of Economic Analysis: Regional Economic Accounts, county tables.",
}
