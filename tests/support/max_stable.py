"""Yearly maxima whose extremal coefficients, and the causes of those, are known."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from heatwave_econ.core.regions import KEYS, Regions
from heatwave_econ.sections.joint_extremes.estimate import extremal_dependence
from heatwave_econ.sections.joint_extremes.settings import JointExtremes

SETTINGS = JointExtremes()
SIDES_KM = (100, 200, 400, 700, 1000)  # of the parents, so that their pairs differ in distance
KM_PER_DEGREE = 111.195


def logistic(alpha, places, years, rng):
    """Unit Fréchet `[place, year]` with θ = 2^α, from Kanter's positive stable variable."""
    angle, wait = rng.uniform(0, np.pi, years), rng.exponential(size=years)
    stable = np.sin(alpha * angle) / np.sin(angle) ** (1 / alpha)
    stable *= (np.sin((1 - alpha) * angle) / wait) ** ((1 - alpha) / alpha)
    return (stable / rng.exponential(size=(places, years))) ** alpha


def husler_reiss(variogram, scale, rng):
    """Unit Fréchet `[place, year]` with θ = 2Φ(scale[year] √variogram / 2), drawn exactly."""
    n, years = len(variogram), len(scale)
    values, vectors = np.linalg.eigh((variogram[0] + variogram[:, [0]] - variogram) / 2)
    root, field = vectors * np.sqrt(values.clip(0)), np.zeros((n, years))
    for place in range(n):
        arrival = rng.exponential(size=years)
        while (live := np.flatnonzero(1 / arrival > field[place])).size:
            normal, size = root @ rng.normal(size=(n, len(live))), scale[live]
            storm = np.exp(size * (normal - normal[place]) - size**2 * variogram[:, [place]] / 2)
            storm /= arrival[live]
            is_new = (storm[:place] < field[:place, live]).all(axis=0)
            field[:, live] = np.maximum(field[:, live], storm * is_new)
            arrival[live] += rng.exponential(size=len(live))
    return field


def world(seed, causes=("distance",), *, years=40, each=14, own_noise=0.0):
    """Regions, their maxima and covariates. `causes` may hold distance and warmth.

    The other candidates are decoys: climate goes with distance, and warmth and rain shift every
    margin. With `own_noise`, each place has a lasting bent of its own to go its own way.
    """
    rng, n = np.random.default_rng(seed), each * len(SIDES_KM)
    parent = np.arange(n) // each
    km = rng.uniform(-0.5, 0.5, (n, 2)) * np.take(SIDES_KM, parent)[:, None]
    km[:, 0] += 800 * parent
    apart = cdist(km, km) / 250 if "distance" in causes else np.ones((n, n))
    own = own_noise * rng.exponential(size=n)
    warmth = np.linspace(-1.5, 1.5, years) + 0.5 * rng.normal(size=years)
    scale = np.exp(-0.4 * warmth * ("warmth" in causes))
    frechet = husler_reiss((apart + own + own[:, None]) * (1 - np.eye(n)), scale, rng)

    usual = 20 - km[:, [1]] / 150 + rng.normal(size=(n, 1))
    rain = rng.normal(size=(n, years)) + rng.normal(size=years)
    highest = usual + 15 + (frechet**-0.1 - 1) / -0.1 + 0.7 * warmth - 0.2 * rain
    ids = pd.Index([f"r{i:04d}" for i in range(n)])
    regions = Regions(ids, ids.to_numpy(), parent.astype(str), *(km.T[::-1] / KM_PER_DEGREE))
    keys = pd.MultiIndex.from_product([ids, range(1980, 1980 + years)], names=KEYS)
    columns = {"highest": highest, "mean": usual + warmth, "rain": rain}
    maxima = pd.DataFrame({name: v.ravel() for name, v in columns.items()}, keys).reset_index()
    return regions, maxima


def blocs(seed):
    """No cause, and large parents whose places all move together, each in years of its own."""
    (regions, maxima), rng = world(0, (), each=30, years=40), np.random.default_rng(seed)
    highest = np.log([logistic(0.4, 30, 40, rng) for _ in SIDES_KM])
    return regions, maxima.assign(highest=highest.ravel())


def explained(regions, maxima, own=None, **settings):
    return extremal_dependence(regions, maxima, own, SETTINGS.changed(**settings), 0.05)
