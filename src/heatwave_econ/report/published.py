"""These facts about the published study stand beside ours. Nothing is computed from them."""

from heatwave_econ.config.settings import Specification
from heatwave_econ.report import words

GROUP_PENALTY, SPARSE_PENALTY = 0.034, 0.0355
COEFFICIENT, STD_ERROR = -0.126, 0.0198

# The paper states these settings. Each goes by section and key, and has its name in words.
_SETTINGS = {
    ("years", "first"): ("first year", 2000),
    ("years", "last"): ("last year", 2019),
    ("heatwaves", "variables"): ("temperatures", ["tmax", "tmin"]),
    ("heatwaves", "percentiles"): ("percentiles", [90, 95]),
    ("heatwaves", "cold_percentiles"): ("percentiles of cold", []),
    ("heatwaves", "window_days"): ("windows", [5, 15]),
    ("heatwaves", "min_days"): ("minimum lengths", [3, 6]),
    ("heatwaves", "baselines"): ("baselines", ["fixed", "moving"]),
    ("heatwaves", "baseline_years"): ("years in a baseline", 20),
    ("heatwaves", "baseline_period"): ("pinned ends of the fixed baseline", None),
    ("panel", "base_year"): ("base year of prices", 2015),
    ("panel", "lags"): ("lags of growth", 2),
    ("panel", "trim_percentiles"): ("trimming percentiles", [1, 99]),
    ("panel", "exclude_states"): ("states left out", ["AK", "DC", "HI"]),
    ("panel", "parents"): ("restriction to states", []),
    ("panel", "exclude_parents"): ("further states left out", []),
    ("model", "time_effects"): ("time effects", "year"),
    ("model", "effects"): ("fixed effects", "auto"),
    ("model", "family"): ("family of the estimate", "linear"),
    ("model", "trends"): ("trends", "none"),
    ("model", "weights"): ("regression weights", "equal"),
    ("model", "covariates"): ("covariates", []),
    ("model", "controls"): ("controls", []),
    ("model", "jackknife"): ("jackknife correction", False),
    ("selection", "alpha"): ("LASSO share of the sparse penalty", 0.465),
    ("selection", "lags"): ("treatment of the lags in selection", "penalised"),
}
_SPELT = {
    "auto": "county and year",
    "tmax": "maximum",
    "tmin": "minimum",
    "parent_year": "state by year",
    "region": "by county",
    "parent": "by state",
}


def departures(spec: Specification) -> list[str]:
    """List each setting that differs, as in “lags of growth (1, not 2)”."""
    ours = spec.model_dump(mode="json")
    pairs = (
        (label, _in_words(ours[section][key]), _in_words(theirs))
        for (section, key), (label, theirs) in _SETTINGS.items()
        if ours[section]
    )
    return [f"{label} ({mine}, not {theirs})" for label, mine, theirs in pairs if mine != theirs]


def _in_words(value: object) -> str:
    if isinstance(value, bool) or value in (None, []):
        return "yes" if value else "none"
    values = sorted(value) if isinstance(value, list) else [value]
    return words.listed(_SPELT.get(str(item), item) for item in values)
