"""Tabulate the effect in every view, its size in the outcome's units, and the regressions."""

import textwrap
from collections.abc import Callable
from functools import partial

import pandas as pd

from heatwave_econ.core.sentences import capital
from heatwave_econ.report import labels, words
from heatwave_econ.report.amounts import Bounded, amount_heading, amounts, in_money
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.results import Results
from heatwave_econ.study.results.assessment import BY_YEAR, Errors, OtherModel
from heatwave_econ.study.results.estimates import Estimate, Regression

_MOST_TERMS = 10


def views(results: Results) -> Table:
    found = results.verdict
    data = pd.DataFrame(map(dict, found.views)).assign(
        view=[capital(v.label) + ("\u00a0†" if v == found.view else "") for v in found.views],
        label=[capital(results.feature(view.feature).label) for view in found.views],
    )
    columns: dict[str, Column] = {
        "view": ("View", str),
        "label": ("Leading feature", str),
        "effect": ("Effect", words.number),
        "interval": (f"{words.level(1 - found.level)} interval", words.interval),
        "detectable": ("Detectable", words.number),
        "p": ("p", words.p_value),
    }
    searched = "features and views" if found.features > 1 else "views"
    if found.features == 1:
        del columns["label"]
    note = (
        f"† The one that we report. Effects are on {results.outcome.name} in the same year, in "
        f"{results.effect_unit}, for one more unit of the {'row’s ' if found.features > 1 else ''}"
        f"feature. Intervals and p allow for the search over all {searched}. “Detectable” is the "
        "size of a transitory effect that the view would find 80% of the time."
    )
    at = {view.exposure: view.exposure_at for view in found.views if view.exposure}
    if at:
        typical = words.listed(f"{name} is {words.number(value)}" for name, value in at.items())
        note += f" An effect in proportion is stated where {typical}."
    return Table.of("The effect in every view", data, columns, note)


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

    def cell(value: Bounded, write: Callable[[float], str]) -> str:
        return f"{write(value.estimate)}\n[{', '.join(map(write, value.interval))}]"

    rows = [
        [case.label, *(cell(getattr(case, key), write) for key, (_, write) in shown.items())]
        for case in cases.values()
    ]
    data = pd.DataFrame({"case": list(cases), "weather": [c.weather for c in cases.values()]})
    for key in shown:
        data[key], data[f"{key}_interval"] = zip(
            *(getattr(c, key) for c in cases.values()), strict=True
        )
    prices = f" Prices are those of {outcome.base_year}." if outcome.base_year else ""
    if "percent" in shown and (exposure := results.verdict.view.exposure):
        prices += f" Percentages are of the sum over {naming.units}, each with its own {exposure}."
    elif "percent" in shown:
        prices += (
            " Percentages are of the level, and so differ a little from changes in its logarithm."
        )
    return Table(
        f"What the effect amounts to, in {outcome.name}",
        data,
        ["", *(textwrap.fill(heading, 24) for heading, _ in shown.values())],
        rows,
        ["left", *("right" for _ in shown)],
        f"Brackets hold {words.level(1 - results.level)} intervals. Each {naming.unit} is taken at "
        f"its mean level{' and population' if has_total else ''} over the study"
        f"{'' if has_total else ', and counts equally'}.{prices}",
    )


def regression(results: Results) -> Table:
    """Put the models in columns. The CSV has a row for each model and term."""
    summary, inference, naming = results.summary, results.inference, results.naming
    others = dict(inference.other_models)
    models = {name: others.pop(name) for name in ["no_lags"] if name in others}
    models |= {"main": _as_model(summary.regression, inference, results), **others}
    paper = summary.paper_feature
    if (
        results.is_comparable
        and paper
        and inference.paper_feature
        and paper.feature != inference.feature
    ):
        models["published_feature"] = _as_model(paper, inference.paper_feature, results)
    features = list(dict.fromkeys(next(iter(model.terms)) for model in models.values()))
    terms = list(dict.fromkeys([*features, *models["main"].terms]))

    def cell(model: OtherModel, term: str) -> str:
        if term not in model.terms:
            return ""
        test = model.terms[term]
        by_year = f"\n[{words.number(model.by_year.std_error)}]" if term in features else ""
        return f"{words.number(test.coefficient)}\n({words.number(test.std_error)}){by_year}"

    rows = [
        [labels.of_column(term, results), *(cell(model, term) for model in models.values())]
        for term in terms[:_MOST_TERMS]
    ]
    about: dict[str, Callable[[OtherModel], str]] = {
        f"{naming.unit} and year effects": lambda _: "Yes",
        f"{naming.parent}-by-year effects": lambda m: "No" if m.time_effects == "year" else "Yes",
        f"{naming.unit} trends": lambda m: "Yes" if m.trends == "region" else "No",
        f"{naming.parent} trends": lambda m: "Yes" if m.trends == "parent" else "No",
        results.rows: lambda m: words.count(m.n_obs),
        naming.units: lambda m: words.count(m.n_regions),
        "within R²": lambda m: f"{m.within_r_squared:.3f}",
    }
    foot = [[capital(name), *map(write, models.values())] for name, write in about.items()]
    data = pd.DataFrame(
        {"regression": name, "term": term, **{key: test[key] for key in Estimate.model_fields}}
        for name, model in models.items()
        for term, test in model.terms.items()
    )
    form = "yearly changes" if results.outcome.transform.is_differenced else "levels"
    note = (
        f"† The published procedure. The weather enters in {form}. Standard errors are clustered "
        f"by {naming.unit} in parentheses and by year in brackets"
        f"{'; neither allows for the search' if results.is_searched else ''}."
    )
    if "published_feature" in models:
        note += " The last column has the published study’s feature."
    if results.spec.model.jackknife:
        note += " The jackknife corrects only the columns of the published procedure."
    if hidden := terms[_MOST_TERMS:]:
        note += f" The models include {words.several(len(hidden), 'more control')}."
    header = ["", *(f"({i}){' †' if name == 'main' else ''}" for i, name in enumerate(models, 1))]
    return Table(
        f"Regressions of {results.modelled}",
        data,
        header,
        rows + [row for row in foot if set(row[1:]) != {"No"}],
        ["left", *("center" for _ in models)],
        note,
        rules=(len(rows),),
    )


def _as_model(fit: Regression, errors: Errors, results: Results) -> OtherModel:
    return OtherModel(
        terms={fit.feature: fit, **fit.controls},
        by_year=errors.tests[BY_YEAR],
        time_effects=results.spec.model.time_effects,
        trends=results.spec.model.trends,
        n_obs=fit.n_obs,
        n_regions=fit.n_regions,
        within_r_squared=fit.within_r_squared,
    )
