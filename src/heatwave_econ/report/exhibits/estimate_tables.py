"""Tabulate the main regression, and the functional forms that rival it."""

import textwrap
from functools import partial

from heatwave_econ.core.sentences import capital
from heatwave_econ.report import labels, model_words, words
from heatwave_econ.report.exhibits.table import Cell, Column, Table, interval_column, with_errors
from heatwave_econ.report.facts.answer import controls_in_words
from heatwave_econ.report.results import Results
from heatwave_econ.study.results.assessment import BY_YEAR
from heatwave_econ.study.results.curve import Curve
from heatwave_econ.study.results.sizes import Size

# So many rows leave the rest of the table room on its page.
_MOST_STACKED, _MOST_TERMS, _MOST_FORMS = 12, 22, 16


def coefficients(results: Results) -> Table:
    """List the same period's coefficients, and under them what was estimated."""
    found, headline = results.estimate, results.estimate.headline
    plain = [capital(feature.measure_words) for feature in found.features]
    values = [labels.of_value(value, results) for value in found.by_values]
    names = [
        *(f"{label}, mean coefficient" if values else label for label in plain),
        *(f"{label} × {name}" for name in found.exposures for label in plain),
        *(f"{label}, where {value}" for value in values for label in plain),
    ]
    row = partial(_size_row, n_rows=len(names))
    columns = _size_columns(results, "Variable", "Coefficient")
    if list(found.clusters) != ["year"]:
        columns["std_error_by_year"] = ("SE, clustered\nby year", words.number)
    foot: list[dict[str, object]] = [
        {"label": capital(name), "size": cell} for name, cell in _model_rows(results).items()
    ]
    if [amount for amount in headline.change.values() if amount] != [1]:
        mean = ", on average" if any(feature.power > 1 for feature in found.features) else ""
        foot.insert(0, row(f"Effect of {headline.words}{mean}", headline))
        if by_year := found.other_errors.get(BY_YEAR):
            foot[0]["std_error_by_year"] = by_year.std_error
    kind = "Poisson regression" if found.model.family == "poisson" else "regression"
    return Table.of(
        f"Main estimate: a {kind} of {results.modelled} on the weather",
        map(row, names, found.terms.values(), strict=True),
        columns,
        _note_on_coefficients(results),
        foot=foot,
        most=_MOST_TERMS,
        values_at="center",
    )


def _size_row(label: str, size: Size, n_rows: int) -> dict[str, object]:
    """Put the standard error beneath its estimate, or beside it in a table of many rows."""
    between = "\n" if n_rows <= _MOST_STACKED else " "
    cell = with_errors(size.estimate, {"SE": size.std_error}, between)
    return {**size, "label": label, "size": cell}


def _size_columns(results: Results, label: str, size: str) -> dict[str, Column]:
    found = results.estimate
    columns: dict[str, Column] = {
        "label": (label, str),
        "size": (size, words.number),
        "interval": interval_column(found.level),
    }
    if found.clusters:
        ways = textwrap.fill(f"by {model_words.cluster_words(found.clusters, results.naming)}", 18)
        columns["std_error_clustered"] = (f"SE, clustered\n{ways}", words.number)
    return columns


def _note_on_errors(results: Results) -> str:
    found = results.estimate
    search = ", and allow for the specification search" if found.searched else ""
    note = (
        "Year-block standard errors (SE), in parentheses, allow for any dependence within a year "
        "and for serial correlation. Confidence intervals (CI) use them with a t distribution of "
        f"{words.several(found.critical.degrees_of_freedom, 'degree')} of freedom{search}."
    )
    if found.clusters:
        ways = model_words.cluster_words(found.clusters, results.naming)
        counts = words.listed(map(words.count, found.clusters.values()))
        note += f" By {ways} there are {counts} clusters."
    return note


def by_value(results: Results) -> Table | None:
    """Give the headline for each value of `model.by`, and the test that they are equal."""
    found = results.estimate
    if (by := found.by) is None:
        return None
    rows = [
        _size_row(f"Where {labels.of_value(value, results)}", part.headline, len(by.parts))
        | {"n_obs": part.n_obs, "all_lags": part.cumulative and part.cumulative.headline.estimate}
        for value, part in by.parts.items()
    ]
    columns = _size_columns(results, "Sample", "Effect") | {"n_obs": ("Observations", words.count)}
    if found.cumulative:
        columns["all_lags"] = ("Sum over\nthe lags", words.number)
    tests = {"Equal effects, p": by.p_equal}
    if len(found.features) > 1:
        tests["All coefficients equal, p"] = by.p_equal_terms
    return Table.of(
        f"The effect on {results.outcome.name} for each value of {results.by_name}",
        rows,
        columns,
        f"The effect of {found.headline.words}, {results.in_effect_unit} and in the same "
        f"{results.time}. All rows come from one regression. {_note_on_errors(results)}",
        foot=[{"label": name, "size": Cell.of(p, words.p_value)} for name, p in tests.items()],
        most=_MOST_TERMS,
        values_at="center",
    )


def weather_lags(results: Results) -> Table | None:
    found = results.estimate
    if found.cumulative is None:
        return None
    row = partial(_size_row, n_rows=len(found.by_lag))
    return Table.of(
        f"The effect on {results.modelled} of earlier weather",
        (
            row(capital(labels.of_lag(back, results.time)), lagged.headline)
            for back, lagged in enumerate(found.by_lag)
        ),
        _size_columns(results, "Weather", "Effect"),
        f"The effect of {found.headline.words}, {results.in_effect_unit}. All rows come from one "
        f"regression. {_note_on_errors(results)}",
        foot=[row("Sum over all lags", found.cumulative.headline)],
        most=_MOST_TERMS,
        values_at="center",
    )


def _model_rows(results: Results) -> dict[str, Cell]:
    found, naming, count = results.estimate, results.naming, partial(Cell.of, write=words.count)
    rows = {}
    if len(found.terms) > 1:
        rows["joint test, p"] = Cell.of(found.joint_p, words.p_value)
    rows |= dict.fromkeys(model_words.as_rows(results.effects, naming), Cell.of("Yes"))
    rows |= {
        "weights": Cell.of(textwrap.fill(capital(results.weights_name or "no"), 20)),
        "controls": Cell.of("Yes" if controls_in_words(results, but=found.names) else "No"),
        "lags of the outcome": count(found.lags),
        "lags of the weather": count(found.weather_lags),
        "observations": count(found.n_obs),
        naming.units: count(found.n_regions),
        "years": Cell.of(f"{found.years[0]}–{found.years[-1]}" if found.years else words.NONE),
    }
    if found.model.family != "poisson":
        rows["within R²"] = Cell.of(found.within_r_squared, words.number)
    return rows


def _note_on_coefficients(results: Results) -> str:
    found, group = results.estimate, results.estimate.group
    transform, scale = results.outcome.transform, ""
    if transform.is_logged:
        scale = ", as 100 times the change in logs" if transform.is_differenced else ", times 100"
    notes = [
        f"The dependent variable is {results.modelled}{scale}. An observation is a "
        f"{results.naming.unit}-{results.time}, and none is trimmed. Coefficients are "
        f"{results.in_effect_unit}, for the weather of the same {results.time}."
    ]
    if group.kind in labels.SPELLS:
        notes.append(f"A {labels.SPELLS[group.kind]} is {group.words}.")
    if group.kind == "bins" and found.curve:
        notes.append(f"The omitted bin is that of days {reference_in_words(found.curve)}.")
    if found.exposures:
        notes.append(
            f"An exposure is centred on its mean and has {results.time} fixed effects of its own, "
            f"so a coefficient without it is the effect in the average {results.naming.unit}."
        )
    if found.by:
        notes.append("The mean coefficient weights each value by its share of the observations.")
    if controls := controls_in_words(results, but=found.names):
        notes.append(f"The regression controls for {words.listed(controls)}.")
    notes += [_note_on_errors(results), "Clustered standard errors are shown for comparison."]
    if len(found.terms) > 1:
        search = ", which allows for the search too" if found.searched else ""
        notes.append(f"The joint test is a sign-flip test that all coefficients are zero{search}.")
    if unknown := sum(words.is_missing(term.estimate) for term in found.terms.values()):
        unidentified = words.spelt(words.several(unknown, "coefficient"))
        notes.append(f"The data do not identify {unidentified}.")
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


def forms(results: Results) -> Table | None:
    """The baseline stays on the page, however many forms beat it."""
    if (found := results.estimate.forms) is None:
        return None
    rows = [
        {
            **form,
            "label": form.label + (" ‡" if form.n_candidates > 1 else ""),
            "excess": with_errors(form.excess, {"SE": form.std_error}, " ")
            if form.excess
            else None,
        }
        for form in found.forms
    ]
    cut_off = [row for row in rows[_MOST_FORMS:] if row["kind"] == "none"]
    columns: dict[str, Column] = {
        "label": ("Functional form", str),
        "n_features": ("Terms", words.count),
        "rmse": ("RMSE", partial(words.number, digits=4)),
        "reduction_pct": ("Reduction\nin RMSE (%)", partial(words.number, digits=2)),
        "excess": ("RMSE above\nthe best", words.number),
    }
    note = (
        f"Each of {found.n_years} years is left out in turn, and predicted with the coefficients "
        f"that the others give. The root mean squared error (RMSE) is over {found.n_obs:,} "
        f"{results.rows}, {results.in_effect_unit} and net of the year’s own fixed effects. Every "
        "form has the main regression’s fixed effects, weights and controls. The reduction is "
        "against those alone. Standard errors (SE) by year are in parentheses."
    )
    if any(form.n_candidates > 1 for form in found.forms):
        note += " ‡ The best of its kind is chosen anew without each year that is left out."
    for form in found.forms:
        if form.n_candidates > 1 and form.chosen:
            most = results.feature(next(iter(form.chosen)))
            note += f" Of {form.n_candidates:,}, it is most often “{most.label}”."
    return Table.of(
        "Functional forms, ranked by leave-one-year-out cross-validation",
        [row for row in rows if row not in cut_off],
        columns,
        note,
        foot=cut_off,
        most=_MOST_FORMS,
    )
