"""Rank the forms of the weather by their error on held-out years, under the declared model."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from heatwave_econ.core.panel import Panel
from heatwave_econ.core.parallel import in_batches
from heatwave_econ.core.regions import YEAR
from heatwave_econ.core.sentences import capital
from heatwave_econ.stats.held_out import Errors, YearFolds
from heatwave_econ.study.estimate.fitting import fit
from heatwave_econ.study.estimate.specification import MIN_YEARS, Specification, specify
from heatwave_econ.study.estimation_sample import untrimmed
from heatwave_econ.study.results.forms import Form, Forms

_NONE = "none"
_COLUMNS_AT_ONCE = 400  # Each batch solves every fold's effects again, so few batches are best.
_FEATURES_AT_ONCE = 32


class _Entrant(NamedTuple):
    name: str
    kind: str
    label: str
    options: list[list[str]]
    """Each option lists features that enter together. A fold takes the one that fits it best."""


class _Option(NamedTuple):
    entrant: int
    position: int
    """This is its place among that entrant's options."""
    features: list[str]
    width: int
    """The features make so many columns, with their lags and interactions."""


def rank_forms(panel: Panel) -> Forms | None:
    """Rank each index, each kind of spell and no weather at all, on the same rows.

    There is no ranking if the weather has spells alone, or if too few years can be predicted.
    Counts are ranked on the working response of their regression with no weather.
    """
    if all(f.group.choices or f.name in panel.roles.controls for f in panel.catalogue.features):
        return None
    panel = untrimmed(panel)
    entrants, base = _entrants(panel), specify(panel, [])
    features = [name for entrant in entrants for option in entrant.options for name in option]
    is_complete = _has_weather(panel, features, base.weather_lags)
    fitted = fit(base.where(is_complete))
    if len(fitted.years) < MIN_YEARS:
        return None
    rows, used = fitted.rows, np.flatnonzero(is_complete)[fitted.used]
    gap = -(-len(panel.roles.lags) // panel.time.per_year)
    folds = YearFolds(fitted.effects, rows[YEAR].to_numpy(), fitted.weight, gap)
    weights = folds.weights
    if len(weights) < MIN_YEARS:
        return None

    common = np.column_stack([fitted.response, rows[base.controls].to_numpy(float)])
    squares, choices = _held_out(folds, common, entrants, panel, base, used)
    return Forms(
        forms=_ranked(entrants, squares, weights, choices),
        n_obs=folds.n_obs,
        rows_left_out=len(panel) - folds.n_obs,
        n_years=len(weights),
    )


def _entrants(panel: Panel) -> list[_Entrant]:
    """List no weather first. The spells of a kind are one form, unless the model names one."""
    model, forced = panel.model, panel.roles.controls
    entrants = [_Entrant(_NONE, _NONE, "Controls alone" if forced else "No weather", [[]])]
    spells: dict[str, list[str]] = {}
    for name, group in panel.catalogue.groups.items():
        free = [f.name for f in panel.catalogue.members(name) if f.name not in forced]
        if group.choices and model.feature in free:
            label = capital(panel.feature(model.feature).label)
            entrants.append(_Entrant(model.feature, group.kind, label, [[model.feature]]))
        elif free and (not group.choices or name == model.response):
            entrants.append(_Entrant(name, group.kind, group.label, [free]))
        elif free:
            spells.setdefault(group.kind, []).extend(free)
    named = {entrant.kind for entrant in entrants}
    for kind, names in spells.items():
        if kind not in named:
            label = f"Selected {kind.replace('_', ' ')} measure"
            entrants.append(_Entrant(kind, kind, label, [[name] for name in names]))
    return entrants


def _held_out(
    folds: YearFolds,
    common: np.ndarray,
    entrants: list[_Entrant],
    panel: Panel,
    base: Specification,
    used: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared errors, and the position of the option chosen, as `[entrant, year]`."""
    n_slopes = (len(base.by.labels) if base.by else 1) + len(base.exposures)
    options = [
        _Option(k, position, features, len(features) * (1 + base.weather_lags) * n_slopes)
        for k, entrant in enumerate(entrants)
        for position, features in enumerate(entrant.options)
    ]

    rows = used[folds.order]

    def errors(batch: list[_Option]) -> Errors:
        widths = [common.shape[1], *(option.width for option in batch)]
        values = np.empty((len(common), sum(widths)), order="F")
        first, *blocks = np.hsplit(values, np.cumsum(widths)[:-1])
        first[:] = common[folds.order]
        for block, option in zip(blocks, batch, strict=True):
            block[:] = _columns(panel, base, option.features).take(rows, axis=0)
        return folds.errors(values, widths, [option.entrant for option in batch])

    least, squares = np.full((2, len(entrants), len(folds.weights)), np.inf)
    choices = np.zeros(least.shape, int)
    for batch in _batches(options):
        positions = np.array([option.position for option in batch])
        for chosen, training, held_out in zip(*(part.T for part in errors(batch)), strict=True):
            k = batch[chosen[0]].entrant
            wins = training < least[k]
            least[k, wins], squares[k, wins] = training[wins], held_out[wins]
            choices[k, wins] = positions[chosen[wins]]
    return squares, choices


def _batches(options: list[_Option]) -> list[list[_Option]]:
    """Gather options in order, up to `_COLUMNS_AT_ONCE`. A larger option goes alone."""
    batches: list[list[_Option]] = [[]]
    for option in options:
        held = sum(other.width for other in batches[-1])
        if held and held + option.width > _COLUMNS_AT_ONCE:
            batches.append([])
        batches[-1].append(option)
    return batches


def _has_weather(panel: Panel, features: list[str], lags: int) -> np.ndarray:
    """Mark the rows that have every feature in each of the `lags`. All have their own period's."""
    is_complete = np.ones(len(panel), bool)
    for batch in in_batches(features, _FEATURES_AT_ONCE):
        for back in range(1, lags + 1):
            is_complete &= np.isfinite(panel.level(list(batch), back)).all(axis=1)
    return is_complete


def _columns(panel: Panel, base: Specification, features: list[str]) -> np.ndarray:
    """Return what `specify` would add for these features, without laying out the rest again."""
    weather = np.hstack([panel.level(features, back) for back in range(base.weather_lags + 1)])
    exposures = (base.data[[one.column]].to_numpy(float) for one in base.exposures.values())
    own = [weather]
    if by := base.by:
        own = [weather * (base.data[[by.column]].to_numpy() == k) for k in range(len(by.labels))]
    return np.hstack([*own, *(weather * exposure for exposure in exposures)])


def _ranked(
    entrants: list[_Entrant], squares: np.ndarray, weights: np.ndarray, choices: np.ndarray
) -> list[Form]:
    """Rank by `squares[entrant, year]`. Standard errors are by the delta method, by year."""
    rmse = np.sqrt(squares.sum(axis=1) / weights.sum())
    best, n_years = rmse.argmin(), len(weights)
    with np.errstate(invalid="ignore", divide="ignore"):
        influence = (squares / rmse[:, None] - np.outer(rmse, weights)) / (2 * weights.sum())
        reductions = 100 * (1 - rmse / rmse[0])
    std_errors = np.linalg.norm(influence - influence[best], axis=1) / np.sqrt(1 - 1 / n_years)
    forms = []
    for k in np.argsort(rmse, kind="stable"):
        name, kind, label, options = entrants[k]
        chosen = Counter(options[c][0] for c in choices[k] if len(options) > 1)
        form = Form(
            name=name,
            kind=kind,
            label=label,
            n_features=len(options[0]),
            rmse=rmse[k],
            reduction_pct=reductions[k],
            excess=rmse[k] - rmse[best],
            std_error=std_errors[k],
            n_candidates=len(options),
            chosen=dict(chosen.most_common()),
        )
        forms.append(form)
    return forms
