import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter
from support.simulate import INFERENCE

import heatwave_econ as he
from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.study.checks.response import response_curves

INDICES = {
    "dd": {"kind": "degree_days", "edges": [10, 29]},
    "t": {"kind": "bins", "edges": [10, 20, 30, 40]},
}
SLOPES = {"dd_10_29": 0.2, "dd_over_29": -1, "t_under_10": 0.3, "t_20_30": -0.2, "t_30_40": -0.6}
SIDE, YEARS = 8, 24


def invented(seed, noise, **settings):
    """Neighbours share weather and shocks, and no day reaches 40 °C."""
    rng = np.random.default_rng(seed)

    def field():
        smooth = gaussian_filter(rng.normal(size=(SIDE, SIDE, YEARS + 2)), 1.5, axes=(0, 1))
        return smooth.ravel() / smooth.std()

    keys = pd.MultiIndex.from_product([range(SIDE**2), range(1998, 2000 + YEARS)])
    heat = pd.DataFrame({name: field() for name in SLOPES}, keys.set_names(["region", "year"]))
    value = np.exp((heat @ pd.Series(SLOPES) + noise * field()) / 100).rename("value")
    heat = (heat + 20).assign(t_over_40=0.0).query("year >= 2000")
    return he.build_panel(value, heat, indices=INDICES, trim_percentiles=None, **settings)


def effects(curve):
    return {band.x: band.effect for band in curve}


@pytest.mark.parametrize("settings", [{}, {"lags": 0}, {"transform": "log", "lags": 1}], ids=str)
def test_curves_recover_the_planted_response(settings):
    curves = response_curves(invented(0, 0.1, controls=list(INDICES), **settings), INFERENCE)
    assert effects(curves["t"]) == pytest.approx({5: 0.3, 15: 0, 25: -0.2, 35: -0.6}, abs=0.04)
    found = effects(curves["dd"])
    hottest = max(found)
    assert (min(found), found[10]) == (10, 0) and 29 < hottest < 30  # No day is known beyond.
    slopes = [(found[29] - found[10]) / 19, (found[hottest] - found[29]) / (hottest - 29)]
    assert slopes == pytest.approx([0.2, -1], abs=0.04)


def test_a_curve_in_levels_is_pyfixests_regression():
    import pyfixest

    panel = invented(1, 1, transform="log", lags=0, controls=["t"])
    formula = f"outcome ~ {' + '.join(SLOPES)} | region + year"
    slopes = pyfixest.feols(formula, panel.tidy()).coef()
    expected = 19 * slopes["dd_10_29"] + 6 * slopes["dd_over_29"]
    assert he.estimate(panel, response="dd").predict(35)["estimate"][35] == pytest.approx(expected)


def test_the_band_covers_the_truth_though_neighbours_share_shocks():
    panels = (invented(seed, 2, lags=0, transform="log") for seed in range(30))
    curves = [he.estimate(p, response="t", level=0.2, sign_flips=19).curve.tidy() for p in panels]
    truth = np.array([0.3, 0, -0.2, -0.6])
    pointwise = np.mean([c["low"].iloc[-1] < -0.6 < c["high"].iloc[-1] for c in curves])
    at_once = np.mean(
        [((c["band_low"] <= truth) & (truth <= c["band_high"])).all() for c in curves]
    )
    assert 0.7 <= pointwise < 1 and 0.7 <= at_once < 1
    assert (curves[0]["band_high"] > curves[0]["high"]).tolist() == [True, False, True, True]


def test_if_no_day_falls_in_the_omitted_bin_the_commonest_is_the_reference():
    rng = np.random.default_rng(0)
    keys = pd.MultiIndex.from_product([range(12), range(2000, 2012)], names=["region", "year"])
    days = rng.multinomial(365, [0.2, 0.7, 0.1], len(keys))
    heat = pd.DataFrame(days, keys, ["t_20_30", "t_30_40", "t_over_40"]).assign(t_under_10=0)
    value = pd.Series(days @ [1, 0.5, -2] + rng.normal(size=len(keys)), keys)
    panel = he.build_panel(value.rename("value"), heat, indices=INDICES, transform="level", lags=0)
    found = he.estimate(panel, response="t")
    assert found.headline.words.endswith("over 40 °C in place of one from 30 to 40 °C")
    assert found.headline.estimate == pytest.approx(-2.5, abs=0.1)
    assert found.curve.reference == 35 and found.plot().axes
    curve = found.curve.tidy().set_index("x")["estimate"].to_dict()
    assert curve == pytest.approx({25: 0.5, 35: 0, 45: -2.5}, abs=0.1)


def test_a_smooth_curve_is_headed_by_a_hot_day_in_place_of_a_usual_one():
    rng = np.random.default_rng(0)
    keys = pd.MultiIndex.from_product([range(12), range(2000, 2012)], names=["region", "year"])
    days = rng.normal(rng.normal(15, 4, (len(keys), 1)), 5, (len(keys), 365))
    indices = {"p": {"kind": "polynomial", "degree": 2}}
    names = measures_with(indices=indices).catalogue.named("p")
    heat = pd.DataFrame(np.column_stack([days.sum(axis=1), (days**2).sum(axis=1)]), keys, names)
    value = pd.Series(-0.01 * ((days - 12) ** 2).sum(axis=1) + rng.normal(size=len(keys)), keys)
    panel = he.build_panel(value.rename("value"), heat, indices=indices, transform="level", lags=0)
    found = he.estimate(panel, response="p")
    hot, usual = found.headline.at, found.headline.reference
    expected = -0.01 * ((hot - 12) ** 2 - (usual - 12) ** 2)
    assert hot > usual + 5 and found.headline.estimate == pytest.approx(expected, rel=0.01)
    assert found.predict(hot)["estimate"].item() == pytest.approx(found.headline.estimate)


def test_a_forced_feature_that_repeats_others_changes_nothing():
    panel = invented(0, 1, controls=["dd"])
    heat = panel.levels.tidy().eval("copy = dd_10_29 + 2 * dd_over_29")
    outcome = panel.tidy()[["region", "year"]].assign(value=panel.data["growth"])
    fits = [
        he.regress(
            he.build_panel(outcome, heat, transform="level", controls=controls), "t_20_30"
        ).coefficient
        for controls in (["dd"], ["dd", "copy"])
    ]
    assert fits[0] == pytest.approx(fits[1])
