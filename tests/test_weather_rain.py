"""Rain and dew point are read in any unit and step."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support.weather_inputs import AXES, DATES, assert_holds, in_units, save, staged, weather

import heatwave_econ as he
from heatwave_econ.core.errors import InputError

GRID = weather()
RAIN = GRID[["rain"]]
HOURS = pd.date_range("1997-12-31", "2001-01-02", freq="h")


def by_hour(name, values, units):
    return xr.Dataset({name: (AXES, values, {"units": units})}, {**GRID.coords, "time": HOURS})


def daily(hours, name, how, shift):
    """Resample with pandas, after moving the stamps by `shift` hours."""
    moved = hours.assign_coords(time=HOURS + pd.Timedelta(hours=shift))
    table = moved.to_dataarray()[0].stack(cell=AXES[1:]).to_pandas().resample("D").agg(how)
    return GRID[[name]].copy(data={name: table.loc[DATES].to_numpy().reshape(-1, 3, 4)})


@pytest.fixture(scope="module")
def mm():
    rng, shape = np.random.default_rng(1), (len(HOURS), 3, 4)
    return rng.exponential(1, shape) * (rng.random(shape) < 0.1)


@pytest.mark.parametrize(
    ("label", "in_a_mm"),
    [
        ("m", 1e-3),
        ("kg m-2 s-1", 1 / 86400),
        ("kg m**-2", 1),
        ("inches", 1 / 25.4),
        ("mm/day", 1),
        (None, 1),
    ],
)
def test_daily_rain_comes_to_millimetres(tmp_path, label, in_a_mm):
    save(tmp_path, in_units(RAIN, in_a_mm, 0, label).rename(rain="pr"))
    assert_holds(staged(tmp_path, variables=["rain"]), RAIN)


@pytest.mark.parametrize(
    ("label", "in_a_mm", "offset"), [("m", 1e-3, 0), ("kg/m2/s", 1 / 3600, -6)]
)
def test_an_hour_of_rain_ends_at_its_stamp(tmp_path, mm, label, in_a_mm, offset):
    save(tmp_path, by_hour("tp", mm * in_a_mm, label))
    found = staged(tmp_path, variables=["rain"], utc_offset_hours=offset)
    assert_holds(found, daily(by_hour("tp", mm, ""), "rain", "sum", offset - 1))


def test_running_totals_are_not_summed_again(tmp_path, mm):
    utc_day = (HOURS - pd.Timedelta(hours=1)).date
    totals = pd.DataFrame(mm.reshape(len(mm), -1)).groupby(utc_day).cumsum().to_numpy()
    save(tmp_path, by_hour("tp", totals.reshape(mm.shape) / 1000, "m"))
    assert_holds(
        staged(tmp_path, variables=["rain"]), daily(by_hour("tp", mm, ""), "rain", "sum", -1)
    )
    with pytest.raises(InputError, match="running total"):
        staged(tmp_path, variables=["rain"], utc_offset_hours=-6)


def test_hourly_dew_point_is_averaged(tmp_path, mm):
    save(tmp_path, by_hour("d2m", 283.15 + mm, "K"))
    expected = daily(by_hour("d2m", 10 + mm, ""), "dew_point", "mean", 0)
    assert_holds(staged(tmp_path, variables=["dew_point"]), expected)


def test_slight_negatives_are_dry_and_rain_is_read_only_if_asked_for(tmp_path):
    metres = in_units(RAIN.where(RAIN > 0, -1e-5), 1e-3, 0, "m")
    found = staged(save(tmp_path, GRID.assign(metres)), variables=list(GRID))
    assert_holds(found, GRID)
    assert found.values["rain"].min() == 0
    assert_holds(staged(save(tmp_path, GRID.assign(in_units(RAIN, -1, 0, "bananas")))), GRID)


@pytest.mark.parametrize(
    ("spoilt", "message"),
    [
        (in_units(RAIN, 1, 0, "K"), r"is in 'K'\. Set weather\.rain_units"),
        (in_units(RAIN, 1 / 25.4, 0, None), "do not look like millimetres"),
        (in_units(RAIN, 10, 0, None).round(), "do not look like millimetres"),
        (in_units(RAIN, 1, 0, "m"), r"weather\.rain_units"),
        (in_units(RAIN, 1e-3, 0, "mm"), r"weather\.rain_units"),
        (RAIN.where(RAIN.time != RAIN.time[9], -9.99), "1998-01-10 comes to -9.99 mm"),
        (RAIN.where(RAIN.time != RAIN.time[9], 999.9), "1998-01-10 comes to 999.9 mm"),
        (RAIN.where((RAIN.time.dt.year != 1999) | (RAIN.latitude > 38), 0), "stays below 1 mm"),
    ],
)
def test_rain_in_doubt_is_refused(tmp_path, spoilt, message):
    with pytest.raises(InputError, match=message):
        staged(save(tmp_path, spoilt), variables=["rain"])


def test_era5_lands_total_at_midnight_belongs_to_the_day_before(tmp_path):
    late = RAIN.rename(rain="tp").assign_coords(time=DATES + pd.Timedelta(days=1))
    late["tp"] = late["tp"].assign_attrs(
        GRIB_stepType="accum", GRIB_iDirectionIncrementInDegrees=0.1
    )
    with pytest.raises(InputError, match="rain_stamped_at: end"):
        staged(save(tmp_path, late), variables=["rain"])
    assert_holds(staged(tmp_path, variables=["rain"], rain_stamped_at="end"), RAIN)
    with pytest.raises(InputError, match="the day before"):
        he.indices(late, wet={"kind": "total"}, years=2000)
