"""Choose the one change in the weather whose effect stands for a whole group's."""

from collections.abc import Mapping

import numpy as np

from heatwave_econ.core.quantities import QUANTITIES
from heatwave_econ.study.curve_axis import Axis
from heatwave_econ.study.estimate.fitting import Fit
from heatwave_econ.study.results.estimate import Coefficients
from heatwave_econ.study.results.sizes import AtExposure, Contrast, Exposure, Headline

HOT_SHARE = 0.99  # A smooth curve is quoted at the value below which this share of the days lie.


def headline(
    found: Coefficients, contrast: Contrast, exposures: Mapping[str, Exposure] | None = None
) -> Headline:
    """Give a contrast's effect at the mean exposures, and at a low and a high value of each.

    Those values are the fit's own, unless `exposures` gives another estimate's.
    """
    exposures = found.exposures if exposures is None else exposures
    means, by_exposure = {name: one.mean for name, one in exposures.items()}, {}
    for name, one in exposures.items():
        low, high = (
            found.loadings(contrast.change, means | {name: x}) for x in (one.low, one.high)
        )
        at_low, at_high, difference = found.sizes(np.vstack([low, high, high - low]))
        by_exposure[name] = AtExposure(low=at_low, high=at_high, difference=difference)
    loadings = found.loadings(contrast.change, means)
    return Headline(
        **found.sizes(loadings)[0],
        **{key: contrast[key] for key in Contrast.model_fields},
        std_error_clustered=found.clustered_error(loadings),
        by_exposure=by_exposure,
    )


def headline_contrast(
    found: Coefficients, leading: str | None, fitted: Fit, axis: Axis | None
) -> Contrast:
    """Take one more unit of the leading feature or, if none leads, of the last that varies.

    A power or a spline's term means nothing alone. A season's powers give the average marginal
    effect, and a smooth daily curve gives the effect of a hot day in place of a usual one.
    """
    features = found.features
    if len(features) > 1 and axis is not None and found.group.kind in ("polynomial", "spline"):
        return _hot_day(axis)
    if features[0].power == 1 and any(feature.power > 1 for feature in features):
        rows = fitted.rows if fitted.n_obs else fitted.specification.data
        values = rows[features[0].name]
        change = {f.name: f.power * (values ** (f.power - 1)).mean() for f in features}
        return Contrast(feature=features[0].name, words=_one_more(found, 0), change=change)
    if leading is None:
        varying = [name for name in found.names if np.isfinite(found.terms[name].estimate)]
        leading = (varying or found.names)[-1]
    words = _one_more(found, found.names.index(leading))
    if axis is not None and found.group.kind == "bins":
        words += f" in place of one {_reference_bin(axis)}"
    return Contrast(feature=leading, words=words, change={leading: 1.0})


def _one_more(found: Coefficients, position: int) -> str:
    return f"one more {found.features[position].unit}"


def _reference_bin(axis: Axis) -> str:
    breaks, quantity = axis.basis.breaks, QUANTITIES[axis.basis.group.variable]
    below, above = breaks[breaks <= axis.reference], breaks[breaks > axis.reference]
    if len(below) and len(above):
        return f"from {quantity.amount(below[-1], above[0])}"
    return (
        f"under {quantity.amount(above[0])}" if len(above) else f"over {quantity.amount(below[-1])}"
    )


def _hot_day(axis: Axis) -> Contrast:
    basis, hot = axis.basis, axis.x[-1]
    if axis.edges is not None and axis.counts is not None:
        hot = axis.edges[1 + np.searchsorted(axis.counts.cumsum() / axis.counts.sum(), HOT_SHARE)]
    change = (basis.at(hot) - basis.at(axis.reference))[0]
    quantity = QUANTITIES[basis.group.variable]
    hot_words, usual_words = (quantity.amount(round(x, 1)) for x in (hot, axis.reference))
    return Contrast(
        feature=basis.names[0],
        words=f"one day with {quantity.words} of {hot_words} in place of {usual_words}",
        change=dict(zip(basis.names, change, strict=True)),
        at=hot,
        reference=axis.reference,
    )
