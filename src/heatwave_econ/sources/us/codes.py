"""Read FIPS codes, and know how BEA's areas differ from the Census Bureau's counties."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import pandas as pd

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.regions import Naming, Regions

COUNTIES = Naming(
    id_column="fips",
    unit="county",
    units="counties",
    parent="state",
    parents="states",
    adjective="US",
)

_CODE_COLUMNS = (
    *("geofips", "geo_fips", "fips", "geoid", "geoid10", "geoid20", "geo_id", "fips_code"),
    *("area_fips", "gisjoin"),
)
_STATE_COLUMNS = (
    *("statefp", "statefp10", "statefp20", "state_ansi", "state_fips", "statefips", "statefip"),
    *("state_fips_code", "state_code", "fipstate", "statea", "state"),
)
_COUNTY_COLUMNS = (
    *("countyfp", "countyfp10", "countyfp20", "county_ansi", "county_fips", "countyfips"),
    *("countyfip", "county_fips_code", "county_code", "county_id", "fipscty", "countya", "county"),
)
_CODE = re.compile(r"(?:\d{5}(?:\d\d)?US)?(\d{1,2}[,.\s']?\d{3}|0+)(?:[.,]0{1,2})?")
_FEWEST_STATES = 10
_GISJOIN = re.compile(r"^G(\d\d)0(\d{3})0$")
_LARGER_AREA = re.compile(r"C\d{4}|CS\d{3}|US(?:000|CMS|MSA|NMS)?|0[1-4]0\d+US\d{0,2}")

STATE_POSTAL = {
    "01": "AL", "02": "AK", "04": "AZ", "05": "AR", "06": "CA", "08": "CO", "09": "CT",
    "10": "DE", "11": "DC", "12": "FL", "13": "GA", "15": "HI", "16": "ID", "17": "IL",
    "18": "IN", "19": "IA", "20": "KS", "21": "KY", "22": "LA", "23": "ME", "24": "MD",
    "25": "MA", "26": "MI", "27": "MN", "28": "MS", "29": "MO", "30": "MT", "31": "NE",
    "32": "NV", "33": "NH", "34": "NJ", "35": "NM", "36": "NY", "37": "NC", "38": "ND",
    "39": "OH", "40": "OK", "41": "OR", "42": "PA", "44": "RI", "45": "SC", "46": "SD",
    "47": "TN", "48": "TX", "49": "UT", "50": "VT", "51": "VA", "53": "WA", "54": "WV",
    "55": "WI", "56": "WY", "60": "AS", "66": "GU", "69": "MP", "72": "PR", "78": "VI",
}  # fmt: skip

# BEA reports these counties and independent cities only together.
COMBINED_AREAS = {
    "15901": ("15009", "15005"),
    "51901": ("51003", "51540"),
    "51903": ("51005", "51580"),
    "51907": ("51015", "51790", "51820"),
    "51911": ("51031", "51680"),
    "51913": ("51035", "51640"),
    "51918": ("51053", "51570", "51730"),
    "51919": ("51059", "51600", "51610"),
    "51921": ("51069", "51840"),
    "51923": ("51081", "51595"),
    "51929": ("51089", "51690"),
    "51931": ("51095", "51830"),
    "51933": ("51121", "51750"),
    "51939": ("51143", "51590"),
    "51941": ("51149", "51670"),
    "51942": ("51153", "51683", "51685"),
    "51944": ("51161", "51775"),
    "51945": ("51163", "51530", "51678"),
    "51947": ("51165", "51660"),
    "51949": ("51175", "51620"),
    "51951": ("51177", "51630"),
    "51953": ("51191", "51520"),
    "51955": ("51195", "51720"),
    "51958": ("51199", "51735"),
}
AREA_OF_PART = {part: area for area, parts in COMBINED_AREAS.items() for part in parts}

# Dade, Shannon and Wade Hampton have a new code for the same land.
RENAMED = {"12025": "12086", "46113": "46102", "02270": "02158"}

# The Virginian cities of Bedford, Clifton Forge and South Boston each became part of a county.
ABSORBED = {"51515": "51019", "51560": "51005", "51780": "51083"}


def area_of(county: str, *, combine: bool) -> str:
    """Return the area that a county's land belongs to today, joined as BEA joins it if `combine`.

    >>> area_of("51560", combine=False), area_of("51560", combine=True)
    ('51005', '51903')
    """
    county = ABSORBED.get(county, county)
    return AREA_OF_PART.get(county, county) if combine else county


def county_code(value: object) -> str | None:
    """Return the five digits of the county's present code, or None if `value` is no code.

    >>> [county_code(value) for value in (' "01001"', 1001, "46113.0", "G0100010", "Autauga")]
    ['01001', '01001', '46102', '01001', None]
    """
    text = _GISJOIN.sub(r"\1\2", str(value).strip("\"'= \u00a0"))
    if not (match := _CODE.fullmatch(text)):
        return None
    code = re.sub(r"\D", "", match[1]).zfill(5)
    return RENAMED.get(code, code)


def state_aliases(ids: Iterable[str]) -> dict[str, str]:
    """Map BEA's code of each state, such as 01000, to its id, if the regions are the states.

    >>> state_aliases(list(STATE_POSTAL.values()))["01000"], state_aliases(["AL", "FR"])
    ('AL', {})
    """
    by_postal = {postal: code for code, postal in STATE_POSTAL.items()}
    found = {region: by_postal.get(region, region.zfill(2)) for region in ids}
    if len(found) < _FEWEST_STATES or not set(found.values()) <= set(STATE_POSTAL):
        return {}
    return {f"{code}000": region for region, code in found.items()}


def joined_codes(state: pd.Series, county: pd.Series) -> pd.Series:
    """Join a state's and a county's column. A state alone gives its own code, as 19000.

    >>> joined_codes(pd.Series([1, 1, 19]), pd.Series(["1.0", "1003", ""])).tolist()
    ['01001', '1003', '19000']
    """
    state, county = (
        part.astype(str).fillna("").str.strip("\"'= ").str.replace(r"[.,]0$", "", regex=True)
        for part in (state, county)
    )
    is_whole = (county.str.len() > 3) | ~state.str.fullmatch(r"\d\d?")
    return county.where(is_whole, state.str.zfill(2) + county.str.zfill(3))


def code_columns(names: Collection[str]) -> list[list[str]]:
    """List the columns, and pairs of columns, that may hold county codes, likeliest first."""
    states = [name for name in _STATE_COLUMNS if name in names]
    counties = [name for name in _COUNTY_COLUMNS if name in names]
    return [
        *([name] for name in _CODE_COLUMNS if name in names),
        *([state, county] for county in counties for state in states),
        *([county] for county in counties),
    ]


def state_of(code: str) -> str | None:
    return STATE_POSTAL.get(code[:2])


def is_aggregate(code: str) -> bool:
    """Tell whether a code is a state's, a region's or the nation's, or a state's remainder.

    >>> [is_aggregate(code) for code in ("01000", "91000", "20999", "C1018", "01001", "Autauga")]
    [True, True, True, True, False, False]
    """
    if re.fullmatch(r"\d{5}", code):
        return state_of(code) is None or code[2:] in ("000", "996", "997", "998", "999")
    return _LARGER_AREA.fullmatch(code) is not None


def are_counties(regions: Regions) -> bool:
    return regions.naming.id_column == COUNTIES.id_column


def former_codes(counties: Collection[str]) -> dict[str, str]:
    return {old: new for old, new in RENAMED.items() if new in counties}


@dataclass(frozen=True)
class FipsCodes:
    """Read a table's ids as FIPS codes. `sources.id_schemes.OpaqueIds` documents the methods."""

    are_counties: bool = True
    """BEA's tables have such codes even where the regions studied are states."""

    aggregates = "states or other totals"

    def id_columns(self, names: list[str], usual: list[list[str]]) -> list[list[str]]:
        return code_columns(names) + usual

    def is_decisive(self, columns: list[str]) -> bool:
        return columns in code_columns(columns)

    def from_pair(self, parent: pd.Series, own: pd.Series) -> pd.Series | None:
        return joined_codes(parent, own)

    def standard(self, spelling: str) -> str:
        return county_code(spelling) or spelling

    def absorbed_into(self, region: str) -> str:
        return ABSORBED.get(region, region)

    def is_aggregate(self, region: str) -> bool:
        return is_aggregate(region)

    def malformed(self, ids: pd.Series) -> tuple[pd.Series, str] | None:
        if not self.are_counties:
            return None
        return ~ids.str.fullmatch(r"\d{5}"), (
            "is not a county code. Give five-digit FIPS codes, such as 01001, or the state's "
            "code beside the county's (names alone are not enough)."
        )

    def parents(self, ids: Iterable[str]) -> dict[str, str]:
        return {county: str(state_of(county)) for county in ids}

    def require_same_areas(self, in_table: set[str], outlined: set[str], source: str) -> None:
        joined, apart = in_table - outlined, outlined - in_table
        if split := [p for p, area in AREA_OF_PART.items() if p in apart and area in joined]:
            raise InputError(
                f"{source} has {some(split, 3)} only in BEA's combined areas, but their outlines "
                "stand alone. Set counties.combine_areas to true."
            )
