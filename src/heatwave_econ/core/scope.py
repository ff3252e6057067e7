"""Choose the parents that a study keeps. Snakemake reads this module, so it imports little."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Protocol, Self

from heatwave_econ.core.records import Record

if TYPE_CHECKING:
    import numpy as np


class _HasParents(Protocol):
    @property
    def parents(self) -> np.ndarray | None: ...

    def take(self, which: np.ndarray) -> Self: ...


class Scope(Record):
    only: list[str] = []
    """Every parent is kept if none is listed."""
    excluded: list[str] = []
    if_present: list[str] = []
    """A study need not have these of the `excluded` parents."""

    def keeps(self, parents: Iterable[object]) -> np.ndarray:
        import numpy as np

        only, excluded = (set(map(loosely, listed)) for listed in (self.only, self.excluded))

        @cache
        def is_kept(parent: str) -> bool:
            return loosely(parent) not in excluded and (loosely(parent) in only or not only)

        return np.fromiter((is_kept(str(parent)) for parent in parents), bool)

    def within[Regions: _HasParents](self, regions: Regions) -> Regions:
        return regions if regions.parents is None else regions.take(self.keeps(regions.parents))


def loosely(text: str) -> str:
    """Write an id or a parent without what spreadsheets and typists change.

    >>> [loosely(text) for text in (' "01001"', "1001.0", "Fra", "0")]
    ['1001', '1001', 'fra', '0']
    """
    text = unicodedata.normalize("NFKC", text).strip("\"'= ").casefold()
    return number[1] if (number := re.fullmatch(r"0*(\d+)(?:[.,]0{1,2})?", text)) else text
