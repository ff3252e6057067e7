"""Trace a group's response curve, with its pointwise and simultaneous bands."""

from dataclasses import replace

import numpy as np
import pandas as pd

from heatwave_econ.core.panel import Panel
from heatwave_econ.core.time import Time
from heatwave_econ.stats.year_blocks import simultaneous_critical
from heatwave_econ.study.curve_axis import Axis, curve_axis
from heatwave_econ.study.results.curve import Curve, CurvePoint, Days
from heatwave_econ.study.results.estimate import Coefficients


def axis_of(panel: Panel, found: Coefficients) -> Axis | None:
    """Lay out the curve's axis. A bin that the terms leave out is its reference."""
    axis = curve_axis(panel, found.group.name)
    if axis is None or axis.basis.names == found.names:
        return axis
    (left_out,) = (k for k, name in enumerate(axis.basis.names) if name not in found.names)
    added = axis.basis.at(axis.x)
    reference = float(axis.x[added[:, left_out].argmax()])
    basis = replace(
        axis.basis, features=found.features, reference_bin=axis.basis.features[left_out]
    )
    return replace(axis, basis=basis, x=axis.x[added.any(axis=1)], reference=reference)


def response_curve(
    found: Coefficients, axis: Axis, time: Time, rng: np.random.Generator
) -> Curve | None:
    """Give the effect at the mean exposure, wherever on the axis the data identify it."""
    loadings = found.loadings(pd.DataFrame(axis.contrasts, columns=axis.basis.names))
    is_known = np.isfinite(found.moments(loadings)).all(axis=0)
    if is_known.sum() < 2:
        return None
    loadings, critical = loadings[is_known], found.critical
    covariance = loadings @ np.nan_to_num(found.covariance) @ loadings.T
    widest = critical.value
    if np.isfinite(widest):
        widest = simultaneous_critical(covariance, critical.degrees_of_freedom, critical.tail, rng)
    points = []
    for x, size in zip(axis.x[is_known], found.sizes(loadings), strict=True):
        reach = widest * size.std_error if size.std_error else 0
        points.append(CurvePoint(**size, x=x, band=(size.estimate - reach, size.estimate + reach)))
    days = None
    if axis.edges is not None and axis.counts is not None:
        days = Days(edges=axis.edges.tolist(), days=axis.counts.tolist())
    return Curve(
        variable=axis.basis.words,
        unit=axis.basis.unit,
        per_day=axis.basis.is_daily,
        is_stepped=axis.basis.is_stepped,
        breaks=axis.basis.breaks.tolist(),
        reference=axis.reference,
        points=points,
        band_critical=widest,
        days=days,
        time=time,
    )
