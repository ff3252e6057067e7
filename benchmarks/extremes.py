"""How well joint extremes are measured and explained, on maxima whose truth is known."""

import sys

import numpy as np
from common import header, row
from scipy.special import ndtr

from heatwave_econ.installation import PIPELINE
from heatwave_econ.sections.joint_extremes.pairs import by_distance

sys.path.append(str(PIPELINE / "tests"))
from support.max_stable import blocs, explained, husler_reiss, logistic, world

SEEDS = range(1000, 1050)  # not those of the tests


def main(_study):
    coefficients()
    causes()


def coefficients():
    header(f"The coefficient, {len(SEEDS)} draws", "Model", "θ", "Mean estimate", "Interval covers")
    regions, rng = world(0, each=4)[0], np.random.default_rng(SEEDS[0])
    apart, steady = 1 - np.eye(len(regions)), np.ones(40)
    models = [("Logistic", 2**a, logistic, (a, len(regions), 40)) for a in (0.3, 0.6, 0.9)]
    models += [
        ("Hüsler–Reiss", 2 * ndtr(lam), husler_reiss, (4 * lam**2 * apart, steady))
        for lam in (0.3, 0.7, 1.5)
    ]
    for name, theta, draw, given in models:
        found = [
            by_distance(regions, np.log(draw(*given, rng)), np.arange(40), 0.05, rng)[-1]
            for _ in SEEDS
        ]
        covers = np.mean([band.interval[0] <= theta <= band.interval[1] for band in found])
        row(name, theta, np.mean([band.theta for band in found]), f"{covers:.0%}")


def causes():
    header(
        f"Causes, {len(SEEDS)} worlds each",
        *("True causes", "Places' own noise", "Names only true ones", "Names all", "Rejects all"),
    )
    both = ("distance", "warmth")
    for true, own in [((), 0), ((), 0.3), (both[:1], 0), (both[:1], 0.3), (both[1:], 0), (both, 0)]:
        found = [explained(*world(seed, true, own_noise=own)) for seed in SEEDS]
        hits = [[{*f.causes} <= {*true}, {*f.causes} >= {*true}, f.rejected] for f in found]
        row(", ".join(true) or "None", own, *(f"{share:.0%}" for share in np.mean(hits, axis=0)))
    found = [explained(*blocs(seed)) for seed in SEEDS]
    shares = np.mean([[not f.causes, f.rejected] for f in found], axis=0)
    row("None, in large logistic parents", 0, f"{shares[0]:.0%}", "", f"{shares[1]:.0%}")
