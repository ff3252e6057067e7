"""Fit DeepIV (Hartford and others, 2017), for an effect that is linear within each region.

The second stage minimises (y - E[h(channel, traits) | instrument, traits])^2. With
h = slope(traits) * channel, the expectation needs only the mean of the first stage's density, so
it is exact and takes no draws.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from heatwave_econ.sections.channel.two_stage import ProjectedRows

_LAYERS, _ITERATIONS = (16, 8), 60
_PENALTIES = (0.02, 0.005, 0.001)  # The target has unit variance.
_FIRST_PENALTY = 1e-3


def deep_iv(rows: ProjectedRows, region: np.ndarray, traits: np.ndarray, seed: int) -> np.ndarray:
    """Predict each region's effect. `region` is each row's position in the scaled `traits`."""
    is_early = rows.year <= np.median(np.unique(rows.year))
    halves = (is_early, ~is_early), (~is_early, is_early)
    expected = _first_stage(rows, region, traits, halves, seed)

    def sums(values: np.ndarray, among: np.ndarray) -> np.ndarray:
        return np.bincount(region[among], (expected * values)[among], len(traits))

    def fitted(among: np.ndarray, penalty: float) -> np.ndarray:
        """The loss over a region's rows is that of its own slope, weighted by its information."""
        weight = sums(expected, among)
        own = sums(rows.outcome, among) / np.where(weight > 0, weight, 1)
        return _network(traits, own, weight, traits, penalty, seed)

    def held_out_loss(penalty: float) -> float:
        errors = (rows.outcome - fitted(seen, penalty)[region] * expected for seen, _ in halves)
        return sum((error[half[1]] ** 2).sum() for error, half in zip(errors, halves, strict=True))

    return fitted(np.ones(len(region), bool), min(_PENALTIES, key=held_out_loss))


def _first_stage(
    rows: ProjectedRows,
    region: np.ndarray,
    traits: np.ndarray,
    halves: tuple[tuple[np.ndarray, np.ndarray], ...],
    seed: int,
) -> np.ndarray:
    """Predict the channel from the other half of the years, which lack its shocks."""
    instrument, channel = rows.instrument / rows.root_weight, rows.channel / rows.root_weight
    inputs = np.column_stack([instrument / instrument.std(), traits[region]]).astype(np.float32)
    weight, expected = rows.root_weight**2, np.zeros(len(region))
    for seen, unseen in halves:
        expected[unseen] = _network(
            inputs[seen], channel[seen], weight[seen], inputs[unseen], _FIRST_PENALTY, seed
        )
        # What the traits alone predict is no weather.
        total, size = (np.bincount(region[unseen], (weight * v)[unseen]) for v in (expected, 1))
        expected[unseen] -= total[region[unseen]] / size[region[unseen]]
    expected *= rows.root_weight
    # A network's errors would otherwise shrink every effect.
    return expected * (expected @ rows.channel) / (expected @ expected)


def _network(
    inputs: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    at: np.ndarray,
    penalty: float,
    seed: int,
) -> np.ndarray:
    mean = np.average(target, weights=weight)
    spread = np.sqrt(np.average((target - mean) ** 2, weights=weight))
    network = MLPRegressor(
        hidden_layer_sizes=_LAYERS,
        activation="tanh",
        solver="lbfgs",
        alpha=penalty * len(inputs),
        max_iter=_ITERATIONS,
        random_state=seed,
    )
    scaled = ((target - mean) / spread).astype(inputs.dtype)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # It stops early.
        network.fit(inputs, scaled, sample_weight=weight / weight.mean())
    return mean + spread * network.predict(at)
