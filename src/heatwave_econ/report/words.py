"""Write numbers and names as people read them, alike on the screen and in the paper."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from heatwave_econ.core.outcome import Outcome

SYNTHETIC = "Synthetic data: these results say nothing about the real economy."
NONE = "–"
FRACTIONS = "fractions of one"
_UNITS_OF_CHANGE = {
    **dict.fromkeys(("%", "percent", "per cent", "pct"), "percentage points"),
    **dict.fromkeys(("fraction", "share", "proportion", "ratio", "1"), FRACTIONS),
}
_SMALL = ("none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_SCALES = ((1e12, " trillion"), (1e9, " billion"), (1e6, " million"))


def is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def number(value: float | None, digits: int = 3) -> str:
    """Write a number to so many significant digits, never in scientific notation.

    >>> number(-0.032251), number(1234.5), number(0.5), number(0.09999), number(None)
    ('−0.0323', '1,234', '0.500', '0.100', '–')
    """
    if value is None or is_missing(value):
        return NONE
    places = digits - 1 - int(f"{value:.{digits - 1}e}".partition("e")[2]) if value else 0
    return f"{value + 0:,.{min(max(places, 0), 12)}f}".replace("-", "−")


def plain(value: float) -> str:
    """Write a round value, such as a temperature, without trailing zeros.

    >>> plain(29.0), plain(-2.5)
    ('29', '−2.5')
    """
    return f"{value:,.6g}".replace("-", "−")


def amount(value: float | None, sign: str = "") -> str:
    """Write a total after its currency's `sign`.

    >>> amount(-1.234e9, "$"), amount(45678.0), amount(0.5)
    ('−$1.23 billion', '45,700', '0.500')
    """
    if value is None or is_missing(value):
        return NONE
    size = float(f"{abs(value):.3g}")
    scale, word = next((pair for pair in _SCALES if size >= pair[0]), (1, ""))
    digits = f"{size:.2f}" if sign and 1 <= size < 100 else number(size / scale)
    return f"{'−' if value < 0 else ''}{sign}{digits}{word}"


def unit_of_change(unit: str) -> str:
    """Give the unit of a difference between two values in this unit.

    >>> unit_of_change("%"), unit_of_change("fraction"), unit_of_change("deaths per 100,000")
    ('percentage points', 'fractions of one', 'deaths per 100,000')
    """
    return _UNITS_OF_CHANGE.get(unit.lower(), unit)


def unit_of_effects(outcome: Outcome, family: str) -> str:
    if outcome.transform.is_logged or family == "poisson":
        return "percent"
    return unit_of_change(outcome.effect_unit)


def measured_in(unit: str) -> str:
    """Give a unit as it follows “Effects are”.

    >>> measured_in("percent"), measured_in("per 100,000")
    ('in percent', 'per 100,000')
    """
    return unit if unit.startswith("per ") else f"in {unit}"


def after_number(unit: str) -> str:
    """Give a unit as it reads after a number, with its space. A fraction needs none.

    >>> after_number("thousands of dollars"), after_number(FRACTIONS), after_number("")
    (' thousand dollars', '', '')
    """
    if unit in ("", FRACTIONS):
        return ""
    return " " + re.sub(r"^(thousand|million|billion)s of ", r"\1 ", unit)


def count(value: float | None) -> str:
    return NONE if is_missing(value) else f"{value:,.0f}"


def percent(share: float | None) -> str:
    if share is None or is_missing(share):
        return NONE
    if 0 < min(share, 1 - share) < 0.001:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.0%}"


def p_value(p: float | None) -> str:
    """Write a p-value to two significant digits.

    >>> p_value(0.96), p_value(0.0497), p_value(0.005), p_value(0.2), p_value(1e-9)
    ('0.96', '0.0497', '0.005', '0.20', '< 0.001')
    """
    if p is None or is_missing(p):
        return NONE
    if p < 0.001:
        return "< 0.001"
    # A third digit is kept where it shows on which side of a usual level p lies.
    is_close = float(f"{p:.2g}") in (0.01, 0.05, 0.1)
    return re.sub(r"(?<=\.\d\d)(\d*?)0+$", r"\1", number(p, 3 if is_close else 2))


def p_is(p: float | None) -> str:
    text = p_value(p)
    return "no p-value" if text == NONE else f"p {text}" if "<" in text else f"p = {text}"


def rejects(p: float | None, level: float) -> bool:
    return p is not None and p <= level


def is_bounded(ends: Sequence[float | None]) -> bool:
    return not any(map(is_missing, ends))


def interval(ends: Sequence[float | None]) -> str:
    return f"{number(ends[0])} to {number(ends[1])}" if is_bounded(ends) else "unbounded"


def level(share: float) -> str:
    return f"{100 * share:.6g}%"


def ordinal(number: float) -> str:
    """Write an ordinal number.

    >>> [ordinal(n) for n in (1, 11, 92, 92.5)]
    ['1st', '11th', '92nd', '92.5th']
    """
    suffixes: dict[float, str] = {} if 10 < number < 14 else {1: "st", 2: "nd", 3: "rd"}
    return f"{number:.12g}{suffixes.get(number % 10, 'th')}"


def listed(items: Iterable[object], word: str = "and") -> str:
    """Join items as prose does.

    >>> listed([90, 92.5, 95.0], "or")
    '90, 92.5 or 95'
    """
    *others, last = [f"{item:g}" if isinstance(item, float) else str(item) for item in items]
    return f"{', '.join(others)} {word} {last}" if others else last


def several(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def how_many(n: int, total: int) -> str:
    """Write a count out of a total.

    >>> how_many(0, 8), how_many(3, 8), how_many(8, 8)
    ('none', '3', 'all')
    """
    return "none" if n == 0 else "all" if n == total else f"{n:,}"


def spelt(text: object) -> str:
    """Spell out a small count that starts a phrase, as prose has it.

    >>> spelt(2), spelt("1 lag"), spelt("12 lags")
    ('two', 'one lag', '12 lags')
    """
    first, space, rest = str(text).partition(" ")
    return (_SMALL[int(first)] if re.fullmatch("[1-9]", first) else first) + space + rest


def quoted(text: str) -> str:
    return f"“{text}”"
