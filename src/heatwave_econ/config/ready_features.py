"""These settings describe a table of features that are ready, in place of daily weather."""

from collections import Counter
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from heatwave_econ.config.inputs import DatedTable
from heatwave_econ.config.measures import MAX_FEATURES, OTHER_COLUMNS, Name
from heatwave_econ.core.errors import some
from heatwave_econ.core.features import Catalogue, Feature, Group
from heatwave_econ.core.sentences import capital
from heatwave_econ.core.settings_group import SettingsGroup
from heatwave_econ.core.time import Time

REGION_SETTINGS = (
    *("name_column", "parent_column", "latitude_column", "longitude_column"),
    *("unit", "units", "parent_unit", "parent_units"),
)
"""These describe the regions, where the dataset has no outlines that do."""
NO_FEATURES = "features is missing. Name the columns, as in features: {temp: {column: tavg}}"
_POWERS = {2: "square", 3: "cube", 4: "fourth power", 5: "fifth power", 6: "sixth power"}


def _by_name(entries: Any) -> Any:
    """Expand the short forms: a list of columns, and a column's name alone. Null drops an entry."""
    if isinstance(entries, str | list):
        names = [entries] if isinstance(entries, str) else entries
        if not all(isinstance(name, str) for name in names):
            raise ValueError("give each a name and then its settings, as in temp: {column: tavg}")
        if len(set(names)) < len(names):
            raise ValueError("a column is listed twice. List each once")
        return {name: {} for name in names}
    if not isinstance(entries, dict):
        return entries
    return {
        name: {"column": entry} if isinstance(entry, str) else entry
        for name, entry in entries.items()
        if entry is not None
    }


def _short_forms_of(entry: Any) -> BeforeValidator:
    return BeforeValidator(_by_name, dict[str, entry | str | None] | list[str])


class Column(SettingsGroup):
    column: str | None = None
    """This column is read. Otherwise it has the feature's own name."""
    scale: Annotated[float, Field(gt=0)] | None = None
    """The column is multiplied by this, before any power is taken."""
    unit: str | None = None
    """This is its unit after scaling."""
    words: str | None = None
    """The paper calls it by this noun phrase."""


class ReadyGroup(Column):
    """A group is one column with its powers, or several columns that share a scale and a unit."""

    degree: Annotated[int, Field(ge=1, le=max(_POWERS))] = 1
    """The powers up to this enter too, as `temp_2` beside `temp`."""
    columns: Annotated[dict[Name, Column], _short_forms_of(Column)] = {}
    """These enter together, as bins do, in place of `column` and `degree`."""

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self.columns and (self.column or self.degree > 1):
            key = "column" if self.column else "degree"
            raise ValueError(f"{key} is for one column, and columns for several. Give only one")
        return self

    def read_from(self, name: str) -> dict[str, tuple[str, float]]:
        """Give the column and the scale of each feature that is no power of another."""
        return {
            feature: (own.column or feature, own.scale or self.scale or 1)
            for feature, own in (self.columns or {name: self}).items()
        }

    def features(self, name: str) -> list[Feature]:
        words = self.words or name
        group = Group(name=name, kind="own", label=capital(self.words or "") or name, words=words)
        if self.columns:
            return [
                Feature(
                    name=member,
                    group=group,
                    measure=member,
                    measure_words=own.words or member,
                    unit=_one_of(own.unit or self.unit, own.words or member),
                )
                for member, own in self.columns.items()
            ]
        group = group.changed(kind="column", unit=self.unit or "")
        level = Feature(
            name=name, group=group, measure="", measure_words=words, unit=_one_of(self.unit, words)
        )
        return [level, *(_raised(level, power) for power in range(2, self.degree + 1))]


def _one_of(unit: str | None, words: str) -> str:
    return f"{unit or 'unit'} of {words}"


def _raised(level: Feature, power: int) -> Feature:
    words = f"{_POWERS[power]} of {level.measure_words}"
    return level.changed(
        name=f"{level.name}_{power}",
        measure=str(power),
        measure_words=words,
        unit=f"unit of the {words}",
        power=power,
    )


class ReadyFeatures(DatedTable):
    key: ClassVar[str] = "weather"

    source: Literal["features"]
    """A table of features by region and period replaces daily weather."""
    features: Annotated[dict[Name, ReadyGroup], _short_forms_of(ReadyGroup)] = {}
    """Each entry is one group. Without any, `path` is a replication package's folder of tables."""
    synthetic: bool = False
    """If it is true, the table is made up, and every page and figure of the results says so."""
    name_column: str | None = None
    """This column holds the regions' names."""
    parent_column: str | None = None
    """This column holds each region's larger area, such as its state."""
    latitude_column: str | None = None
    """This column places the regions, so that they have neighbours without outlines."""
    longitude_column: str | None = None
    """This column does likewise."""
    unit: str | None = None
    """The paper calls a region this, such as `district`."""
    units: str | None = None
    """This is the plural of `unit`, if it is irregular."""
    parent_unit: str | None = None
    """The paper calls a parent this."""
    parent_units: str | None = None
    """This is the plural of `parent_unit`."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.features and self.changed_keys - {"source", "path"}:
            raise ValueError(NO_FEATURES)
        if (self.latitude_column is None) != (self.longitude_column is None):
            raise ValueError("a centre needs latitude_column and longitude_column. Give both")
        if (self.parent_unit or self.parent_units) and not self.parent_column:
            raise ValueError("parent_unit has no parents to name. Set parent_column, or drop it")
        return self

    @model_validator(mode="after")
    def _features_can_be_columns(self) -> Self:
        features = self.catalogue.features
        if len(features) > MAX_FEATURES:
            raise ValueError(f"{len(features):,} features exceed the limit of {MAX_FEATURES:,}")
        # model.controls takes the names of groups and of features alike.
        uses = Counter([*self.features, *(f.name for f in features if f.name != f.group.name)])
        uses.update(name for name, group in self.features.items() if name in group.columns)
        for name, times in uses.items():
            if times > 1 or name in Time or OTHER_COLUMNS.fullmatch(name):
                raise ValueError(f"features: {name} would name two columns. Rename that feature")
        read = Counter(column for column, _ in self.read_from.values())
        if twice := [column for column, times in read.items() if times > 1]:
            raise ValueError(f"features: two features have the column {some(twice)}. Keep one")
        return self

    @property
    def changed_keys(self) -> set[str]:
        """List the settings that are not at their defaults."""
        return set(self.model_dump(exclude_defaults=True))

    @property
    def catalogue(self) -> Catalogue:
        groups = self.features.items()
        return Catalogue(features=[f for name, group in groups for f in group.features(name)])

    @property
    def read_from(self) -> dict[str, tuple[str, float]]:
        """Give the column and the scale of each feature that is no power of another."""
        groups = (group.read_from(name) for name, group in self.features.items())
        return {feature: source for group in groups for feature, source in group.items()}
