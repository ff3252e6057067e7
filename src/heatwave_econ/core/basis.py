"""A group's basis says what one day's value adds to each of its features, and so gives a curve."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from heatwave_econ.core.features import Feature, Group
from heatwave_econ.core.quantities import QUANTITIES


@dataclass(frozen=True)
class Basis:
    features: Sequence[Feature]
    """These belong to one group."""
    reference_bin: Feature | None = None
    """This bin of the group is left out, since no day falls in the one that the index omits."""

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def group(self) -> Group:
        return self.features[0].group

    @property
    def is_daily(self) -> bool:
        """Tell whether the values are a day's. Otherwise they are a season's mean or total."""
        return self.group.kind not in ("mean", "total", "column")

    @property
    def is_stepped(self) -> bool:
        """Tell whether the curve is flat between its `breaks`."""
        return self.group.kind in ("bins", "days_above", "days_below")

    @property
    def breaks(self) -> np.ndarray:
        """List the edges or thresholds at which the curve jumps or bends, in ascending order."""
        features = filter(None, [*self.features, self.reference_bin])
        ends = [end for f in features for end in (*(f.span or ()), f.threshold)]
        return np.unique([end for end in ends if end is not None and np.isfinite(end)])

    @property
    def words(self) -> str:
        """Name the values, as an axis would."""
        if not self.is_daily:
            return self.group.words
        if not self.group.variable:
            return "temperature, held for a whole day"
        return f"daily {QUANTITIES[self.group.variable].words}"

    @property
    def unit(self) -> str:
        if self.group.kind == "column":
            return self.group.unit
        return QUANTITIES[self.group.variable or "tmean"].unit

    def at(self, values: Any) -> np.ndarray:
        """Return what a day of each value adds to each feature, as `[value, feature]`.

        A season's days are fixed in number, so only the difference of two rows is an effect.
        """
        x = np.atleast_1d(np.asarray(values, float))
        columns = np.column_stack([_TERMS[self.group.kind](f, x) for f in self.features])
        return np.where(np.isnan(x)[:, None], np.nan, columns)


def basis_of(features: Sequence[Feature]) -> Basis | None:
    """Return the basis of one group's features. A spell or an undescribed column has none."""
    if not features or features[0].group.kind not in _TERMS:
        return None
    return Basis(features)


def spline_weights(knots: Sequence[float]) -> np.ndarray:
    """Return `[term, knot]`, which makes a restricted cubic spline of the cubes above its knots.

    These are Harrell's terms after the linear one, divided by the square of the knots' range.

    >>> spline_weights([0, 1, 2]) * 4
    array([[ 1., -2.,  1.]])
    """
    *inner, before, last = knots
    share = (last - np.array(inner, float)) / (last - before)
    return np.column_stack([np.eye(len(inner)), -share, share - 1]) / (last - knots[0]) ** 2


def _in_bin(feature: Feature, x: np.ndarray) -> np.ndarray:
    assert feature.span
    return (feature.span[0] <= x) & (x < feature.span[1])


def _degrees_within(feature: Feature, x: np.ndarray) -> np.ndarray:
    assert feature.span
    low, high = feature.span
    return np.maximum(high - x, 0) if low == -np.inf else np.clip(x, low, high) - low


def _spline_term(feature: Feature, x: np.ndarray) -> np.ndarray:
    if feature.term == 1:
        return x
    knots = feature.group.knots
    return np.maximum(x[:, None] - knots, 0) ** 3 @ spline_weights(knots)[feature.term - 2]


_TERMS: dict[str, Callable[[Feature, np.ndarray], np.ndarray]] = {
    "bins": _in_bin,
    "degree_days": _degrees_within,
    "days_above": lambda feature, x: x > feature.threshold,
    "days_below": lambda feature, x: x < feature.threshold,
    "polynomial": lambda feature, x: x**feature.term,
    "spline": _spline_term,
    "mean": lambda feature, x: x**feature.power,
    "total": lambda feature, x: x**feature.power,
    "column": lambda feature, x: x**feature.power,
}
