"""Tabulate the test's evidence in every view, and the published procedure's regressions."""

from collections.abc import Callable

import pandas as pd

from heatwave_econ.core.sentences import capital
from heatwave_econ.report import labels, model_words, words
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.results import Results
from heatwave_econ.study.results.assessment import BY_YEAR, Errors, OtherModel
from heatwave_econ.study.results.estimates import Estimate, Regression
from heatwave_econ.study.results.verdict import View

_MOST_TERMS = 10


def views(results: Results) -> Table:
    found = results.verdict
    data = pd.DataFrame(map(dict, found.views)).assign(
        view=[
            labels.of_view(v, results) + ("\u00a0†" if v == found.view else "") for v in found.views
        ],
        label=[capital(results.feature(view.feature).label) for view in found.views],
    )
    columns: dict[str, Column] = {"view": ("View", str)}
    note = "† The one that leads."
    if results.estimate.searched:
        columns["label"] = ("Leading feature", str)
        note += " Each p allows for the search over all features and views."
    else:
        note += " Each p allows for trying all the views."
    if any(view.weather_lag or view.by_value for view in found.views):
        data["strongest"] = [_strongest(view, results) for view in found.views]
        columns["strongest"] = ("Strongest for the weather", str)
        note += " It also allows for looking at each lag or value that the model has."
    columns |= {"t": ("Statistic", words.number), "p": ("p", words.p_value)}
    if results.spec.model.response:
        if len(results.candidates.features) > 1:
            note += " A statistic tests all the terms together."
        return Table.of("The evidence in every view", data, columns, note)
    columns |= {"effect": ("Slope", words.number), "detectable": ("Detectable", words.number)}
    note += (
        f" A slope is {results.in_effect_unit}, for one more unit of that feature alone under the "
        "view’s weights. It is evidence, and not our estimate. “Detectable” is the slope of a "
        "transitory effect that the view would find 80% of the time."
    )
    if at := {view.exposure: view.exposure_at for view in found.views if view.exposure}:
        typical = words.listed(f"{name} is {words.number(value)}" for name, value in at.items())
        note += f" A slope in proportion is stated where {typical}."
    return Table.of("The evidence in every view", data, columns, note)


def _strongest(view: View, results: Results) -> str:
    where = "" if view.by_value is None else f", where {labels.of_value(view.by_value, results)}"
    return capital(labels.of_lag(view.weather_lag, results.time)) + where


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
        results.rows: lambda m: words.count(m.n_obs),
        naming.units: lambda m: words.count(m.n_regions),
        "within R²": lambda m: words.number(m.within_r_squared),
    }
    if results.spec.model.family == "poisson":
        del about["within R²"]
    effects = [_effects_of(model, results) for model in models.values()]
    foot = [
        [capital(name), *("Yes" if name in own else "No" for own in effects)]
        for name in dict.fromkeys(name for own in effects for name in own)
    ]
    foot += [[capital(name), *map(write, models.values())] for name, write in about.items()]
    data = pd.DataFrame(
        {"regression": name, "term": term, **{key: test[key] for key in Estimate.model_fields}}
        for name, model in models.items()
        for term, test in model.terms.items()
    )
    form = results.weather_form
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
        f"The published procedure’s regressions of {results.modelled}",
        header,
        rows + foot,
        ["left", *("center" for _ in models)],
        note,
        rules=(len(rows),),
        data=data,
    )


def _effects_of(other: OtherModel, results: Results) -> list[str]:
    """Name a column's effects. Trends that the main model lacks are linear."""
    model = results.spec.model
    model = model.changed(
        time_effects=other.time_effects,
        trends=other.trends,
        trend_degree=model.trend_degree if other.trends == model.trends else 1,
    )
    return model_words.as_rows(model.fixed_effects(results.time), results.naming)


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
