"""Fit colour scales that a few extreme values cannot flatten, for every map."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from heatwave_econ.core.features import Feature
from heatwave_econ.core.outcome import History
from heatwave_econ.core.regions import plural
from heatwave_econ.core.sentences import capital

HEAT, COLD, WATER, AMOUNT, GAIN_OR_LOSS = "YlOrRd", "PuBu", "GnBu", "YlGnBu", "BrBG"
"""These are Matplotlib's names for ColorBrewer's ramps."""
RAMPS = {
    HEAT: ["#ffffcc", "#fed976", "#fd8d3c", "#e31a1c", "#800026"],
    COLD: ["#fff7fb", "#d0d1e6", "#74a9cf", "#0570b0", "#023858"],
    WATER: ["#f7fcf0", "#ccebc5", "#7bccc4", "#2b8cbe", "#084081"],
    AMOUNT: ["#ffffd9", "#c7e9b4", "#41b6c4", "#225ea8", "#081d58"],
    GAIN_OR_LOSS: ["#543005", "#bf812d", "#f6e8c3", "#f5f5f5", "#c7eae5", "#35978f", "#003c30"],
}
"""A browser gets the same ramps as lists of colours."""
_COLD_DEGC = 10
"""A range of temperatures that ends at or under this is one of cold."""
_TAIL = 0.005
_SAMPLE = 20_000


class Legend(NamedTuple):
    label: str
    colours: str


class Scale(NamedTuple):
    colours: str
    low: float
    high: float


def fitting_scale(values: ArrayLike, colours: str) -> Scale:
    """It leaves out the outer half percents, at least the most extreme value, and a heavy tail.

    `GAIN_OR_LOSS` has zero in its middle. Any other starts at zero if the values come near it.

    >>> fitting_scale([0, 1, 2, 3, 4, 500], HEAT)
    Scale(colours='YlOrRd', low=0.0, high=4.0)
    >>> fitting_scale([-2, 1, 1, 90], GAIN_OR_LOSS)
    Scale(colours='BrBG', low=-2.0, high=2.0)
    """
    known = np.ravel(values).astype(float)
    known = known[np.isfinite(known)]
    if colours == GAIN_OR_LOSS:
        reach = _inner(np.abs(known))[1] or 1
        return Scale(colours, -reach, reach)
    low, high = _inner(known)
    if low > 0 and (low < high / 3 or low == high):
        low = 0.0
    return Scale(colours, low, high if high > low else low + 1)


def feature_colours(feature: Feature) -> str:
    """Red means heat alone, so a user's own column, which may be anything, is not red."""
    group, (low, high) = feature.group, feature.span or (0, np.inf)
    if group.variable == "rain":
        return WATER
    if group.kind in ("cold_spell", "days_below") or low == -np.inf or high <= _COLD_DEGC:
        return COLD
    return AMOUNT if group.kind in ("own", "column") else HEAT


def feature_legend(feature: Feature) -> Legend:
    """The label gains the unit, unless it names it already, as “heatwave days” does."""
    label, unit = capital(feature.measure_words), feature.unit.partition(" ")[0]
    if unit != "unit" and not {unit, plural(unit)} & set(feature.measure_words.split()):
        label += f" ({plural(unit) if unit == 'day' else unit})"
    return Legend(label, feature_colours(feature))


def outcome_legends(history: History) -> dict[str, Legend]:
    """Give a legend by column, the modelled one first. A level stands in for its logarithm."""
    outcome, legends = history.outcome, {}
    unit = f" ({outcome.unit})" if outcome.unit else ""
    if outcome.transform.is_differenced:
        growth, change = f"Growth of {outcome.name} (percent)", f"Change in {outcome.name}{unit}"
        label = growth if outcome.transform.is_logged else change
        legends[outcome.transform.column] = Legend(label, GAIN_OR_LOSS)
    colours = GAIN_OR_LOSS if (history.table["level"] < 0).any() else AMOUNT
    return {**legends, "level": Legend(capital(outcome.name) + unit, colours)}


def _inner(values: np.ndarray) -> tuple[float, float]:
    """Zeros do not count toward the tails, or a rare event would have no scale."""
    others = values[values != 0]
    others = np.sort(others[:: len(others) // _SAMPLE + 1])
    if not len(others):
        return 0.0, 0.0
    tail = min(int(np.ceil(_TAIL * len(others))), (len(others) - 1) // 2)
    low, high = float(others[tail]), float(others[-1 - tail])
    middle, ninth = np.quantile(others, [0.5, 0.9])
    if ninth > middle:  # A heavy tail would leave most of the map pale.
        high = min(high, float(middle + 4 * (ninth - middle)))
    return (min(low, 0.0), max(high, 0.0)) if (values == 0).mean() > _TAIL else (low, high)
