"""Time projection, paths, selection and inference, beside pyfixest, adelie, skglm and asgl."""

import json
import tempfile

import numpy as np
import pandas as pd
from asgl import Regressor
from common import header, row, run_peer, timed
from pyfixest.core.demean import demean

import heatwave_econ
from heatwave_econ.stats.effects import FixedEffects, Term
from heatwave_econ.stats.lasso import Problem
from heatwave_econ.study.assess import assess
from heatwave_econ.study.candidates import find_candidates
from heatwave_econ.study.design import build_design


def main(study):
    settings, panel = study.settings, study.results.panel
    candidates = find_candidates(build_design(panel), settings.selection)
    standardised = candidates.values / candidates.values.std(axis=0)
    y, x, problem = standardised[:, 0], standardised[:, 1:], candidates.problem(0.0)
    raw = panel.tidy().loc[candidates.design.kept, candidates.names].to_numpy()
    groups = np.column_stack([candidates.design.clusters[by] for by in ("county", "year")])

    header(
        "Projection and a 100-penalty Group LASSO path, one core",
        "Path ends at",
        "Tool",
        "Seconds",
        "Ratio",
        "Largest difference",
    )
    rows_first, effects = np.ascontiguousarray(raw), groups.astype(np.uintp)
    demeaning = min(
        (
            timed(lambda v=values: demean(v, effects, np.ones(len(raw)))[0], 5)
            for values in (raw, rows_first)
        ),
        key=lambda timing: timing.wall,
    )
    np.testing.assert_allclose(demeaning.result, candidates.values, atol=1e-4)
    for share in (0.05, 0.01):
        penalties = problem.excess(2 * problem.target, 0.0).max() * np.geomspace(1, share, 100)

        def ours(penalties=penalties):
            projected = FixedEffects([Term(group) for group in groups.T]).project(raw)
            moments = projected.T @ projected
            scaled = moments / np.sqrt(np.outer(np.diag(moments), np.diag(moments)))
            return Problem(scaled[1:, 1:].copy(), scaled[0, 1:].copy(), problem.starts, 0.0).path(
                penalties
            )

        own = timed(ours, 5)
        row(f"{share:.0%}", "heatwave-econ", own.wall, "", "")
        with tempfile.NamedTemporaryFile(suffix=".npz") as file:
            np.savez(file, x=x, y=y, starts=problem.starts, penalties=penalties, path=own.result)
            file.flush()
            for name, (seconds, error) in json.loads(
                run_peer("peer_paths.py", file.name, share)
            ).items():
                total = demeaning.wall + seconds
                row(
                    f"{share:.0%}",
                    f"pyfixest ({demeaning.wall:.2f} s), {name}",
                    total,
                    f"{total / own.wall:.1f}×",
                    f"{error:.0e}",
                )

    header(
        "Beside asgl on the unreduced data",
        "Work",
        "Seconds",
        "asgl's seconds",
        "Ratio",
        "Largest difference",
    )
    own, fits, errors = timed(lambda: heatwave_econ.select(panel), 3), [], []
    for fit in (own.result.group_lasso, own.result.sparse_group_lasso):
        model = Regressor(
            penalization="sgl" if fit["alpha"] else "gl",
            alpha=fit["alpha"],
            lambda1=fit["penalty"],
            tol=1e-6,
            fit_intercept=False,
        )
        fits.append(timed(lambda model=model: model.fit(x, y, problem.groups).coef_))
        ours = pd.Series(fit["coefficients"]).reindex(candidates.names[1:], fill_value=0)
        errors.append(np.abs(ours - fits[-1].result).max())
    both = sum(fit.wall for fit in fits)
    row(
        "selection as reported, against two fits",
        own.wall,
        both,
        f"{both / own.wall:.0f}×",
        f"{max(errors):.0e}",
    )
    study.asgl_seconds = min(fit.wall for fit in fits)
    own = timed(
        lambda: assess(panel, settings.selection, settings.inference),
        2,
    )
    row(
        "all default inference, against one fit",
        own.wall,
        study.asgl_seconds,
        f"{study.asgl_seconds / own.wall:.1f}×",
        "",
    )
