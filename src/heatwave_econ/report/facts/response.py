"""Describe a response that one slope would misstate: its other slopes, and where it turns."""

from typing import NamedTuple

import numpy as np

from heatwave_econ.core.basis import basis_of
from heatwave_econ.report import words
from heatwave_econ.study.results.estimate import MainEstimate
from heatwave_econ.study.results.sizes import Size

_MOST_SLOPES = 3  # A sentence lists a group with at most so many.
_LOW_AND_HIGH = (0.1, 0.9)


class Slope(NamedTuple):
    words: str
    """This noun phrase says what changes, as the headline's does."""
    size: Size


class Turn(NamedTuple):
    """A smooth curve is highest or lowest here, and not at one of its ends."""

    at: str
    """This is the value of the weather, with its unit."""
    is_peak: bool
    is_clear_below: bool
    """It differs significantly from the curve's low end."""
    is_clear_above: bool


def _has_separate_slopes(found: MainEstimate) -> bool:
    """Tell whether each coefficient has a meaning by itself, as a power's has not."""
    return all(feature.power == feature.term == 1 for feature in found.features)


def other_slopes(found: MainEstimate) -> list[Slope]:
    """Give the slopes beside the headline's: all of a small group, or else that of its low end."""
    if not _has_separate_slopes(found):
        return []
    quoted = found.features[found.names.index(found.headline.feature)]
    listed = found.features
    if len(listed) > _MOST_SLOPES:
        listed = [feature for feature in listed[:1] if feature.span and feature.span[0] == -np.inf]
    return [
        Slope(found.headline.words.replace(quoted.unit, other.unit, 1), found.terms[other.name])
        for other in listed
        if other != quoted and words.is_bounded(found.terms[other.name].interval)
    ]


def turning_point(found: MainEstimate) -> Turn | None:
    """Find a peak or a trough that differs significantly from an end. Of two, take the clearer."""
    curve, basis = found.curve, basis_of(found.features)
    if curve is None or basis is None or _has_separate_slopes(found):
        return None
    x, y = np.array([(point.x, point.estimate) for point in curve.points]).T
    turns = []
    for k, is_peak in ((y.argmax(), True), (y.argmin(), False)):
        if 0 < k < len(x) - 1:
            changes = basis.at(x[k]) - basis.at(x[[0, -1]])
            sides = found.sizes(found.loadings(dict(zip(found.names, changes.T, strict=True))))
            below, above = (side.excludes_zero for side in sides)
            if below or above:
                turns.append(Turn(_amount(x[k], curve.unit), is_peak, below, above))
    return max(turns, key=lambda turn: turn.is_clear_below + turn.is_clear_above, default=None)


def marginal_effects(found: MainEstimate) -> list[Slope]:
    """Give the slope of a mean's or a total's powers at its 10th and its 90th percentile."""
    curve = found.curve
    if curve is None or curve.days is None or all(f.power == 1 for f in found.features):
        return []
    shares = np.cumsum([0, *curve.days.days]) / sum(curve.days.days)
    values = [float(f"{x:.2g}") for x in np.interp(_LOW_AND_HIGH, shares, curve.days.edges)]
    return [
        Slope(
            _amount(x, curve.unit),
            found.size({f.name: f.power * x ** (f.power - 1) for f in found.features}),
        )
        for x in values
    ]


def _amount(value: float, unit: str) -> str:
    return f"{words.plain(value)} {unit}".strip()
