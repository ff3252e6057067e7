"""Marks, names, idle rows and empty bins in a user's panel never change a result in silence."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st

import heatwave_econ as he
from heatwave_econ.core.time import Time
from heatwave_econ.sources.covariates import read_covariates
from heatwave_econ.sources.labels import read_labels
from heatwave_econ.sources.region_frames import as_regions
from heatwave_econ.study.estimate import specification

KEYS = ["region", "year"]
BINS = {"b": {"kind": "bins", "edges": [0, 10, 20, 30]}}
BIN_EFFECTS = pd.Series({"b_under_0": -1, "b_0_10": -0.5, "b_20_30": 1, "b_over_30": 3})


def simulated(time=Time.YEAR, regions=range(12), last_year=2007):
    rng = np.random.default_rng(0)
    frame = time.key_table(pd.Index([f"r{k:02d}" for k in regions]), time.periods(2000, last_year))
    number, noise = frame["region"].str[1:].astype(int), rng.normal(size=(3, len(frame)))
    frame = frame.assign(t=noise[0] + number / 3, g=number % 3, e=np.sin(number))
    return frame.assign(y=frame["t"] * (2 + frame["e"]) + noise[1], w=np.exp(noise[2]))


def estimate(frame, **keywords):
    return he.estimate(frame, **{"outcome": "y", "feature": "t", "sign_flips": 99} | keywords)


def built(frame, covariates=None, **keywords):
    keywords = {"transform": "level", "lags": 0} | keywords
    return he.build_panel(
        frame[[*KEYS, "y"]], frame[[*KEYS, "t"]], covariates=covariates, **keywords
    )


def marked(mark):
    frame = simulated()
    labels = frame["g"].astype(str) if isinstance(mark, str) else frame["g"]
    return frame.assign(g=labels.mask(frame["region"] == "r00", mark))


@pytest.mark.parametrize("mark", [-999, -9, "-999", "NA"])
def test_a_doubtful_label_is_refused_through_every_interface(mark, tmp_path):
    frame = marked(mark)
    frame.to_csv(path := tmp_path / "covariates.csv", index=False)
    for attempt in (
        lambda: estimate(frame, by="g"),
        lambda: estimate(frame.rename(columns={"g": "parent"}), cluster=["parent"]),
        lambda: built(frame, frame[[*KEYS, "g"]], effects=["region", "g*year"]),
        lambda: read_covariates(path, as_regions(frame[["region"]]), [], labels=["g"]),
    ):
        with pytest.raises(he.InputError, match=f"{mark}.*mark for a gap"):
            attempt()
    frame.attrs["not_missing"] = [mark]
    assert str(mark) in built(frame, frame[[*KEYS, "g"]], by="g").data["label_g"].unique()


@pytest.mark.parametrize("mark", ["nan", ".", "(D)"])
def test_a_label_that_marks_a_gap_is_no_group(mark):
    frame = marked(mark)
    panel = built(frame, frame[[*KEYS, "g"]], by="g")
    assert panel.regions_lost == {"A group's label missing": 1}
    with pytest.raises(he.InputError, match="g is missing for r00"):
        estimate(frame, by="g")


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=30))
def test_codes_that_are_not_negative_are_labels_whatever_their_type(codes):
    for kind in (int, float, str, "category"):
        labels, is_doubtful = read_labels(pd.Series(codes).astype(kind), None, [])
        assert labels.tolist() == [*map(str, codes)] and not is_doubtful.any()


@pytest.mark.parametrize("mark", [-999, 9999])
def test_a_mark_is_no_year(mark):
    frame = simulated()
    with pytest.raises(he.InputError, match=f"{mark} is no year"):
        estimate(frame.assign(year=frame["year"].mask(frame.index == 3, mark)))


def test_effects_may_name_the_frames_own_ids_and_dates():
    frame = simulated(Time.QUARTER)
    frame["fips"] = 19001 + 2 * pd.factorize(frame.pop("region"))[0]
    frame["date"] = frame.pop("year").astype(str) + "Q" + frame.pop("quarter").astype(str)
    found = estimate(frame, time="quarter", effects=["fips", "date"], cluster=["date"])
    expected = smf.ols("y ~ t + C(fips) + C(date)", frame).fit().params["t"]
    assert found.headline.estimate == pytest.approx(expected)
    assert found.clusters == {"year*quarter": 32}


def test_a_column_that_only_shares_a_keys_name_is_not_passed_over():
    frame = simulated(Time.MONTH)
    quarter, dates = (frame["month"] + 2) // 3, frame["year"] * 100 + frame["month"]
    counties = 19001 + 2 * pd.factorize(frame["region"])[0]
    for columns, keywords in [
        ({"quarter": quarter % 4 + 1}, {"by": "quarter"}),
        ({"quarter": frame["year"] * 10 + quarter}, {"cluster": ["quarter"]}),
        ({"month": dates}, {"effects": ["region", "month"]}),
        ({"fips": counties, "region": frame["g"]}, {"cluster": ["region"]}),
    ]:
        with pytest.raises(he.InputError, match="holds something else"):
            estimate(frame.assign(**columns), time="month", **keywords)
    same = estimate(frame.assign(quarter=quarter), time="month", cluster=["quarter"])
    assert same.clusters == {"quarter": 4}


def test_a_column_called_weight_does_not_stand_in_for_the_population():
    frame = simulated().assign(weight=lambda f: f["w"], population=100.0)
    with pytest.raises(he.InputError, match="both weight and population"):
        estimate(frame, weights="population")


def test_a_counts_population_is_found_in_any_letter_case():
    frame = simulated().assign(value=3)
    outcome = frame[[*KEYS, "value"]].assign(Population=frame["w"])
    panel = he.build_panel(
        outcome, frame[[*KEYS, "t"]], transform="level", lags=0, family="poisson"
    )
    np.testing.assert_array_equal(panel.column(panel.roles.population), frame["w"])


def test_regions_without_an_outcome_move_nothing_and_are_counted():
    frame, others = simulated(), simulated(regions=[20, 21]).assign(y=np.nan, e=50.0, g=7)
    alone, found = (
        estimate(rows, exposures=["e"], by="g") for rows in (frame, pd.concat([frame, others]))
    )
    assert (found.headline, found.by) == (alone.headline, alone.by)
    assert [loss.rows for loss in found.attrition] == [len(frame) + 16, len(frame)]


def test_a_frame_with_an_outcome_every_second_year_equals_the_panel_built_from_it():
    frame = simulated(last_year=2019)
    frame["y"] = frame["y"].where(frame["year"] % 2 == 0)
    keywords = {"weather_lags": 1, "horizon": 2, "sign_flips": 99}
    found, expected = estimate(frame, **keywords), he.estimate(built(frame), **keywords)
    pd.testing.assert_frame_equal(found.tidy(), expected.tidy())
    pd.testing.assert_frame_equal(found.dynamics.tidy(), expected.dynamics.tidy())


def test_differences_are_not_differenced_again_and_keywords_are_not_ignored():
    frame = simulated()
    panel, outcome = built(frame, transform="change"), frame[[*KEYS, "y"]]
    with pytest.raises(he.InputError, match="first differences"):
        he.build_panel(outcome, panel.tidy()[[*KEYS, "t"]], transform="change")
    with pytest.raises(he.InputError, match="indices"):
        he.build_panel(outcome, panel.levels, transform="change", indices=BINS)


def test_a_frame_of_differences_needs_no_effect_of_regions():
    frame = simulated()
    growing = frame.assign(y=frame["t"].groupby(frame["region"]).cumsum())
    changes = built(growing, transform="change", trim_percentiles=None).tidy()
    found = he.estimate(changes, effects=["year"], weather_lags=0, sign_flips=99)
    assert found.headline.estimate == pytest.approx(1)


def with_bins(frame, shares):
    """The omitted bin is the third. Each row has 30 days."""
    rng = np.random.default_rng(1)
    days = rng.multinomial(30, np.broadcast_to(shares, (len(frame), 5)))
    frame[BIN_EFFECTS.index] = np.delete(days, 2, axis=1)
    return frame.assign(y=frame[BIN_EFFECTS.index] @ BIN_EFFECTS + rng.normal(0, 0.01, len(frame)))


def test_an_omitted_bin_without_days_is_neither_the_reference_nor_zero():
    frame = with_bins(simulated(Time.QUARTER), [0.2, 0.4, 0, 0.2, 0.2])
    frame.loc[frame["quarter"] != 3, [*BIN_EFFECTS.index, "y"]] = 0
    indices = {"b": BINS["b"] | {"season": "q3"}}
    found = estimate(frame, feature=None, response="b", indices=indices, time="quarter")
    assert found.headline.words.endswith("in place of one from 0 to 10 °C")
    predicted = found.predict([-5, 5, 15, 25, 35])["estimate"]
    np.testing.assert_allclose(predicted, [-0.5, 0, np.nan, 1.5, 3.5], atol=0.01)


def test_a_value_of_by_without_days_in_the_reference_has_no_slopes():
    frame = simulated()
    is_cold = frame[["g"]].to_numpy() == 0
    frame = with_bins(frame, np.where(is_cold, [0.3, 0.3, 0, 0.4, 0], 0.2))
    found = estimate(frame, feature=None, response="b", indices=BINS, by="g")
    np.testing.assert_allclose(found.coefficients[:4], BIN_EFFECTS, atol=0.01)
    assert np.isnan(found.by.parts["0"].coefficients).all()
    assert "collinear" in found.not_identified["b_0_10:g=0"]
    assert 0 < found.by.p_equal_terms <= 1


def test_too_many_slopes_are_refused_before_they_are_laid_out(monkeypatch):
    monkeypatch.setattr(specification, "_MOST_VALUES", 500)
    with pytest.raises(he.InputError, match="6 regressors in 96 rows"):
        estimate(simulated(), by="g", weather_lags=1)


def test_predict_goes_by_names_and_not_by_positions():
    frame = simulated()
    found = estimate(frame, exposures=["e"])
    weather, exposures = (
        pd.DataFrame({"t": [1, 1]}, ["a", "b"]),
        pd.DataFrame({"e": [-1, 1]}, ["b", "a"]),
    )
    expected = [found.size({"t": 1}, {"e": e}).estimate for e in (1, -1)]
    np.testing.assert_allclose(found.predict(weather, exposures)["estimate"], expected)
    assert (
        found.predict(frame.iloc[0])["estimate"].item() == found.size({"t": frame["t"][0]}).estimate
    )
    with pytest.raises(he.InputError, match="same index"):
        found.predict(weather, exposures.reset_index(drop=True))
    with pytest.raises(he.InputError, match="give numbers"):
        found.predict(weather, {"e": [1, 2, 3]})

    panel = built(frame, frame[KEYS].assign(poor=frame["g"] == 0), by="poor")
    found = he.estimate(panel, sign_flips=99)
    poor = found.predict({"t": 1}, by=True)["estimate"].item()
    assert poor == found.by.parts["1"].headline.estimate


def test_a_columns_name_stays_text_in_latex():
    name = "[0, 10) <5%"
    latex = estimate(simulated().rename(columns={"t": name}), feature=name).to_latex()
    assert "\n{}[0, 10) \\textless{}5\\% &" in latex
