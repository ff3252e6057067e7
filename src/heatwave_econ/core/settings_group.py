"""Define what all settings share. Default values stand in defaults.yaml alone."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("a value is listed twice. List each once")
    return values


def _none_from_command_line(value: Any) -> Any:
    return None if value in ("null", "None") else value


LIST = (BeforeValidator(_listed), AfterValidator(_distinct))
SOME = (Field(min_length=1), *LIST)
NULLABLE = BeforeValidator(_none_from_command_line)
Names = Annotated[list[str], *LIST]
Year = Annotated[int, Field(ge=1800, le=2300)]
Seed = Annotated[int, Field(ge=0, le=2**32 - 1)]


class SettingsGroup(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    def part[Part: SettingsGroup](self, section: type[Part]) -> Part:
        """Return only the settings of a section that this one inherits from."""
        return section.model_construct(**{key: getattr(self, key) for key in section.model_fields})

    def changed(self, **values: Any) -> Self:
        return self.model_copy(update=values)
