"""Estimate the effect of slow changes in the weather, as Burke and Emerick (2016) do.

Each region gives one row: its mean outcome and weather in a late window, less those in an early
one. People have had the years between to adapt, which they have not in the panel.
"""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, Unavailable
from heatwave_econ.core.panel import Panel, free_name
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.core.time import Time
from heatwave_econ.sections.adaptation.result import LongDifference, years_label
from heatwave_econ.sections.adaptation.settings import Span
from heatwave_econ.sections.adaptation.splits import part_of
from heatwave_econ.stats.effects import codes
from heatwave_econ.study.design import Effect, parent_codes
from heatwave_econ.study.estimate.fitting import Fit, fit
from heatwave_econ.study.estimate.restating import is_comparable
from heatwave_econ.study.estimate.specification import Specification, specify
from heatwave_econ.study.estimation_sample import untrimmed
from heatwave_econ.study.results.estimate import MainEstimate
from heatwave_econ.study.results.sizes import Critical, Size
from heatwave_econ.study.roles import MIN_REGIONS

WINDOW_YEARS, MIN_YEARS, MIN_PARENTS = 5, 12, 5


def long_difference(
    panel: Panel, main: MainEstimate, windows: list[Span] | None, east_of: float | None = None
) -> LongDifference:
    """The panel needs its `history`. Raise `Unavailable` if years, regions or parents are few."""
    panel = untrimmed(panel)
    naming, level = panel.regions.naming, _by_region_and_period(panel, "level")
    known = level.dropna(axis=1, how="all").columns
    early, late = _years_of(windows, panel.time.year_of(known).unique(), panel)
    if panel.regions.parents is None:
        raise Unavailable(
            f"A long difference compares {naming.units} within larger areas, and these have none."
        )
    pooled = specify(replace(panel, model=panel.model.changed(by=None)), main.names)
    means = _window_means(panel, pooled, main.names, _periods_of([early, late], known, panel.time))
    is_east = _is_east(panel, level.index, east_of)
    changes, parent = _regression(panel, pooled, main.names, [one[is_east] for one in means])
    fitted = fit(changes)
    n_parents, n_regions = fitted.rows[parent].nunique(), fitted.rows[REGION].nunique()
    if n_parents < MIN_PARENTS or n_regions - n_parents - fitted.columns.shape[1] < MIN_REGIONS:
        raise Unavailable(
            f"Too few {naming.units if n_parents >= MIN_PARENTS else naming.parents} are left for "
            f"a long difference: the {naming.units} that have every year of both windows, and "
            f"are not alone in their {naming.parent}, number {n_regions:,}, and their "
            f"{naming.parents} {n_parents}."
        )

    headline = main.loadings(main.headline.change)[:, : len(changes.terms)]
    slopes, is_needed = fitted.coefficients[changes.terms], headline[0] != 0
    if slopes[is_needed].isna().any() or not is_comparable(main, fitted):
        raise Unavailable("The weather changed too little between the windows to give an effect.")
    covariance, used = fitted.clustered(changes.terms, parent), headline[0, is_needed]
    effective = _effective_parents(fitted, headline[0], parent)
    size = partial(_size, effective=effective, parents=n_parents, level=main.level)
    error = np.sqrt(used @ covariance[np.ix_(is_needed, is_needed)] @ used)

    span = int(early[0]), int(late[-1])
    beside = fit(_on_the_same_rows(specify(panel, main.names), fitted, span))
    is_complete = pd.concat(means, axis=1).notna().all(axis=1).to_numpy()
    alone = f"Alone in its {naming.parent}{', or always zero' if changes.is_poisson else ''}"
    left_out = {
        "West of the longitude": (~is_east).sum(),
        "A value missing in a window": (is_east & ~is_complete).sum(),
        alone: (is_east & is_complete).sum() - n_regions,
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
        n_obs=n_regions,
        n_parents=n_parents,
        effective_parents=effective,
        is_weighted=changes.weight is not None,
        regions_left_out={reason: count for reason, count in left_out.items() if count},
        panel=part_of(panel, main, years_label(*years), years, beside),
    )


def _by_region_and_period(panel: Panel, column: str) -> pd.DataFrame:
    """Take a column of the outcome's table, which has the periods that lags cost the panel too."""
    assert panel.history
    return _wide(panel, panel.history.table, column)


def _wide(panel: Panel, table: pd.DataFrame, column: str) -> pd.DataFrame:
    assert panel.levels
    values = table[column].set_axis([table[REGION], panel.time.periods_of(table)]).unstack()
    return values.reindex(index=panel.data[REGION].unique(), columns=panel.levels.periods)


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


def _periods_of(windows: list[pd.Index], known: pd.Index, time: Time) -> list[pd.Index]:
    """List each window's `known` periods, in the seasons that both windows have."""
    periods = [known[time.year_of(known).isin(years)] for years in windows]
    shared = time.within_year(periods[0]).intersection(time.within_year(periods[1]))
    if shared.empty:
        raise Unavailable(f"The two windows have no {time} of the year in common.")
    return [part[time.within_year(part).isin(shared)] for part in periods]


def _window_means(
    panel: Panel, pooled: Specification, features: list[str], windows: list[pd.Index]
) -> list[pd.DataFrame]:
    """Give each window a table of the regions' means. Every season counts equally in them.

    The outcome is left undifferenced, since the estimate too is the effect on a period's level.
    """
    assert panel.levels
    roles, (early, late) = panel.roles, windows
    level = _by_region_and_period(panel, "level")
    is_logged = panel.outcome.transform.is_logged
    tables = {name: panel.levels.of(name) for name in [*features, *roles.controls]}
    tables[pooled.outcome] = 100 * np.log(level.where(level > 0)) if is_logged else level
    for name in roles.covariates:
        values = _wide(panel, panel.data, name).loc[:, early[0] : late[-1]]
        if panel.outcome.transform.is_differenced:
            # It explains each period's change, so its running sum explains the level.
            values[early[0]] = 0.0
            values = values.cumsum(axis=1, skipna=False)
        tables[name] = values
    if pooled.population:
        tables[pooled.population] = _wide(panel, panel.data, pooled.population)

    exposures = [exposure.column for exposure in pooled.exposures.values()]
    fixed = pooled.data.groupby(REGION)[exposures].first().reindex(level.index)
    if pooled.weight:
        # Later weights could themselves respond to the change in climate.
        if panel.model.weights == "population" and panel.population:
            weights = _by_region_and_period(panel, "population")[early]
        else:
            weights = _wide(panel, panel.data, pooled.weight)[early]
        fixed[pooled.weight] = weights.where(weights > 0).mean(axis=1)

    def means(periods: pd.Index) -> pd.DataFrame:
        season = pd.Series(panel.time.within_year(periods))
        shares = (1 / season.map(season.value_counts()) / season.nunique()).to_numpy()
        columns = {n: t.loc[level.index, periods].to_numpy() @ shares for n, t in tables.items()}
        return pd.DataFrame(columns, level.index).join(fixed)

    return [means(periods) for periods in windows]


def _regression(
    panel: Panel, pooled: Specification, features: list[str], means: list[pd.DataFrame]
) -> tuple[Specification, str]:
    """Lay out the regression, without the panel's lags, and name its column of parents.

    A region's row is its late means less its early ones. Counts cannot be subtracted, so they keep
    both rows, with an effect for each region and for each parent in each window.
    """
    exposures = [exposure.column for exposure in pooled.exposures.values()]
    parent, (early, late) = free_name("parent", means[0]), means
    if pooled.is_poisson:
        data = pd.concat([early.assign(**{YEAR: 0}), late.assign(**{YEAR: 1})])
        effects = [
            Effect((REGION,)),
            Effect((parent, YEAR)),
            *(Effect((YEAR,), e) for e in exposures),
        ]
    else:
        fixed = [*exposures, *([pooled.weight] if pooled.weight else [])]
        data = (late - early).assign(**early[fixed], **{YEAR: 0})
        effects = [Effect((parent,))]
    products = pooled.terms[len(features) :]
    for term, (exposure, name) in zip(products, product(exposures, features), strict=True):
        data[term] = data[name] * data[exposure]
    data[parent] = parent_codes(panel.regions, panel.regions.ids.get_indexer(data.index))
    forced = [name for name in panel.roles.controls if name not in features]
    regression = Specification(
        data=data.reset_index(names=REGION),
        outcome=pooled.outcome,
        terms=pooled.terms,
        controls=[*panel.roles.covariates, *forced, *exposures],
        effects=effects,
        weight=pooled.weight,
        exposures=pooled.exposures,
        is_poisson=pooled.is_poisson,
        population=pooled.population,
    )
    return regression, parent


def _is_east(panel: Panel, ids: pd.Index, east_of: float | None) -> np.ndarray:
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
        weights = region.map(long.rows.groupby(REGION)[weight].first())
        yearly = replace(yearly, data=yearly.data.assign(**{weight: weights}))
    return yearly.where(region.isin(long.rows[REGION]) & yearly.data[YEAR].between(*span))
