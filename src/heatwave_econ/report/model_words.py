"""Put the model's fixed effects, trends and weights in words and in symbols."""

from collections.abc import Iterable
from itertools import cycle
from typing import NamedTuple

from markupsafe import Markup

from heatwave_econ.core.model import BUILT_IN, FixedEffect, labels_of
from heatwave_econ.core.regions import Naming
from heatwave_econ.core.time import Time
from heatwave_econ.report import words

_LETTERS = (r"\kappa", r"\tau", r"\mu", r"\nu", r"\xi", r"\omega", r"\phi", r"\psi")
_INDICES = {"region": "i", "parent": "s", "year": "a", "quarter": "q", "month": "m"}
_DEGREES = {1: "linear", 2: "quadratic", 3: "cubic", 4: "quartic"}


class Symbols(NamedTuple):
    """These are a model's effects and trends as an equation shows them, in TeX."""

    terms: Markup
    intercepts: list[Markup]
    """These are the terms of the fixed effects, in the order of `effect_names`."""
    indices: dict[Markup, str]
    """Each index other than the region's `i` and the period's `t` has its meaning in words."""


def label_words(label: str, naming: Naming) -> str:
    return {"region": naming.unit, "parent": naming.parent}.get(label, label.replace("_", " "))


def crossed(labels: Iterable[str], naming: Naming) -> str:
    """Name an effect or a cluster, with the place before the time.

    >>> crossed(("year", "parent"), Naming(parent="state")), crossed(("year", "month"), Naming())
    ('state-by-year', 'year-by-month')
    """
    return "-by-".join(label_words(label, naming) for label in _in_order(labels))


def effect_names(effects: Iterable[FixedEffect], naming: Naming) -> list[str]:
    """Name the intercepts, as in “county-by-month”."""
    return [crossed(effect.by, naming) for effect in effects if not effect.power]


def trend_name(effects: Iterable[FixedEffect], naming: Naming) -> tuple[str, str] | None:
    """Say whose the trends are and of which degree, as in (“county”, “quadratic”), if any."""
    highest = max(effects, key=lambda effect: effect.power)
    return (crossed(highest.by, naming), _DEGREES[highest.power]) if highest.power else None


def as_rows(effects: list[FixedEffect], naming: Naming) -> list[str]:
    """Name the effects and trends for the foot of a table.

    >>> as_rows([FixedEffect(("region",)), FixedEffect(("region",), 2)], Naming(unit="country"))
    ['country effects', 'quadratic country trends']
    """
    rows = [f"{name} effects" for name in effect_names(effects, naming)]
    if trend := trend_name(effects, naming):
        whose, degree = trend
        rows.append(f"{whose} trends" if degree == _DEGREES[1] else f"{degree} {whose} trends")
    return rows


def cluster_words(clusters: Iterable[str], naming: Naming) -> str:
    """Name the clusters of `model.cluster`, as in “state and area-by-year”."""
    return words.listed(crossed(labels_of(cluster), naming) for cluster in clusters)


def symbols(effects: list[FixedEffect], naming: Naming, time: Time) -> Symbols:
    r"""Write the effects for an equation. A user's name never enters it, and has an index instead.

    >>> effects = [FixedEffect(("region", "month")), FixedEffect(("year", "poor"))]
    >>> print(symbols(effects, Naming(), Time.MONTH).terms)
    \kappa_{im}+\tau_{ga}
    """
    own = list(dict.fromkeys(b for effect in effects for b in effect.by if b not in BUILT_IN))
    index = _INDICES | {n: f"g_{{{k}}}" if len(own) > 1 else "g" for k, n in enumerate(own, 1)}
    meanings: dict[str, str] = {}

    def subscript(labels: tuple[str, ...]) -> str:
        is_dated = set(time.columns) <= set(labels)
        others = [n for n in _in_order(labels) if not (is_dated and n in time.columns)]
        for label in others:
            if label != "region":
                season = " of the year" if label in ("quarter", "month") else ""
                name = label_words(label, naming)
                meanings[index[label]] = words.quoted(name) if label in own else name + season
        return "".join(index[label] for label in others) + ("t" if is_dated else "")

    intercepts = [effect for effect in effects if not effect.power]
    terms = [
        f"{letter}_{{{subscript(effect.by)}}}"
        for effect, letter in zip(intercepts, cycle(_LETTERS), strict=False)
    ]
    if (trend := max(effects, key=lambda effect: effect.power)).power == 1:
        terms.append(rf"\delta_{{{subscript(trend.by)}}}t")
    elif trend.power:
        terms.append(rf"\sum_{{d=1}}^{{{trend.power}}}\delta_{{{subscript(trend.by)}d}}t^{{d}}")
    indices = {Markup(letter): meaning for letter, meaning in meanings.items()}
    return Symbols(Markup("+".join(terms)), [*map(Markup, terms[: len(intercepts)])], indices)


def _in_order(labels: Iterable[str]) -> list[str]:
    rank = {"region": 0, "parent": 1, "year": 3, "quarter": 4, "month": 5}
    return sorted(labels, key=lambda label: rank.get(label, 2))
