"""Measure how often the other methods find what is planted in the tests' simulated panels."""

import sys

import numpy as np
from common import header, row

from heatwave_econ.installation import PIPELINE
from heatwave_econ.sections.methods.debiased import debiased_effects
from heatwave_econ.sections.methods.heterogeneity import who_is_hurt
from heatwave_econ.sections.methods.selectors import SELECTORS, Evidence

sys.path.append(str(PIPELINE / "tests"))
from support.simulate import INFERENCE, METHODS, PLANTED, SELECTION, climate, simulate

SEEDS = range(1000, 1200)  # The tests use other seeds.


def main(_study):
    selectors()
    effects()
    differences()


def selectors():
    header(
        "Selectors, 50 panels each",
        "Method",
        "Finds an effect of −0.7",
        "Of −0.25",
        "Picks anything under none",
    )
    found = {name: [] for name in SELECTORS}
    for effect in (-0.7, -0.25, 0):
        for seed in SEEDS[:50]:
            data = simulate(seed, effect)
            evidence = Evidence(data.typed(), SELECTION, INFERENCE, METHODS)
            for name, select in SELECTORS.items():
                feature = select(evidence).summarised(evidence.panel.catalogue).feature
                found[name].append(feature == PLANTED if effect else feature is not None)
    for name, hits in found.items():
        row(name, *(f"{share:.0%}" for share in np.reshape(hits, (3, -1)).mean(axis=1)))


def effects():
    header(
        f"An effect of −0.5 under confounding, {len(SEEDS)} panels",
        "Confounding",
        "Estimator",
        "Mean estimate",
        "95% interval covers",
    )
    for confounding in (0.5, 0.15):
        panels = (simulate(seed, confounding=confounding) for seed in SEEDS)
        fits = [debiased_effects(d.typed(), PLANTED, METHODS.folds, 0.05) for d in panels]
        for name in ("least_squares", "double_selection", "double_ml"):
            covers = np.mean(
                [fit[name]["interval"][0] <= -0.5 <= fit[name]["interval"][1] for fit in fits]
            )
            row(
                confounding,
                name,
                np.mean([fit[name]["coefficient"] for fit in fits]),
                f"{covers:.1%}",
            )


def differences():
    header(
        f"Differences between counties, {len(SEEDS)} panels",
        "South to north",
        "Forest reports them",
        "Regions do",
    )
    for gradient in (0, 0.3, 1.0):
        results = []
        for seed in SEEDS:
            data = simulate(seed, gradient=gradient)
            found = who_is_hurt(data.typed(), PLANTED, *climate(data.areas, seed), METHODS, 0.05)
            results.append([found["forest"]["p"] <= 0.05, found["regions"]["p_equal"] <= 0.05])
        row(gradient, *(f"{share:.1%}" for share in np.mean(results, axis=0)))
