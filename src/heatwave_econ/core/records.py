"""Define typed values that are saved as JSON, and read by attribute or by key."""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict


def _bounded(ends: Any) -> Any:
    low, high = ends
    return -math.inf if low is None else low, math.inf if high is None else high


Number = Annotated[float, BeforeValidator(lambda value: math.nan if value is None else value)]
"""A number that cannot be estimated is NaN, and null in JSON."""
Interval = Annotated[tuple[float, float], BeforeValidator(_bounded)]
"""An end that has no bound is infinite, and null in JSON."""


class Record(BaseModel, Mapping[str, Any]):
    """`record.p` is `record["p"]`. Its keys are those of its JSON."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def changed(self, **values: Any) -> Self:
        return self.model_copy(update=values)

    def __getitem__(self, key: str) -> Any:
        if key not in _keys(type(self)):
            raise KeyError(key)
        return getattr(self, key)

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        return iter(_keys(type(self)))

    def __len__(self) -> int:
        return len(_keys(type(self)))


@cache
def _keys(kind: type[Record]) -> tuple[str, ...]:
    return (*kind.model_fields, *kind.model_computed_fields)
