"""These settings stand under `methods` in config.yaml. The channel uses `seed` and `trees` too."""

from typing import Annotated

from pydantic import Field

from heatwave_econ.core.settings_group import Seed, SettingsGroup


class Methods(SettingsGroup):
    seed: Seed = 1
    folds: Annotated[int, Field(ge=2, le=20)] = 5
    """Each fold holds whole years."""
    trees: Annotated[int, Field(ge=8, le=10_000)] = 200
    climate_regions: Annotated[int, Field(ge=2, le=12)] = 5
