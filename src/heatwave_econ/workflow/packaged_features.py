"""Where a replication package keeps what was measured, which restores a study without weather."""

import hashlib
import json
import re
from pathlib import Path

from heatwave_econ.config.load import defaults
from heatwave_econ.config.locations import (
    file_name,
    local_path,
)
from heatwave_econ.config.ready_features import ReadyFeatures
from heatwave_econ.config.weather import Raster
from heatwave_econ.workflow.runs import Run

# These always go into the name of a package's features. Any other setting does only if it is not
# its default, so that adding one leaves the names in older packages valid.
_ALWAYS_NAMED = (
    *("variables", "percentiles", "window_days", "min_days", "baselines", "baseline_years"),
    *("measures", "quantile_type", "remove_seasonal_cycle", "cross_new_year", "max_missing_days"),
)


def features_folder(run: Run) -> str:
    """Name the folder in which a replication package keeps the features of a run's settings."""
    given, usual = run.measures.model_dump(mode="json"), defaults()
    named = {key: given[key] for key in given if key == "years" or given[key] != usual[key]}
    if heat := given["heatwaves"]:
        named["heatwaves"] = {
            key: value
            for key, value in heat.items()
            if key in _ALWAYS_NAMED or value != usual["heatwaves"][key]
        }
    aggregation = run.settings.aggregation
    level = "cell" if aggregation.level == "cell" else "county"
    weights = packaged_raster(aggregation.raster) if aggregation.raster else aggregation.weights
    named["aggregation"] = {"level": level, "weights": weights}
    return f"features/{hashlib.sha256(json.dumps(named, sort_keys=True).encode()).hexdigest()[:10]}"


def packaged_raster(raster: Raster) -> dict[str, str]:
    """Describe a raster as a package does, which tells it from others but not where it lay."""
    if not re.fullmatch(r"rasters/[0-9a-f]{10}/[^/]+", raster.path):
        digest = hashlib.sha256(raster.path.encode()).hexdigest()[:10]
        raster = raster.changed(path=f"rasters/{digest}/{file_name(raster.path)}")
    return raster.model_dump(exclude_none=True)


def packaged_table(run: Run, stem: str) -> Path:
    """Find a table of weather in the package that a dataset is restored from."""
    assert isinstance(run.dataset.weather, ReadyFeatures)
    return local_path(run.dataset.weather.path) / features_folder(run) / f"{stem}.parquet"
