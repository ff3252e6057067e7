"""Values that are not weather are refused with their place and date, and odd weather passes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.weather_inputs import DATES, in_units, save, staged, weather

import heatwave_econ as he
from heatwave_econ.core.days import Days
from heatwave_econ.core.errors import InputError
from heatwave_econ.sources.weather.intake import IN_SETTINGS, Intake

GRID = weather()
DAY = st.integers(0, len(DATES) - 40)
PLACE = st.integers(0, 11)


def block(*variables):
    return {v: GRID[v].values.reshape(len(DATES), -1).copy() for v in variables or GRID}


def check(values):
    intake = Intake(
        Days(1998, 2000), dict.fromkeys(values, "daily"), "place {}".format, IN_SETTINGS
    )
    has_data = intake.check_block(values, 0)
    intake.check_places_together()
    return has_data


def degc(fahrenheit):
    return (fahrenheit - 32) / 1.8


@given(DAY, PLACE, st.integers(10, 40), st.booleans())
def test_ten_days_swapped_or_equal_at_one_place_are_refused(day, place, length, equal):
    values, where = block(), (slice(day, day + length), place)
    tmax, tmin = values["tmax"][where].copy(), values["tmin"][where].copy()
    values["tmax"][where], values["tmin"][where] = tmin, tmin if equal else tmax
    with pytest.raises(InputError, match=f"place {place} on {DATES[day].date()} .*swapped"):
        check(values)


@given(st.integers(0, 99))
def test_rare_inversions_gaps_and_sea_pass(seed):
    values, rng = block(), np.random.default_rng(seed)
    inverted = rng.random(values["tmax"].shape) < 0.02
    inverted[seed] = True
    values["tmin"][inverted] = values["tmax"][inverted] + 1
    values["tmax"][rng.random(inverted.shape) < 0.2] = np.nan
    values["tmin"][:, 3] = np.nan
    assert check(values).tolist() == [place != 3 for place in range(12)]


@given(DAY, PLACE, st.sampled_from([-99, -99.9, -999, 999.9, 99.9, np.inf, degc(-99), degc(-99.9)]))
def test_one_fill_value_is_refused(day, place, mark):
    values = block("tmin")
    values["tmin"][day, place] = mark
    with pytest.raises(InputError, match=f"tmin at place {place} on {DATES[day].date()} comes to"):
        check(values)


@given(DAY, PLACE, st.integers(10, 40), st.sampled_from([0, degc(0), degc(99.9), -9.99]))
def test_a_run_of_zeros_or_another_mark_is_refused(day, place, length, mark):
    values = block("tmax")
    values["tmax"][day : day + length, place] = mark
    with pytest.raises(InputError, match=f"place {place} on {DATES[day].date()} .* {length} days"):
        check(values)


def test_a_thaw_may_rest_at_freezing():
    values = block("tmin")
    values["tmin"][10:26, 4] = [-2, -1, *[0] * 12, 1, 3]
    assert check(values).all()


def test_zeros_for_the_sea_or_for_one_day_are_refused():
    for where, message in (((slice(None), 0), "place 0 .* 1,096 days"), (200, "1998-07-20")):
        values = block("tmax")
        values["tmax"][where] = 0
        with pytest.raises(InputError, match=message):
            check(values)


@pytest.mark.parametrize(
    ("days", "misread", "cause"),
    [
        (slice(365, 400), lambda c: c * 1.8 + 32, "°F taken for °C"),
        (slice(520, 560), degc, "°C taken for °F"),
        (slice(365, 730), degc, "°C taken for °F"),
    ],
)
def test_a_stretch_in_another_unit_is_refused(days, misread, cause):
    values = block("tmin")
    values["tmin"][days, 7] = misread(values["tmin"][days, 7])
    with pytest.raises(InputError, match=f"place 7 on 1999.*{cause}"):
        check(values)


def test_dew_point_above_the_maximum_for_long_is_refused():
    values = block()
    values["dew_point"][:30, 2] = values["tmax"][:30, 2] + 5
    with pytest.raises(InputError, match=r"place 2 .* not above dew_point"):
        check(values)


def test_the_ice_sheet_a_desert_and_made_up_series_pass():
    ice = {v: values * 1.2 - 68 for v, values in block("tmax", "tmin").items()}
    steps = np.zeros_like(ice["tmax"])
    steps[500:540] = 45
    desert = block("rain")["rain"] * (DATES.year != 1999)[:, None] * (DATES.month == 1)[:, None]
    for values in (ice, {"tmax": steps}, {"tmax": steps + 9, "tmin": 0 * steps}, {"rain": desert}):
        assert check(values).all()


@pytest.mark.parametrize("label", ["degF", None])
def test_a_fill_value_in_fahrenheit_files_is_named_with_its_cell(tmp_path, label):
    grid = in_units(GRID[["tmax", "tmin"]], 1.8, 32, label)
    grid["tmin"].loc["1999-07-04", 39, -98] = -99
    with pytest.raises(InputError, match=r"latitude 39, longitude -98 on 1999-07-04 .*-99 °F"):
        staged(save(tmp_path, grid))


def test_a_swap_in_one_season_and_cell_of_a_file_is_named(tmp_path):
    is_right = (GRID.time.dt.year != 1999) | (GRID.latitude != 38) | (GRID.longitude != -99)
    grid = GRID.assign(
        tmax=GRID.tmax.where(is_right, GRID.tmin), tmin=GRID.tmin.where(is_right, GRID.tmax)
    )
    with pytest.raises(InputError, match=r"latitude 38, longitude -99 on 1999-01-01 .*swapped"):
        staged(save(tmp_path, grid))


def from_python(grid, variable, **keywords):
    return he.indices(
        grid, m={"kind": "mean", "variable": variable}, years=(1998, 2000), **keywords
    )


@pytest.fixture(params=["files", "python"])
def mean_of(request, tmp_path):
    """Take a grid in by either route, and return a variable's mean over its cells and days."""

    def mean(grid, variable, **settings):
        if request.param == "python":
            return float(from_python(grid, variable, **settings)["m"].mean())
        found = staged(save(tmp_path, grid), variables=[variable], **settings)
        return float(found.values[variable].mean())

    return mean


@pytest.mark.parametrize(("variable", "value"), [("tmax", 23.4), ("rain", 2.5)])
def test_any_value_that_sticks_is_refused_even_across_gaps(mean_of, variable, value):
    grid = weather()[[variable]]
    grid[variable][400:460, 1, 2] = value
    grid[variable][405:460:10, 1, 2] = np.nan
    with pytest.raises(InputError, match=f"-99.* on 1999-02-05 stays at {value} .* 54 days"):
        mean_of(grid, variable)


@pytest.mark.parametrize("columns", [slice(2, 3), slice(2, 4)])
def test_places_in_celsius_within_a_file_in_fahrenheit_are_refused(mean_of, columns):
    grid = in_units(GRID[["tmax"]], 1.8, 32, "degF")
    grid["tmax"][:, 1, columns] = GRID["tmax"][:, 1, columns]
    with pytest.raises(InputError, match=r"latitude 39.*longitude -99.* °C taken for °F"):
        mean_of(grid, "tmax")


def test_a_place_in_fahrenheit_among_cold_ones_is_refused_but_a_mountain_passes():
    values = {"tmin": block("tmin")["tmin"] - 25}
    values["tmin"][:, 5] = values["tmin"][:, 5] * 1.8 + 32
    with pytest.raises(InputError, match=r"place 5 .* °F taken for °C"):
        check(values)
    values = block("tmax")
    values["tmax"][:, 5] -= 27
    assert check(values).all()


@pytest.mark.parametrize(
    ("scale", "shift", "message"),
    [(1.8, 32 - 1.8 * 12, "°F in a cold place"), (10, -100, "tenths of a degree")],
)
def test_unlabelled_lows_in_a_cold_place_are_refused(mean_of, scale, shift, message):
    with pytest.raises(InputError, match=f"names no unit of tmin.*{message}.*units"):
        mean_of(in_units(GRID[["tmin"]], scale, shift, None), "tmin")


def test_highs_in_fahrenheit_settle_the_lows_and_the_guess_is_shown(tmp_path, caplog):
    cold = in_units(GRID[["tmax", "tmin"]], 1.8, 32 - 1.8 * 12, None)
    found = staged(save(tmp_path, cold))
    assert found.values["tmin"].mean() == pytest.approx(GRID["tmin"].values.mean() - 12, abs=1e-3)
    assert found.origin.guessed_units == {"tmax": "F", "tmin": "F"}
    assert "in0.nc names no unit of tmax and tmin. By the values, it is F." in caplog.text
    assert from_python(cold, "tmean").attrs["guessed_units"] == "tmax: F, tmin: F"


@pytest.mark.parametrize(
    ("scale", "label", "message"),
    [
        (10, None, "do not look like millimetres"),
        (1 / 10, None, "do not look like millimetres"),
        (10, "mm", "tenths of a millimetre"),
        (12.5 / 1000, "m", "running totals"),
        (1 / 24 / 1000, "m", "mean of hourly amounts"),
        (1 / 25.4, "mm", "as with inches"),
    ],
)
def test_rain_of_the_wrong_size_is_refused(mean_of, scale, label, message):
    with pytest.raises(InputError, match=message):
        mean_of(in_units(GRID[["rain"]], scale, 0, label), "rain")


def test_a_very_wet_place_passes_once_its_rain_is_stated(mean_of):
    wet = in_units(GRID[["rain"]], 8, 0, "mm")
    found = mean_of(wet, "rain", annual_rain_mm=9000)
    assert found == pytest.approx(8 * GRID["rain"].values.mean(), rel=1e-3)
    with pytest.raises(InputError, match="far from the 1,000 mm stated"):
        mean_of(wet, "rain", annual_rain_mm=1000)


def test_a_mean_of_hourly_amounts_is_right_if_its_attributes_say_so(mean_of):
    grid = in_units(GRID[["rain"]], 1 / 24 / 1000, 0, "m")
    grid["rain"].attrs["cell_methods"] = "time: mean (interval: 1 hour)"
    assert mean_of(grid, "rain") == pytest.approx(GRID["rain"].values.mean(), rel=1e-3)


def test_a_whole_block_of_zeros_beside_real_weather_is_refused():
    grid = weather(np.arange(40.4, 37.5, -0.2), np.arange(-101.4, -97.5, 0.2))[["tmax"]]
    grid["tmax"][:, 6:] = 0
    grid["tmax"][:, 6, :8] = np.nan
    with pytest.raises(InputError, match="stays at 0 °C"):
        from_python(grid, "tmax")


def test_a_place_where_it_never_rains_among_wet_ones_is_refused(mean_of):
    with pytest.raises(InputError, match=r"latitude 38.* is always 0"):
        mean_of(GRID[["rain"]].where(GRID.latitude > 38, 0), "rain")
