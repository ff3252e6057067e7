"""Estimate the effect of slow changes in the weather, as Burke and Emerick (2016) do.

Each region gives one row: its mean outcome and weather in a late window, less those in an early
one. People have had the years between to adapt, which they have not in the yearly panel.
"""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, Unavailable
from heatwave_econ.core.panel import Panel, free_name
from heatwave_econ.core.regions import KEYS, REGION, YEAR
from heatwave_econ.sections.adaptation.result import LongDifference, years_label
from heatwave_econ.sections.adaptation.settings import Span
from heatwave_econ.sections.adaptation.splits import part_of
from heatwave_econ.stats.effects import codes
from heatwave_econ.study.design import Effect, parent_codes
from heatwave_econ.study.estimate.fitting import Fit, fit
from heatwave_econ.study.estimate.restating import is_comparable
from heatwave_econ.study.estimate.specification import Specification, specify
from heatwave_econ.study.estimation_sample import untrimmed
from heatwave_econ.study.results.estimate import Critical, MainEstimate, Size
from heatwave_econ.study.roles import MIN_REGIONS

WINDOW_YEARS, MIN_YEARS, MIN_PARENTS = 5, 12, 5


def long_difference(
    panel: Panel, main: MainEstimate, windows: list[Span] | None, east_of: float | None = None
) -> LongDifference:
    """The panel needs its `history`. Raise `Unavailable` if years, regions or parents are few."""
    panel = untrimmed(panel)
    yearly, naming = specify(panel, main.names), panel.regions.naming
    outcome = _outcome_in_levels(panel)
    early, late = _years_of(windows, outcome.dropna(axis=1, how="all").columns, panel)
    if panel.regions.parents is None:
        raise Unavailable(
            f"A long difference compares {naming.units} within larger areas, and these have none."
        )
    changes = _changes(panel, yearly, main.names, outcome, early, late)
    is_east = _is_east(panel, changes.data[REGION], east_of)
    fitted = fit(changes.where(is_east))
    (parent,) = changes.effects[0].by
    n_parents = fitted.rows[parent].nunique()
    if n_parents < MIN_PARENTS or fitted.n_obs - n_parents - fitted.columns.shape[1] < MIN_REGIONS:
        raise Unavailable(
            f"Too few {naming.units if n_parents >= MIN_PARENTS else naming.parents} are left for "
            f"a long difference: the {naming.units} with every year of both windows number "
            f"{fitted.n_obs:,}, and their {naming.parents} {n_parents}."
        )

    headline = main.loadings(main.headline.change)
    slopes, is_needed = fitted.coefficients[changes.terms], headline[0] != 0
    if slopes[is_needed].isna().any() or not is_comparable(main, fitted):
        raise Unavailable("The weather changed too little between the windows to give an effect.")
    covariance, used = fitted.clustered(changes.terms, parent), headline[0, is_needed]
    effective = _effective_parents(fitted, headline[0], parent)
    size = partial(_size, effective=effective, parents=n_parents, level=main.level)
    error = np.sqrt(used @ covariance[np.ix_(is_needed, is_needed)] @ used)

    span = int(early[0]), int(late[-1])
    beside = fit(_on_the_same_rows(yearly, fitted, span))
    is_complete = changes.data.notna().all(axis=1).to_numpy()
    left_out = {
        "West of the longitude": (~is_east).sum(),
        "A value missing in a window": (is_east & ~is_complete).sum(),
        f"Alone in its {naming.parent}": (is_east & is_complete).sum() - fitted.n_obs,
    }
    years = (beside.years[0], beside.years[-1]) if beside.n_obs else span
    return LongDifference(
        windows=[(early[0], early[-1]), (late[0], late[-1])],
        east_of=east_of,
        headline=size(used @ slopes[is_needed], error),
        terms=dict(
            zip(
                slopes.index,
                map(size, slopes, np.diag(covariance) ** 0.5, strict=True),
                strict=True,
            )
        ),
        n_obs=fitted.n_obs,
        n_parents=n_parents,
        effective_parents=effective,
        is_weighted=changes.weight is not None,
        regions_left_out={reason: count for reason, count in left_out.items() if count},
        panel=part_of(panel, main, years_label(*years), years, beside),
    )


def _by_region_and_year(panel: Panel, column: str) -> pd.DataFrame:
    """Take a column of the outcome's table, which has the years that lags cost the panel too."""
    assert panel.history and panel.levels
    table = panel.history.table.pivot(index=REGION, columns=YEAR, values=column)
    return table.reindex(index=panel.data[REGION].unique(), columns=panel.levels.years)


def _outcome_in_levels(panel: Panel) -> pd.DataFrame:
    """Leave the outcome undifferenced, since the estimate too is the effect on a year's level."""
    level = _by_region_and_year(panel, "level")
    return 100 * np.log(level.where(level > 0)) if panel.outcome.transform.is_logged else level


def _years_of(windows: list[Span] | None, known: pd.Index, panel: Panel) -> list[pd.Index]:
    """List each window's years, out of the `known` ones, in which some region has an outcome."""
    if windows is None:
        if (length := known[-1] - known[0] + 1) < MIN_YEARS:
            raise Unavailable(
                f"The study spans {length} years, and a long difference needs {MIN_YEARS}."
            )
        reach = min(WINDOW_YEARS, length // 4) - 1
        windows = [(known[0], known[0] + reach), (known[-1] - reach, known[-1])]
    assert panel.levels
    first, last = panel.levels.years[[0, -1]]
    years = [known[(start <= known) & (known <= end)] for start, end in windows]
    if windows[0][0] < first or windows[-1][1] > last or any(part.empty for part in years):
        raise InputError(
            f"adaptation.long_difference: each window must lie within the study's years, {first} "
            f"to {last}, and hold an outcome. Move the windows, or set it to null."
        )
    return years


def _changes(
    panel: Panel,
    yearly: Specification,
    features: list[str],
    outcome: pd.DataFrame,
    early: pd.Index,
    late: pd.Index,
) -> Specification:
    """Lay out the regression across regions. It has the yearly one's regressors, without lags."""
    assert panel.levels
    ids, roles = outcome.index, panel.roles

    def change(table: pd.DataFrame) -> pd.Series:
        means = [table.loc[ids, years].mean(axis=1, skipna=False) for years in (early, late)]
        return means[1] - means[0]

    forced = [name for name in roles.controls if name not in features]
    data = pd.DataFrame({name: change(panel.levels.of(name)) for name in [*features, *forced]})
    data[yearly.outcome] = change(outcome)
    for name in roles.covariates:
        values = panel.data.pivot(index=REGION, columns=YEAR, values=name)
        values = values.reindex(columns=range(early[0], late[-1] + 1))
        if panel.outcome.transform.is_differenced:
            # It explains each year's change, so its running sum explains the level.
            values[early[0]] = 0.0
            values = values.cumsum(axis=1, skipna=False)
        data[name] = change(values)

    exposures = [exposure.column for exposure in yearly.exposures.values()]
    data[exposures] = yearly.data.groupby(REGION)[exposures].first()
    products = yearly.terms[len(features) :]
    for term, (exposure, name) in zip(products, product(exposures, features), strict=True):
        data[term] = data[name] * data[exposure]
    if yearly.weight:
        # Later weights could themselves respond to the change in climate.
        people = _by_region_and_year(panel, "population")[early]
        data[yearly.weight] = people.where(people > 0).mean(axis=1)
    parent = free_name("parent", data)
    data[parent] = parent_codes(panel.regions, panel.regions.ids.get_indexer(ids))
    data[KEYS] = pd.DataFrame({REGION: ids, YEAR: late[-1]}, ids)
    return replace(
        yearly,
        data=data.reset_index(drop=True),
        controls=[*roles.covariates, *forced, *exposures],
        effects=[Effect((parent,))],
        weather_lags=0,
    )


def _is_east(panel: Panel, ids: pd.Series, east_of: float | None) -> np.ndarray:
    if east_of is None:
        return np.ones(len(ids), bool)
    if panel.regions.longitude is None:
        raise InputError("adaptation.east_of: the regions have no longitudes. Set it to null.")
    return panel.regions.longitude[panel.regions.ids.get_indexer(ids)] > east_of


def _effective_parents(fitted: Fit, headline: np.ndarray, parent: str) -> float:
    """Count the parents by their shares of the headline's variance under independent errors."""
    influence = fitted.influence(fitted.specification.terms) @ headline
    shares = np.bincount(codes(fitted.rows[parent].to_numpy()), influence**2)
    return float(shares.sum() ** 2 / (shares @ shares))


def _size(estimate: float, error: float, effective: float, parents: int, level: float) -> Size:
    """Keep fixest's error, but give the interval that of the `effective` number of parents.

    A few large parents can hold most of the information. Both the correction for few clusters and
    the degrees of freedom are then far too mild if they count every parent.
    """
    critical = Critical(level=level, degrees_of_freedom=round(effective) - 1)
    widening = np.sqrt((1 - 1 / parents) / (1 - 1 / max(effective, 1.5)))
    return critical.size(estimate, error * widening).changed(std_error=float(error))


def _on_the_same_rows(yearly: Specification, long: Fit, span: Span) -> Specification:
    """Keep the long difference's regions and span of years, and take its weights."""
    region = yearly.data[REGION]
    if weight := yearly.weight:
        weights = region.map(long.rows.set_index(REGION)[weight])
        yearly = replace(yearly, data=yearly.data.assign(**{weight: weights}))
    return yearly.where(region.isin(long.rows[REGION]) & yearly.data[YEAR].between(*span))
