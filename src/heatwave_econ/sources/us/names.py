"""Name US counties and states as people do."""

from collections.abc import Sequence
from typing import NamedTuple

STATE_NAMES = {
    "AL": "Alabama", "AK": "Alaska", "AZ": "Arizona", "AR": "Arkansas", "CA": "California",
    "CO": "Colorado", "CT": "Connecticut", "DE": "Delaware", "DC": "District of Columbia",
    "FL": "Florida", "GA": "Georgia", "HI": "Hawaii", "ID": "Idaho", "IL": "Illinois",
    "IN": "Indiana", "IA": "Iowa", "KS": "Kansas", "KY": "Kentucky", "LA": "Louisiana",
    "ME": "Maine", "MD": "Maryland", "MA": "Massachusetts", "MI": "Michigan", "MN": "Minnesota",
    "MS": "Mississippi", "MO": "Missouri", "MT": "Montana", "NE": "Nebraska", "NV": "Nevada",
    "NH": "New Hampshire", "NJ": "New Jersey", "NM": "New Mexico", "NY": "New York",
    "NC": "North Carolina", "ND": "North Dakota", "OH": "Ohio", "OK": "Oklahoma", "OR": "Oregon",
    "PA": "Pennsylvania", "RI": "Rhode Island", "SC": "South Carolina", "SD": "South Dakota",
    "TN": "Tennessee", "TX": "Texas", "UT": "Utah", "VT": "Vermont", "VA": "Virginia",
    "WA": "Washington", "WV": "West Virginia", "WI": "Wisconsin", "WY": "Wyoming",
    "AS": "American Samoa", "GU": "Guam", "MP": "Northern Mariana Islands", "PR": "Puerto Rico",
    "VI": "US Virgin Islands",
}  # fmt: skip

COUNTRY_NAMES = ["US", "U.S.", "USA", "U.S.A.", "United States", "United States of America"]

# These are former names, and those of cities and boroughs that cover the same land.
OTHER_NAMES = {
    "02158": "Wade Hampton",
    "11001": "Washington",
    "12086": "Dade",
    "22071": "New Orleans",
    "36005": "The Bronx",
    "36047": "Brooklyn",
    "36061": "Manhattan",
    "36085": "Staten Island",
    "46102": "Shannon",
}

ABBREVIATIONS = {"co": "county", "cnty": "county", "par": "parish", "boro": "borough"}

_COUNTY, _CITY = "County", "city"
_CENSUS_AREA, _PLANNING_REGION = "Census Area", "Planning Region"
_KIND_IN_STATE = {"02": "Borough", "22": "Parish", "72": "Municipio"}
_KIND_IN_STATE |= dict.fromkeys(("11", "60", "66", "69", "78"), "")
KINDS = (_COUNTY, _CITY, _CENSUS_AREA, _PLANNING_REGION, *filter(None, _KIND_IN_STATE.values()))

_CENSUS_AREAS = (
    *("02016", "02050", "02063", "02066", "02070", "02105", "02158", "02180", "02198", "02201"),
    *("02232", "02240", "02261", "02280", "02290"),
)
# Alaska's unified municipalities and Carson City go by their names alone.
_OWN_KIND = dict.fromkeys(("02020", "02110", "02220", "02230", "02275", "02282", "32510"), "")
_OWN_KIND |= dict.fromkeys(_CENSUS_AREAS, _CENSUS_AREA) | {"24510": _CITY, "29510": _CITY}


class Name(NamedTuple):
    own: str
    kind: str = ""
    """This word follows the name, as in “Orleans Parish”."""

    def __str__(self) -> str:
        return f"{self.own} {self.kind}".strip()


def county_names(code: str, names: Sequence[str], parts: Sequence[str]) -> list[Name]:
    """Name a county, or each part of a combined area. Parts and names come largest first.

    >>> [str(name) for name in county_names("22071", ["Orleans"], [])]
    ['Orleans Parish']
    >>> parts = ["51059", "51600", "51610"]
    >>> [str(name) for name in county_names("51919", ["Fairfax", "Falls Church"], parts)]
    ['Fairfax County', 'Fairfax city', 'Falls Church city']
    """
    # A city that is named after its county adds no name of its own to the area's.
    names = [names[0]] * (len(parts) - len(names)) + [*names]
    if len(names) != len(parts or [code]):
        return [*map(Name, names)]
    return [_name(name, _kind(part)) for name, part in zip(names, parts or [code], strict=True)]


def _kind(code: str) -> str:
    state, county = code[:2], code[2:]
    if state == "51" and county >= "500":
        return _CITY if county < "900" else ""
    if state == "09" and county >= "110":
        return _PLANNING_REGION
    return _OWN_KIND.get(code, _KIND_IN_STATE.get(state, _COUNTY))


def _name(name: str, kind: str) -> Name:
    """Part a name from its kind, since some files of outlines give both."""
    if kind and name.lower().endswith(f" {kind.lower()}"):
        return Name(name[: -len(kind) - 1], kind)
    return Name(name, "" if "," in name else kind)
