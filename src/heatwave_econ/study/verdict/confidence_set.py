"""Find the feature that fits best, and the confidence set of definitions that fit as well."""

import numpy as np

from heatwave_econ.core.parallel import in_batches
from heatwave_econ.study.verdict.gls import GLS, Contrast, as_rows, inverse_gram, squares
from heatwave_econ.study.verdict.panel_arrays import FEATURES_AT_ONCE

_SAME = 1e-9  # A group that leaves this share of the winner's sum of squares spans the winner.


def best_fit(fits: list[GLS], contrast: Contrast, features: list[list[str]]) -> tuple[int, str]:
    """Return the view, and the one of its `features`, that explain most. Views must weigh alike.

    A large effect makes many significant, and the largest t is then not always its own.
    """
    explained: dict[tuple[int, str], float] = {}
    for view, (gls, names) in enumerate(zip(fits, features, strict=True)):
        for batch in in_batches(names, FEATURES_AT_ONCE):
            regressors = gls.regressors(batch, contrast)
            gains = (gls.residual.ravel() @ as_rows(regressors)) ** 2 / squares(regressors)
            gains *= gls.weight.mean()  # Whitening divides by the mean weight.
            explained |= {(view, name): gain for name, gain in zip(batch, gains, strict=True)}
    return max(explained, key=explained.__getitem__)


def confidence_set(
    gls: GLS, contrast: Contrast, winner: str, groups: dict[str, list[str]], critical: float
) -> list[str]:
    """Return the groups to whose features the winner adds nothing significant, the closest first.

    This is an encompassing test: if the effect were some combination of a group's features, the
    winner would have no part in it. `critical` must allow for the winner's having been chosen.
    """
    chosen = gls.regressors([winner], contrast)[..., 0]
    pair = np.stack([chosen, gls.residual], axis=-1)
    sign = np.sign((chosen * gls.residual).sum())
    shortfall = {}
    for group, features in groups.items():
        if winner in features:
            shortfall[group] = -np.inf
            continue
        members = gls.regressors(features, contrast)
        slopes = inverse_gram(members) @ (as_rows(members).T @ as_rows(pair))
        added, left = (as_rows(pair) - as_rows(members) @ slopes).T.reshape(2, *chosen.shape)
        score, information = (added * left).sum(), (added**2).sum()
        if information <= _SAME * (chosen**2).sum():
            shortfall[group] = 0.0
        else:
            error = gls.error(added, left - added * score / information)
            shortfall[group] = sign * score / error
    return sorted((g for g in groups if shortfall[g] <= critical), key=shortfall.__getitem__)
