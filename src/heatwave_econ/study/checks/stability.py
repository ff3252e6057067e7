"""Find how often the same definition wins in other samples of parents, or of years."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from heatwave_econ.core.parallel import in_batches
from heatwave_econ.stats.linear import gram_pseudo_inverse
from heatwave_econ.study.candidates import COLUMNS_AT_ONCE, Candidates, strongest
from heatwave_econ.study.results.assessment import Shares


def resampled_winners(
    candidates: Candidates, by: str, alpha: float, draws: int, rng: np.random.Generator
) -> Shares:
    """Count the shares of wins when parents or years are drawn with replacement.

    Cross-products add up over clusters, so a resample is a weighted sum of them. The fixed
    effects stay at their estimates from the whole panel.
    """
    cluster, sums = candidates.design.clusters[by], []
    clusters = np.split(np.argsort(cluster, kind="stable"), np.bincount(cluster).cumsum()[:-1])
    for names in in_batches(candidates.names, COLUMNS_AT_ONCE):
        values = candidates.columns(names)
        sums.append([_products(candidates.leading[rows], values[rows]) for rows in clusters])
    products, squares = np.split(np.concatenate(sums, axis=-1), [-1], axis=1)
    times_drawn = rng.multinomial(len(squares), np.full(len(squares), 1 / len(squares)), draws)
    samples = np.tensordot(times_drawn, products, 1), times_drawn @ squares[:, 0]

    wins = Counter(_definitions(candidates, candidates.first_entries(*samples, 0.0)[1]))
    choices: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for name in candidates.definitions:
        for key, choice in candidates.design.panel.catalogue.groups[name].choices.items():
            text = choice.value if isinstance(choice.value, str) else f"{choice.value:.12g}"
            choices[key][text] += wins[name]
    features = Counter(strongest(candidates.first_entries(*samples, alpha)[1]))

    def shares(counts: Iterable[tuple[str, float]]) -> dict[str, float]:
        return {name: count / draws for name, count in counts}

    return Shares(
        definitions=shares((name, wins[name]) for name in candidates.definitions),
        choices={key: shares(counts.items()) for key, counts in choices.items()},
        features=shares((candidates.features[i], count) for i, count in features.most_common()),
    )


def winners_without_each_year(candidates: Candidates) -> dict[int, str]:
    """Find Group LASSO's choice with each year left out, and the fixed effects estimated again."""
    design, lead = candidates.design, candidates.n_leading
    used, forced = design.positions(candidates.names), design.positions(candidates.forced)
    leading = np.concatenate([used[:lead], forced])
    all_products = design.values.T[leading] @ design.values
    all_squares = np.einsum("ij,ij->j", design.values, design.values)
    winners, years = {}, design.year
    for year in np.unique(years):
        rows = np.flatnonzero(years == year)
        lost = design.effects.without(rows).lost(design.values.T.take(rows, axis=1).T)
        products = all_products - sum(left[:, leading].T @ right for left, right in lost)
        squares = all_squares - sum(np.einsum("ij,ij->j", *pair) for pair in lost)
        on_forced = gram_pseudo_inverse(products[lead:, forced]) @ products[lead:]
        squares -= (products[lead:] * on_forced).sum(axis=0)
        products = products[:lead] - products[:lead, forced] @ on_forced
        _, gradients = candidates.first_entries(products[None, :, used], squares[used], 0.0)
        winners[int(year)] = _definitions(candidates, gradients)[0]
    return winners


def _products(leading: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Multiply each leading column with each of `values`, and last those with themselves."""
    return np.vstack([leading.T @ values, np.einsum("ij,ij->j", values, values)])


def _definitions(candidates: Candidates, gradients: np.ndarray) -> list[str]:
    return [candidates.definitions[group] for group in candidates.group_of(strongest(gradients))]
