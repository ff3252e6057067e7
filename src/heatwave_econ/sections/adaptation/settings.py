"""These settings say which years and regions are compared."""

from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter

from heatwave_econ.core.settings_group import NULLABLE, SettingsGroup, Year

Span = tuple[Year, Year]
"""A span holds its first and its last year."""
MOST_PARTS = 6


def _as_pairs(spans: Any) -> Any:
    is_listed = isinstance(spans, list | tuple)
    if not is_listed or not all(isinstance(s, list | tuple) and len(s) == 2 for s in spans):
        raise ValueError("give each span's first and last year, as in [[1978, 1982], [1998, 2002]]")
    return spans


def _in_order(spans: list[Span]) -> list[Span]:
    if any(first > last for first, last in spans) or any(a[1] >= b[0] for a, b in pairwise(spans)):
        raise ValueError("the spans overlap or run backwards. List them from the earliest year on")
    return spans


Spans = Annotated[list[Span], BeforeValidator(_as_pairs), AfterValidator(_in_order)]
Parts = Annotated[int, Field(ge=2, le=MOST_PARTS)]


def _number_or_spans(periods: Any) -> Any:
    """Check the form that was given, so that a fault gets one message and not one for each form."""
    spans = Annotated[Spans, Field(min_length=2, max_length=MOST_PARTS)]
    kind: Any = spans if isinstance(periods, list | tuple) else Parts
    return TypeAdapter(kind).validate_python(periods)


class Adaptation(SettingsGroup):
    periods: Annotated[int | list[Span], BeforeValidator(_number_or_spans)] = 2
    """The years are cut into 2 to 6 equal spans, or into these, as in `[[1970, 1994], [1995,
    2019]]`."""
    climates: Parts = 3
    """The regions are sorted by their usual climate into so many equal sets."""
    long_difference: Annotated[
        Annotated[Spans, Field(min_length=2, max_length=2)] | None, NULLABLE
    ] = None
    """These are its early and late windows. Otherwise it takes the first and last years."""
    east_of: Annotated[Annotated[float, Field(ge=-180, le=180)] | None, NULLABLE] = None
    """The long difference and the panel beside it keep the regions east of this longitude."""
