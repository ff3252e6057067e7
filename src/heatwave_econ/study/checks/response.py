"""Trace the curve of each index of bins or degree days, whether or not it leads."""

from dataclasses import replace

from heatwave_econ.config.analysis import Inference
from heatwave_econ.core.panel import Panel
from heatwave_econ.study.estimate.declared import estimate
from heatwave_econ.study.estimation_sample import untrimmed
from heatwave_econ.study.results.assessment import Band


def response_curves(panel: Panel, settings: Inference) -> dict[str, list[Band]]:
    """Give each index the curve that it has as `model.response`. Leave out one that has none."""
    groups = [g.name for g in panel.catalogue.groups.values() if g.kind in ("bins", "degree_days")]
    panel, curves = untrimmed(panel) if groups else panel, {}
    for name in groups:
        named = replace(panel, model=panel.model.changed(feature=None, response=name))
        if curve := estimate(named, None, settings).curve:
            curves[name] = [
                Band(x=p.x, effect=p.estimate, interval=p.interval) for p in curve.points
            ]
    return curves
