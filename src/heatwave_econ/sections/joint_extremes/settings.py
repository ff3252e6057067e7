"""These settings stand under `joint_extremes` in config.yaml."""

from typing import Annotated

from pydantic import AfterValidator, Field

from heatwave_econ.core.settings_group import LIST, NULLABLE, Seed, SettingsGroup

Columns = Annotated[list[Annotated[str, AfterValidator(str.lower)]], *LIST]


class JointExtremes(SettingsGroup):
    seed: Seed = 1
    """This fixes the pairs that are drawn."""
    spans: Annotated[int, Field(ge=2, le=10)] = 3
    """The years are cut into so many environments."""
    by_parent: bool = True
    """Parents are environments too."""
    covariates: Annotated[Columns | None, NULLABLE] = None
    """Up to five covariates describe the pairs. Otherwise all are taken."""
