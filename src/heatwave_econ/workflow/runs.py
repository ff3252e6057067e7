"""The runs that settings describe. A run is a dataset, or a robustness variant of one."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from heatwave_econ.config.load import merged, parse_settings
from heatwave_econ.config.measures import NOTHING_MEASURED, Measures
from heatwave_econ.config.settings import VARIABLE, Dataset, Settings, Specification
from heatwave_econ.config.unused import refuse_daily_settings, refuse_unused_settings
from heatwave_econ.core.declarations import NEEDS_DAYS, OptionalSection
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.scope import Scope
from heatwave_econ.sections.registry import SECTIONS, FullSettings, FullSpecification


@dataclass(frozen=True, eq=False)
class Run:
    dataset_name: str
    variant: str | None
    settings: Settings
    years_set: dict[str, int]
    """This has `first` and `last`, unless they are `auto`."""
    family: Runs = field(repr=False)

    @property
    def name(self) -> str:
        """The name is also the run's folder under results/ and data/."""
        return self.dataset_name + (f"/robustness/{self.variant}" if self.variant else "")

    @property
    def main(self) -> Run:
        return self.family[self.dataset_name]

    @property
    def dataset(self) -> Dataset:
        return self.settings.datasets[self.dataset_name]

    @property
    def source(self) -> str:
        return self.dataset.weather.source

    @property
    def is_ready(self) -> bool:
        """Tell whether the weather is the user's own table of features."""
        return self.dataset.ready_table is not None

    @property
    def has_outlines(self) -> bool:
        return self.dataset.outlines is not None

    @cached_property
    def catalogue(self) -> Catalogue:
        return (self.dataset.ready_table or self.measures).catalogue

    @property
    def scope(self) -> Scope:
        return self.settings.panel.scope(of_counties=self.dataset.counties is not None)

    @cached_property
    def measures(self) -> Measures:
        return self.settings.part(Measures)

    @cached_property
    def specification(self) -> Specification:
        whole = self.settings.part(FullSpecification)
        return whole.changed(heatwaves=None, seasons={}, indices={}) if self.is_ready else whole

    @property
    def stored(self) -> Measures:
        """Give the measures to store weather for: the main run's, if they cover a variant's."""
        own, main = self.measures, self.main.measures
        (first, last), (main_first, main_last) = own.weather_years, main.weather_years
        is_covered = main_first <= first and last <= main_last
        same_gaps = own.max_missing_days == main.max_missing_days
        return main if is_covered and same_gaps and {*own.variables} <= {*main.variables} else own

    @property
    def variants(self) -> list[Run]:
        return [run for run in self.family.values() if run.variant and run.main is self]

    @property
    def compared(self) -> list[Run]:
        """List this dataset, then those to set beside it."""
        return [self.family[name] for name in dict.fromkeys([self.name, *self.settings.compare])]

    @property
    def folder(self) -> Path:
        return Path("results", self.name)

    @cached_property
    def sections(self) -> list[OptionalSection]:
        """List the sections asked for now, and those made before, which are kept up to date."""
        targets = self.family.targets()

        def is_wanted(name: str) -> bool:
            files = self.folder / f"{name}.json", self.folder / f"tables/{name}.csv"
            is_named = name in targets and self.name == self.settings.dataset
            is_kept = not self.why_not(SECTIONS[name]) and any(file.exists() for file in files)
            return is_named or is_kept or any(file.as_posix() in targets for file in files)

        return [section for name, section in SECTIONS.items() if is_wanted(name)]

    def why_not(self, section: OptionalSection) -> str | None:
        """Say why this run cannot have a section, if it cannot."""
        if self.is_ready and section.weather_tables and not section.works_without_days:
            return f"{section.name} {NEEDS_DAYS}"
        reason = section.refuses(self.settings)
        return reason and f"{section.name} {reason}"

    def has_section(self, name: str) -> bool:
        return SECTIONS[name] in self.sections

    @cached_property
    def has_stata(self) -> bool:
        return self.settings.report.stata or (self.folder / "panel.dta").exists()


def has_weather(run: Run) -> bool:
    """Tell whether a run has daily weather, and not features that were measured before."""
    return run.source != "features"


class Runs(dict[str, Run]):
    """This holds every dataset by name, and then every variant of each."""

    def __init__(
        self, config: Mapping[str, Any], targets: Callable[[], Collection[str]] = tuple
    ) -> None:
        self.config, self.targets = config, targets
        self.settings = settings = parse_settings(config, schema=FullSettings)
        if "main" in settings.robustness:
            raise InputError("robustness.main: that name is the main specification's. Use another.")
        variants = {name: v for name, v in settings.robustness.items() if v is not None}
        parsed: dict[str, Settings] = {}
        for variant, changes in [(None, {}), *variants.items()]:
            for name, dataset in settings.datasets.items():
                where = f"robustness.{variant}" if variant else f"datasets.{name}.settings"
                main = self[name].settings if variant else None
                both = merged(dataset.settings, _applied(changes, main) if main else changes)
                if repr(both) not in parsed:
                    parsed[repr(both)] = _changed(config, both, where) if both else settings
                own, years = parsed[repr(both)], {**config["years"], **both.get("years", {})}
                years_set = {end: year for end, year in own.years if years[end] != "auto"}
                run = Run(name, variant, own, years_set, self)
                self[run.name] = run
        every_run = [(run.dataset_name, run.settings) for run in self.values()]
        refuse_unused_settings(self.chosen.settings, every_run)
        for run in self.chosen.compared:
            if run.is_ready:
                refuse_daily_settings(run.name, run.settings, every_run)
            elif not all(r.settings.heatwaves or r.settings.indices for r in [run, *run.variants]):
                raise InputError(f"{NOTHING_MEASURED}.")

    @property
    def chosen(self) -> Run:
        return self[self.settings.dataset]

    @property
    def asks_for_paper(self) -> bool:
        targets = self.targets()
        return not targets or not {"all", "replication", *SECTIONS}.isdisjoint(targets)


def _applied(changes: Mapping[str, Any], main: Settings) -> Mapping[str, Any]:
    """Spell out a variant's `...`, and drop its changes to heatwaves if none is measured."""
    changes = {key: value for key, value in changes.items() if key != "heatwaves" or main.heatwaves}
    model = changes.get("model")
    if isinstance(model, dict) and isinstance(listed := model.get("controls"), list):
        added = [name for name in listed if name not in ("...", *main.model.controls)]
        if "..." in listed:
            changes["model"] = {**model, "controls": [*main.model.controls, *added]}
    return changes


def _changed(config: Mapping[str, Any], changes: Mapping[str, Any], where: str) -> Settings:
    if others := [key for key in changes if key not in VARIABLE]:
        raise InputError(
            f"{where}: a variant cannot change {some(others)}. "
            f"It can change {', '.join(VARIABLE)}; for other data, use compare."
        )
    return parse_settings(merged(config, changes), where, FullSettings)
