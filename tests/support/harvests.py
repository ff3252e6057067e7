"""Worlds in which the weather moves a harvest, and the harvest moves income by a known amount."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from heatwave_econ.config.analysis import PanelSettings
from heatwave_econ.config.load import with_defaults
from heatwave_econ.core.features import Catalogue, Feature
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.model import Model
from heatwave_econ.core.outcome import Observed, Outcome
from heatwave_econ.core.regions import KEYS, Naming, Regions
from heatwave_econ.core.scope import Scope
from heatwave_econ.study.estimation_sample import build_panel
from heatwave_econ.study.transforms import outcome_years, transformed

EFFECT = 0.2
CATALOGUE = Catalogue(features=[Feature.own(f"heat_{n}") for n in range(12)])


def harvests(
    seed, strength=3.0, *, years=20, side=10, gap=0.0, direct=0.0, transform="growth", **model
):
    """The panel, the harvest's history, and regions' traits.

    Neighbours share weather and shocks, some years are wilder than others, and a shock to both
    harvest and income biases least squares. Half of a harvest's effect is still there a year later.
    Every fifth region has no harvest. The effect is larger by `gap` in the north, and heat also
    acts by `direct` everywhere.
    """
    rng, n = np.random.default_rng(seed), side * side
    settings = with_defaults(PanelSettings, {"transform": transform, "trim_percentiles": None})
    span = outcome_years(2000, 1999 + years, settings)
    wildness = rng.lognormal(0, 0.3, len(span))

    def field():
        noise = gaussian_filter(rng.normal(size=(side, side, len(span))), 1.5, axes=(0, 1))
        return (noise / noise.std()).reshape(n, -1) * wildness

    shared, confounder, everywhere = field(), field(), rng.normal(size=len(span))
    weather = everywhere + np.array([0.7 * shared + 0.7 * field() for _ in CATALOGUE.features])
    crop = -strength * weather[0] + 3 * confounder + rng.normal(size=shared.shape)
    north, grows = np.arange(n) // side, np.arange(n) % 5 > 0
    earned = (grows * (EFFECT + gap * ((north >= side / 2) - 0.5)))[:, None] * crop
    income = earned + 0.5 * np.roll(earned, 1, axis=1) + direct * weather[0] + 1.5 * confounder
    income += 0.5 * (field() + rng.normal(size=shared.shape)).cumsum(axis=1)

    ids = pd.Index([f"r{i:03d}" for i in range(n)])
    regions = Regions(naming=Naming(), ids=ids, names=ids.to_numpy())
    keys = pd.MultiIndex.from_product([ids, span], names=KEYS)
    people = rng.lognormal(8, 0.5, n).repeat(len(span))

    def history(name, values, is_kept):
        table = pd.DataFrame({"value": np.exp(values.ravel() / 100), "population": people}, keys)
        observed = Observed(Outcome(name=name), table[is_kept].reset_index())
        return transformed(observed, regions, span, settings)

    levels = Levels(CATALOGUE, ids, np.array(span[-years:]), weather[..., -years:])
    earnings = history("income", income, np.ones(len(keys), bool))
    panel = build_panel(earnings, levels, regions, Scope(), with_defaults(Model, model))
    is_reported = grows.repeat(len(span)) & (rng.random(len(keys)) > 0.03)
    traits = pd.DataFrame({"north": north, "noise": rng.normal(size=n)}, ids)
    return panel, history("harvest", crop, is_reported), traits


def northern_gap(learnt, traits):
    """A learner's mean effect in the north, less that in the south."""
    south, north = pd.Series(learnt.effects).groupby(traits["north"] >= 5).mean()
    return north - south
