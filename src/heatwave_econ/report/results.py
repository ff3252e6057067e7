"""Join a study's results to its settings, and give the words that follow from both."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

import pandas as pd

from heatwave_econ.config.analysis import Report
from heatwave_econ.config.settings import Specification
from heatwave_econ.core.declarations import Exhibit, OptionalSection
from heatwave_econ.core.features import Catalogue, Feature
from heatwave_econ.core.model import BUILT_IN, FixedEffect, Transform
from heatwave_econ.core.outcome import PUBLISHED_OUTCOME, Outcome
from heatwave_econ.core.regions import Regions
from heatwave_econ.core.scope import Scope
from heatwave_econ.core.time import Time
from heatwave_econ.io.parquet import read_table
from heatwave_econ.report import model_words, words
from heatwave_econ.report.exhibits.registry import CHARTS, MAPS, OF_PUBLISHED_PROCEDURE
from heatwave_econ.study.load import Study
from heatwave_econ.study.results.curve import Curve

_READY = "features"
_WEATHER = {
    "synthetic": "synthetic weather",
    "nclimgrid": "NOAA nClimGrid-Daily",
    "era5": "ERA5",
    "era5_land": "ERA5-Land",
    _READY: "a table of ready features",
}
_MODELLED = {
    Transform.GROWTH: "the growth of {}",
    Transform.CHANGE: "the {time.adjective} change in {}",
    Transform.LOG: "the logarithm of {}",
    Transform.LEVEL: "{}",
}


def as_modelled(outcome: Outcome, time: Time) -> str:
    return _MODELLED[outcome.transform].format(outcome.name, time=time)


class Results(Study):
    def __init__(
        self,
        paths: Mapping[str, Path],
        spec: Specification,
        report: Report,
        label: str | None,
        scope: Scope,
        sections: Iterable[OptionalSection] = (),
    ) -> None:
        super().__init__(paths)
        self.spec, self.report, self.label, self.scope = spec, report, label, scope
        self.known_sections = tuple(sections)

    @property
    def sections(self) -> list[OptionalSection]:
        """List the optional sections whose results this run has."""
        return [section for section in self.known_sections if self.has(section.name)]

    @property
    def exhibits(self) -> list[Exhibit]:
        """List every exhibit that this run's paper can show."""
        of_sections = (one for section in self.sections for one in section.exhibits)
        return [one for one in (*MAPS, *CHARTS, *of_sections) if self.draws(one)]

    def draws(self, exhibit: Exhibit) -> bool:
        """With daily weather the published procedure's exhibits are made, for authors to show."""
        return self.has_days or self.shows(exhibit)

    def shows(self, exhibit: Exhibit) -> bool:
        """Tell whether an exhibit is in the paper without an author's mention of it."""
        return exhibit.key not in OF_PUBLISHED_PROCEDURE or self.has_benchmark

    @property
    def time(self) -> Time:
        return self.spec.time

    @property
    def has_days(self) -> bool:
        """Tell whether the features were measured here from daily weather, or came ready."""
        return self.weather.source != _READY

    @property
    def has_maps(self) -> bool:
        return self.regions.outlines is not None

    @property
    def has_benchmark(self) -> bool:
        """Tell whether the paper reports the published procedure.

        That is a way to choose among definitions of a heatwave, so it needs a search among them.
        """
        groups = self.candidates.groups.values()
        is_open = self.is_searched and not self.spec.model.response
        return is_open and any(group.kind == "heatwave" for group in groups)

    @property
    def effects(self) -> list[FixedEffect]:
        return self.spec.model.fixed_effects(self.time)

    @property
    def by_name(self) -> str:
        """Name what has a slope for each of its values. It is empty without `model.by`."""
        if (by := self.spec.model.by) is None:
            return ""
        name = model_words.label_words(by, self.naming)
        return f"the {name}" if by in BUILT_IN else words.quoted(name)

    @property
    def curve(self) -> Curve | None:
        """Give the response curve, unless it is one slope, which a number shows better."""
        curve = self.estimate.curve
        return curve if curve and (curve.per_day or len(self.estimate.features) > 1) else None

    @property
    def weights_name(self) -> str:
        """Name what the regression weights its rows by. It is empty if they count equally."""
        if self.spec.model.weights == "equal":
            return ""
        is_population = self.spec.model.weights == "population"
        return self.outcome.population_name if is_population else self.roles.weight_name

    @property
    def synthetic(self) -> bool:
        return self.weather.synthetic

    @property
    def weather_name(self) -> str:
        kind = "synthetic" if self.synthetic else self.weather.collection or self.weather.source
        return self.label or _WEATHER.get(kind, "the authors’ weather files")

    @cached_property
    def studied_regions(self) -> Regions:
        """Give every region of the parents studied, measured or not."""
        return self.scope.within(self.regions)

    @property
    def map_year(self) -> int:
        return int(min(max(self.report.map_year, self.levels.years[0]), self.levels.years[-1]))

    @property
    def level(self) -> float:
        return self.spec.inference.level

    @property
    def is_searched(self) -> bool:
        """Tell whether the published procedure had more than one feature to choose from."""
        return self.summary.group_lasso is not None and len(self.candidates.features) > 1

    @property
    def is_comparable(self) -> bool:
        """Say whether the outcome is the published one: growth of US counties' income."""
        return (
            self.outcome.name.lower() == PUBLISHED_OUTCOME
            and self.outcome.transform is Transform.GROWTH
            and self.time is Time.YEAR
            and self.naming.id_column == "fips"
            and self.summary.paper_feature is not None
        )

    @property
    def is_replication(self) -> bool:
        return self.is_comparable and self.weather.collection == "era5"

    @cached_property
    def panel_rows(self) -> pd.DataFrame:
        """Read the panel's keys and outcome, which are quick to read."""
        return read_table(self.paths["panel"], [*self.time.keys, self.roles.outcome])

    def measured(self, features: list[str]) -> pd.DataFrame:
        """Read a few features in levels, by region and period."""
        return read_table(self.paths["heatwaves"], [*self.time.keys, *features])

    @cached_property
    def candidates(self) -> Catalogue:
        """Give the features whose effect is studied."""
        if named := self.spec.model.feature:
            return self.catalogue.only([named])
        if response := self.spec.model.response:
            return self.catalogue.only(self.catalogue.named(response))
        return self.catalogue.only(
            set(self.catalogue.names) - set(self.summary.regression.controls)
        )

    def feature(self, name: str) -> Feature:
        return self.catalogue.by_name[name]

    @property
    def modelled(self) -> str:
        """Name the outcome as the model takes it, such as “the growth of rice yield”."""
        return as_modelled(self.outcome, self.time)

    @property
    def weather_form(self) -> str:
        """Say how the weather enters the published procedure."""
        is_differenced = self.outcome.transform.is_differenced
        return f"{self.time.adjective} changes" if is_differenced else "levels"

    @property
    def effect_unit(self) -> str:
        return words.unit_of_effects(self.outcome, self.spec.model.family)

    @property
    def in_effect_unit(self) -> str:
        return words.measured_in(self.effect_unit)

    def effect_label(self, feature: str) -> str:
        """Label the feature's effect for an axis or a legend."""
        unit = self.feature(feature).unit
        return f"Effect of one more {unit} on {self.outcome.name} ({self.effect_unit})"

    @property
    def headline_label(self) -> str:
        """Label the effect that the paper quotes, for an axis."""
        change = self.estimate.headline.words
        return f"Effect of {change} on {self.outcome.name} ({self.effect_unit})"

    @property
    def rows(self) -> str:
        """Name the panel's rows, such as “county-years”."""
        return f"{self.naming.unit}-{self.time.plural}"
