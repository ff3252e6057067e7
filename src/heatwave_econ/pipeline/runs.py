"""The runs that settings describe. A run is a dataset, or a robustness variant of one."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from heatwave_econ.config.load import merged, parse_settings
from heatwave_econ.config.measures import Measures
from heatwave_econ.config.settings import Dataset, Settings, Specification
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.scope import Scope
from heatwave_econ.sections.registry import SECTIONS, FullSettings, FullSpecification

_VARIABLE = [key for key in Specification.model_fields if key != "inference"]


@dataclass(frozen=True, eq=False)
class Run:
    dataset_name: str
    variant: str | None
    settings: Settings
    family: "Runs" = field(repr=False)

    @property
    def name(self) -> str:
        """Also its folder under results/ and data/."""
        return self.dataset_name + (f"/robustness/{self.variant}" if self.variant else "")

    @property
    def main(self) -> "Run":
        return self.family[self.dataset_name]

    @property
    def dataset(self) -> Dataset:
        return self.settings.datasets[self.dataset_name]

    @property
    def source(self) -> str:
        return self.dataset.weather.source

    @property
    def scope(self) -> Scope:
        return self.settings.panel.scope(of_counties=self.dataset.counties is not None)

    @cached_property
    def measures(self) -> Measures:
        return self.settings.part(Measures)

    @cached_property
    def specification(self) -> Specification:
        return self.settings.part(FullSpecification)

    @property
    def stored(self) -> Measures:
        """Whose weather to store: the main run's, where that covers a variant's."""
        own, main = self.measures, self.main.measures
        (first, last), (main_first, main_last) = own.weather_years, main.weather_years
        is_covered = main_first <= first and last <= main_last
        same_gaps = own.max_missing_days == main.max_missing_days
        return main if is_covered and same_gaps and {*own.variables} <= {*main.variables} else own

    @property
    def variants(self) -> list["Run"]:
        return [run for run in self.family.values() if run.variant and run.main is self]

    @property
    def compared(self) -> list["Run"]:
        """This dataset, then those to set beside it."""
        return [self.family[name] for name in dict.fromkeys([self.name, *self.settings.compare])]

    @cached_property
    def sections(self) -> list[str]:
        """Those asked for now, and those made before, which are kept up to date."""
        targets = self.family.targets()

        def is_wanted(section: str) -> bool:
            files = (
                f"results/{self.name}/{f}" for f in (f"{section}.json", f"tables/{section}.csv")
            )
            is_named = section in targets and self.name == self.settings.dataset
            return is_named or any(file in targets or Path(file).exists() for file in files)

        return list(filter(is_wanted, SECTIONS))


class Runs(dict[str, Run]):
    """By name: every dataset, then every variant of each."""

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
                run = Run(name, variant, parsed[repr(both)], self)
                self[run.name] = run

    @property
    def chosen(self) -> Run:
        return self[self.settings.dataset]


def _applied(changes: Mapping[str, Any], main: Settings) -> Mapping[str, Any]:
    """A variant's changes: none to heatwaves that are not measured, and `...` spelt out."""
    changes = {key: value for key, value in changes.items() if key != "heatwaves" or main.heatwaves}
    model = changes.get("model")
    if isinstance(model, dict) and isinstance(listed := model.get("controls"), list):
        added = [name for name in listed if name not in ("...", *main.model.controls)]
        if "..." in listed:
            changes["model"] = {**model, "controls": [*main.model.controls, *added]}
    return changes


def _changed(config: Mapping[str, Any], changes: Mapping[str, Any], where: str) -> Settings:
    if others := [key for key in changes if key not in _VARIABLE]:
        raise InputError(
            f"{where}: a variant cannot change {some(others)}. "
            f"It can change {', '.join(_VARIABLE)}; for other data, use compare."
        )
    return parse_settings(merged(config, changes), where, FullSettings)
