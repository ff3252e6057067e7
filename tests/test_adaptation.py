"""The effect by period and by climate, and the long difference, against regressions on dummies."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from support.adapting import crop
from support.written_study import written_study
from test_paper import prose_of, unrendered  # noqa: F401

from heatwave_econ.config.load import defaults, merged, parse_settings
from heatwave_econ.core.errors import InputError, Unavailable
from heatwave_econ.io.files import write_record
from heatwave_econ.sections.adaptation.estimate import adaptation
from heatwave_econ.sections.adaptation.long_difference import long_difference
from heatwave_econ.sections.adaptation.splits import by_climate, by_period
from heatwave_econ.sections.registry import FullSettings
from heatwave_econ.study.estimate.declared import estimate

WINDOWS = [(1992, 1995), (2006, 2010)]
LATER, NORTH = np.arange(20) >= 10, np.arange(60)[:, None] >= 40


def studied(*arguments, **options):
    panel, config = crop(*arguments, **options)
    return panel, estimate(panel, None, config.inference), config.inference


def plain_rows(panel):
    """Join the outcome's table to the weather, under short names."""
    weather = panel.levels.tidy().set_axis(["region", "year", "warm", "hot", "wet"], axis=1)
    rows = panel.history.table.merge(weather).merge(panel.covariates)
    return rows.assign(y=100 * np.log(rows["level"]))


def normals_of(panel, **variables):
    rank = np.arange(len(panel.regions), dtype=float)
    columns = {f"{v}_{m:02d}": rank + add for v, add in variables.items() for m in range(1, 13)}
    return pd.DataFrame(columns, panel.regions.ids)


def test_periods_are_one_regression_with_every_effect_and_slope_by_period():
    panel, main, inference = studied(effect=-0.5 + 0.3 * LATER)
    found = by_period(panel, main, 2, inference)
    rows = plain_rows(panel).eval("late = 1 * (year > 2000)")
    formula = "y ~ (warm + hot + wet + C(region)) * late + C(year % 10) * late"
    dummies = smf.ols(formula, rows).fit(cov_type="cluster", cov_kwds={"groups": rows["year"]})
    assert [part.label for part in found.parts] == ["1991–2000", "2001–2010"]
    assert found.parts[0].headline.estimate == pytest.approx(dummies.params["hot"])
    assert found.difference.estimate == pytest.approx(dummies.params["hot:late"])
    assert found.difference.std_error_by_year == pytest.approx(dummies.bse["hot:late"], rel=0.08)
    assert found.difference.interval[0] < 0.3 < found.difference.interval[1]
    assert max(found.p_equal, found.p_equal_terms) <= 0.01 and found.rows_left_out == 0


def test_periods_can_be_named_and_the_years_between_are_counted():
    panel, main, inference = studied()
    found = by_period(panel, main, [(1980, 1996), (2003, 2010)], inference)
    assert [part.span for part in found.parts] == [(1991, 1996), (2003, 2010)]
    assert found.rows_left_out == 6 * 60


def test_climates_have_year_effects_of_their_own_and_the_same_exposure():
    panel, main, inference = studied({"model": {"exposures": ["share"]}}, noise=0.01)
    usual = pd.Series(np.arange(60.0), panel.regions.ids)
    found = by_climate(panel, main, usual, 3, inference)
    assert [part.span for part in found.parts] == [(0, 19), (20, 39), (40, 59)]
    # At its own mean exposure, each would differ from the next by 0.13.
    assert [part.headline.estimate for part in found.parts] == pytest.approx([-0.3] * 3, abs=0.01)

    panel, main, inference = studied(effect=-0.5 + 0.3 * NORTH)
    found = by_climate(panel, main, usual.iloc[1:], 3, inference)
    rows = plain_rows(panel).query("region > '00040'")
    dummies = smf.ols("y ~ warm + hot + wet + C(region) + C(year)", rows).fit()
    assert found.parts[2].headline.estimate == pytest.approx(dummies.params["hot"])
    assert found.p_equal <= 0.01 and found.rows_left_out == 20


def test_shocks_that_neighbours_share_are_not_taken_for_adaptation():
    p, usual = [], pd.Series(np.arange(60) % 12, crop()[0].regions.ids)
    for seed in range(10):
        panel, main, inference = studied({"years": {"last": 2002}}, seed=seed)
        splits = by_period(panel, main, 2, inference), by_climate(panel, main, usual, 2, inference)
        assert all(split.p_equal >= split.difference.p for split in splits)
        p += [split.p_equal for split in splits]
    assert np.sum(np.array(p) <= 0.05) <= 2 and 0.35 < np.mean(p) < 0.65


@settings(max_examples=6)
@given(st.integers(0, 99), st.booleans(), st.booleans(), st.sampled_from(["log", "growth"]))
def test_the_long_difference_is_burke_and_emericks(seed, is_weighted, is_exposed, transform):
    model = {
        "weights": "population" if is_weighted else "equal",
        "exposures": ["share"] if is_exposed else [],
        "controls": ["wet", "cost"],
    }
    config = {"model": model, "panel": {"transform": transform}}
    lost = [("00003", 2007)] if transform == "log" else []
    panel, main, _ = studied(config, seed=seed, lost=lost)
    found = long_difference(panel, main, WINDOWS, east_of=71)

    rows, names = plain_rows(panel), ["y", "warm", "hot", "wet", "cost"]
    early, late = (rows[rows["year"].between(*years)].groupby("region") for years in WINDOWS)
    changes = (late[names].mean() - early[names].mean()).assign(
        parent=early["parent"].first(),
        share=early["share"].first() - 0.5,
        acres=early["population"].mean() if is_weighted else 1.0,
    )
    changes = changes[(late["y"].count() == 5) & (panel.regions.longitude > 71)]
    weather = "(warm + hot) * share" if is_exposed else "warm + hot"
    model = smf.wls(f"y ~ {weather} + wet + cost + C(parent)", changes, weights=changes["acres"])
    dummies = model.fit(cov_type="cluster", cov_kwds={"groups": changes["parent"].factorize()[0]})
    assert found.headline.estimate == pytest.approx(dummies.params["hot"])
    # statsmodels counts the parents' effects as parameters, and fixest does not.
    same_count = np.sqrt(dummies.df_resid / (dummies.df_resid + 5))
    assert found.headline.std_error == pytest.approx(dummies.bse["hot"] * same_count)
    assert found.terms[main.names[0]].estimate == pytest.approx(dummies.params["warm"])
    assert found.n_obs == len(changes) == 60 - sum(found.regions_left_out.values())
    assert found.regions_left_out["West of the longitude"] == 5
    assert found.effective_parents < found.n_parents == 6


def test_a_long_difference_that_rests_on_two_parents_has_their_interval():
    panel, config = crop()
    panel.levels.values[1, np.arange(60) % 12 < 4] *= 30
    found = long_difference(panel, estimate(panel, None, config.inference), WINDOWS)
    low, high = found.headline.interval
    assert found.n_parents == 6 and found.effective_parents < 2.2
    assert (high - low) / 2 > 12 * found.headline.std_error


def test_the_panel_beside_it_has_the_same_regions_years_and_weights():
    panel, main, _ = studied({"model": {"weights": "population"}}, lost=[("00003", 2007)])
    found = long_difference(panel, main, WINDOWS).panel
    rows = plain_rows(panel).query("region != '00003' and year >= 1992")
    acres = rows["region"].map(rows.query("year <= 1995").groupby("region")["population"].mean())
    dummies = smf.wls("y ~ warm + hot + wet + C(region) + C(year)", rows, weights=acres).fit()
    assert found.headline.estimate == pytest.approx(dummies.params["hot"])
    assert (found.n_obs, found.label) == (59 * 19, "1992–2010")


def test_windows_default_to_the_ends_and_pass_over_years_that_no_region_has():
    ids = crop()[0].regions.ids
    panel, main, _ = studied(lost=[(region, year) for region in ids for year in (1991, 2008)])
    found = long_difference(panel, main, None)
    assert (found.windows, found.n_obs) == ([(1992, 1995), (2007, 2010)], 60)
    with pytest.raises(InputError, match=r"adaptation.long_difference: .* 1991 to 2010"):
        long_difference(panel, main, [(1988, 1993), (2006, 2010)])


@pytest.mark.parametrize(
    ("config", "layout", "reasons"),
    [
        ({"years": {"last": 1995}}, {}, ["shortest would have 2", "has 5 years", "spans 5 years"]),
        ({}, {"columns": 6, "rows": 4}, ["24 districts do not make 3", "Too few parents"]),
        ({}, {"rows": 1}, ["12 districts do not make 3", "Too few districts"]),
        ({}, {"parents": False}, ["these have none"]),
    ],
)
def test_too_few_years_regions_or_parents_give_a_sentence(config, layout, reasons):
    panel, config = crop(config, **layout)
    main = estimate(panel, None, config.inference)
    found = adaptation(panel, main, normals_of(panel, tmax=0), config.adaptation, config.inference)
    assert all(part in said for part, said in zip(reasons, found.left_out.values(), strict=True))
    assert all(found[design] is None for design in found.left_out)
    assert "overall" in str(found)


def test_a_climate_without_the_weather_gives_no_effect():
    panel, config = crop()
    panel.levels.values[1, :20] = 0
    main = estimate(panel, None, config.inference)
    with pytest.raises(Unavailable, match=r"varies too little in 0.0 to 19.0 °C"):
        by_climate(panel, main, pd.Series(np.arange(60.0), panel.regions.ids), 3, config.inference)


@pytest.mark.parametrize(
    ("variables", "climate", "label"),
    [
        ({"tmax": 10, "tmin": -20, "rain": 99}, "daily mean temperature", "−5.0 to 14.0 °C"),
        ({"rain": 1}, "daily rain", "1.0 to 20.0 mm"),
    ],
)
def test_the_usual_climate_is_the_mean_temperature_if_that_is_measured(variables, climate, label):
    panel, config = crop()
    main, normals = estimate(panel, None, config.inference), normals_of(panel, **variables)
    found = adaptation(panel, main, normals, config.adaptation, config.inference).by_climate
    assert (found.climate, found.parts[0].label) == (climate, label)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"long_difference": [1978, 1982]}, "each span's first and last year"),
        ({"long_difference": [[1978, 1990], [1990, 2002]]}, "overlap"),
        ({"periods": [[1995, 2019], [1970, 1994]]}, "adaptation.periods: the spans overlap"),
        ({"periods": 1}, "adaptation.periods: "),
    ],
)
def test_faulty_settings_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        parse_settings(merged(defaults(), {"adaptation": given}), schema=FullSettings)


@pytest.mark.usefixtures("unrendered")
def test_the_text_gives_bounds_for_a_null_and_says_what_was_left_out(tmp_path):
    results, _ = written_study(tmp_path)

    def text_for(**options):
        panel, config = crop(**options)
        main, normals = estimate(panel, None, config.inference), normals_of(panel, tmax=0)
        found = adaptation(panel, main, normals, config.adaptation, config.inference)
        results.paths["adaptation"] = tmp_path / "adaptation.json"
        results._records.clear()
        write_record(found, results.paths["adaptation"])
        return prose_of(results, tmp_path, "adaptation")

    text = text_for(effect=-0.5 + 0.3 * NORTH)
    assert "same in both periods" in text and "That does not show that it is" in text
    assert "The climates differ" in text and "need not come from adaptation" in text
    assert "from 1991–1995 to 2006–2010" in text
    assert "We give no long difference. A long difference compares" in text_for(parents=False)
