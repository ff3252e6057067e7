"""Let Group LASSO choose a definition and Sparse Group LASSO a feature."""

import numpy as np
import pandas as pd

from heatwave_econ.config.analysis import Selection
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.stats.lasso import asgl_fit
from heatwave_econ.study.candidates import Candidates, strongest
from heatwave_econ.study.results.selected import LAGS, GroupFit, Selected, SetAside, SparseFit

# The path ends at the first of these shares of the winner's entry penalty that shows a runner-up.
PATH_DEPTHS = (0.2, 0.04, 0.008, 0.001)
_PATH_KEYS = ["method", "penalty"]


def choose(candidates: Candidates, settings: Selection) -> Selected:
    if taken := ({LAGS} & set(candidates.groups)) | (set(_PATH_KEYS) & set(candidates.features)):
        raise InputError(
            f"Selection's results use the name {some(sorted(taken))} themselves. "
            "Rename that feature or index."
        )
    group, group_path = _fit(candidates, 0.0, settings.penalty, settings)
    fit, sparse_path = _fit(candidates, settings.alpha, settings.sparse_penalty, settings)
    gradients = candidates.first_entry(settings.alpha)[1]
    sparse = SparseFit(
        **fit,
        feature=candidates.features[strongest(gradients)],
        features_entering=[candidates.features[i] for i in np.flatnonzero(gradients)],
        agrees_with_group_lasso=fit.definition == group.definition,
    )
    paths = {"group_lasso": group_path, "sparse_group_lasso": sparse_path}
    path = pd.concat(paths, names=_PATH_KEYS).copy().reset_index()
    return Selected(group, sparse, set_aside(candidates), path, candidates.design.panel.catalogue)


def set_aside(candidates: Candidates) -> SetAside:
    return SetAside(
        constant_features=candidates.design.constant,
        identical_definitions=candidates.identical,
        collinear_definitions=candidates.collinear(),
    )


def _fit(
    candidates: Candidates, alpha: float, wanted: str | float, settings: Selection
) -> tuple[GroupFit, pd.DataFrame]:
    problem = candidates.problem(alpha)
    entry, gradients = candidates.first_entry(alpha)
    definition = candidates.definitions[candidates.group_of(strongest(gradients))]

    nothing_enters = 2.001 * np.abs(problem.target).max()
    labels = [LAGS, *candidates.definitions] if candidates.lags else candidates.definitions
    for depth in PATH_DEPTHS:
        penalties = np.geomspace(nothing_enters, depth * entry, settings.path_penalties)
        path = problem.path(penalties)
        entries = pd.Series(problem.entry_penalties(penalties, path), labels)
        entries[definition] = entry
        entries = entries.dropna().sort_values(ascending=False, kind="stable")
        others = entries.drop([LAGS, definition], errors="ignore")
        if len(others) or len(candidates.groups) == 1:
            break
    next_entry = others.iloc[0] if len(others) else penalties[-1]

    penalty = float(np.sqrt(entry * next_entry) if wanted == "auto" else wanted)
    coefficients = asgl_fit(problem, penalty, settings.zero_tolerance)
    residual = problem.residual(coefficients, penalty)
    if residual > settings.max_residual:
        raise InputError(
            f"asgl's fit at penalty {penalty:.4g} is {residual:.1e} from optimal, over "
            f"selection.max_residual. Lower selection.zero_tolerance, or use another penalty."
        )
    fitted = pd.Series(coefficients, candidates.names[1:]).loc[lambda fit: fit != 0]
    fit = GroupFit(
        definition=definition,
        entry_penalty=entry,
        runner_up=others.index[0] if len(others) else None,
        runner_up_penalty=next_entry if len(others) else None,
        alpha=alpha,
        penalty=penalty,
        definitions_at_penalty=[
            name for name, group in candidates.groups.items() if fitted.index.isin(group).any()
        ],
        coefficients=fitted.to_dict(),
        optimality_residual=residual,
        entries=entries.to_dict(),
    )
    return fit, pd.DataFrame(path, penalties, candidates.names[1:])
