"""List the places that a reader may look for, with their names and why any has no estimate."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from heatwave_econ.core.records import Record
from heatwave_econ.core.regions import REGION, Regions
from heatwave_econ.report.results import Results
from heatwave_econ.sources.us import codes, names
from heatwave_econ.sources.us.names import Name

_ABBREVIATIONS = {"st": "saint", "ste": "sainte", "ft": "fort", "mt": "mount"}
_SMALL_WORDS = ("of", "the")


class Place(NamedTuple):
    id: str
    names: list[Name]
    """An area that joins several has the name of each."""
    parent: str
    other_ids: list[str]
    """These are the ids of its parts, and its former ones."""
    other_name: str
    reason: int | None
    """This is a position among the `reasons`, or None if the estimate rests on the place."""


class Gazetteer(Record):
    places: list[Place]
    parents: dict[str, str]
    """This spells out the parents that go by a code."""
    reasons: list[str]
    """Each of these sentences says why the study left a place out."""
    abbreviations: dict[str, str]
    optional_words: list[str]
    """A reader may type these around a name, or leave them out."""
    countries: list[str]
    """A reader may end with one of these names of the country."""


def gazetteer(results: Results, first: Sequence[str] = ()) -> Gazetteer:
    """List every place that the study's files name, starting with these ids in their order."""
    regions = results.regions
    are_counties = codes.are_counties(regions)
    known = _names_and_parents(results)
    spelt_out = names.STATE_NAMES if are_counties else {}
    parents = {parent: spelt_out.get(parent, parent) for _, parent in known.values()}
    reasons = _reasons(results, {region: parents[parent] for region, (_, parent) in known.items()})
    sentences = list(dict.fromkeys(reasons.values()))
    other_ids = {region: [*parts] for region, parts in regions.parts.items()}
    for former, region in regions.aliases.items():
        other_ids.setdefault(region, []).append(former)

    def place(region: str) -> Place:
        name, parent = known[region]
        return Place(
            id=region,
            names=_names(regions, region, name),
            parent=parent,
            other_ids=other_ids.get(region, []),
            other_name=names.OTHER_NAMES.get(region, "") if are_counties else "",
            reason=sentences.index(reasons[region]) if region in reasons else None,
        )

    kinds = names.KINDS if are_counties else ()
    return Gazetteer(
        places=[*map(place, dict.fromkeys([*first, *known]))],
        parents=parents,
        reasons=sentences,
        abbreviations=_ABBREVIATIONS | (names.ABBREVIATIONS if are_counties else {}),
        optional_words=[*_SMALL_WORDS, regions.naming.unit, *kinds],
        countries=names.COUNTRY_NAMES if are_counties else [],
    )


def _names_and_parents(results: Results) -> dict[str, tuple[str, str]]:
    """Give each id its name and parent. One that only the outcome has goes by its id."""
    regions = results.regions
    parents = [""] * len(regions) if regions.parents is None else regions.parents
    known = dict(zip(regions.ids, zip(regions.names, parents, strict=True), strict=True))
    known |= regions.names_out_of_bounds
    states = names.STATE_NAMES if codes.state_aliases(regions.ids) else {}
    parts = {part for parts in regions.parts.values() for part in parts}
    listed = results.history.table.drop_duplicates(REGION)
    for region, parent in zip(listed[REGION], listed["parent"], strict=True):
        if region not in known and region not in parts:
            known[region] = states.get(region, region), "" if pd.isna(parent) else parent
    return known


def _names(regions: Regions, region: str, name: str) -> list[Name]:
    pieces = name.split(" + ")
    if name == region or not codes.are_counties(regions):
        return [*map(Name, pieces)]
    return names.county_names(region, pieces, [*regions.parts.get(region, ())])


def _reasons(results: Results, parents: dict[str, str]) -> dict[str, str]:
    """Give the first reason that holds for each place which has no row in the panel."""
    regions, table, levels = results.regions, results.history.table, results.levels
    outside = {*regions.out_of_bounds}
    excluded = {*regions.ids.difference(results.studied_regions.ids)}
    measured = {*levels.ids[levels.of(results.estimate.headline.feature).notna().any(axis=1)]}
    is_observed = table["level"].notna() & table["year"].between(*levels.years[[0, -1]])
    observed = {*table[REGION][is_observed].unique()}

    def reason(region: str) -> str:
        if region in outside:
            return f"The study covers only the {regions.naming.units} {regions.bounds}."
        if region in excluded:
            return f"The study does not cover {parents[region]}."
        if region not in regions.ids:
            return "The study has no outline or weather for it."
        if region not in measured:
            return "The study has no weather for it."
        if region not in observed:
            return f"The data give no value of {results.outcome.name} for it in the study’s years."
        return f"None of its {results.time.plural} has every value that the regression needs."

    studied = {*results.panel_rows[REGION].unique()}
    return {region: reason(region) for region in parents if region not in studied}
