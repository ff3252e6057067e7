"""Grow an honest causal forest over regions' traits, with honesty and testing by whole years."""

import numpy as np
import pandas as pd
from econml.grf import CausalForest
from scipy.special import stdtr

from heatwave_econ.sections.methods.result import Forest
from heatwave_econ.sections.methods.settings import Methods
from heatwave_econ.stats.sparse_fits import year_folds
from heatwave_econ.study.design import Design, partial_out
from heatwave_econ.study.results.assessment import BY_REGION, BY_YEAR

_TREES_PER_HALVING = 8


def causal_forest(design: Design, feature: str, traits: pd.DataFrame, settings: Methods) -> Forest:
    """Predict each region's effect, and test in held-out years whether effects differ at all.

    `traits` has one complete row for each of the design's regions, in order.
    """
    outcome, heat = partial_out(
        design.columns([design.outcome, feature]), design.columns(design.controls)
    ).T
    region, year = design.clusters[BY_REGION], design.clusters[BY_YEAR]
    # Traits are the same in every year, so these two [region, year] tables are all a tree needs.
    products, squares = np.zeros((2, region.max() + 1, year.max() + 1))
    np.add.at(products, (region, year), heat * outcome)
    np.add.at(squares, (region, year), heat**2)
    rng = np.random.default_rng(settings.seed)

    def effects(years: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _honest_effects(
            traits.to_numpy(), products[:, years], squares[:, years], settings.trees, rng
        )

    # Each run of years is judged by a forest that saw only earlier ones. Cross-fitting both
    # ways would make the yearly scores dependent, and the test too eager.
    scores = []
    for held_out in year_folds(year, settings.folds):
        if held_out[0] >= 2:
            predicted, weight = effects(np.arange(held_out[0]))[0], squares[:, held_out].sum(axis=1)
            predicted -= np.average(predicted, weights=weight)
            mean_effect = products[:, held_out].sum() / weight.sum()
            residuals = products[:, held_out] - mean_effect * squares[:, held_out]
            scores += list(predicted @ residuals / max(predicted.std(), 1e-12))
    with np.errstate(invalid="ignore"):
        t = np.mean(scores) / np.std(scores, ddof=1) * np.sqrt(len(scores))
    by_region, importance = effects(np.arange(year.max() + 1))
    return Forest(
        p=stdtr(len(scores) - 1, -t),
        years_tested=len(scores),
        importance=dict(zip(traits.columns, importance, strict=True)),
        effects=dict(zip(traits.index, by_region, strict=True)),
    )


def _honest_effects(
    traits: np.ndarray,
    products: np.ndarray,
    squares: np.ndarray,
    trees: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Trees are grown on a random half of the years, and their leaves estimated on the rest."""
    numerator, denominator = np.zeros((2, len(traits)))
    importances = []
    for _ in range(trees // _TREES_PER_HALVING):
        growing, estimating = np.array_split(rng.permutation(products.shape[1]), 2)
        size = np.sqrt(squares[:, growing].sum(axis=1))
        forest = CausalForest(
            _TREES_PER_HALVING,
            min_samples_leaf=max(5, len(traits) // 60),
            max_samples=0.5,
            honest=False,
            inference=False,
            fit_intercept=False,
            n_jobs=1,
            random_state=rng.integers(2**31),
        ).fit(traits, size, products[:, growing].sum(axis=1) / size.clip(1e-12))
        importances.append(forest.feature_importances_)
        for leaf in forest.apply(traits).T:
            regions = np.bincount(leaf)[leaf]
            numerator += np.bincount(leaf, products[:, estimating].sum(axis=1))[leaf] / regions
            denominator += np.bincount(leaf, squares[:, estimating].sum(axis=1))[leaf] / regions
    return numerator / denominator, np.mean(importances, axis=0)
