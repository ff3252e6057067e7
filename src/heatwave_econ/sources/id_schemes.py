"""Choose the rules by which a table's ids are read: as opaque text, or as a country's codes."""

from collections.abc import Iterable

import pandas as pd

from heatwave_econ.core.regions import Regions
from heatwave_econ.sources.us import codes


class OpaqueIds:
    """These ids mean nothing beyond their spelling. Every scheme has the same methods."""

    aggregates = "totals"
    """Messages use this word for the rows that are larger than a region."""

    def id_columns(self, names: list[str], usual: list[list[str]]) -> list[list[str]]:
        """List the `usual` columns of ids and the scheme's own, likeliest first."""
        return usual + [columns for columns in codes.code_columns(names) if len(columns) == 1]

    def is_decisive(self, columns: list[str]) -> bool:
        """Tell whether these columns win over any others, if most of their rows match."""
        return False

    def from_pair(self, parent: pd.Series, own: pd.Series) -> pd.Series | None:
        """Join a parent's code and a region's own, if the scheme has a rule for that."""
        return None

    def standard(self, spelling: str) -> str:
        """Write an id as the scheme does."""
        return spelling

    def absorbed_into(self, region: str) -> str:
        """Return the id of the region that has since absorbed this one, or else its own."""
        return region

    def is_aggregate(self, region: str) -> bool:
        """Tell whether the id itself shows that its row is a total of several regions."""
        return False

    def malformed(self, ids: pd.Series) -> tuple[pd.Series, str] | None:
        """Mark the ids that break the scheme's form, if it has one, and say what that is."""
        return None

    def parents(self, ids: Iterable[str]) -> dict[str, str]:
        """Return the parent of each id that tells it."""
        return {}

    def require_same_areas(self, in_table: set[str], outlined: set[str], source: str) -> None:
        """Refuse a table that joins areas which the outlines have apart."""


IdScheme = OpaqueIds | codes.FipsCodes


def scheme_of(regions: Regions) -> IdScheme:
    return codes.FipsCodes() if codes.are_counties(regions) else OpaqueIds()


def names_a_code(column: str) -> bool:
    """Tell whether some scheme has its ids in a column of this plain name."""
    return bool(codes.code_columns([column]))
