"""The unmodified Icechunk client reads a store of Earthmover's layout over HTTP."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from support.bare_regions import regions_of
from support.open_store import AXES, Bucket, change_store, write_store

from heatwave_econ.config.load import defaults
from heatwave_econ.config.weather import OpenEra5Weather
from heatwave_econ.core.errors import InputError
from heatwave_econ.sources.weather import era5_open
from heatwave_econ.sources.weather.earthmover.layout import Layout

HOURS = pd.date_range("2010-12-30", "2013-01-02", freq="h")
pytestmark = pytest.mark.filterwarnings("ignore:Numcodecs codecs")

ALL = ["tmax", "tmin", "rain", "dew_point"]
CHUNKS = (8736, 4, 4)  # Tiles of 1° keep the store small.
AXIS_CHUNKS = 3  # These are read before any weather.
LONDON, KENT = shapely.box(-0.6, 51.3, 0.3, 51.7), shapely.box(0.4, 51.2, 0.8, 51.4)
FIJI = shapely.MultiPolygon(
    [shapely.box(179.5, -16.8, 180, -16.2), shapely.box(-180, -16.8, -179.6, -16.2)]
)


def invent_hours(north, west, width):
    rng, shape = np.random.default_rng(west), (len(HOURS), 4, width)
    fields = {
        "t2m": 285 + 6 * rng.standard_normal(shape, np.float32),
        "d2m": 255 + rng.standard_normal(shape, np.float32),
        "tp": rng.random(shape, np.float32) ** 8 / 1000,
    }
    axes = HOURS, north - np.arange(4) / 4, west + np.arange(width) / 4
    return xr.Dataset({k: (AXES, v) for k, v in fields.items()}, dict(zip(AXES, axes, strict=True)))


@pytest.fixture(scope="module")
def patches():
    return [invent_hours(52, 359, 4), invent_hours(52, 0, 4), invent_hours(-16, 179, 8)]


@pytest.fixture(scope="module")
def original(patches, tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    return folder, write_store(folder, patches, chunks=CHUNKS)


@pytest.fixture
def bucket(original, tmp_path):
    with Bucket(shutil.copytree(original[0], tmp_path / "store")) as bucket:
        yield bucket


@pytest.fixture
def fetch(bucket, tmp_path, monkeypatch, no_waiting):
    monkeypatch.chdir(tmp_path)
    usual = defaults()["dataset_defaults"]["weather"]["era5_open"]
    usual = usual | {"source": "era5_open", "url": bucket.address, "retries": 2}

    def fetch(first=2011, last=None, variables=("tmax",), outlines=(KENT,), **changes):
        options = OpenEra5Weather(**usual | changes)
        assert urlsplit(options.url).hostname == "127.0.0.1"
        regions = regions_of(outlines)
        return era5_open.fetch(options, regions, list(variables), first, last or first, tmp_path)

    return fetch


def loaded(receipt):
    return xr.merge(
        xr.concat(map(xr.load_dataarray, paths), "time") for paths in receipt.files.values()
    )


def assert_right(receipt, patch, offset=0):
    found = loaded(receipt)
    local = patch.rename(valid_time="time").assign_coords(
        time=HOURS + pd.Timedelta(hours=offset), longitude=(patch.longitude + 180) % 360 - 180
    )
    for variable in found:
        field = local[{"rain": "tp", "dew_point": "d2m"}.get(variable, "t2m")]
        hours = (field.shift(time=-1) * 1000 if variable == "rain" else field).sel(
            time=slice(*(str(year) for year in found.time.dt.year.values[[0, -1]]))
        )
        how = {"tmax": "max", "tmin": "min", "rain": "sum", "dew_point": "mean"}[variable]
        expected = getattr(np, how)(hours.to_numpy().reshape(-1, 24, *hours.shape[1:]), axis=1)
        ours = found[variable].sel(latitude=local.latitude, longitude=local.longitude)
        np.testing.assert_allclose(ours, expected, rtol=0 if how in ("max", "min") else 1e-6)


def weather_chunks(bucket):
    """The axes' chunks are small."""
    sent = [bucket.folder / "chunks" / Path(path).name for path in bucket.chunks_sent()]
    return [path for path in sent if path.stat().st_size > 100_000]


@pytest.mark.parametrize("offset", [0, -6])
def test_days_are_right_across_chunks_years_and_greenwich(fetch, patches, original, offset):
    receipt = fetch(2011, 2012, ALL, [LONDON], utc_offset_hours=offset)
    assert_right(receipt, patches[0], offset)
    assert_right(receipt, patches[1], offset)
    assert (receipt.origin.snapshot, receipt.origin.collection) == (original[1], "era5")


def test_only_chunks_that_touch_the_regions_are_read(bucket, fetch, patches, capsys):
    receipt = fetch(outlines=[KENT, FIJI], utc_offset_hours=12)
    assert_right(receipt, patches[1], 12)
    assert_right(receipt, patches[2], 12)
    assert len(weather_chunks(bucket)) == len(set(weather_chunks(bucket))) == 3 * 2
    assert "Fetching 6 chunks" in capsys.readouterr().err
    assert loaded(fetch(2012, outlines=[FIJI])).sizes["longitude"] == 8


def test_no_chunk_is_fetched_twice_whatever_is_added(bucket, fetch, patches):
    fetch()
    fetch(variables=["tmin"])
    assert len(weather_chunks(bucket)) == 2
    fetch(2011, 2012)
    fetch(variables=["rain"])
    receipt = fetch(2011, 2012, ["tmax", "rain"], [LONDON])
    assert_right(receipt, patches[0])
    assert_right(receipt, patches[1])
    assert len(weather_chunks(bucket)) == len(set(weather_chunks(bucket))) == 2 * 2 * 2
    assert not list(Path("data").rglob("t2m_1_*.npy"))  # All its days are in pieces.
    bucket.seen.clear()
    assert_right(fetch(2012, variables=["rain", "tmin"]), patches[1])
    assert not bucket.seen


def test_a_download_keeps_to_its_snapshot(bucket, fetch, patches, original):
    def warm(group):
        group["t2m"][:, 152:156, :4] += 1

    fetch()
    newest = change_store(bucket.folder, warm)
    receipt = fetch(2011, 2012, outlines=[LONDON])
    assert receipt.origin.snapshot == original[1]
    assert_right(receipt, patches[1])
    assert_right(fetch(snapshot=newest), patches[1] + np.float32(1))
    for years, snapshot in (((2012, 2013), None), ((2011, 2011), "0" * 20)):
        with pytest.raises(InputError, match=f"weather.snapshot to the newest, {newest}"):
            fetch(*years, snapshot=snapshot)


@pytest.mark.parametrize("faulty", ["/chunks/", "/manifests/"])
@pytest.mark.parametrize("fault", [429, 500, "stall", "cut", "html"])
def test_a_passing_fault_ends_in_the_same_weather(bucket, fetch, patches, faulty, fault, capfd):
    bucket.faulty, bucket.faults = faulty, [None] * AXIS_CHUNKS * (faulty == "/chunks/") + [fault]
    assert_right(fetch(timeout_seconds=0.5 if fault == "stall" else 60, retries=5), patches[1])
    assert not bucket.faults and "icechunk" not in capfd.readouterr().err


@pytest.mark.parametrize(
    ("fault", "message"),
    [(403, "AccessDenied.*weather.url"), ("stall", "no answer in time.*run again")],
)
def test_a_lasting_fault_is_explained_and_the_download_resumes(
    bucket, fetch, patches, fault, message
):
    bucket.faults = [None] * (AXIS_CHUNKS + 1) + [fault] * 9
    with pytest.raises(InputError, match=f"Could not read tp from {bucket.address}.*{message}"):
        fetch(variables=["rain"], parallel_requests=1, timeout_seconds=1, retries=0)
    bucket.seen.clear()
    bucket.faults = []
    assert_right(fetch(variables=["rain"]), patches[1])
    assert len(weather_chunks(bucket)) == 1


def rechunk(group):
    old = group["t2m"]
    group.create_array(
        "t2m",
        shape=old.shape,
        chunks=(1, 721, 1440),
        dtype="f4",
        dimension_names=AXES,
        attributes=dict(old.attrs),
        overwrite=True,
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda group: group.__delitem__("t2m"), "has no single/temporal/t2m"),
        (lambda group: group["t2m"].attrs.put({"units": "degC"}), "is in degC, not K"),
        (lambda group: group["t2m"].attrs.update(scale_factor=2), "packed"),
        (lambda group: group["latitude"].__setitem__(..., np.linspace(-90, 90, 721)), "90 to -90"),
        (lambda group: group["longitude"].__setitem__(0, -180), "0 to 360"),
        (lambda group: group["valid_time"].__setitem__(9, 0), "hour by hour"),
        (lambda group: group["valid_time"].attrs.put({}), "hour by hour"),
        (lambda group: group["status/t2m"].__setitem__(49, 101), "unsound at 2011-01-01 01:00"),
        (rechunk, r"chunks of \(1, 721, 1440\)"),
    ],
)
def test_another_layout_is_refused_before_any_weather_is_read(bucket, fetch, change, message):
    change_store(bucket.folder, change)
    with pytest.raises(InputError, match=message):
        fetch()
    assert not weather_chunks(bucket) and not list(Path("data").rglob("*.json"))


def test_what_the_store_lacks_is_refused(bucket, fetch):
    with pytest.raises(InputError, match="runs from 2010-12-30 00:00 to 2013-01-02 00:00"):
        fetch(2010)
    with pytest.raises(InputError, match="masked cell for rain on 2011-01-01 at latitude 11"):
        fetch(variables=["rain"], outlines=[shapely.box(10.2, 10.2, 10.4, 10.4)])
    with pytest.raises(InputError, match=r"Could not open .*weather\.url") as error:
        fetch(url=bucket.address.replace("//", "//me:hunter2@") + "3")
    assert "hunter2" not in str(error.value) and not list(Path("data").rglob("*.nc"))


@pytest.mark.parametrize("fill", [np.nan, 0, -9999])
def test_an_hour_that_was_never_written_spoils_its_day(fetch, patches, tmp_path, fill):
    holed = patches[1][["t2m"]].copy(deep=True)
    holed["t2m"].loc["2011-07-01 15:00", 51.5, 0.5] = fill
    write_store(tmp_path / "holed", [holed], chunks=CHUNKS, fill=fill)
    message = "masked cell for tmax on 2011-07-01 at latitude 51.5, longitude 0.5"
    with Bucket(tmp_path / "holed") as bucket, pytest.raises(InputError, match=message):
        fetch(url=bucket.address)
    assert not list(Path("data").rglob("*.nc"))


@given(st.floats(-180, 179), st.floats(-90, 89), st.floats(0.01, 30), st.sampled_from([7, 12]))
def test_the_tiles_are_those_of_the_cells_that_an_outline_touches(west, south, size, side):
    outline = shapely.box(west, south, min(west + size, 180), min(south + size, 90))
    sizes = {"chunk_hours": 8736, "chunk_rows": side, "chunk_columns": side}
    layout = Layout(snapshot="", first_hour=HOURS[0], hours=1, step=1, **sizes)
    rows, columns = np.mgrid[:181, :360].reshape(2, -1)
    west, south, east, north = outline.bounds
    is_touched = (90.5 - rows >= south) & (89.5 - rows <= north)
    is_touched &= sum((x + 0.5 >= west) & (x - 0.5 <= east) for x in (columns, columns - 360)) > 0
    tiles = layout.tiles_touching(np.array([outline]))
    assert set(tiles) == set(
        zip(rows[is_touched] // side, columns[is_touched] // side, strict=True)
    )
    window = layout.window_of(tiles)
    for tile in tiles:
        (in_rows, in_columns), place = layout.cells_of(tile), layout.place_in(window, tile)
        assert (90 - window.latitude[place[0]]).tolist() == list(in_rows)
        assert (window.longitude[place[1]] % 360).tolist() == list(in_columns)
