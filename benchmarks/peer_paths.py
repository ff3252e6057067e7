# /// script
# requires-python = ">=3.11,<3.13"
# dependencies = ["adelie==1.1.52", "skglm==0.5"]
# ///
"""Time adelie and skglm on a Group LASSO path; print seconds and each one's largest error."""

import json
import sys
import time

import adelie
import numpy as np
from skglm import GroupLasso

data = np.load(sys.argv[1])
x, y, starts = np.asfortranarray(data["x"]), data["y"], data["starts"]
penalties, weights = data["penalties"] / 2, np.sqrt(np.diff(starts))  # Their loss has 1/2n.
options = {
    "groups": starts[:-1],
    "penalty": weights,
    "lmda_path": penalties,
    "early_exit": False,
    "progress_bar": False,
}


def adelie_from_gram():
    gram = np.asfortranarray(x.T @ x / len(y))
    return adelie.gaussian_cov(gram, x.T @ y / len(y), **options).betas.toarray()


def adelie_from_rows():
    return adelie.grpnet(x, adelie.glm.gaussian(y), intercept=False, **options).betas.toarray()


def skglm(count=None):
    model = GroupLasso(
        np.diff(starts).tolist(), weights=weights, fit_intercept=False, warm_start=True, tol=1e-6
    )
    return np.array(
        [model.set_params(alpha=alpha).fit(x, y).coef_.copy() for alpha in penalties[:count]]
    )


# Find the loosest tolerance at which adelie's coefficients are right to four decimals.
for tolerance in (1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12):
    options["tol"] = tolerance
    if np.abs(adelie_from_gram() - data["path"]).max() < 1e-4:
        break
skglm(3)
results = {}
# The slow solvers are given the shorter path only.
solvers = {adelie_from_gram: 5, adelie_from_rows: 1} | (
    {skglm: 1} if float(sys.argv[2]) > 0.01 else {}
)
for solve, repeats in solvers.items():
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        path = solve()
        seconds.append(time.perf_counter() - started)
    results[solve.__name__] = min(seconds), np.abs(path - data["path"]).max()
print(json.dumps(results))
