"""Write and read a panel. Its regions, levels, covariates and history have their own files."""

import pandas as pd

from heatwave_econ.core.levels import Levels
from heatwave_econ.core.model import Model
from heatwave_econ.core.outcome import History, Outcome
from heatwave_econ.core.panel import Loss, Panel, Roles
from heatwave_econ.core.records import Record
from heatwave_econ.core.regions import KEYS, Regions
from heatwave_econ.core.scope import Scope
from heatwave_econ.io.files import AnyPath
from heatwave_econ.io.parquet import read_about, read_table, write_table


class AboutPanel(Record):
    roles: Roles
    model: Model
    outcome: Outcome
    population: dict[str, float]
    attrition: tuple[Loss, ...]
    regions_without_outcome: int = 0
    scope: Scope | None = None


def write_panel(panel: Panel, path: AnyPath) -> None:
    about = AboutPanel.model_validate(panel, from_attributes=True)
    write_table(panel.tidy(), path, about, panel.regions.naming.id_column)


def read_panel(
    path: AnyPath,
    regions: Regions,
    levels: Levels,
    covariates: pd.DataFrame | None,
    history: History | None,
) -> Panel:
    about, catalogue = read_about(AboutPanel, path), levels.catalogue
    data = read_table(path, [*KEYS, *about.roles.columns])
    return Panel(
        data,
        catalogue=catalogue,
        regions=regions,
        levels=levels,
        covariates=covariates,
        history=history,
        **about,
    )
