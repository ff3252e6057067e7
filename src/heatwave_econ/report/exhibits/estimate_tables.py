"""Tabulate the estimate: its coefficients, what they amount to, and the forms that rival it."""

import textwrap
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd

from heatwave_econ.core.sentences import capital
from heatwave_econ.core.time import Time
from heatwave_econ.report import labels, model_words, words
from heatwave_econ.report.amounts import amount_heading, amounts, in_money
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.facts.answer import controls_in_words
from heatwave_econ.report.results import Results
from heatwave_econ.study.results.curve import Curve
from heatwave_econ.study.results.sizes import Headline, Size

_MOST_TERMS, _MOST_FORMS = 22, 16  # So many rows leave the rest of the table room on its page.


def coefficients(results: Results) -> Table:
    """List the same period's terms, and then what was estimated. The CSV has every term."""
    found = results.estimate
    plain = [capital(feature.measure_words) for feature in found.features]
    values = [labels.of_value(value, results) for value in found.by_values]
    names = [
        *(f"{label}, mean slope" if values else label for label in plain),
        *(f"{label} × {name}" for name in found.exposures for label in plain),
        *(f"{label}, where {value}" for value in values for label in plain),
    ]
    data = pd.DataFrame(
        {"term": term, "label": label, **size}
        for (term, size), label in zip(found.terms.items(), names, strict=True)
    )
    columns: dict[str, Column] = {"label": ("", str), **_size_columns(results, by_year=True)}
    if not found.clusters:
        data = data.drop(columns="std_error_clustered")
    terms = Table.of("", data, columns, shown=data[:_MOST_TERMS])
    kind = "Poisson " if found.model.family == "poisson" else ""
    foot = _foot(_specification(results), len(columns))
    return Table(
        f"The estimate: a {kind}regression of {results.modelled}",
        terms.header,
        terms.rows + foot,
        terms.align,
        _note_on_coefficients(results),
        rules=(len(terms.rows),),
        data=data,
    )


def _size_columns(results: Results, *, by_year: bool = False) -> dict[str, Column]:
    """Give the columns of an estimate, with the error by the user's clusters beside ours."""
    found = results.estimate
    columns: dict[str, Column] = {
        "estimate": ("Estimate", words.number),
        "std_error": ("Standard\nerror", words.number),
    }
    if by_year:
        columns["std_error_by_year"] = ("Error\nby year", words.number)
    if found.clusters:
        columns["std_error_clustered"] = ("Clustered\nerror", words.number)
    return columns | {"interval": (f"{words.level(1 - found.level)} interval", words.interval)}


def _foot(values: dict[str, str], n_columns: int) -> list[list[str]]:
    padding = ["" for _ in range(n_columns - 2)]
    return [[capital(name), value, *padding] for name, value in values.items()]


def _note_on_clusters(results: Results) -> str:
    if not (clusters := results.estimate.clusters):
        return ""
    ways = model_words.cluster_words(clusters, results.naming)
    counts = words.listed(map(words.count, clusters.values()))
    return f" The clustered error is by {ways} ({counts} clusters)."


def _headline_row(headline: Headline) -> dict[str, object]:
    return {key: headline[key] for key in (*Size.model_fields, "std_error_clustered")}


def by_value(results: Results) -> Table | None:
    """Give the headline for each value of `model.by`, and the test that they are equal."""
    found = results.estimate
    if (by := found.by) is None:
        return None
    data = pd.DataFrame(
        {
            "value": value,
            "label": f"Where {labels.of_value(value, results)}",
            **_headline_row(part.headline),
            "n_obs": part.n_obs,
            "n_regions": part.n_regions,
        }
        for value, part in by.parts.items()
    )
    columns: dict[str, Column] = {"label": ("", str), **_size_columns(results)}
    columns["n_obs"] = (capital(results.rows), words.count)
    if found.cumulative:
        data["all_lags"] = [
            p.cumulative and p.cumulative.headline.estimate for p in by.parts.values()
        ]
        columns["all_lags"] = ("Sum over\nthe lags", words.number)
    tests = {"equal effects, p": words.p_value(by.p_equal)}
    if len(found.features) > 1:
        tests["all terms equal, p"] = words.p_value(by.p_equal_terms)
    note = (
        f"The effect of {found.headline.words}, {results.in_effect_unit} and in the same "
        f"{results.time}. All rows come from one regression.{_note_on_clusters(results)}"
    )
    if len(data) > _MOST_TERMS:
        note += f" These are the first {_MOST_TERMS} of {len(data):,} values."
    caption = f"The effect for each value of {results.by_name}"
    table = Table.of(caption, data, columns, note, shown=data[:_MOST_TERMS])
    return replace(table, rows=table.rows + _foot(tests, len(columns)), rules=(len(table.rows),))


def weather_lags(results: Results) -> Table | None:
    found = results.estimate
    if found.cumulative is None:
        return None
    rows = [
        {"lag": str(back), "label": capital(labels.of_lag(back, results.time))}
        | _headline_row(lagged.headline)
        for back, lagged in enumerate(found.by_lag)
    ]
    total = {"lag": "sum", "label": "Sum", **_headline_row(found.cumulative.headline)}
    note = (
        f"The effect of {found.headline.words}, {results.in_effect_unit}. All rows come from one "
        f"regression.{_note_on_clusters(results)}"
    )
    if len(rows) > _MOST_TERMS:
        note += f" The sum is over all {len(rows)} lags."
    table = Table.of(
        f"The effect on {results.modelled} of earlier weather",
        pd.DataFrame([*rows, total]),
        {"label": ("The weather", str), **_size_columns(results)},
        note,
        shown=pd.DataFrame([*rows[:_MOST_TERMS], total]),
    )
    return replace(table, rules=(len(table.rows) - 1,))


def _specification(results: Results) -> dict[str, str]:
    found, naming = results.estimate, results.naming
    rows = dict.fromkeys(model_words.as_rows(results.effects, naming), "Yes")
    rows |= {
        "weights": textwrap.fill(capital(results.weights_name or "equal"), 16),
        "lags of the outcome": str(found.lags),
        "lags of the weather": str(found.weather_lags),
        results.rows: words.count(found.n_obs),
        naming.units: words.count(found.n_regions),
        "years": f"{found.years[0]}–{found.years[-1]}" if found.years else words.NONE,
        "within R²": words.number(found.within_r_squared),
    }
    if found.model.family == "poisson":
        del rows["within R²"]
    if len(found.terms) > 1:
        rows["joint test, p"] = words.p_value(found.joint_p)
    return rows


def _note_on_coefficients(results: Results) -> str:
    found, group = results.estimate, results.estimate.group
    notes = [
        f"Effects are {results.in_effect_unit}, in the same {results.time}. No row is trimmed."
    ]
    if group.kind in labels.SPELLS:
        notes.append(f"A {labels.SPELLS[group.kind]} is {group.words}.")
    if group.kind == "bins" and found.curve:
        notes.append(f"Each bin is against days {reference_in_words(found.curve)}.")
    if found.exposures:
        notes.append(
            f"An exposure is less its mean and has {results.time} effects of its own, so a term "
            f"without it is the effect in the average {results.naming.unit}."
        )
    if controls := controls_in_words(results, but=found.names):
        notes.append(f"The regression controls for {words.listed(controls)}.")
    notes.append(
        "The standard error allows for any dependence within a year and for errors that persist. "
        "The error by year is the usual clustered one, which no interval uses."
        + _note_on_clusters(results)
    )
    if found.by:
        notes.append("The mean slope weights each value by its share of the rows.")
    if found.searched:
        what = "Intervals and the joint test" if len(found.terms) > 1 else "Intervals"
        notes.append(f"{what} allow for the search.")
    if unknown := sum(words.is_missing(term.estimate) for term in found.terms.values()):
        notes.append(f"The data do not identify {words.spelt(words.several(unknown, 'term'))}.")
    if len(found.terms) > _MOST_TERMS:
        notes.append(f"These are the first {_MOST_TERMS} of {len(found.terms):,} terms.")
    return " ".join(notes)


def reference_in_words(curve: Curve) -> str:
    """Say where a curve is zero, as in “at 10 °C” or “from 24 to 27 °C”."""
    if not curve.is_stepped:
        return f"at {words.plain(curve.reference)} {curve.unit}"
    below = [words.plain(edge) for edge in curve.breaks if edge <= curve.reference]
    above = [words.plain(edge) for edge in curve.breaks if edge > curve.reference]
    if below and above:
        return f"from {below[-1]} to {above[0]} {curve.unit}"
    return f"over {below[-1]} {curve.unit}" if below else f"under {above[0]} {curve.unit}"


def how_much(results: Results) -> Table | None:
    if (found := amounts(results)) is None:
        return None
    outcome, naming, cases = results.outcome, results.naming, found.cases
    money, unit = partial(in_money, results), amount_heading(results)
    has_total = cases["one_more"].total is not None
    shown: dict[str, tuple[str, Callable[[float], str]]] = {
        "percent": ("Percent", words.number),
        "mean": (f"{unit} a person" if has_total else unit, money),
        "total": (f"All {naming.units}", money),
    }
    shown = {key: column for key, column in shown.items() if getattr(cases["one_more"], key)}

    is_clear = results.verdict.significant and results.estimate.headline.excludes_zero

    def cell(value: Size, write: Callable[[float], str]) -> str:
        ends = f"[{', '.join(map(write, value.interval))}]"
        return f"{write(value.estimate)}\n{ends}" if is_clear else ends

    rows = [
        [case.label, *(cell(getattr(case, key), write) for key, (_, write) in shown.items())]
        for case in cases.values()
    ]
    data = pd.DataFrame({"case": list(cases), "weather": [c.weather for c in cases.values()]})
    for key in shown:
        data[key] = [getattr(case, key).estimate for case in cases.values()]
        data[f"{key}_interval"] = [getattr(case, key).interval for case in cases.values()]
    note = (
        f"Brackets hold {words.level(1 - results.level)} intervals. Each {naming.unit} is taken at "
        f"its mean level{f' and {outcome.population_name}' if has_total else ''} over the study"
        f"{'' if has_total else ', and counts equally'}."
    )
    if results.time is not Time.YEAR:
        note += f" An amount is a change in one {results.time}’s value."
    if outcome.base_year:
        note += f" Prices are those of {outcome.base_year}."
    if "percent" in shown:
        note += (
            f" A percentage is the mean over {naming.units} of the change in the level, against "
            f"the {results.time} compared with. It differs a little from the estimate."
        )
    return Table(
        f"{'What' if is_clear else 'Bounds on what'} the effect amounts to, in {outcome.name}",
        ["", *(textwrap.fill(heading, 24) for heading, _ in shown.values())],
        rows,
        ["left", *("right" for _ in shown)],
        note,
        data=data,
    )


def forms(results: Results) -> Table | None:
    if (found := results.estimate.forms) is None:
        return None
    data = pd.DataFrame(map(dict, found.forms)).drop(columns="chosen")
    is_shown = (data.index < _MOST_FORMS) | (data["kind"] == "none")
    marks = [" ‡" if form.n_candidates > 1 else "" for form in found.forms]
    shown = data.assign(
        label=data["label"] + marks,
        behind=[
            f"{words.number(form.excess, 2)} ({words.number(form.std_error, 2)})"
            if form.excess
            else words.NONE
            for form in found.forms
        ],
    )
    columns: dict[str, Column] = {
        "label": ("Form", str),
        "n_features": ("Terms", words.count),
        "rmse": ("Error", partial(words.number, digits=4)),
        "reduction_pct": ("Percent below\nthe baseline", lambda value: words.number(value, 2)),
        "behind": ("Behind the best\n(standard error)", "{}".format),
    }
    note = (
        f"Each of {found.n_years} years is held out in turn, and predicted with the slopes that "
        f"the others give. The error is the root mean square over {found.n_obs:,} {results.rows}, "
        f"{results.in_effect_unit} and net of the year’s own effects. Every form has the "
        "estimate’s effects, weights and controls, and the baseline has only those."
    )
    if any(marks):
        note += " ‡ The best of its kind is chosen anew without each held-out year."
    for form in found.forms:
        if form.n_candidates > 1 and form.chosen:
            most = results.feature(next(iter(form.chosen)))
            note += f" Of {form.n_candidates:,}, it is most often “{most.label}”."
    if not is_shown.all():
        note += f" These are the best {_MOST_FORMS} of {len(data):,}."
    caption = "Forms of the weather, ranked by their error on held-out years"
    return Table.of(caption, data, columns, note, shown=shown[is_shown])
