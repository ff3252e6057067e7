import numpy as np
import pytest
import xarray as xr

from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.config.planted import planted_feature, planted_measures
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
