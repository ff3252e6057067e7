"""Ask which covariates of a pair of regions bring their hottest days in the same years."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.regions import REGION, YEAR, Regions
from heatwave_econ.core.scope import Scope
from heatwave_econ.core.time import Time
from heatwave_econ.io.parquet import read_table
from heatwave_econ.sections.joint_extremes.extremal import (
    anomalies,
    log_max,
    through_margins,
    unit_frechet,
)
from heatwave_econ.sections.joint_extremes.invariance import PairedYears
from heatwave_econ.sections.joint_extremes.pairs import by_distance, draw_pairs, km_apart
from heatwave_econ.sections.joint_extremes.result import Candidate, JointExtremesResult, SetTested
from heatwave_econ.sections.joint_extremes.settings import JointExtremes
from heatwave_econ.study.load import Study
from heatwave_econ.study.roles import COVARIATE

_FEWEST_YEARS, _FEWEST_IN_SPAN, _FEWEST_REGIONS = 8, 4, 8
_MOST_OWN = 5  # Each one doubles the sets to test.
_PAIRS = 6000


class _Trait(NamedTuple):
    label: str
    values: pd.DataFrame
    """Each row is a region, and each column a year."""
    is_yearly: bool
    """A pair has the mean anomaly of a yearly one, and the difference in any other."""


def estimate_joint_extremes(
    study: Study, settings: JointExtremes, level: float, scope: Scope
) -> JointExtremesResult:
    """`study` needs the regions and `maxima`, and any covariates."""
    maxima = read_table(study.paths["maxima"])
    return extremal_dependence(
        scope.within(study.regions), maxima, study.covariates, settings, level
    )


def extremal_dependence(
    regions: Regions,
    maxima: pd.DataFrame,
    covariates: pd.DataFrame | None,
    settings: JointExtremes,
    level: float,
) -> JointExtremesResult:
    """`maxima` is the table of `block_maxima`."""
    rng = np.random.default_rng(settings.seed)
    wide = maxima.pivot(index=REGION, columns=YEAR).reindex(regions.ids)
    highest = wide["highest"]
    is_known = highest.notna().mul(highest.nunique(axis=1) > 1, axis=0)
    rows, years = _complete(is_known, "the weather", "Add years, or raise max_missing_days")
    highest = highest.loc[rows, years]
    bands = by_distance(
        regions.take(rows), highest.to_numpy(), highest.columns.to_numpy(), level, rng
    )

    weather = {name: wide[name].loc[rows, years] for name in wide.columns.unique(0)}
    traits = _weather_traits(weather) | _own_traits(covariates, settings.covariates, highest)
    is_known = pd.DataFrame(
        np.all([trait.values.notna() for trait in traits.values()], 0),
        highest.index,
        highest.columns,
    )
    used = _complete(is_known, "every covariate", "Name fewer in joint_extremes.covariates")
    traits = {name: t._replace(values=t.values.loc[used]) for name, t in traits.items()}
    paired = _paired(regions.take(rows).take(used[0]), highest.loc[used], traits, settings, rng)

    p_values = paired.p_values()
    accepted = [set(given) for given, p in p_values.items() if p > level]
    labels = {"distance": "distance"} | {name: trait.label for name, trait in traits.items()}
    n_parents = paired.pair_environment.max() + 1
    return JointExtremesResult(
        causes=[
            name for name in paired.covariates if accepted and all(name in s for s in accepted)
        ],
        rejected=not accepted,
        candidates={
            name: Candidate(
                label=labels[name], p=max(p for given, p in p_values.items() if name not in given)
            )
            for name in paired.covariates
        },
        sets=[SetTested(covariates=list(given), p=p) for given, p in p_values.items()],
        bands=bands,
        years=list(highest.columns),
        regions=len(highest),
        regions_left_out=len(regions) - len(highest),
        tested_years=list(highest.columns[used[1]]),
        tested_regions=len(np.union1d(paired.first, paired.second)),
        tested_pairs=len(paired.first),
        spans=paired.year_environment.max() + 1,
        parents=n_parents if n_parents > 1 else 0,
    )


def _complete(is_known: pd.DataFrame, what: str, remedy: str) -> tuple[np.ndarray, np.ndarray]:
    """Mask the regions that have every year, and the years that most regions have."""
    years = (is_known.sum() > is_known.any(axis=1).sum() / 2).to_numpy()
    rows = is_known.loc[:, years].all(axis=1).to_numpy() & years.any()
    if years.sum() < _FEWEST_YEARS or rows.sum() < _FEWEST_REGIONS:
        raise InputError(
            f"joint_extremes needs {_FEWEST_YEARS} years in {_FEWEST_REGIONS} regions, but has "
            f"{what} for {years.sum()} years in {rows.sum()}. {remedy}."
        )
    return rows, years


def _weather_traits(weather: dict[str, pd.DataFrame]) -> dict[str, _Trait]:
    mean = weather["mean"]
    overall = pd.DataFrame(np.tile(mean.mean(), (len(mean), 1)), mean.index, mean.columns)
    traits = {
        "climate": _Trait("the difference in mean temperature", mean, False),
        "warmth": _Trait("the year’s warmth", overall, True),
    }
    if "rain" in weather:
        traits["rain"] = _Trait("the year’s rain", weather["rain"], True)
    return traits


def _own_traits(
    table: pd.DataFrame | None, named: list[str] | None, like: pd.DataFrame
) -> dict[str, _Trait]:
    table = pd.DataFrame(columns=[REGION]) if table is None else table
    offered = [name for name in table.select_dtypes("number") if name not in [*Time]]
    names = offered if named is None else named
    if absent := [name for name in names if name not in offered]:
        raise InputError(
            f"joint_extremes.covariates: the numeric covariates have no {some(absent)}. "
            + (f"Choose among {some(offered, 20)}." if offered else "Add a table that has.")
        )
    if len(names) > _MOST_OWN:
        raise InputError(
            f"joint_extremes.covariates: name up to {_MOST_OWN} of {some(names, 20)}, or write []."
        )
    traits = {}
    for name in names:
        by_region, words = table.groupby(REGION)[name], name.replace("_", " ")
        if is_yearly := bool((by_region.nunique() > 1).any()):
            values = table.groupby([REGION, YEAR])[name].mean().unstack()
        else:
            values = pd.DataFrame(dict.fromkeys(like.columns, by_region.first()))
        label = f"the year’s {words}" if is_yearly else f"the difference in {words}"
        traits[COVARIATE + name] = _Trait(label, values.reindex_like(like), is_yearly)
    return traits


def _paired(
    regions: Regions,
    highest: pd.DataFrame,
    traits: dict[str, _Trait],
    settings: JointExtremes,
    rng: np.random.Generator,
) -> PairedYears:
    """Pairs lie within a parent, if two or more parents have enough regions to be environments."""
    parent = pd.Series(regions.parents, regions.ids, object)
    is_used = (parent.map(parent.value_counts()) >= _FEWEST_REGIONS).to_numpy()
    if parent[is_used].nunique() < 2:
        parent, is_used = pd.Series("", regions.ids), np.ones(len(regions), bool)
    group = pd.factorize(parent[is_used])[0]
    first, second = draw_pairs(group, _PAIRS, rng)
    years = highest.columns.to_numpy()

    covariates, shifts = {"distance": km_apart(regions.take(is_used), first, second)}, []
    for name, trait in traits.items():
        values = trait.values.to_numpy(float)[is_used]
        usual = values.mean(axis=1)
        if not trait.is_yearly:
            covariates[name] = abs(usual[first] - usual[second])
        elif anomalies(values, years).any():
            shifts.append(values)
            anomaly = (values - usual[:, None]) / (values - usual[:, None]).std()
            covariates[name] = (anomaly[first] + anomaly[second]) / 2
    n_years = len(years)
    spans = min(settings.spans, n_years // _FEWEST_IN_SPAN)
    frechet = unit_frechet(highest.to_numpy()[is_used], years, shifts)
    return PairedYears(
        log_max(frechet, first, second),
        through_margins(frechet, first, second),
        first,
        second,
        {name: values for name, values in covariates.items() if np.ptp(values) > 1e-9},
        np.unique(group[first], return_inverse=True)[1] * settings.by_parent,
        np.arange(n_years) * spans // n_years,
    )
