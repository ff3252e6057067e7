"""The test: every feature in every view, against the largest of them when years' signs are flipped.

If the weather has no effect, a year's map of shocks is as likely as its negative, whatever the
pattern within it. A score is a sum over years, so a flip needs no refitting.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.stats.resampling import critical_value, largest_sums, p_value, random_signs
from heatwave_econ.study.verdict.maps import Maps, in_batches
from heatwave_econ.study.verdict.views import CONTRASTS, Lens

_VANISHED = 1e-10  # of the variance that a score would have with no effects and controls


@dataclass(frozen=True, eq=False)
class Search:
    features: list[str]
    """Those that the fixed effects and controls leave something of."""
    t: np.ndarray
    """`[view, contrast, feature]`, without sign."""
    flipped: np.ndarray
    """The largest t under each flip."""
    normal: np.ndarray
    """Draws of the largest of standard normals that are correlated as the scores are. Unlike
    `flipped`, they do not grow with a true effect."""
    signs: np.ndarray
    """`[flip, year]`."""

    @property
    def smallest_p(self) -> float:
        """The real signs and their opposite always tie."""
        flips, years = self.signs.shape
        return max(2.0 ** (1 - years), 1 / (flips + 1))

    def critical(self, draws: np.ndarray, level: float) -> float:
        return critical_value(draws, level) if self.smallest_p <= level else np.inf

    @cached_property
    def p(self) -> np.ndarray:
        """Familywise, in the shape of `t`."""
        return np.maximum(p_value(self.t, self.flipped), self.smallest_p)


def search(lenses: list[Lens], features: list[str], flips: int, rng: np.random.Generator) -> Search:
    maps = lenses[0].maps
    years, by_batch, kept = len(maps.years), [], []
    ties = np.zeros((2, len(lenses), len(CONTRASTS), years, years))
    for products, expected in _products(lenses, features):
        own = np.einsum("...tt->...t", products).copy()
        # Other years' weather on a year's shocks shows how large a score can be by chance. That is
        # steadier than the scores' own squares, holds next to none of an effect, and ignores signs.
        products *= 1 - np.eye(years)
        variance = np.einsum("...st,...st->...", products, products) / (years - 1)
        varies = variance > _VANISHED * expected
        spread = np.sqrt(np.where(varies, variance, np.inf))
        by_batch.append(own / spread[..., None])
        kept.append(varies.any(axis=(0, 1)))
        products /= spread[..., None, None]
        for tie, by_year in zip(ties, (products, products.swapaxes(-2, -1)), strict=True):
            flat = by_year.reshape(*tie.shape[:2], -1, years)
            tie += flat.swapaxes(-2, -1) @ flat
    if not (is_kept := np.concatenate(kept)).any():
        raise InputError(f"The fixed effects and controls leave nothing of {some(features)}.")
    scores = np.concatenate(by_batch, axis=2)[:, :, is_kept]
    inflation = _serial_inflation(ties, maps)[..., None]

    columns = scores.reshape(-1, years).T
    lengths = np.linalg.norm(columns, axis=0)
    signs = random_signs(rng, flips, years)
    return Search(
        features=list(compress(features, is_kept)),
        t=abs(scores.sum(axis=-1)) / inflation,
        flipped=largest_sums(signs, columns),
        normal=largest_sums(
            rng.normal(size=signs.shape), columns[:, lengths > 0] / lengths[lengths > 0]
        ),
        signs=signs,
    )


def _products(lenses: list[Lens], features: list[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For a few features at a time: `[view, contrast, feature, year, year]` products of one year's
    regressor with another's shocks, and the variance that scores would have if regions were
    independent and uncontrolled.

    The weights are applied to the shocks, so the features are read once and never whitened.
    """
    maps = lenses[0].maps
    contrasts = np.array([[_centring(maps) @ v.contrast(c) for c in CONTRASTS] for v in lenses])
    shocks = [v.pull_back(v.residual[..., None] / v.residual.std())[..., 0] for v in lenses]
    exposed = np.hstack([s * v.scale for s, v in zip(shocks, lenses, strict=True)])
    exposed = exposed.astype(np.float32)
    # Products with these give a regressor's slopes on the controls.
    duals = [v.pull_back(v.controls @ v.controls_inverse) * v.scale[..., None] for v in lenses]
    lengths = np.array([np.sqrt(np.einsum("rtc,rtc->c", d, d)) for d in duals])
    duals32 = np.concatenate(
        [
            np.matmul(contrast.T, dual / np.where(length > 0, length, 1)).astype(np.float32)
            for dual, length, pair in zip(duals, lengths, contrasts, strict=True)
            for contrast in pair
        ],
        axis=-1,
    ).reshape(len(exposed) * maps.steps, -1)

    of_controls = [_centring(maps) @ (maps.controls.T @ shock) for shock in shocks]
    energy = (exposed.astype(float) ** 2).sum(axis=0).reshape(len(lenses), -1).sum(axis=1)

    for batch in in_batches(features):
        weather = maps.weather(batch).astype(np.float32, copy=False)
        by_view = weather.transpose(0, 2, 1) @ exposed
        by_view = by_view.reshape(len(batch), maps.steps, len(lenses), -1).transpose(2, 0, 1, 3)
        products = contrasts[:, :, None] @ by_view[:, None]
        slopes = weather.reshape(len(batch), -1) @ duals32
        slopes = slopes.reshape(len(batch), len(lenses), len(CONTRASTS), -1)
        for view, controls in enumerate(of_controls):
            scaled = slopes[:, view].swapaxes(0, 1) * lengths[view]
            products[view] -= np.tensordot(scaled, controls, 1)
        sizes = np.einsum("krs,krs->k", weather, weather) / weather[0].size
        yield products, energy[:, None, None] * sizes


def _centring(maps: Maps) -> np.ndarray:
    """Takes from a region's years their mean, and their trend if the model has one."""
    basis = np.vander(maps.years - maps.years.mean(), 1 + maps.has_trends)
    return np.eye(len(basis)) - basis @ np.linalg.pinv(basis)


def _serial_inflation(ties: np.ndarray, maps: Maps) -> np.ndarray:
    """`[view, contrast]`: how much wider a sum of scores is than flips make it.

    Flips treat years as independent. They are not quite: fixed effects tie them together, and the
    lags may leave some persistence. That matters as far as the regressors are tied in the same way.
    `ties` has the products between years of the shocks, and then those of the regressors.
    """
    years = len(maps.years)
    apart = abs(np.arange(years) - np.arange(years)[:, None])
    is_apart = np.equal.outer(apart, np.arange(years))
    # Pooled over pairs of years. Pair by pair, a large effect would pass for dependence, since it
    # makes the shocks alike in just those years in which the weather is.
    joint = np.tensordot(ties, is_apart, 2).prod(axis=0) / is_apart.sum(axis=(0, 1))
    ratio = joint.sum(axis=-1) / np.where(joint[..., 0] > 0, joint[..., 0], 1)
    return np.sqrt(ratio.clip(0)).clip(least_inflation(maps))


def least_inflation(maps: Maps) -> float:
    """For the degrees of freedom that a region's effects use up."""
    years = len(maps.years)
    return float(np.sqrt(years / max(years - 1 - maps.has_trends, 1)))
