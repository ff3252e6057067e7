"""Compare the verdict with a literal version of its equations, and test each safeguard."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from support.literal_verdict import Inputs, LiteralVerdict

import heatwave_econ as he
from heatwave_econ.core.features import Catalogue

FLIPS, REGIONS = 99, 24
CASES = {
    "balanced changes": {"effect": 0.0},
    "balanced levels": {"transform": "level", "centres": False},
    "growth with gaps and lags": {"transform": "growth", "missing": 0.04, "lags": 2, "years": 15},
    "logs with gaps and weights": {
        "transform": "log", "missing": 0.08, "lags": 1, "weights": "population",
    },
    "controls and region trends": {
        "missing": 0.04, "controls": ["wet"], "covariates": ["price"], "trends": "region",
    },
    "an exposure and parents' years": {
        "missing": 0.04, "exposures": ["farms"], "time_effects": "parent_year", "effect": -3.0,
    },
    "levels with everything": {
        "transform": "level", "missing": 0.04, "controls": ["wet"], "covariates": ["price"],
        "exposures": ["farms"], "weights": "population", "trends": "region",
    },
    "parent trends": {"trends": "parent", "exposures": ["farms"], "centres": False},
    "slow cycles": {"is_cyclical": True, "years": 20, "effect": 0.0},
    "smooth shocks": {"local_noise": 0.02},
    "a negative exposure": {"exposures": ["farms"], "exposure_shift": -2.0},
    "an exposure of both signs": {"exposures": ["farms"], "exposure_shift": -0.53, "years": 9},
    "every third year": {"transform": "level", "years": 34, "skipped": lambda t: t % 3 > 0},
    "uneven dates": {
        "transform": "log", "years": 22, "skipped": lambda t: np.isin(t, [3, 9, 10, 15, 16, 17]),
        "missing": 0.04, "exposures": ["farms"], "covariates": ["price"], "controls": ["wet"],
    },
    "growth with a gap of years": {
        "is_cyclical": True, "years": 22, "skipped": lambda t: np.isin(t, [9, 10]),
    },
    "a joint test": {"response": "day", "missing": 0.04, "exposures": ["farms"], "effect": -1.5},
    "five changes": {"years": 6, "effect": -9.0},
}  # fmt: skip


def study(
    transform="change", lags=0, years=12, effect=-0.6, missing=0.0, centres=True,
    is_cyclical=False, local_noise=0.7, seed=0, exposure_shift=0.0, skipped=None, **model,
):  # fmt: skip
    """Make a small panel, and give its verdict and the same data as plain values."""
    rng, calendar = np.random.default_rng(1), 2000 + np.arange(years)
    places = rng.uniform([30, 0], [36, 6], (REGIONS, 2))
    nearness = np.exp(-((places[:, None] - places) ** 2).sum(axis=2) / 12)

    def field(noise=0.7):
        shared = nearness @ rng.normal(size=(REGIONS, years))
        return shared / shared.std() + noise * rng.normal(size=shared.shape)

    weather = {"hot": field(), "cold": field(), "wet": field()}
    weather["wet"] += weather["hot"] / 2
    shocks, price = field(local_noise) * rng.lognormal(0, 0.3, (REGIONS, 1)), field()
    if is_cyclical:
        # The outcome's three lags cannot take out dependence at five years.
        weather = {name: lfilter([1], [1, 0, 0, 0, 0, -0.9], x) for name, x in weather.items()}
        shocks = lfilter([1], [1, 0, 0, 0, 0, -0.9], shocks)
    farms, people = rng.uniform(0.1, 1, REGIONS) + exposure_shift, rng.lognormal(5, 1, REGIONS)
    level = 100 + shocks.cumsum(axis=1) + effect * farms[:, None] * weather["hot"] + price / 3
    level[rng.random(level.shape) < missing] = np.nan
    if skipped:
        level[:, skipped(np.arange(years))] = np.nan
    farms[3], parents = np.nan, np.arange(REGIONS) % 3

    ids = [f"r{i:02d}" for i in range(REGIONS)]
    keys = pd.MultiIndex.from_product([ids, calendar], names=["region", "year"])
    regions = pd.DataFrame({"region": ids, "parent": parents})
    if centres:
        regions[["latitude", "longitude"]] = places
    panel = he.build_panel(
        pd.DataFrame({"value": level.ravel(), "population": people.repeat(years)}, keys),
        pd.DataFrame({name: x.ravel() for name, x in weather.items()}, keys),
        regions,
        covariates=pd.DataFrame({"price": price.ravel(), "farms": farms.repeat(years)}, keys),
        transform=transform,
        lags=lags,
        trim_percentiles=None,
    )
    if "response" in model:
        day = panel.feature("hot").group.changed(name=model["response"])
        features = [feature.changed(group=day) for feature in panel.catalogue.features]
        panel = replace(panel, catalogue=Catalogue(features=features))

    def series(values):
        return {(i, 2000 + t): v for (i, t), v in np.ndenumerate(values) if not np.isnan(v)}

    is_differenced = transform in ("growth", "change")
    values = 100 * np.log(level) if transform in ("growth", "log") else level
    known = series(np.diff(values, prepend=np.nan) if is_differenced else values)
    rows = [(i, t) for i, t in known if all((i, t - lag) in known for lag in range(lags + 1))]
    inputs = Inputs(
        rows=rows,
        outcome={(i, t - lag): known[i, t - lag] for i, t in rows for lag in range(lags + 1)},
        is_differenced=is_differenced,
        weather={name: series(x) for name, x in weather.items()},
        parents=parents,
        centres=places if centres else None,
        weights=people if "weights" in model else np.ones(REGIONS),
        covariates=[
            {(i, t): price[i, t - 2000] for i, t in rows} for _ in model.get("covariates", [])
        ],
        forced=model.get("controls", []),
        exposures=dict.fromkeys(model.get("exposures", []), farms),
        effects=[lambda i, t: (parents[i], t) if "time_effects" in model else t],
        trends=model.get("trends", "none"),
        is_joint="response" in model,
    )
    return he.verdict(panel, sign_flips=FLIPS, seed=seed, **model), inputs


@cache
def both(case):
    found, inputs = study(**CASES[case])
    return found, LiteralVerdict(inputs, FLIPS)


def column(verdict, name):
    return np.array([getattr(view, name) for view in verdict.views], float)


def close(expected):
    """The package holds weather in single precision, so a value near zero has an absolute error."""
    return pytest.approx(expected, rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("case", CASES)
def test_every_view_equals_the_literal_equations(case):
    found, literal = both(case)
    assert [(v.weights, v.exposure, v.feature) for v in found.views] == [
        (v.weights, v.exposure, v.feature) for v in literal.views
    ]
    for name in ("t", "p", "effect", "std_error", "interval"):
        assert column(found, name) == close(column(literal, name)), name
    assert found.critical_t == close(literal.critical_t)
    assert found.p == close(min(view.p for view in literal.views))
    assert found.max_t_p == close(
        {f: min(p for key, p in literal.p.items() if key[2] == f) for f in literal.features}
    )
    leading = literal.leading
    assert found.rows == len(literal.rows)
    assert [view.exposure_at for view in found.views] == pytest.approx(
        [view.exposure_at for view in literal.views]
    )
    assert [found.view.effect, *found.view.interval] == close([leading.effect, *leading.interval])
    assert found.interval_critical == close(literal.critical)


@pytest.mark.parametrize(
    ("safeguard", "case", "name"),
    [
        ("serial-dependence adjustment", "slow cycles", "t"),
        ("degrees-of-freedom floor", "controls and region trends", "t"),
        ("detrending", "balanced changes", "t"),
        ("centring", "controls and region trends", "t"),
        ("leverage correction", "slow cycles", "std_error"),
        ("variance floor", "growth with gaps and lags", "std_error"),
        ("agreement with the test", "slow cycles", "interval"),
        ("leave-one-out variances", "balanced levels", "effect"),
        ("shrinkage of variances", "balanced levels", "effect"),
        ("cap on spatial correlation", "smooth shocks", "effect"),
        ("exposure's year effects", "parent trends", "effect"),
    ],
)
def test_each_safeguard_is_applied_where_it_changes_the_result(safeguard, case, name):
    found, literal = both(case)
    unguarded = LiteralVerdict(literal.inputs, FLIPS, without=safeguard)
    assert column(unguarded, name) != pytest.approx(column(literal, name), rel=0.01)
    assert column(found, name) == close(column(literal, name))


def test_p_is_never_below_the_chance_of_drawing_the_real_signs():
    """Few draws can miss both the real signs and their opposite, which always tie."""
    inputs = both("five changes")[1].inputs
    found = study(**CASES["five changes"], seed=2)[0]
    unguarded = LiteralVerdict(inputs, FLIPS, seed=2, without="floor on p")
    assert min(unguarded.p.values()) <= 0.05
    assert found.p == 1 / 16 and not found.significant
