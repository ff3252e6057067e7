"""Grow forests and boosted trees without each run of years, and judge them on it."""

from itertools import pairwise
from typing import Any

import lightgbm
import numpy as np
from scipy.special import stdtrit

from heatwave_econ.sections.methods.settings import Methods
from heatwave_econ.stats.sparse_fits import year_folds

_ROWS_A_TREE, _ROWS_SHUFFLED = 5000, 3000
_SHARED = {"max_bin": 63, "num_threads": 1, "force_col_wise": True, "verbose": -1}


class Trees:
    """The columns are binned once, for every fold and both kinds of model."""

    def __init__(self, y: np.ndarray, x: np.ndarray, year: np.ndarray, settings: Methods) -> None:
        self._y, self._x, self._year, self._settings = y, x.astype(np.float32), year, settings
        self._held_out = [np.isin(year, run) for run in year_folds(year, settings.folds)]
        binning = {**_SHARED, "bin_construct_sample_cnt": 2 * _ROWS_A_TREE}
        self._binned = lightgbm.Dataset(self._x, y, params=binning).construct()

    def forests(self) -> list[lightgbm.Booster]:
        """A split sees a tenth of the columns: a third of those that its tree is dealt."""
        return self._grown(
            boosting="rf",
            bagging_freq=1,
            bagging_fraction=min(0.5, _ROWS_A_TREE / len(self._y)),
            feature_fraction_bynode=1 / 3,
            max_depth=8,
            num_leaves=64,
        )

    def boosters(self) -> list[lightgbm.Booster]:
        # More trees refine the fit, and do not deepen it.
        return self._grown(learning_rate=2 / self._settings.trees, max_depth=3, num_leaves=8)

    def _grown(self, **options: Any) -> list[lightgbm.Booster]:
        seed = self._settings.seed % 2**31
        options |= {**_SHARED, "feature_fraction": 0.3, "min_data_in_leaf": 20, "seed": seed}
        parts = (self._binned.subset(np.flatnonzero(~fold).tolist()) for fold in self._held_out)
        return [lightgbm.train(options, part, self._settings.trees) for part in parts]

    def groups_that_matter(
        self, models: list[lightgbm.Booster], starts: np.ndarray, level: float
    ) -> tuple[dict[int, float], int] | None:
        """Give the permutation importance of each group that matters, and the best column.

        That is a t test over years, by Bonferroni's rule. The models must first beat a forecast of
        zero. One that has fitted noise sets correlated columns against each other, so shuffling
        any of them would raise its loss.
        """
        y, x, year, rng = self._y, self._x, self._year, np.random.default_rng(self._settings.seed)
        loss = np.empty(len(y))
        for fold, model in zip(self._held_out, models, strict=True):
            loss[fold] = (y[fold] - model.predict(x[fold], num_threads=1)) ** 2
        if not _is_positive(np.bincount(year, y**2 - loss), level):
            return None

        def added_loss(bounds: list[tuple[int, int]]) -> np.ndarray:
            """Give the loss that shuffling adds, as `[run of columns, year]`."""
            added = np.zeros((len(bounds), year.max() + 1))
            for fold, model in zip(self._held_out, models, strict=True):
                rows = rng.permutation(np.flatnonzero(fold))[:_ROWS_SHUFFLED]
                held_out, others = x[rows], x[rng.permutation(rows)]
                for total, (start, stop) in zip(added, bounds, strict=True):
                    held_out[:, start:stop] = others[:, start:stop]
                    shuffled = (y[rows] - model.predict(held_out, num_threads=1)) ** 2
                    held_out[:, start:stop] = x[rows, start:stop]
                    total += np.bincount(year[rows], shuffled - loss[rows], len(total))
            return added

        added = added_loss(list(pairwise(starts)))
        mean, matters = added.mean(axis=1), _is_positive(added, level / len(added))
        if not matters.any():
            return None
        best = np.where(matters, mean, 0).argmax()
        columns = range(starts[best], starts[best + 1])
        strongest = columns[added_loss([(j, j + 1) for j in columns]).sum(axis=1).argmax()]
        return {int(group): mean[group] for group in np.flatnonzero(matters)}, strongest


def _is_positive(by_year: np.ndarray, level: float) -> np.ndarray:
    """Apply a one-sided t test along the last axis."""
    n_years = by_year.shape[-1]
    error = by_year.std(axis=-1, ddof=1) / np.sqrt(n_years)
    return by_year.mean(axis=-1) > stdtrit(n_years - 1, 1 - level) * error
