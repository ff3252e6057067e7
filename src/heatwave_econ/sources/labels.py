"""Read the labels by which effects, clusters and slopes go, from a file or a DataFrame alike."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from heatwave_econ.core.missing_marks import suspected_mark
from heatwave_econ.core.scope import loosely
from heatwave_econ.io import cells
from heatwave_econ.sources.keys import as_text

_NAME_OR_GAP = {"na", "none"}
_LEAST_POSITIVE_MARK = 999  # From here up, a code of any form may be a group's.


class Labels(NamedTuple):
    values: pd.Series
    """They are text, and NaN where a mark for a gap stood."""
    is_doubtful: pd.Series
    """This marks the rows whose label may be a gap's mark too, as `NA` and -999 may."""


def read_labels(
    given: pd.Series, missing: Iterable[object] | None, not_missing: Iterable[object]
) -> Labels:
    """Tell labels from gaps. `missing` and `not_missing` mean what those settings mean."""
    index, spellings = pd.factorize(given, use_na_sentinel=False)
    text = _plain(spellings)
    gaps, accepted = (set(_plain(marks).str.lower()) for marks in (missing or [], not_missing))
    is_checked = missing is None or bool(gaps)
    if not is_checked:
        accepted |= _NAME_OR_GAP
    lower = text.str.lower()
    labels = text.mask(lower.isin((gaps | cells.MISSING) - accepted))
    is_doubtful = lower.isin(_NAME_OR_GAP - gaps - accepted)
    if is_checked:
        codes = pd.to_numeric(labels.mask(lower.isin(accepted)), errors="coerce").astype(float)
        mark = suspected_mark(codes.where(codes < _LEAST_POSITIVE_MARK).to_numpy()[index])
        is_doubtful |= codes == mark
    return Labels(*(found.take(index).set_axis(given.index) for found in (labels, is_doubtful)))


def as_labels(values: pd.Series) -> pd.Series:
    """Write a column's values as text, in one spelling for each group. Empty text is missing.

    >>> as_labels(pd.Series([1.0, "01", "Gulf coast", "gulf  coast", None])).tolist()
    ['1', '1', 'Gulf coast', 'Gulf coast', nan]
    """
    index, distinct = pd.factorize(values, use_na_sentinel=False)
    text = as_text(distinct).map(lambda label: " ".join(label.split()))
    text = text.groupby(text.map(loosely)).transform("first")
    return text.mask(text == "").take(index).set_axis(values.index)


def group_alike(one: pd.Series, other: pd.Series) -> bool:
    """Tell whether two columns part the rows into the same groups."""
    return bool(one.groupby(other).nunique().sum() == one.nunique() == other.nunique())


def _plain(values: Iterable[object]) -> pd.Series:
    return as_text(values).str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
