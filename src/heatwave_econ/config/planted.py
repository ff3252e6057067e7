"""Choose the feature that the sample's outcome is built to respond to."""

from collections.abc import Sequence
from typing import Any

from heatwave_econ.config.measures import Measures

# These choices make the published feature.
_PAPERS: dict[str, str | int] = {
    "variables": "tmax",
    "percentiles": 95,
    "cold_percentiles": 5,
    "window_days": 15,
    "min_days": 6,
    "baselines": "moving",
    "measures": "count",
}


def planted_measures(measures: Measures) -> Measures:
    """Keep only what measures the planted feature, so that no other setting moves the sample.

    It is the paper's feature, with the nearest listed value for any choice that is absent; or,
    without heatwaves, one of the first index.
    """
    heat, indices = measures.heatwaves, dict(list(measures.indices.items())[:1])
    if heat:
        chosen = {key: _nearest(paper, getattr(heat, key)) for key, paper in _PAPERS.items()}
        heat = heat.changed(
            **chosen,
            quantile_type=7,
            remove_seasonal_cycle=False,
            cross_new_year=False,
            max_missing_days=0,
        )
        if heat.has_percentiles:
            cold = [] if heat.percentiles else heat.cold_percentiles
            heat = heat.changed(cold_percentiles=cold, above={}, below={})
        if "fixed" not in heat.baselines:
            heat = heat.changed(baseline_period=None)
        indices = {}
    return measures.part(Measures).changed(heatwaves=heat, indices=indices)


def planted_feature(measures: Measures) -> str:
    """Name the planted feature. Of several ranges or thresholds, it is the last."""
    features = planted_measures(measures).catalogue.features
    return [feature.name for feature in features if feature.power == feature.term == 1][-1]


def _nearest(wanted: str | int, listed: Sequence[Any]) -> list[Any]:
    def distance(value: Any) -> float:
        return value != wanted if isinstance(wanted, str) else abs(value - wanted)

    return sorted(listed, key=distance)[:1]
