"""Pack the values behind the report's map into a given number of bytes."""

import base64
import math
import zlib
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np
import pandas as pd

from heatwave_econ.core.features import Feature, Group
from heatwave_econ.core.records import Record
from heatwave_econ.core.sentences import capital
from heatwave_econ.report import labels
from heatwave_econ.report.by_year import (
    adds_up,
    feature_by_year,
    for_whole_years,
    outcome_by_year,
    over_the_year,
)
from heatwave_econ.report.results import Results
from heatwave_econ.report.scales import (
    Legend,
    Scale,
    feature_legend,
    fitting_scale,
    outcome_legends,
)

_FINEST = 20_000
_GRADES = (_FINEST, 1000, 300, 150, 100, 80, 65, 50, 40, 30)
"""A layer's scale has at most so many steps of rounding. The first grade that fits is used."""
_TRIED_FEATURES = 24
_MAX_CODE = 2**45


class Subject(Record):
    name: str
    group: str
    """This is empty for the outcome."""
    group_label: str
    measure: str
    about: str


class MapLayer(Subject):
    """A layer holds one quantity in every region and year."""

    label: str
    scale: Scale
    lowest: float
    highest: float
    step: float
    is_exact: bool
    """This says whether every value is a whole number of steps."""
    base: int
    codes: str
    """A year and region has 0 if missing, or else `value / step − base`. Each is stored as its
    change from the last, with the sign in the lowest bit; then all first bytes, all second bytes
    and so on are deflated, in base 64."""
    is_essential: bool = False
    """The page keeps this layer, however little room it has."""


def map_layers(results: Results, ids: pd.Index, budget: int) -> list[MapLayer]:
    """Pack the outcome, if it may be shown, then as many features as fit, the winners first.

    The winners keep four digits or more. The rest are rounded as little as lets all fit, and if
    the coarsest rounding does not do that, those least like the verdict's feature are left out.
    Neighbours should be near each other in `ids`, which shortens the codes.
    """
    levels = results.levels
    rows = levels.ids.get_indexer(ids)

    def layers(features: list[Feature], grade: int) -> Iterator[MapLayer]:
        for feature in features:
            yield layer(
                for_whole_years(feature, levels.time), feature_by_year(levels, feature), grade
            )

    def layer(feature: Feature, by_region: np.ndarray, grade: int) -> MapLayer:
        values = np.where(rows >= 0, by_region[rows].T, np.nan)
        subject = Subject(
            name=feature.name,
            group=feature.group.name,
            group_label=feature.group.label,
            measure=feature.measure,
            about=_defined(feature.group) + over_the_year(levels.time, is_sum=adds_up(feature)),
        )
        coarsest = 1 if feature.group.kind in labels.SPELLS else math.inf
        return _packed(subject, feature_legend(feature), values, grade, coarsest)

    winners = dict.fromkeys([results.verdict.feature, results.summary.regression.feature])
    outcome = list(_outcome_layers(results, ids, levels.years)) if results.report.by_region else []
    essential = [*outcome, *layers([results.feature(name) for name in winners], _FINEST)]
    kept = [layer.changed(is_essential=True) for layer in essential]
    budget -= sum(map(_size, kept))

    others = [feature for feature in _by_interest(results) if feature.name not in winners]
    order = np.random.default_rng(0).permutation(len(others))
    tried = [others[i] for i in order[:_TRIED_FEATURES]]

    def fits(grade: int) -> bool:
        return sum(map(_size, layers(tried, grade))) * len(others) <= 0.95 * budget * len(tried)

    for packed in layers(others, _GRADES[bisect_left(_GRADES[:-1], True, key=fits)]):
        budget -= _size(packed)
        if budget < 0:
            break
        kept.append(packed)
    return kept


def _defined(group: Group) -> str:
    spell = labels.SPELLS.get(group.kind)
    return f"A {spell} is {group.words}" if spell else capital(group.words)


def _by_interest(results: Results) -> list[Feature]:
    """Put the verdict's group first, then its measure in every group, then the other measures."""
    winner, features = results.feature(results.verdict.feature), results.catalogue.features
    turn = {measure: i for i, measure in enumerate(dict.fromkeys(f.measure for f in features))}
    turn[winner.measure] = -1
    return sorted(features, key=lambda f: (f.group.name != winner.group.name, turn[f.measure]))


def _outcome_layers(results: Results, ids: pd.Index, years: np.ndarray) -> Iterator[MapLayer]:
    history, outcome = results.history, results.outcome
    prices = f", at the prices of {outcome.base_year}" if outcome.base_year else ""
    about = f"The outcome{prices}{', before trimming' if outcome.cut_offs else ''}"
    about += over_the_year(results.time)
    for column, legend in outcome_legends(history).items():
        subject = Subject(
            name=f"outcome:{column}",
            group="",
            group_label=f"Outcome: {outcome.name}",
            measure=column,
            about=about,
        )
        values = outcome_by_year(history, column).reindex(index=ids, columns=years)
        yield _packed(subject, legend, values.to_numpy().T, _FINEST)


def _packed(
    subject: Subject, legend: Legend, values: np.ndarray, grade: int, coarsest: float = math.inf
) -> MapLayer:
    is_known = np.isfinite(values)
    known = values[is_known] if is_known.any() else np.zeros(1)
    scale = fitting_scale(known, legend.colours)
    least = max(min((scale.high - scale.low) / grade, coarsest), np.abs(known).max() / _MAX_CODE)
    step = _round_up(least, (1, 10) if grade == _FINEST else (1, 2, 5, 10))
    if step < 1 and (known == known.round()).all():
        step = 1
    steps = np.rint(known / step)
    base = int(steps.min()) - 1
    codes = np.zeros(values.shape, np.int64)
    codes[is_known] = steps[: is_known.sum()] - base
    changes = np.diff(codes.ravel(), prepend=0)
    folded = ((changes << 1) ^ (changes >> 63)).astype("<i8")
    planes = folded.view(np.uint8).reshape(-1, 8).T[: int(folded.max()).bit_length() // 8 + 1]
    deflater = zlib.compressobj(strategy=zlib.Z_RLE)
    return MapLayer(
        **subject,
        label=legend.label,
        scale=scale,
        lowest=known.min(),
        highest=known.max(),
        step=step,
        is_exact=np.abs(known / step - steps).max() < 1e-6,
        base=base,
        codes=base64.b64encode(deflater.compress(planes.tobytes()) + deflater.flush()).decode(),
    )


def _round_up(least: float, digits: tuple[int, ...]) -> float:
    """Round up to one of `digits` times a power of ten.

    >>> _round_up(0.13, (1, 2, 5, 10)), _round_up(130, (1, 10))
    (0.2, 1000.0)
    """
    steps = (float(f"{digit}e{math.floor(math.log10(least))}") for digit in digits)
    return next(step for step in steps if step >= least * (1 - 1e-9))


def _size(layer: MapLayer) -> int:
    return len(layer.codes) + len(layer.changed(codes="").model_dump_json().encode())
