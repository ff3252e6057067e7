"""Regions are the places that a study compares. An id is opaque text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from heatwave_econ.core.records import Record
from heatwave_econ.core.scope import loosely

REGION, YEAR = "region", "year"
KEYS = [REGION, YEAR]


class Naming(Record):
    """A naming says what regions and their parents are called in tables and in prose."""

    id_column: str = REGION
    """The tables that users get have this column. In memory it is always `region`."""
    unit: str = "region"
    units: str = "regions"
    parent: str = "parent"
    parents: str = "parents"
    adjective: str = ""
    """This stands before the units, as in “3,079 US counties”."""


@dataclass(frozen=True, eq=False, repr=False)
class Regions:
    """Each array has one value a region, in the order of `ids`, which ascend."""

    ids: pd.Index
    names: np.ndarray
    parents: np.ndarray | None = None
    latitude: np.ndarray | None = None
    longitude: np.ndarray | None = None
    outlines: np.ndarray | None = None
    """These are Shapely geometries in degrees within ±180°, cut where they cross the date line."""
    naming: Naming = field(default_factory=Naming)
    parts: dict[str, dict[str, float]] = field(default_factory=dict)
    """This gives each part's km², for a region joined from outlines with ids of their own."""
    aliases: dict[str, str] = field(default_factory=dict)
    """This maps a former id, or a publisher's own, to the id of the same land."""
    bounds: str = ""
    """If regions were kept by their centres, this says where those lie, as “east of 100°W”."""
    out_of_bounds: list[str] = field(default_factory=list)
    """These are the ids of the regions and parts that the bounds left out."""
    names_out_of_bounds: dict[str, tuple[str, str]] = field(default_factory=dict)
    """This gives the name and any parent of each of those regions."""

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        inside = (
            "" if self.parents is None else f" in {len(set(self.parents))} {self.naming.parents}"
        )
        return f"<Regions: {len(self):,} {self.naming.units}{inside}>"

    def take(self, which: np.ndarray) -> Self:
        """Keep the regions marked by a mask, or those at ascending positions."""
        arrays = ("ids", "names", "parents", "latitude", "longitude", "outlines")
        held = {name: getattr(self, name) for name in arrays}
        return replace(self, **{name: a[which] for name, a in held.items() if a is not None})

    def recognise(self, spellings: Iterable[object]) -> np.ndarray:
        """Return each spelling as the id of a region or part; any other stays as it was.

        Letter case, quotes, lost leading zeros and a spreadsheet's `.0` make no difference, unless
        two regions differ by nothing else.
        """
        index, distinct = pd.factorize(pd.Series(spellings, dtype=object), use_na_sentinel=False)
        known, loose = self._spellings
        texts = (str(spelling).strip() for spelling in distinct)
        found = [known.get(text) or loose.get(loosely(text)) or text for text in texts]
        return np.array(found, object)[index]

    def knows(self, ids: pd.Series) -> pd.Series:
        """Tell which of these recognised ids are a region's or a part's."""
        return pd.Series(positions(ids, self._own) >= 0, ids.index)

    def tidy(self) -> pd.DataFrame:
        """Return one row a region, without its outline."""
        columns = {self.naming.id_column: self.ids, "name": self.names, "parent": self.parents}
        return pd.DataFrame({**columns, "latitude": self.latitude, "longitude": self.longitude})

    @cached_property
    def _own(self) -> pd.Index:
        parts = (part for parts in self.parts.values() for part in parts)
        return pd.Index([*self.ids, *parts], dtype=object).unique()

    @cached_property
    def _spellings(self) -> tuple[dict[str, str], dict[str, str | None]]:
        known = {**self.aliases, **{own: own for own in self._own}}
        loose: dict[str, str | None] = {}
        for spelling, region in known.items():
            if loose.setdefault(loosely(spelling), region) != region:
                loose[loosely(spelling)] = None
        return known, loose


def positions(region: pd.Series, ids: pd.Index) -> np.ndarray:
    """Return each row's position among `ids`, or -1. Each distinct id is looked up once."""
    index, distinct = pd.factorize(region, use_na_sentinel=False)
    return ids.get_indexer(distinct)[index]


def plural(word: str) -> str:
    """Form an English plural.

    >>> [plural(word) for word in ("county", "parish", "valley", "unit of government")]
    ['counties', 'parishes', 'valleys', 'units of government']
    """
    head, of, rest = word.partition(" of ")
    if re.search("[^aeiou]y$", head):
        return f"{head[:-1]}ies{of}{rest}"
    return head + ("es" if re.search("(s|x|z|sh|ch)$", head) else "s") + of + rest
