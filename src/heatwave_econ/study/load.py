"""Load a finished run's results, each from its file on first use."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from heatwave_econ.core.declarations import OptionalSection
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.origin import AboutDay, AboutHotDays, Sources, WeatherOrigin
from heatwave_econ.core.outcome import History, Outcome
from heatwave_econ.core.panel import Loss, Panel, Roles
from heatwave_econ.core.records import Record
from heatwave_econ.core.regions import Naming, Regions
from heatwave_econ.io import stored
from heatwave_econ.io.files import read_record
from heatwave_econ.io.parquet import read_about, read_table
from heatwave_econ.io.stored import AboutPanel, read_panel
from heatwave_econ.io.stored_levels import AboutLevels, read_levels
from heatwave_econ.study.results.assessment import Assessment
from heatwave_econ.study.results.estimate import MainEstimate
from heatwave_econ.study.results.published_procedure import Summary
from heatwave_econ.study.results.selected import Selected, SetAside
from heatwave_econ.study.results.verdict import Verdict
from heatwave_econ.study.transforms import with_cut_offs


class _Paths(dict[str, Path]):
    def __missing__(self, stem: str) -> Path:
        raise InputError(f"This run has no current {stem}. Run the workflow to make it.")


class Study:
    """`paths` go by the files' stems. A job has only its inputs, so it can read nothing else."""

    def __init__(self, paths: Mapping[str, Path]) -> None:
        self.paths = _Paths(paths)
        self._records: dict[str, Any] = {}

    def __repr__(self) -> str:
        found = self.verdict if self.has("inference") else "No verdict yet."
        return f"<Study with {', '.join(sorted(self.paths))}>\n{found}"

    def has(self, stem: str) -> bool:
        return stem in self.paths

    def record[RecordType: Record](self, kind: type[RecordType], stem: str) -> RecordType:
        """Read the JSON result of this stem, such as an optional section's."""
        if stem not in self._records:
            self._records[stem] = read_record(kind, self.paths[stem])
        return self._records[stem]

    def result_of(self, section: OptionalSection, stem: str) -> Any:
        """Read one of a section's results, as the type that the section declares."""
        if kind := section.result_classes[stem]:
            return self.record(resolve_name(kind), stem)
        return read_table(self.paths[stem])

    @cached_property
    def regions(self) -> Regions:
        return stored.read_regions(self.paths["regions"])

    @cached_property
    def naming(self) -> Naming:
        return stored.read_naming(self.paths["regions"])

    @cached_property
    def levels(self) -> Levels:
        return read_levels(self.paths["heatwaves"])

    @property
    def catalogue(self) -> Catalogue:
        return self._about_levels.catalogue

    @property
    def weather(self) -> WeatherOrigin:
        return self._about_levels.weather

    @cached_property
    def history(self) -> History:
        history = stored.read_history(self.paths["growth"])
        is_as_stored = history.outcome.cut_offs == self.outcome.cut_offs
        return history if is_as_stored else with_cut_offs(history, self.outcome.cut_offs)

    @cached_property
    def outcome(self) -> Outcome:
        """The panel's cut-offs are final, since only it knows which regions have weather."""
        if self.has("panel"):
            return self._about_panel.outcome
        return read_about(stored.AboutHistory, self.paths["growth"]).outcome

    @cached_property
    def covariates(self) -> pd.DataFrame | None:
        return read_table(self.paths["covariates"]) if self.has("covariates") else None

    @cached_property
    def panel(self) -> Panel:
        history = self.history if self.has("growth") else None
        return read_panel(self.paths["panel"], self.regions, self.levels, self.covariates, history)

    @property
    def roles(self) -> Roles:
        return self._about_panel.roles

    @property
    def attrition(self) -> list[Loss]:
        return list(self._about_panel.attrition)

    @cached_property
    def unmatched(self) -> pd.DataFrame:
        """This table has the id column, and what each `lacks`."""
        return pd.read_csv(self.paths["unmatched"], dtype=str, keep_default_na=False)

    @cached_property
    def summary(self) -> Summary:
        return read_record(Summary, self.paths["summary"])

    @cached_property
    def selected(self) -> Selected | None:
        """This is None if `model.feature` left nothing to select."""
        group, sparse = self.summary.group_lasso, self.summary.sparse_group_lasso
        if group is None or sparse is None:
            return None
        set_aside = SetAside(**{key: self.summary[key] for key in SetAside.model_fields})
        path = read_table(self.paths["penalty_path"])
        return Selected(group, sparse, set_aside, path, self.catalogue)

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """Read the correlations of the selected measure's versions, net of fixed effects."""
        return read_table(self.paths["correlations"])

    @cached_property
    def inference(self) -> Assessment:
        return read_record(Assessment, self.paths["inference"])

    @property
    def verdict(self) -> Verdict:
        return self.inference.search

    @cached_property
    def estimate(self) -> MainEstimate:
        return read_record(MainEstimate, self.paths["estimate"])

    @cached_property
    def sources(self) -> Sources:
        return read_record(Sources, self.paths["sources"])

    @cached_property
    def hot_days(self) -> tuple[pd.DataFrame, AboutHotDays]:
        return read_table(self.paths["hot_days"]), read_about(AboutHotDays, self.paths["hot_days"])

    @cached_property
    def day_map(self) -> tuple[pd.DataFrame, AboutDay]:
        return read_table(self.paths["day_map"]), read_about(AboutDay, self.paths["day_map"])

    @cached_property
    def _about_levels(self) -> AboutLevels:
        return read_about(AboutLevels, self.paths["heatwaves"])

    @cached_property
    def _about_panel(self) -> AboutPanel:
        return read_about(AboutPanel, self.paths["panel"])
