"""Tabulate the test under every weighting, and the published procedure's regressions."""

from heatwave_econ.core.sentences import capital
from heatwave_econ.report import labels, model_words, words
from heatwave_econ.report.exhibits.table import Cell, Column, Table, with_errors
from heatwave_econ.report.results import Results
from heatwave_econ.study.results.assessment import BY_YEAR, Errors, OtherModel
from heatwave_econ.study.results.estimates import Regression
from heatwave_econ.study.results.verdict import View

_MOST_TERMS = 10


def views(results: Results) -> Table:
    found = results.verdict
    rows = [
        {
            **view,
            "view": labels.of_view(view, results) + ("\u00a0†" if view == found.view else ""),
            "label": capital(results.feature(view.feature).label),
            "strongest": _strongest(view, results),
        }
        for view in found.views
    ]
    columns: dict[str, Column] = {"view": ("Weighting", str)}
    note = "† This weighting gives the strongest evidence."
    if results.estimate.searched:
        columns["label"] = ("Selected measure", str)
        note += " Each p-value allows for the search over all measures and weightings."
    else:
        note += " Each p-value allows for trying all the weightings."
    if any(view.weather_lag or view.by_value for view in found.views):
        columns["strongest"] = ("Strongest for the weather", str)
        note += " It also allows for looking at each lag or value that the model has."
    columns |= {"t": ("Statistic", words.number), "p": ("p", words.p_value)}
    if not results.spec.model.response:
        columns |= {"effect": ("Coefficient", words.number), "detectable": ("MDE", words.number)}
        note += (
            f" A coefficient is {results.in_effect_unit}, for one more unit of that measure alone "
            "under that weighting, and is not the main estimate. The minimum detectable effect "
            "(MDE) is the transitory effect that the test would find 80% of the time."
        )
        if at := {view.exposure: view.exposure_at for view in found.views if view.exposure}:
            typical = words.listed(f"{name} is {words.number(value)}" for name, value in at.items())
            note += f" An interacted coefficient is stated where {typical}."
    elif len(results.candidates.features) > 1:
        note += " A statistic tests all the coefficients together."
    caption = f"Sign-flip tests of no effect on {results.outcome.name}, under each weighting"
    return Table.of(caption, rows, columns, note)


def _strongest(view: View, results: Results) -> str:
    where = "" if view.by_value is None else f", where {labels.of_value(view.by_value, results)}"
    return capital(labels.of_lag(view.weather_lag, results.time)) + where


def regression(results: Results) -> Table:
    """Put the published regression and its variants in columns."""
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

    def cell(model: OtherModel, term: str) -> Cell:
        errors = {f"SE by {naming.unit}": model.terms[term].std_error}
        if term in features:
            errors["SE by year"] = model.by_year.std_error
        return with_errors(model.terms[term].coefficient, errors)

    rows = [
        {"label": labels.of_column(term, results)}
        | {name: cell(model, term) for name, model in models.items() if term in model.terms}
        for term in terms
    ]
    effects = {name: _effects_of(model, results) for name, model in models.items()}
    foot: list[dict[str, object]] = [
        {"label": capital(effect)}
        | {name: Cell.of("Yes" if effect in own else "No") for name, own in effects.items()}
        for effect in dict.fromkeys(effect for own in effects.values() for effect in own)
    ]
    about: dict[str, Column] = {
        "n_obs": ("Observations", words.count),
        "n_regions": (capital(naming.units), words.count),
    }
    if results.spec.model.family != "poisson":
        about["within_r_squared"] = ("Within R²", words.number)
    foot += [
        {"label": label} | {name: Cell.of(model[key], write) for name, model in models.items()}
        for key, (label, write) in about.items()
    ]
    note = (
        f"† The published procedure’s own specification. The weather enters in "
        f"{results.weather_form}. Standard errors are clustered by {naming.unit} in parentheses "
        "and by year in brackets; neither allows for the specification search."
    )
    if results.weights_name:
        note += f" Observations are weighted by {results.weights_name}."
    if "published_feature" in models:
        note += " The last column has the published study’s measure."
    if results.spec.model.jackknife:
        note += " The jackknife corrects only the columns of the published procedure."
    # A spreadsheet would read a heading of “(1)” as minus one.
    columns: dict[str, Column] = {"label": ("Variable", str)} | {
        name: (f"Model {i}{' †' if name == 'main' else ''}", words.number)
        for i, name in enumerate(models, 1)
    }
    caption = f"The published procedure’s regressions of {results.modelled}"
    return Table.of(caption, rows, columns, note, foot=foot, most=_MOST_TERMS, values_at="center")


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
