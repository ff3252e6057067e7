"""Invent a crop through which all of the planted effect on income could pass."""

from pathlib import Path

import numpy as np
import pandas as pd

from heatwave_econ.core.regions import REGION, YEAR

EFFECT_ON_YIELD = -5.0
"""This is in percent a unit of the planted feature.

The effect on income, divided by this, is the crop's effect on income.
"""


def write_crop(heat: pd.DataFrame, seed: int, path: Path) -> None:
    """Every county grows it, since heat moves income in all.

    Its other shocks leave income alone, as errors of measurement would, which biases least squares.
    """
    rng = np.random.default_rng([seed, 7])
    usual = rng.normal(200, 20, (len(heat), 1)) + rng.normal(0, 5, heat.shape[1])
    percent = usual + EFFECT_ON_YIELD * heat + rng.normal(0, 6, heat.shape)
    by_row = np.exp(percent / 100).rename_axis(index=REGION, columns=YEAR).stack()
    by_row.round(3).rename("crop yield (tonnes per hectare)").to_csv(path)
