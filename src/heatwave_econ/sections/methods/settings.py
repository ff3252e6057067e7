"""These settings stand under `methods` in config.yaml. The channel uses `seed` and `trees` too."""

from typing import Annotated

from pydantic import Field

from heatwave_econ.core.settings_group import Seed, SettingsGroup


class Methods(SettingsGroup):
    seed: Seed = 1
    """This fixes the random draws, those of `channel` too."""
    folds: Annotated[int, Field(ge=2, le=20)] = 5
    """Whole years are dealt into so many folds."""
    trees: Annotated[int, Field(ge=8, le=10_000)] = 200
    """Forests have so many trees, in `channel` too."""
    climate_regions: Annotated[int, Field(ge=2, le=12)] = 5
    """The regions are clustered into so many climates."""
