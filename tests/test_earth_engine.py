"""The unmodified client talks to the stand-in over HTTP."""

import datetime
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ee
import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
from support.bare_regions import regions_of
from support.earth_engine import (
    BANDS,
    PROJECT,
    REFRESH_TOKEN,
    REFUSALS,
    TOKEN,
    EarthEngine,
    daily_weather,
)
from support.server import Refusal

from heatwave_econ.config.load import defaults
from heatwave_econ.config.weather import EarthEngineWeather
from heatwave_econ.core.errors import InputError
from heatwave_econ.sources.weather import era5

DAILY, HOURLY = "ECMWF/ERA5/DAILY", "ECMWF/ERA5/HOURLY"
HIGH, LOW = list(BANDS[DAILY])[:2]
PLAINS = [shapely.box(-103.8 + 2 * i, 33.2 + i, -102.3 + 2 * i, 34.9 + i) for i in range(6)]
CELLS = 13 * 8  # Their box has this many.
PREFLIGHT = [None] * 5  # The preflight makes this many requests for pixels.
LINK = "https://console.example.org/apis/api/earthengine/overview?project=1234567890"


def invent_grid(days, latitude, longitude):
    rng, shape = np.random.default_rng(0), (len(days), len(latitude), len(longitude))
    high, low = (mean + rng.standard_normal(shape, np.float32) for mean in (295, 283))
    coords = {"time": days, "latitude": latitude, "longitude": longitude}
    return xr.Dataset({HIGH: (tuple(coords), high), LOW: (tuple(coords), low)}, coords)


@pytest.fixture(scope="module")
def grid():
    days = pd.date_range("2011-12-31", "2021-01-01")
    return invent_grid(days, np.arange(44.0, 31, -1), np.arange(-112.0, -90))


@pytest.fixture
def service(grid):
    with EarthEngine(grid) as service:
        yield service


@pytest.fixture
def options(service, tmp_path, monkeypatch, no_waiting):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("socket.setdefaulttimeout", lambda _: None)
    usual = defaults()["dataset_defaults"]["weather"]["earthengine"]
    usual = usual | {"source": "earthengine", "url": service.url, "project": PROJECT, "retries": 2}
    return EarthEngineWeather(**usual, key_file=service.write_key(tmp_path / "key.json"))


@pytest.fixture
def fetch(options):
    def fetch(first=2012, last=None, variables=("tmax",), outlines=PLAINS, **changes):
        ee.Reset()
        needed = list(variables), first, last or first, Path()
        return era5.fetch(options.changed(**changes), regions_of(outlines), *needed)

    return fetch


def loaded(receipt):
    return xr.merge(
        xr.concat(map(xr.load_dataset, paths), "time") for paths in receipt.files.values()
    )


def assert_is(receipt, grid, within=0):
    found, truth = loaded(receipt), daily_weather(grid[HIGH], grid[LOW])
    for variable in found:
        expected = truth[variable].sel(found.coords) * (1000 if variable == "rain" else 1)
        np.testing.assert_allclose(found[variable], expected, rtol=0, atol=within)


def kept():
    return [path.name for path in Path("data").rglob("*") if path.suffix in (".nc", ".part")]


def years_asked(service):
    return [bands[0] for bands in service.pixel_requests if len(bands) > 1]


@pytest.mark.parametrize(("offset", "disagreement"), [(True, 0.7), (False, 0.05)])
def test_cells_land_on_their_true_points(service, grid, fetch, offset, disagreement):
    service.disagreement = disagreement
    if not offset:
        service.daily_corner = service.true_corner
    receipt = fetch(variables=["tmax", "tmin"])
    assert_is(receipt, grid)
    survey = receipt.origin.survey
    assert survey.drawn_off_by_degrees == ((-0.5, 0.5) if offset else (0, 0))
    assert survey.county_mean_gap_kelvin < 0.05 and receipt.origin.shift_degrees == (0, 0)
    assert fetch(cell_positions="as_published").origin.shift_degrees == survey.drawn_off_by_degrees


def test_only_what_is_absent_is_fetched_and_nothing_needs_no_sign_in(service, fetch):
    fetch(2012, 2013)
    service.pixel_requests.clear()
    fetch(2012, 2014)
    fetch(variables=["tmax", "rain"])
    assert years_asked(service) == [f"20140101_{HIGH}", "20120101_total_precipitation"]
    service.seen.clear()
    fetch(2013, 2014, outlines=PLAINS[2:4], key_file="absent.json")
    assert not service.seen


def test_two_jobs_at_once_fetch_a_year_once(service, options):
    def job(variables):
        return era5.fetch(options, regions_of(PLAINS), variables, 2012, 2012, Path())

    with ThreadPoolExecutor() as pool:
        list(pool.map(job, [["tmax"], ["tmax", "tmin"]]))
    assert len(years_asked(service)) == 2


def test_hours_fill_in_after_the_daily_collection_ends_and_where_it_has_a_hole(
    service, grid, fetch
):
    service.missing, service.disagreement = [(DAILY, "2020-03-03")], 0
    service.max_values = 24 * 20 * CELLS
    receipt = fetch(2020, variables=["tmin"])
    assert_is(receipt, grid)
    assert loaded(receipt)["tmin"].attrs["days_from_hourly"] == 1 + 175


@pytest.mark.parametrize(("collection", "daily"), [("era5", DAILY), ("era5_land", list(BANDS)[1])])
def test_rain_and_dew_point_come_from_days_and_hours(service, grid, fetch, collection, daily):
    service.missing = [(daily, day) for day in ("2012-01-01", "2012-06-05", "2012-12-31")]
    receipt = fetch(variables=["rain", "dew_point"], collection=collection)
    assert_is(receipt, grid, within=1e-4)
    assert [piece.units for piece in loaded(receipt).values()] == ["mm", "K"]


@pytest.mark.parametrize("variable", ["rain", "dew_point", "tmax"])
def test_a_masked_hour_never_shortens_a_day(service, fetch, variable):
    service.missing = [(DAILY, "2012-05-05")]
    service.masked_hours = {pd.Timestamp("2012-05-05 01:00"): (6, 12)}
    message = f"masked cell for {variable} on 2012-05-05 at latitude 38, longitude -100. A day made"
    with pytest.raises(InputError, match=message):
        fetch(variables=[variable])
    assert not kept()


def test_an_image_without_the_band_does_not_count(service, grid, fetch):
    service.missing = [(DAILY, "2012-05-05")]
    service.without_rain.add(pd.Timestamp("2012-05-05 03:00"))
    with pytest.raises(InputError, match="lacks rain at 2012-05-05 03:00 UTC, and has 23 of the"):
        fetch(variables=["rain"])
    assert_is(fetch(variables=["dew_point"]), grid, within=1e-4)


def test_the_receipt_has_the_year_of_the_download(fetch):
    (path,) = fetch().raw_files
    os.utime(path, (0, pd.Timestamp("2024-06-01").timestamp()))
    assert fetch().origin.download_year == 2024


def test_local_days_come_from_hours_which_need_no_shift(service, grid, fetch):
    # Six hours east of Greenwich, 21:00 UTC is in the next day, and 10:00 UTC in the same.
    service.disagreement = 0
    receipt = fetch(utc_offset_hours=6, cell_positions="as_published")
    found = loaded(receipt)["tmax"]
    np.testing.assert_array_equal(found, grid[HIGH].shift(time=1).sel(found.coords))
    assert receipt.origin.shift_degrees == (0, 0)


def test_era5_land_may_mask_the_sea(service, grid, fetch):
    service.sea = np.zeros(grid[HIGH].shape[1:], bool)
    service.sea[-6:, 10:14] = True  # A whole region lies in it.
    assert_is(fetch(collection="era5_land"), grid.where(~service.sea))


def test_regions_anywhere_get_a_box_of_their_own(service, options, fetch):
    day = invent_grid(pd.DatetimeIndex(["2012"]), np.arange(90.0, -91, -1), np.arange(-180.0, 180))
    service.first_cell = (0, 0)
    service.extremes = [np.broadcast_to(day[band], (400, 181, 360)) for band in (HIGH, LOW)]
    fiji = shapely.MultiPolygon(
        [shapely.box(178.2, -17.8, 180, -16.2), shapely.box(-180, -17, -179.4, -16.2)]
    )
    for outline, longitudes in [
        (fiji, [178, 179, -180, -179]),
        # This is smaller than the server's pixels.
        (shapely.box(7.41, 43.72, 7.412, 43.722), [7, 8]),
        (shapely.box(20, -90, 50, -70), range(20, 51)),  # This is too large for the server's mean.
    ]:
        receipt = fetch(outlines=[outline])
        found = loaded(receipt)["tmax"]
        assert found.longitude.values.tolist() == list(longitudes)
        np.testing.assert_array_equal(found[9], day[HIGH][0].sel(found[9].drop_vars("time").coords))
    assert max(service.widths) == 31

    service.max_values = 20_000  # This is a third of one day's map.
    globe = era5.global_day(options, "tmax", datetime.date(2012, 6, 21), receipt.origin)
    np.testing.assert_array_equal(globe, day[HIGH][0, 1:-1] - np.float32(273.15))


def test_a_large_window_is_split_to_fit_the_limit(service, grid, fetch, monkeypatch):
    monkeypatch.setattr(
        "heatwave_econ.sources.weather.earthengine.service.MAX_REQUEST_VALUES", 9000
    )
    assert_is(fetch(), grid)
    assert max(map(len, service.pixel_requests)) == 9000 // CELLS


@pytest.mark.parametrize("refusal", ["memory", "time", "capacity", "aggregations", "size", None])
def test_a_heavy_request_is_split_as_often_as_it_takes(service, grid, fetch, refusal):
    service.max_values, service.when_heavy = 50 * CELLS, REFUSALS.get(refusal)
    timeout = 60 if refusal else 0.7
    assert_is(fetch(2012, 2013, retries=0, parallel_requests=1, timeout_seconds=timeout), grid)
    assert 3 <= service.refused <= 4  # The second year starts from what the first has found.


@pytest.mark.parametrize("refusal", ["restricted", "crowded"])
def test_fewer_requests_are_sent_when_the_service_asks(service, grid, fetch, refusal, capsys):
    service.slots, service.when_crowded = threading.Semaphore(1), REFUSALS[refusal]
    service.delay = 0.1
    assert_is(fetch(2012, 2015, retries=0), grid)
    assert 0 < service.refused <= (3 if refusal == "restricted" else 6)
    assert capsys.readouterr().err.count("Restricted Mode") == (refusal == "restricted")


def test_restricted_mode_is_heeded_before_any_refusal(service, fetch, capsys, recwarn):
    service.slots, service.delay = threading.Semaphore(1), 0.05
    service.reply_headers = {"X-Earth-Engine-Quota-Status": "parallelism_restricted=true"}
    fetch(2012, 2014)
    assert not service.refused and capsys.readouterr().err.count("Restricted Mode") == 1
    assert not [warning for warning in recwarn if "restricted" in str(warning.message)]


@pytest.mark.parametrize("fault", [429, 500, "cut", "html"])
def test_a_passing_fault_ends_in_the_same_weather(service, grid, fetch, fault):
    service.faults = [*PREFLIGHT, fault, fault]
    assert_is(fetch(), grid)
    assert not service.faults


@pytest.mark.parametrize(
    ("setup", "changes", "message"),
    [
        ({"faults": [*PREFLIGHT, 403]}, {}, "403.*registered for Earth Engine"),
        ({"faults": [*PREFLIGHT, 500, 500, 500]}, {}, "500.*Run again later"),
        ({"faults": ["html"] * 3}, {}, "web page"),
        (
            {"faults": [Refusal(f"{'Off. ' * 40}See {LINK} now.", 403)]},
            {},
            r"project=1234567890 now",
        ),
        ({"faults": [Refusal(f"{TOKEN} is no token.", 400)]}, {}, r"400: \.\.\. is no token"),
        ({"faults": [Refusal(*REFUSALS["restricted"])] * 4}, {}, "Restricted Mode.*next month"),
        ({"max_values": 0}, {}, "memory limit.*Run again later"),
        ({"faults": ["html"] * 3, "faulty": "discovery"}, {}, "could not sign in"),
        ({"faults": [400], "faulty": "token"}, {}, "earthengine authenticate"),
        (
            {"missing": [(DAILY, "2012-05-05"), (HOURLY, "2012-05-05 03:00")]},
            {},
            "23 of the 24 hours of 2012-05-05",
        ),
        (
            {"masked": {pd.Timestamp("2012-02-02"): (6, 12)}},
            {},
            "masked cell for tmax on 2012-02-02 at latitude 38, longitude -100",
        ),
        ({"error_in_means": 1}, {}, r"region mean differs by 1\.0"),
        ({"first_cell": (0, 0)}, {}, "as_published"),
        ({}, {"first": 2020, "last": 2021}, r"2021-12-31\. Change years"),
        ({}, {"project": "other"}, "the project other is registered"),
        ({}, {"key_file": None}, "Not signed in"),
        ({}, {"key_file": "absent.json"}, "key_file"),
    ],
)
def test_a_lasting_fault_is_explained_and_nothing_is_kept(service, fetch, setup, changes, message):
    vars(service).update(setup)
    with pytest.raises(InputError, match=message):
        fetch(**changes)
    assert not kept() and not service.faults


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("cut", r"connection to 127\.0\.0\.1:\d+ failed.*Check the network"),
        (503, "token server did not answer.*Check the network"),
        (Refusal(f"{REFRESH_TOKEN} has expired"), "refused.*earthengine authenticate"),
    ],
)
def test_a_token_server_in_trouble_is_not_a_missing_sign_in(
    service, fetch, tmp_path, monkeypatch, fault, message
):
    monkeypatch.setattr("ee.oauth.TOKEN_URI", service.sign_in_user(tmp_path)["STAND_IN_TOKEN_URI"])
    # Google's client sleeps between its own retries.
    monkeypatch.setattr("time.sleep", lambda _: None)
    service.faulty, service.faults = "token", [fault] * 99
    with pytest.raises(InputError, match=message) as error:
        fetch(key_file=None)
    assert REFRESH_TOKEN not in str(error.value)


@pytest.mark.parametrize("status", [403, 404, 500])
def test_a_password_in_the_address_reaches_no_message(service, fetch, status):
    service.faulty, service.faults = "discovery", [status] * 9
    with pytest.raises(InputError, match="could not sign in") as error:
        fetch(url=service.url.replace("//", "//me:hunter2@"))
    assert "hunter2" not in str(error.value)


def test_celsius_is_not_kept_as_kelvin(service, fetch):
    service.extremes = [values - 273 for values in service.extremes]
    with pytest.raises(InputError, match=r"sent [-\d.]+ K"):
        fetch()
    assert not kept()


def test_cells_that_could_not_be_placed_never_pass_for_placed(service, fetch):
    service.first_cell = (0, 0)
    assert not fetch(cell_positions="as_published").origin.survey.alignment_is_clear
    with pytest.raises(InputError, match="could not be placed"):
        fetch()


def test_a_download_of_format_1_is_used_untouched_and_a_later_format_refused(service, grid, fetch):
    folder = Path("data/downloads/earthengine/era5_utc+0/-105_32_-91_44")
    folder.mkdir(parents=True)
    window = {"west": -105.5, "north": 44.5, "step": 1.0, "width": 15, "height": 13}
    found = {"alignment_is_clear": True, "alignment_gap_kelvin": 0, "county_mean_gap_kelvin": 0}
    survey = {"format_version": 1, "window": window, "drawn_off_by_degrees": [-0.5, 0.5], **found}
    (folder / "grid.json").write_text(json.dumps(survey))
    tmax = grid[HIGH].sel(time="2012", longitude=slice(-105, None)).assign_attrs(units="K")
    xr.Dataset({"tmax": tmax}, attrs={"format_version": 1}).to_netcdf(folder / "tmax_2012.nc")
    before = {path: path.stat().st_mtime_ns for path in folder.iterdir()}

    assert_is(fetch(key_file=None), grid)
    assert not service.seen
    assert loaded(fetch(2012, 2013)).sizes == {"time": 731, "latitude": 13, "longitude": 15}
    assert before == {path: path.stat().st_mtime_ns for path in before}
    xr.Dataset({"tmax": tmax}, attrs={"format_version": 2}).to_netcdf(folder / "tmax_2012.nc")
    with pytest.raises(InputError, match="format version 2"):
        fetch()
