import numpy as np
import pandas as pd
import pytest
import xarray as xr

from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.config.load import defaults, merged, parse_settings
from heatwave_econ.config.planted import planted_feature, planted_measures
from heatwave_econ.core.regions import Regions
from heatwave_econ.core.time import Time
from heatwave_econ.sample import economy
from heatwave_econ.sample.climate import BANDS, CELL_DEGREES, write_weather
from heatwave_econ.sample.geography import SMALL_CITY, invent_counties


def test_the_seed_fixes_the_weather_and_the_counties(tmp_path):
    for name, seed in {"a": 1, "b": 1, "c": 2}.items():
        write_weather(2000, 2000, seed, tmp_path / name)
    a, b, c = (xr.load_dataset(tmp_path / name, engine="netcdf4") for name in "abc")
    assert a.equals(b) and not a.equals(c)
    assert invent_counties(1) == invent_counties(1) != invent_counties(2)
    assert invent_counties(1)[SMALL_CITY].area < CELL_DEGREES**2 / 100


def test_the_weather_has_seasons_warming_and_persistence(tmp_path):
    write_weather(1980, 2019, 1, tmp_path / "w.nc")
    tmax = xr.load_dataset(tmp_path / "w.nc")[BANDS["tmax"]]
    months, years = (tmax.groupby(f"time.{by}").mean(...) for by in ("month", "year"))
    assert months.sel(month=7) - months.sel(month=1) > 15
    assert years[-10:].mean() - years[:10].mean() > 1
    july = tmax[tmax.time.dt.month == 7].values
    assert np.corrcoef(july[1:, 5, 5], july[:-1, 5, 5])[0, 1] > 0.6
    assert np.corrcoef(july[:, 5, 5], july[:, 5, 6])[0, 1] > 0.6


def test_rain_and_dew_point_come_when_asked_for_and_change_nothing_else(tmp_path):
    write_weather(2000, 2001, 1, tmp_path / "plain.nc")
    write_weather(2000, 2001, 1, tmp_path / "all.nc", list(BANDS))
    plain, whole = (xr.load_dataset(tmp_path / name) for name in ("plain.nc", "all.nc"))
    assert len(plain) == 2 and whole[list(plain)].identical(plain)
    tmax, tmin, rain, dew_point = (whole[band] for band in BANDS.values())
    assert (dew_point <= tmin).all() and 0.5 < rain.mean() * 365 < 1.5 and (rain == 0).mean() > 0.5
    assert xr.corr(*(v.sel(time="2000-07") for v in (rain, tmax)), "time").mean() < -0.1


@pytest.mark.parametrize(
    ("settings", "feature"),
    [
        ({}, "tmax_p95_w15_d6_moving_count"),
        (
            {"heatwaves": {"variables": "tmin", "percentiles": [80, 99], "above": {"tmax": 30}}},
            "tmin_p99_w15_d6_moving_count",
        ),
        (
            {"heatwaves": {"percentiles": [], "cold_percentiles": [10, 20], "measures": "excess"}},
            "tmax_cold_p10_w15_d6_moving_excess",
        ),
        ({"heatwaves": {"percentiles": [], "below": {"tmin": 0}}}, "tmin_below_0_d6_count"),
        ({"heatwaves": None, "indices": {"x": {"kind": "total", "degree": 2}}}, "x"),
        (
            {"heatwaves": None, "indices": {"x": {"kind": "degree_days", "edges": [10, 29]}}},
            "x_over_29",
        ),
    ],
)
def test_whatever_is_measured_has_a_feature_to_plant(settings, feature):
    measures = measures_with(**settings)
    assert planted_feature(measures) == feature and feature in measures.catalogue.names
    assert planted_feature(planted_measures(measures)) == feature


@pytest.mark.parametrize("time", [Time.MONTH, Time.QUARTER])
def test_incomes_by_period_have_seasons_and_the_planted_effect(time, tmp_path):
    rng, ids = np.random.default_rng(0), pd.Index([f"{n:05d}" for n in range(40)])
    regions = Regions(ids, ids.to_numpy(), None, *rng.uniform(30, 45, (2, len(ids))), None)
    periods = time.periods(2000, 2009)
    heat = pd.DataFrame(rng.poisson(4, (len(ids), len(periods))), ids, periods)
    economy.write_outcome(economy.invent_incomes(regions, heat, -0.5, 1, time), tmp_path / "y.csv")

    table = pd.read_csv(tmp_path / "y.csv").query("year >= 2000")
    growth = np.diff(100 * np.log(table["income"].to_numpy().reshape(heat.shape)))
    slope = np.polyfit(np.diff(heat).ravel(), growth.ravel(), 1)[0]
    assert slope == pytest.approx(-0.5, abs=0.06)
    usual = table.groupby(time.value)["income"].mean()
    assert usual[time.per_year // 2 + 1] > 1.04 * usual[1] and usual.idxmax() < time.per_year


def test_the_sample_takes_its_table_by_period_unless_it_is_given_an_outcome():
    def outcome(time, **entry):
        config = merged(defaults(), {"time": time, "datasets": {"sample": entry}})
        return parse_settings(config).datasets["sample"].outcome

    assert outcome("year") is None
    assert outcome("month").path.endswith("income_by_period.csv") and outcome("month").deflate
    assert not outcome("month", outcome="mine.csv").deflate
