"""Group the columns that selection chooses among, and scale them to unit variance."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from heatwave_econ.config.analysis import Selection
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.parallel import in_batches
from heatwave_econ.stats.lasso import Problem, first_entries
from heatwave_econ.stats.linear import gram_pseudo_inverse
from heatwave_econ.study.design import Design, partial_out

COLUMNS_AT_ONCE = 64
_SAME = 1e-10  # A correlation this near one, or an eigenvalue this near zero, is rounding.
_PROBLEMS_AT_ONCE = 500


@dataclass(frozen=True)
class Candidates:
    design: Design
    lags: list[str]
    """These are the penalised lags. There are none if they are projected out."""
    forced: list[str]
    groups: dict[str, list[str]]
    identical: dict[str, str]
    """This maps each definition that is left out to the earlier one that it equals."""
    moments: np.ndarray
    """These are the cross-products of `names`, net of the forced controls."""

    @property
    def definitions(self) -> list[str]:
        return list(self.groups)

    @cached_property
    def features(self) -> list[str]:
        return [name for group in self.groups.values() for name in group]

    @property
    def names(self) -> list[str]:
        return [self.design.outcome, *self.lags, *self.features]

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum([0, *map(len, self.groups.values())])

    def columns(self, names: list[str]) -> np.ndarray:
        """Return `[row, name]`, net of the forced controls and unscaled."""
        return partial_out(self.design.columns(names), self.design.columns(self.forced))

    @property
    def values(self) -> np.ndarray:
        return self.columns(self.names)

    @cached_property
    def leading(self) -> np.ndarray:
        return self.columns(self.names[: self.n_leading])

    @cached_property
    def correlations(self) -> np.ndarray:
        return _correlations(self.moments)

    @property
    def n_leading(self) -> int:
        """The outcome and the penalised lags come before the features."""
        return 1 + len(self.lags)

    def problem(self, alpha: float) -> Problem:
        starts = np.append(0, self.starts + len(self.lags)) if self.lags else self.starts
        gram = np.ascontiguousarray(self.correlations[1:, 1:])
        return Problem(gram, self.correlations[0, 1:].copy(), starts, alpha)

    def collinear(self) -> list[str]:
        """List the definitions in which one measure is a combination of the others."""
        heat = self.correlations[self.n_leading :, self.n_leading :]
        bounds = zip(self.groups, self.starts, self.starts[1:], strict=False)
        return [name for name, a, b in bounds if np.linalg.eigvalsh(heat[a:b, a:b])[0] < _SAME]

    def first_entries(
        self, products: np.ndarray, squares: np.ndarray, alpha: float, tolerance: float = 1e-4
    ) -> tuple[np.ndarray, np.ndarray]:
        """Repeat the selection on other samples, and give their entry penalties and gradients.

        Those are the features' negative gradients, soft-thresholded, in the group that enters.
        `products[sample, leading name, name]` and `squares[sample, name]` are all that it takes.
        """
        lead, results = self.n_leading, []
        squares = np.broadcast_to(squares, (len(products), len(self.names)))
        for part in in_batches(np.arange(len(products)), _PROBLEMS_AT_ONCE):
            varies = squares[part] > _SAME * np.diag(self.moments)
            scale = np.where(varies, squares[part], np.inf) ** -0.5
            scaled = products[part] * scale[:, :lead, None] * scale[:, None, :]
            blocks = (scaled[:, 1:, 1:lead], scaled[:, 1:, lead:], scaled[:, 0, 1:])
            grams, crosses, targets = map(np.ascontiguousarray, blocks)
            results.append(first_entries(grams, crosses, targets, self.starts, alpha, tolerance))
        penalties, gradients = map(np.concatenate, zip(*results, strict=True))
        return penalties, gradients

    def first_entry(self, alpha: float) -> tuple[float, np.ndarray]:
        """Do the same for the sample itself, to full precision."""
        products = self.moments[None, : self.n_leading]
        penalties, gradients = self.first_entries(products, np.diag(self.moments), alpha, 1e-11)
        return float(penalties[0]), gradients[0]

    def group_of(self, feature: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts, feature, side="right") - 1


def strongest(gradients: np.ndarray) -> np.ndarray:
    """Find the feature with the largest coefficient just below the entry. The first wins a tie."""
    size = np.abs(gradients)
    return (size >= size.max(axis=-1, keepdims=True) * (1 - 1e-9)).argmax(axis=-1)


def find_candidates(design: Design, settings: Selection) -> Candidates:
    lags = design.lags if settings.lags == "penalised" else []
    forced = [name for name in design.controls if name not in lags]
    moments = design.values.T @ design.values
    gross = np.diag(moments).copy()
    if forced:
        cross = moments[design.positions(forced)]
        moments -= cross.T @ gram_pseudo_inverse(cross[:, design.positions(forced)]) @ cross

    is_left = dict(zip(design.names, np.diag(moments) > _SAME * gross, strict=True))
    groups: dict[str, list[str]] = {}
    for feature in filter(is_left.get, design.features):
        groups.setdefault(design.panel.feature(feature).group.name, []).append(feature)
    if not groups:
        raise InputError(
            "No feature varies once the fixed effects and controls are taken out. Lower "
            "heatwaves.percentiles or heatwaves.min_days, or force fewer into model.controls."
        )
    identical = _identical_groups(groups, design, moments)
    groups = {name: group for name, group in groups.items() if name not in identical}
    used = design.positions([design.outcome, *lags, *chain(*groups.values())])
    return Candidates(design, lags, forced, groups, identical, moments[np.ix_(used, used)])


def _correlations(moments: np.ndarray) -> np.ndarray:
    scale = np.sqrt(np.diag(moments))
    return moments / scale / scale[:, None]


def _identical_groups(
    groups: dict[str, list[str]], design: Design, moments: np.ndarray
) -> dict[str, str]:
    """Find identical groups, which would enter together and share coefficients in any way."""
    features = list(chain(*groups.values()))
    used = design.positions(features)
    is_same = np.abs(_correlations(moments[np.ix_(used, used)])) > 1 - _SAME
    first_twin = dict(zip(features, is_same.argmax(axis=1), strict=True))
    originals: dict[tuple[int, ...], str] = {}
    twins = {
        name: originals.setdefault(tuple(sorted(first_twin[feature] for feature in group)), name)
        for name, group in groups.items()
    }
    return {name: twin for name, twin in twins.items() if twin != name}
