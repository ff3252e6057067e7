"""Panels by month and quarter, and the weights, labels and populations that they carry."""

import numpy as np
import pandas as pd
import pytest
from support.monthly import world

import heatwave_econ as he
from heatwave_econ.api.panel_frame import as_panel
from heatwave_econ.config.load import with_defaults
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.model import Model
from heatwave_econ.core.time import Time
from heatwave_econ.io import stored
from heatwave_econ.study.estimation_sample import respecified

WORLD = world(n=12, years=5)
KEYS = Time.MONTH.keys


def lost(panel):
    return {loss.step: loss.rows_lost for loss in panel.attrition if loss.rows_lost}


def from_frame(frame, layout=None, **model):
    return as_panel(frame, ["hot"], with_defaults(Model, model), {"time": "month"} | (layout or {}))


@pytest.mark.parametrize(("time", "seed"), [("month", 0), ("quarter", 1)])
def test_growth_and_lags_go_by_the_calendar_whatever_rows_are_absent(time, seed):
    made = world(seed, time=time, n=12, years=5)
    given = made.outcome.sample(frac=0.9, random_state=seed)
    panel = made._replace(outcome=given).panel(transform="growth", lags=2, trim_percentiles=None)

    def wide(table, column):
        dates = pd.PeriodIndex.from_fields(
            year=table["year"], freq=time[0].upper(), **{time: table[time]}
        )
        return table.set_index([dates, "region"])[column].unstack().resample(dates.freq).asfreq()

    growth, hot = 100 * np.log(wide(given, "value")).diff(), wide(made.heat, "hot")
    columns = [growth, growth.shift(1), growth.shift(2), hot.diff(), hot.shift(3)]
    expected = pd.concat([column.unstack() for column in columns], axis=1)
    expected = expected.dropna(subset=[0, 1, 2]).sort_index()
    found = panel.tidy()[["growth", "growth_lag1", "growth_lag2", "hot"]]
    np.testing.assert_allclose(np.c_[found, panel.level(["hot"], 3)], expected, atol=1e-9)
    assert panel.attrition[0].step == f"Region-{time}s in the outcome table"
    assert panel.attrition[0].rows - sum(lost(panel).values()) == len(panel)


def test_trimming_drops_an_outlier_but_not_the_turn_of_the_seasons():
    outcome = WORLD.outcome.copy()
    outcome.loc[outcome["month"] == 7, "value"] *= 3
    outcome.loc[15, "value"] *= 1.5
    panel = WORLD._replace(outcome=outcome).panel(transform="growth", trim_percentiles=[5, 95])
    assert (panel.data["month"] == 7).sum() > 0.8 * 60
    assert panel.data.query("region == 'r0000' and year == 2001 and month == 4").empty


def test_a_weight_and_labels_of_a_year_hold_in_its_months_and_their_gaps_are_counted():
    covariates = WORLD.covariates.copy()
    covariates.loc[0, "acres"], covariates.loc[1, "acres"], covariates.loc[2, "zone"] = None, 0, ""
    panel = WORLD._replace(covariates=covariates).panel(weights="acres", cluster=["zone"])
    assert lost(panel) == {
        "A covariate or weight missing": 12,
        "A weight of zero": 12,
        "A group's label missing": 12,
    }
    expected = panel.data[KEYS].merge(covariates)
    assert panel.data[panel.roles.weight].tolist() == expected["acres"].tolist()
    assert panel.data[panel.roles.labels["zone"]].tolist() == expected["zone"].tolist()
    plain = respecified(panel, with_defaults(Model, {}), panel.catalogue)
    assert len(plain) == 720 and not plain.roles.labels


def test_a_label_is_one_group_however_it_is_typed():
    zones = np.resize(["Gulf coast", "gulf\u00a0coast ", "Hills"], len(WORLD.covariates))
    panel = WORLD._replace(covariates=WORLD.covariates.assign(zone=zones)).panel(cluster=["zone"])
    assert set(panel.data[panel.roles.labels["zone"]]) == {"Gulf coast", "Hills"}


def test_weights_come_from_the_outcomes_table_unless_the_covariates_disagree():
    outcome = WORLD.outcome.assign(beds=np.arange(1.0, 721))
    panel = WORLD._replace(outcome=outcome).panel(weights="beds")
    assert panel.data[panel.roles.weight].tolist() == outcome["beds"].tolist()
    with pytest.raises(InputError, match="both have acres"):
        WORLD._replace(outcome=outcome.rename(columns={"beds": "acres"})).panel(weights="acres")
    with pytest.raises(InputError, match="beds is -1 for r0000 in 2000-01"):
        WORLD._replace(outcome=outcome.assign(beds=outcome["beds"] - 2)).panel(weights="beds")


def test_a_count_keeps_its_zeros_and_has_each_rows_own_population():
    made = world(n=12, years=5, counts=True)
    made.outcome.loc[0, "value"], made.outcome.loc[1, "population"] = 0, 0
    panel = made.panel(family="poisson")
    assert lost(panel) == {"Population missing or zero": 1}
    found = panel.data[[panel.roles.outcome, panel.roles.population]]
    np.testing.assert_array_equal(found, made.outcome.drop(1)[["value", "population"]])
    apart = made._replace(
        outcome=made.outcome.drop(columns="population"),
        covariates=made.outcome.drop(columns="value"),
    )
    pd.testing.assert_frame_equal(apart.panel(family="poisson").data, panel.data)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"family": "poisson", "transform": "log"}, "panel.transform to level"),
        ({"by": "climate"}, "no climate.*zone"),
        ({"controls": ["zone"]}, "zone holds 'coast'"),
        ({"weights": "beds"}, "neither the covariates nor"),
    ],
)
def test_a_role_that_cannot_be_filled_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        WORLD.panel(**settings)


def test_frames_of_another_period_name_time():
    frames = WORLD.outcome, WORLD.heat
    with pytest.raises(InputError, match="by month, but `time` is year"):
        he.build_panel(*frames)
    with pytest.raises(InputError, match="by month, but `time` is quarter"):
        he.build_panel(*frames, time="quarter")
    yearly = world(time="year", n=12)
    with pytest.raises(InputError, match="by year, but `time` is month"):
        he.build_panel(yearly.outcome, WORLD.heat, time="month")
    with pytest.raises(InputError, match="yearly study has no month"):
        yearly.panel(effects=["region*month"])


@pytest.mark.parametrize(
    "spelt",
    [
        lambda d: {"date": d},
        lambda d: {"date": d + pd.offsets.MonthEnd()},
        lambda d: {"date": d.dt.to_period("M")},
        lambda d: {"month": d.dt.strftime("%Y-%m")},
        lambda d: {"year": d.dt.year, "month": d.dt.month_name()},
    ],
)
def test_a_frame_may_have_dates_in_place_of_years_and_months(spelt):
    frame = WORLD.frame()
    dates = pd.to_datetime(frame[["year", "month"]].assign(day=1))
    dated = frame.drop(columns=["year", "month"]).assign(**spelt(dates)).sample(frac=1)
    pd.testing.assert_frame_equal(from_frame(dated).data, from_frame(frame).data)


def test_one_column_of_a_frame_may_be_the_weight_the_exposure_and_a_covariate():
    model = {"weights": "population", "family": "poisson", "covariates": ["population"]}
    panel = from_frame(WORLD.frame(), **model)
    columns = [panel.roles.weight, panel.roles.population, *panel.roles.covariates]
    assert len(set(columns)) == 3
    assert panel.data[columns].eq(WORLD.outcome["population"], axis=0).all(axis=None)


def test_an_empty_frame_is_refused():
    with pytest.raises(InputError, match="covariates has no rows"):
        WORLD._replace(covariates=WORLD.covariates[:0]).panel()


def test_a_panel_is_the_same_from_its_table_its_file_and_a_plain_frame(tmp_path):
    model = {"weights": "acres", "effects": ["region", "zone*month"], "family": "poisson"}
    panel = WORLD.panel(**model)
    stored.write_panel(panel, tmp_path / "panel.parquet")
    stored.write_history(panel.history, tmp_path / "growth.parquet", "region")
    history = stored.read_history(tmp_path / "growth.parquet")
    sources = panel.regions, panel.levels, panel.covariates, history
    loaded = stored.read_panel(tmp_path / "panel.parquet", *sources)
    assert (loaded.time, history.time, loaded.roles) == (Time.MONTH, Time.MONTH, panel.roles)
    pd.testing.assert_frame_equal(loaded.tidy(), panel.tidy())
    saved = as_panel(pd.read_parquet(tmp_path / "panel.parquet"), None, panel.model)
    for other in (saved, from_frame(WORLD.frame(), **model)):
        found = other.data[[*other.keys, *other.roles.columns]]
        assert found.to_numpy().tolist() == loaded.data.to_numpy().tolist()
