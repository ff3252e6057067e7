"""Test plain downloads and nClimGrid against servers on loopback."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from support.bare_regions import regions_of
from support.noaa import nclimgrid_files
from support.server import Server

from heatwave_econ.config.weather import Downloads, NclimgridWeather
from heatwave_econ.core.errors import InputError
from heatwave_econ.io.download import NotData, download
from heatwave_econ.sources.provenance import describe_files
from heatwave_econ.sources.us import nclimgrid

CSV = b"DATE,CPIAUCSL\n" + b"2019-01-01,250\n" * 50
QUICK = Downloads(timeout_seconds=0.3, retries=2)
SECRET = "hunter2"


@pytest.fixture
def server():
    with Server({"/cpi.csv": CSV, "/a.zip": CSV}) as server:
        yield server


@pytest.mark.parametrize("fault", [429, 500, "stall", "cut", "html"])
def test_a_passing_fault_is_retried_and_the_file_never_fetched_again(
    server, tmp_path, no_waiting, fault
):
    server.faults = [fault, fault]
    for _ in range(2):
        download(f"{server.url}/cpi.csv", tmp_path / "cpi.csv", QUICK)
    assert (tmp_path / "cpi.csv").read_bytes() == CSV and len(server.seen) == 3


@pytest.mark.parametrize(
    ("name", "fault", "requests", "reason"),
    [
        ("cpi.csv", 403, 1, "answered 403. The site may block this network"),
        ("gone.csv", None, 1, "answered 404. Check the address"),
        ("cpi.csv", 500, 3, "answered 500. Run again later"),
        ("cpi.csv", "html", 3, "error page"),
        ("cpi.csv", "cut", 3, "connection failed"),
        ("cpi.csv", "stall", 3, "no answer within timeout_seconds, 0.3. The site may block"),
        ("a.zip", None, 3, "not a whole zip"),
    ],
)
def test_a_lasting_fault_keeps_nothing_and_says_where_to_put_the_file(
    server, tmp_path, no_waiting, name, fault, requests, reason
):
    server.faults = [fault] * 9
    url = f"{server.url}/{name}?api_key={SECRET}".replace("//", f"//me:{SECRET}@")
    with pytest.raises(
        InputError, match=f"{server.url}/{name}.*{reason}.*by hand as {tmp_path / name}"
    ) as error:
        download(url, tmp_path / name, QUICK)
    assert len(server.seen) == requests and not list(tmp_path.iterdir())
    assert SECRET not in str(error.value)


@pytest.mark.parametrize(("has_answered", "requests"), [(False, 2), (True, 4)])
def test_a_silent_site_is_given_up_within_the_minute(
    server, tmp_path, no_waiting, monkeypatch, has_answered, requests
):
    # A timeout of 21 seconds and the minute are both made a hundred times shorter.
    monkeypatch.setattr("heatwave_econ.io.download.GIVE_UP_SECONDS", 0.6)
    server.faults, options = ["stall"] * 9, Downloads(timeout_seconds=0.21, retries=3)
    with pytest.raises(InputError, match="may block this network"):
        download(f"{server.url}/cpi.csv", tmp_path / "cpi.csv", options, has_answered=has_answered)
    assert len(server.seen) == requests


def test_the_record_of_a_source_has_no_secret(tmp_path):
    (tmp_path / "cpi.csv").write_bytes(CSV)
    url = f"https://me:{SECRET}@example.org/cpi.csv?key={SECRET}"
    [record] = describe_files("cpi", url, [tmp_path / "cpi.csv"])
    assert (record.origin, record.bytes) == ("https://example.org/cpi.csv?key=...", len(CSV))


def test_a_server_that_asks_for_a_wait_gets_it(server, tmp_path, no_waiting, monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    server.faults, server.reply_headers = [429], {"Retry-After": 90}
    download(f"{server.url}/cpi.csv", tmp_path / "cpi.csv", QUICK)
    assert waits == [90]


def test_a_file_over_the_limit_is_refused_by_its_stated_size(server, tmp_path):
    server.files["/big.csv"], server.reply_headers = CSV * 2000, {"Content-Length": 6 * 10**9}
    with pytest.raises(InputError, match="limit of 5 GB"):
        download(f"{server.url}/big.csv", tmp_path / "big.csv", QUICK)


def test_a_wrong_address_or_a_disk_fault_is_not_blamed_on_the_server(server, tmp_path):
    with pytest.raises(InputError, match=r"InvalidURL.*Check the address"):
        download("http://127.0.0.1:port/cpi.csv", tmp_path / "cpi.csv", QUICK)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Check the disk"):
        download(f"{server.url}/cpi.csv", tmp_path / "file" / "cpi.csv", QUICK)


@pytest.mark.parametrize(
    "data", [CSV.replace(b"\n", b"\r"), b'{"type":"FeatureCollection","features":[{"error":1}]}']
)
def test_a_small_file_without_line_feeds_is_data(server, tmp_path, data):
    server.files["/small"] = data
    download(f"{server.url}/small", tmp_path / "small", QUICK)
    assert (tmp_path / "small").read_bytes() == data


@pytest.fixture
def noaa():
    def day_of_month(_, dates):
        return np.where(dates == "2000-06-15", -999.99, dates.day)[:, None]

    with Server(nclimgrid_files(["04001", "18511", "11001"], 2000, 2000, day_of_month)) as server:
        yield server


@pytest.fixture
def fetch(noaa, tmp_path, monkeypatch, no_waiting):
    monkeypatch.chdir(tmp_path)

    def fetch(variables, last=2000, shift=True, region="06001"):
        url = f"{noaa.url}?key={SECRET}"
        options = NclimgridWeather(
            source="nclimgrid", shift_tmax=shift, url=url, timeout_seconds=5, retries=4
        )
        regions = regions_of([shapely.box(0, 0, 1, 1)], [region])
        return nclimgrid.fetch(options, regions, variables, 2000, last, Path())

    return fetch


@pytest.mark.parametrize("shift", [True, False])
def test_nclimgrid_codes_fill_values_and_day_shift(noaa, fetch, shift):
    noaa.faults = [500, "cut", "html", 429]
    receipt = fetch(["tmax", "tmin", "rain"], shift=shift)
    tmax, tmin, rain = (
        pd.read_parquet(paths[0]).pivot(index="date", columns="fips")[column]
        for paths, column in zip(
            receipt.files.values(), ["tmax_c", "tmin_c", "rain_mm"], strict=True
        )
    )
    assert set(tmax) == {"06001", "11001", "17001"}  # These are in California, DC and Illinois.
    assert len(tmax) == 366 and tmin.isna().sum().tolist() == [1, 1, 1]
    late = 1 if shift else 31
    assert [table["06001"]["2000-12-31"] for table in (tmax, tmin, rain)] == [late, 31, late]
    assert SECRET not in receipt.model_dump_json()


def test_nclimgrid_fetches_only_the_variable_that_is_new(noaa, fetch):
    fetch(["tmin"])
    assert len(noaa.seen) == 12
    fetch(["tmin", "rain"])
    assert [Path(path).name[:4] for path in noaa.seen[12:]] == ["prcp"] * 13


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"last": 2001}, "404.*preliminary, lower years.last"), ({"region": "FRA"}, "contiguous US")],
)
def test_nclimgrid_refuses_what_it_cannot_give_after_one_request(noaa, fetch, changes, message):
    with pytest.raises(InputError, match=message):
        fetch(["tmin"], **changes)
    assert len(noaa.seen) == 1


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[: data.index(b"cty,11001")], r"lacks counties .*\(17001\)"),
        (lambda data: data.replace(b"cty,11001", b"cty,11003"), "lacks counties"),
        (lambda data: data.replace(b"cty,", b"div,"), "of the kind div, not counties"),
        (lambda data: data[:-40], "not a whole nClimGrid file"),
        (lambda data: data[:-4], "not a whole nClimGrid file"),
        (lambda data: data.replace(b" 9.00", b"99.00"), "impossible value 99"),
        (lambda data: data.replace(b"TMIN", b"TAVG"), "holds tavg of 2000-03, not tmin"),
    ],
)
def test_a_spoilt_month_of_nclimgrid_is_never_used(noaa, fetch, spoil, message):
    name = "/2000/tmin-200003-cty-scaled.csv"
    noaa.files[name] = spoil(noaa.files[name])
    with pytest.raises(InputError, match=message):
        fetch(["tmin"])


def test_the_real_layout_of_nclimgrid(real):
    path, month = real / "formats/tavg-202102-cty-scaled.csv", pd.Period("2021-02")
    table = nclimgrid.read_month(path, "tavg", month, (-95, 65))
    assert table.shape == (28, 3107) and table.notna().all(axis=None)
    counties = gpd.read_file(real / "census/cb_2018_us_county_5m.zip", ignore_geometry=True)[
        "GEOID"
    ]
    contiguous = counties[(counties < "57") & ~counties.str[:2].isin(["02", "15"])]
    assert set(contiguous) ^ set(table) == {"51678"}  # Lexington alone has no row.
    with pytest.raises(NotData, match="holds tavg of 2021-02, not tmax"):
        nclimgrid.read_month(path, "tmax", month, (-95, 65))
