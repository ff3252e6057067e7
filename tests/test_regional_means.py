"""The store's weather becomes features by region."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import heatwave_econ as he
from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.core.days import Days
from heatwave_econ.core.origin import WeatherOrigin
from heatwave_econ.io.store import Store, create_store, open_store
from heatwave_econ.io.stored_levels import read_levels, write_levels
from heatwave_econ.measures.aggregate import measure_regions, monthly_normals
from heatwave_econ.measures.shares import join_levels, mean_rates, tile_of

DATES, PLACES = pd.date_range("1998", "2001-12-31"), 150
YEARS, SEASONS = {"first": 2000, "last": 2001}, {"winter": [12, 2]}
SPELLS = {"baseline_years": 2, "window_days": 5, "measures": "days", "below": {"tmin": 12}}
INDICES = {
    "dd": {"kind": "degree_days", "edges": [10, 29]},
    "spl": {"kind": "spline", "knots": [10, 15, 20, 25], "season": "winter"},
    "poly": {"kind": "polynomial", "season": "winter"},
    "wet": {"kind": "total", "degree": 2, "season": "winter"},
}
MEASURES = measures_with(years=YEARS, heatwaves=SPELLS, seasons=SEASONS, indices=INDICES)
# Region b lies in two blocks of the store, and shares a place with a.
SHARES = pd.DataFrame(
    {"region": list("aabbc"), "column": [3, 90, 90, 140, 149], "share": [0.25, 0.75, 0.5, 0.5, 1]}
)
MATRIX = SHARES.pivot_table("share", "region", "column", fill_value=0)


@pytest.fixture(scope="module")
def daily():
    rng, shape = np.random.default_rng(0), (len(DATES), PLACES)
    low = rng.normal(12, 4, shape)
    weather = {
        "tmax": low + rng.uniform(1, 18, shape),
        "tmin": low,
        "rain": rng.gamma(0.3, 9, shape),
    }
    data = {name: (("time", "column"), values.astype("f4")) for name, values in weather.items()}
    return xr.Dataset(data, {"time": DATES})


@pytest.fixture(scope="module")
def store(daily, tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "daily.nc"
    with create_store(path, list(daily), Days(1998, 2001), np.arange(PLACES)) as new:
        for name, values in daily.items():
            new.write_days(name, 0, values.to_numpy())
        new.finish(np.ones(PLACES, bool), WeatherOrigin())
    with open_store(path) as opened:
        yield opened


def by_place(daily, time="year"):
    spells = he.heatwaves(daily, years=YEARS, time=time, **SPELLS)
    return spells.merge(he.indices(daily, INDICES, years=YEARS, time=time, seasons=SEASONS))


def averaged(data):
    return data.isel(column=MATRIX.columns).map(lambda values: values @ xr.DataArray(MATRIX))


@pytest.mark.parametrize("level", ["cell", "region", "county"])
def test_a_region_is_its_places_before_or_after_measuring(daily, store, level):
    expected = (
        averaged(by_place(daily)) if level == "cell" else by_place(averaged(daily).astype("f4"))
    )
    expected["wet_2"] = expected["wet"] ** 2
    levels, _ = measure_regions(store, SHARES, MEASURES, level=level)
    assert levels.catalogue.names == list(expected)
    np.testing.assert_allclose(levels.values, expected.to_array().transpose(..., "region", "year"))


@pytest.mark.parametrize("level", ["cell", "region"])
def test_months_are_measured_in_tiles_and_stored(daily, store, level, tmp_path):
    measures = measures_with(**{**MEASURES.model_dump(), "time": "month"})
    for tile in range(2):
        levels, _ = measure_regions(store, tile_of(SHARES, tile, 2), measures, level=level)
        write_levels(levels, tmp_path / str(tile))
    levels = join_levels([read_levels(tmp_path / str(tile)) for tile in range(2)])

    if level == "cell":
        expected = averaged(by_place(daily, "month"))
    else:
        expected = by_place(averaged(daily).astype("f4"), "month")
    expected["wet_2"] = expected["wet"] ** 2
    table = levels.tidy().set_index(["region", "year", "month"])
    pd.testing.assert_frame_equal(table, expected.to_dataframe(table.index.names).astype(float))
    np.testing.assert_allclose(levels.histograms["poly"].days.sum(axis=1), 90.5, 1e-3)


@pytest.mark.parametrize("level", ["cell", "region"])
def test_the_days_beneath_a_curve_are_counted_and_stored(daily, store, level, tmp_path):
    levels, _ = measure_regions(store, SHARES, MEASURES, level=level)
    write_levels(levels, tmp_path / "features.parquet")
    found = read_levels(tmp_path / "features.parquet").histograms["poly"]

    in_winter = DATES.month.isin([12, 1, 2]) & (DATES >= "1999-12") & (DATES < "2001-03")
    winter = daily.sel(time=in_winter)
    if level == "region":
        winter = averaged(winter).astype("f4")
    tmean = ((winter["tmax"] + winter["tmin"]) / 2).transpose(..., "time")
    days = np.array([np.histogram(series, found.edges)[0] / 2 for series in tmean.to_numpy()])
    expected = MATRIX @ days[MATRIX.columns] if level == "cell" else days
    np.testing.assert_allclose(found.days, expected, rtol=1e-3)
    assert list(pd.read_parquet(tmp_path / "features.parquet"))[2:] == levels.catalogue.names


def test_no_result_depends_on_the_bands_that_regions_are_averaged_in(store, monkeypatch):
    columns = np.random.default_rng(0).integers(0, PLACES, 600)
    ids = [f"r{i // 2:03d}" for i in range(600)]
    shares = pd.DataFrame({"region": ids, "column": columns, "share": 0.5})
    whole, rates = measure_regions(store, shares, MEASURES, level="region")
    monkeypatch.setattr("heatwave_econ.measures.aggregate._DAYS_IN_A_BAND", 1)
    banded, their_rates = measure_regions(store, shares, MEASURES, level="region")
    pd.testing.assert_frame_equal(whole.tidy(), banded.tidy(), check_exact=True)
    pd.testing.assert_frame_equal(rates, their_rates, check_exact=True)


def test_each_block_is_read_once_and_only_for_the_features_wanted(store, monkeypatch):
    reads, read_block = [], Store.read_block
    monkeypatch.setattr(Store, "read_block", lambda *a: reads.append(a[1:3]) or read_block(*a))
    whole, _ = measure_regions(store, SHARES, MEASURES, level="cell")
    assert sorted(reads) == [(v, block) for v in ("rain", "tmax", "tmin") for block in (0, 1)]

    reads.clear()
    wanted = ["tmax_p95_w5_d3_moving_days", "wet_2"]
    some, _ = measure_regions(store, SHARES, MEASURES, level="cell", only=wanted)
    pd.testing.assert_frame_equal(some.tidy(), whole.tidy()[["region", "year", *wanted]])
    assert {variable for variable, _ in reads} == {"rain", "tmax"}


@pytest.mark.parametrize(
    "measures", [MEASURES, MEASURES.changed(heatwaves=None)], ids=["all", "indices"]
)
def test_no_result_depends_on_the_tiles(store, measures):
    def joined(tiles):
        shares = (tile_of(SHARES, tile, tiles) for tile in range(tiles))
        parts = [measure_regions(store, own, measures, level="cell") for own in shares]
        levels, rates = map(list, zip(*parts, strict=True))
        return join_levels(levels), mean_rates(rates)

    (levels, rates), (others, their_rates) = joined(1), joined(5)
    pd.testing.assert_frame_equal(levels.tidy(), others.tidy(), check_exact=True)
    pd.testing.assert_frame_equal(rates, their_rates, check_exact=True)
    assert list(others.histograms) == ["dd", "spl", "poly"]
    assert others.histograms["spl"] is others.histograms["poly"]
    for group, histogram in levels.histograms.items():
        np.testing.assert_array_equal(histogram.days, others.histograms[group].days)
    assert list(rates) == ["month", *measures.hot_day_rules]
    assert len(measures.hot_day_rules) == 8 * bool(measures.heatwaves)


def test_normals_are_means_over_the_baseline(daily, store):
    july = averaged(daily.sel(time=(DATES.month == 7) & (DATES.year < 2000))).mean("time")
    normals = monthly_normals(store, SHARES, MEASURES)
    np.testing.assert_allclose(normals[["tmax_07", "tmin_07", "rain_07"]].T, july.to_array(), 1e-6)
