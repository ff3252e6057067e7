"""Read measures as a Python user gives them: by keywords, or as the columns of a table."""

from collections.abc import Iterable, Mapping
from typing import Any

from heatwave_econ.config.load import defaults, merged, parse
from heatwave_econ.config.measures import Measures
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.features import Catalogue, Feature
from heatwave_econ.core.seasons import Season
from heatwave_econ.core.spell_definitions import feature_named
from heatwave_econ.core.time import Time


def measures_with(**changes: Any) -> Measures:
    """Return the defaults, with some of the settings of `Measures` changed."""
    usual = {key: defaults()[key] for key in Measures.model_fields}
    return parse(Measures, merged(usual, _plain(changes)))


def catalogue_of(
    columns: Iterable[str],
    indices: Mapping[str, Any] | None = None,
    seasons: Mapping[str, Any] | None = None,
    groups: Mapping[str, list[str]] | None = None,
    time: Time = Time.YEAR,
) -> Catalogue:
    """Describe a user's columns, with each group's together.

    A spell's columns spell out its definition, and an index's are known from its settings or
    from `groups`. Any other column is a group by itself, whatever it is called.

    >>> indices = {"dd": {"kind": "degree_days", "edges": [10, 29]}}
    >>> list(catalogue_of(["dd_10_29", "wet", "dd_over_29", "wet_2"], indices).groups)
    ['dd', 'wet', 'wet_2']
    """
    columns = list(columns)
    measures = measures_with(indices=indices, seasons=seasons, time=time)
    months = {name: Season(*ends) for name, ends in measures.seasons.items()}
    known = measures.catalogue.by_name
    expected = [name for name, feature in known.items() if feature.group.name in (indices or {})]
    if expected and not set(expected) & set(columns):
        raise InputError(
            f"indices: heat has none of their columns, such as {some(expected, 3)}. Give the "
            "indices that it was measured with."
        )
    described = {name: feature_named(name, months, time) or known.get(name) for name in columns}
    return grouped(described, groups or {})


def grouped(described: Mapping[str, Feature | None], groups: Mapping[str, list[str]]) -> Catalogue:
    """Put each group's columns together. An undescribed column follows `groups` or stands alone."""
    group_of = {column: group for group, columns in groups.items() for column in columns}
    members: dict[str, list[Feature]] = {}
    for name, feature in described.items():
        if feature is None:
            group = Feature.own(group_of.get(name, name)).group
            measure = "" if name == group.name else name.removeprefix(f"{group.name}_")
            feature = Feature.own(name).changed(group=group, measure=measure)
        members.setdefault(feature.group.name, []).append(feature)
    alone = [name for name, feature in described.items() if not feature and name not in group_of]
    if both := [name for name in alone if len(members[name]) > 1]:
        raise InputError(f"{some(both)} names both a column and a group. Rename the column.")
    return Catalogue(features=[feature for group in members.values() for feature in group])


def _plain(value: Any) -> Any:
    """Turn arrays, ranges and NumPy's numbers into what YAML would give."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    return [*map(_plain, value)] if isinstance(value, list | tuple | range) else value
