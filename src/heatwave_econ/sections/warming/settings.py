"""These settings stand under `warming` in config.yaml."""

from typing import Annotated

from pydantic import Field

from heatwave_econ.core.settings_group import SOME, SettingsGroup

Degrees = Annotated[float, Field(ge=-10, le=15)]


class Warming(SettingsGroup):
    degrees: Annotated[list[Degrees], *SOME, Field(max_length=10)] = [1.0, 2.0, 3.0]
    """Each scenario adds one of these to every day, in °C. Climate models are scaled to these
    levels of global warming."""
    add_up: bool = False
    """An outcome that is a count, such as deaths, is totalled over the regions."""
