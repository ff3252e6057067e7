"""Estimate how the channel's effect differs between regions, by two learners with one test."""

from dataclasses import replace

import numpy as np
import pandas as pd
from econml.grf import CausalIVForest

from heatwave_econ.config.analysis import Inference
from heatwave_econ.sections.channel.deep_iv import deep_iv
from heatwave_econ.sections.channel.result import Learner, LearnerResult, Variation
from heatwave_econ.sections.channel.two_stage import ProjectedRows, flips, slope
from heatwave_econ.sections.methods.settings import Methods
from heatwave_econ.stats.resampling import p_of_sum

MIN_YEARS, MIN_REGIONS = 12, 40


def variation(
    rows: ProjectedRows, traits: pd.DataFrame, inference: Inference, methods: Methods
) -> Variation | None:
    """`traits` are indexed by region. One that lacks any is left out and counted."""
    ids, years = pd.unique(rows.region), np.unique(rows.year[rows.anomaly != 0])
    traits = traits.reindex(ids).dropna(axis=1, how="all").dropna()
    traits = traits.loc[:, traits.nunique() > 1]
    if len(years) < MIN_YEARS or len(traits) < MIN_REGIONS or traits.empty:
        return None
    rows = rows.where((traits.index.get_indexer(rows.region) >= 0) & np.isin(rows.year, years))
    # Year effects take the weather that all regions share out of the channel, but leave its uneven
    # effects in the outcome. Left in the instrument, it would exaggerate every difference.
    rows = replace(rows, anomaly=rows.instrument)
    # Use ranks, so that a few huge regions do not set a network's scale.
    scaled = ((traits.rank(pct=True) - 0.5) * np.sqrt(12)).to_numpy()
    first_tested = years[len(years) // 2]
    earlier, later = rows.where(rows.year < first_tested), rows.where(rows.year >= first_tested)

    def effects(learner: Learner, seen: ProjectedRows) -> np.ndarray:
        region = traits.index.get_indexer(seen.region)
        if learner == "forest":
            return _forest(seen, region, scaled, methods)
        return deep_iv(seen, region, scaled, methods.seed)

    def learnt(learner: Learner) -> LearnerResult:
        ranks = effects(learner, earlier).argsort(kind="stable").argsort()
        is_upper = (ranks >= len(ranks) / 2)[traits.index.get_indexer(later.region)]
        lower, upper = (
            (later.scores(later.outcome * half), later.scores(later.channel * half))
            for half in (~is_upper, is_upper)
        )
        common = (lower[0] + upper[0]).sum() / (lower[1] + upper[1]).sum()
        below, above = (top - common * bottom for top, bottom in (lower, upper))
        # These weights make the gap's sum the same whatever the common effect is.
        gap = above * lower[1].sum() - below * upper[1].sum()
        return LearnerResult(
            lower=slope(*lower, inference),
            upper=slope(*upper, inference),
            p=p_of_sum(gap, flips(len(gap), inference)),
            effects=dict(zip(traits.index, effects(learner, rows), strict=True)),
        )

    learners: dict[Learner, LearnerResult] = {
        "forest": learnt("forest"),
        "deep_iv": learnt("deep_iv"),
    }
    both = pd.DataFrame({name: found.effects for name, found in learners.items()})
    return Variation(
        traits=list(traits.columns),
        regions_without_traits=len(ids) - len(traits),
        first_year_tested=first_tested,
        learners=learners,
        agreement=both.corr("spearman").iloc[0, 1],
    )


def _forest(
    rows: ProjectedRows, region: np.ndarray, traits: np.ndarray, methods: Methods
) -> np.ndarray:
    """Traits are the same in every year, so a region's two sums are all that a tree needs."""
    outcome, channel = (
        np.bincount(region, rows.anomaly * values, len(traits))
        for values in (rows.outcome, rows.channel)
    )
    forest = CausalIVForest(
        methods.trees,
        min_samples_leaf=max(5, len(traits) // 60),
        max_samples=0.5,
        inference=False,
        fit_intercept=False,
        n_jobs=1,
        random_state=methods.seed,
    )
    size = channel.mean()
    forest.fit(traits, channel / size, outcome / size, Z=np.ones(len(traits)))
    return forest.predict(traits).ravel()
