"""Select a feature in other ways. To add one, write a function and list it in SELECTORS."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pandas as pd
from lightgbm import Booster
from scipy.special import stdtrit

from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.panel import Panel
from heatwave_econ.sections.methods.acyclic import outcome_links
from heatwave_econ.sections.methods.blanket import Blanket, find_blanket
from heatwave_econ.sections.methods.network import network_weights
from heatwave_econ.sections.methods.result import SelectorResult
from heatwave_econ.sections.methods.settings import Methods
from heatwave_econ.sections.methods.trees import Trees
from heatwave_econ.stats import sparse_fits
from heatwave_econ.stats.resampling import p_value, random_signs, sums_by
from heatwave_econ.study.candidates import COLUMNS_AT_ONCE, Candidates, find_candidates
from heatwave_econ.study.design import build_design, partial_out
from heatwave_econ.study.results.assessment import BY_YEAR


@dataclass(frozen=True)
class Evidence:
    """Every selector sees the projected panel, net of the lags and forced covariates."""

    panel: Panel
    selection: Selection
    inference: Inference
    settings: Methods

    @cached_property
    def candidates(self) -> Candidates:
        return find_candidates(build_design(self.panel), self.selection.changed(lags="projected"))

    @cached_property
    def standardised(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the outcome and the features at unit variance."""
        names = self.candidates.names
        values = np.empty((len(self.year), len(names)))
        for start in range(0, len(names), COLUMNS_AT_ONCE):
            part = self.candidates.columns(names[start : start + COLUMNS_AT_ONCE])
            values[:, start : start + COLUMNS_AT_ONCE] = part / part.std(axis=0)
        return values[:, 0].copy(), values[:, 1:]

    @property
    def year(self) -> np.ndarray:
        return self.candidates.design.clusters[BY_YEAR]

    @cached_property
    def folds(self) -> sparse_fits.Folds:
        return sparse_fits.Folds(*self.standardised, self.year, self.settings.folds)

    @cached_property
    def critical_values(self) -> np.ndarray:
        """Give the Bonferroni critical value of each feature's correlation with the outcome."""
        noise = sparse_fits.noise_of_means(sums_by(self.year, *self.standardised), self.year)
        return noise * stdtrit(self.year.max(), 1 - self.inference.level / (2 * len(noise)))

    @cached_property
    def trees(self) -> Trees:
        return Trees(*self.standardised, self.year, self.settings)

    @cached_property
    def blanket(self) -> Blanket:
        return find_blanket(self.candidates.design, self.candidates.features, self.inference.level)


@dataclass(frozen=True)
class Pick:
    """A pick weighs each feature kept, and each definition if that is judged as a whole."""

    features: dict[str, float] = field(default_factory=dict)
    definitions: dict[str, float] | None = None

    def summarised(self, catalogue: Catalogue) -> SelectorResult:
        weights = pd.Series(self.features, dtype=float).abs()
        groups = weights.index.map(lambda name: catalogue.by_name[name].group.name)
        totals = pd.Series(self.definitions) if self.definitions else weights.groupby(groups).sum()
        best = totals.idxmax() if len(totals) else None
        return SelectorResult(
            definition=best,
            feature=weights[groups == best].idxmax() if best else None,
            definitions=(totals / totals.sum()).sort_values(ascending=False).to_dict(),
        )


def _from_coefficients(evidence: Evidence, coefficients: np.ndarray) -> Pick:
    pairs = zip(evidence.candidates.features, coefficients, strict=True)
    return Pick({name: value for name, value in pairs if value})


def _validated(path: sparse_fits.Path, evidence: Evidence) -> Pick:
    fit = evidence.folds.cross_validated(path)
    return _from_coefficients(evidence, fit)


def adaptive_group_lasso(evidence: Evidence) -> Pick:
    path = partial(sparse_fits.adaptive_group_path, starts=evidence.candidates.starts)
    return _validated(path, evidence)


def plug_in_lasso(evidence: Evidence) -> Pick:
    fit = sparse_fits.plug_in_lasso(*evidence.standardised, evidence.year)
    return _from_coefficients(evidence, fit)


def _by_permutation(grow: Callable[[Trees], list[Booster]], evidence: Evidence) -> Pick:
    trees, candidates = evidence.trees, evidence.candidates
    found = trees.groups_that_matter(grow(trees), candidates.starts, evidence.inference.level)
    if found is None:
        return Pick()
    groups, strongest = found
    definitions = {candidates.definitions[group]: loss for group, loss in groups.items()}
    return Pick({candidates.features[strongest]: 1.0}, definitions)


def sparse_network(evidence: Evidence) -> Pick:
    sizes = network_weights(
        *evidence.standardised, evidence.critical_values, evidence.settings.seed
    )
    return _from_coefficients(evidence, sizes)


def acyclic_graph(evidence: Evidence) -> Pick:
    links = outcome_links(*evidence.standardised, evidence.year, evidence.critical_values)
    return _from_coefficients(evidence, links)


def markov_blanket(evidence: Evidence) -> Pick:
    members = evidence.blanket.members
    return Pick({name: members[name] for name in evidence.candidates.features if name in members})


def granger_test(evidence: Evidence) -> Pick:
    """Test by flips of years whether last period's heat predicts the outcome beyond its lags."""
    features = evidence.candidates.features
    earlier = dict(zip(features, evidence.panel.level(features, 1).T, strict=True))
    design = build_design(evidence.panel.with_candidates(earlier))
    year, controls = design.clusters[BY_YEAR], design.columns(design.controls)
    # Controls are taken out of the features' sums, and not of the features, which would copy them.
    sums = sums_by(year, partial_out(design.values[:, 0], controls), design.values)
    slopes = np.linalg.pinv(controls) @ design.values
    sums -= sums[:, design.positions(design.controls)] @ slopes
    squares = np.einsum("ij,ij->j", design.values, design.values)
    squares -= (slopes * (controls.T @ controls @ slopes)).sum(axis=0)
    tested = design.positions(design.features)
    scores = sums[:, tested] / np.linalg.norm(sums[:, tested], axis=0)
    rng, t = np.random.default_rng(evidence.inference.seed), np.abs(scores.sum(axis=0))
    flipped = random_signs(rng, evidence.inference.sign_flips, len(scores)) @ scores
    passes = p_value(t, np.abs(flipped).max(axis=1)) <= evidence.inference.level
    # A score levels off as an effect grows, so the best fit decides among those that pass.
    fit = passes * abs(sums[:, tested].sum(axis=0)) / np.sqrt(squares[tested])
    return Pick({design.features[fit.argmax()]: fit.max()} if passes.any() else {})


SELECTORS: dict[str, Callable[[Evidence], Pick]] = {
    "lasso": partial(_validated, sparse_fits.elastic_net_path),
    "adaptive_lasso": partial(_validated, sparse_fits.adaptive_lasso_path),
    "elastic_net": partial(_validated, partial(sparse_fits.elastic_net_path, l1_ratio=0.5)),
    "adaptive_group_lasso": adaptive_group_lasso,
    "plug_in_lasso": plug_in_lasso,
    "l2_boosting": partial(_validated, sparse_fits.boosting_path),
    "random_forest": partial(_by_permutation, Trees.forests),
    "gradient_boosting": partial(_by_permutation, Trees.boosters),
    "sparse_network": sparse_network,
    "acyclic_graph": acyclic_graph,
    "markov_blanket": markov_blanket,
    "granger_test": granger_test,
}
