"""Rain may come on its own places, and temperature as a daily mean alone."""

import datetime

import geopandas
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support.weather_inputs import DATES, hourly, regions_of, save, staged, weather

import heatwave_econ as he
from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.config.load import parse
from heatwave_econ.config.weather import FileWeather
from heatwave_econ.core.errors import InputError
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_overlaps, write_overlaps
from heatwave_econ.measures.aggregate import measure_regions, monthly_normals
from heatwave_econ.measures.shares import stored_shares
from heatwave_econ.sections.joint_extremes.maxima import measure_maxima
from heatwave_econ.sections.warming.warmer_weather import WarmerWeather
from heatwave_econ.sources.weather.cell_weights import weigh_store
from heatwave_econ.sources.weather.day_map import day_map
from heatwave_econ.sources.weather.rasters import WeightsFile
from heatwave_econ.sources.weather.staging import find_overlaps, stage_weather
from heatwave_econ.sources.weather.weather_files import WeatherFiles, offers

GRID = weather()
FINE = weather(np.arange(37.75, 40.5, 0.5), np.arange(-101.25, -97.5, 0.5))[["rain"]]
MEAN = GRID[["tmax"]].rename(tmax="tas")
REGIONS = regions_of(a=(-101.3, 38.1, -99.9, 39.4), b=(-99.2, 39.2, -98.1, 40.3))
OUTLINES = geopandas.GeoDataFrame({"region": REGIONS.ids}, geometry=REGIONS.outlines, crs=4326)
YEARS = {"first": 1999, "last": 2000}
HOT = {"hot": {"kind": "days_above", "thresholds": [30]}}
WET = {"wet": {"kind": "days_above", "variable": "rain", "thresholds": [10]}}
OF_MEAN = {"m": {"kind": "mean"}, "bin": {"kind": "bins", "edges": [10, 25]}}
SPELLS = {"baseline_years": 1, "window_days": 15, "measures": "days", "baselines": "fixed"}


def stored(folder, measures, **settings):
    """Take files to a store as the workflow does, and return the overlaps."""
    options = FileWeather(source="file", utc_offset_hours=0, **settings)
    files = WeatherFiles.of_user(options, measures.variables)
    write_overlaps(find_overlaps(files, REGIONS), folder / "overlaps.parquet")
    overlaps = read_overlaps(folder / "overlaps.parquet")
    stage_weather(files, overlaps, REGIONS, *measures.weather_years, folder / "store.nc")
    return overlaps


def features(folder, measures, level="cell", **settings):
    overlaps = stored(folder, measures, **settings)
    with open_store(folder / "store.nc") as store:
        return measure_regions(store, stored_shares(overlaps, store), measures, level=level)[
            0
        ].tidy()


def of_indices(indices):
    return measures_with(years=YEARS, heatwaves=None, indices=indices)


@pytest.mark.parametrize("level", ["cell", "region"])
def test_rain_on_another_grid_gives_what_it_gives_alone(tmp_path, level):
    path = str(save(tmp_path, GRID[["tmax"]], FINE) / "in*")
    both = features(tmp_path, of_indices(HOT | WET), level, path=path)
    for index in (HOT, WET):
        alone = features(tmp_path, of_indices(index), level, path=path)
        pd.testing.assert_frame_equal(both[list(alone)], alone, check_exact=True)


def test_python_averages_merged_grids_each_over_its_own_cells(tmp_path):
    path = str(save(tmp_path, GRID[["tmax"]], FINE) / "in*")
    parts = [he.indices(GRID, HOT, years=YEARS), he.indices(FINE, WET, years=YEARS)]
    found = he.aggregate(xr.merge(parts, join="outer"), OUTLINES)
    expected = features(tmp_path, of_indices(HOT | WET), path=path)
    np.testing.assert_allclose(found.iloc[:, 2:], expected.iloc[:, 2:])


def test_people_weigh_the_cells_of_both_grids(tmp_path):
    measures = of_indices(HOT | WET)
    overlaps = stored(tmp_path, measures, path=str(save(tmp_path, GRID[["tmax"]], FINE) / "in*"))
    (tmp_path / "people.csv").write_text("lat,lon,population\n38.8,-100.7,5\n40.1,-98.3,7\n")
    with open_store(tmp_path / "store.nc") as store:
        weights = weigh_store(
            overlaps, REGIONS, store, WeightsFile(tmp_path / "people.csv", is_population=True)
        )
        maxima = measure_maxima(store, weights, measures).set_index(["region", "year"])
    home = {"latitude": 38.8, "longitude": -100.7, "method": "nearest"}
    rain, tmax = (data.sel(**home).sel(time="2000") for data in (FINE["rain"], GRID["tmax"]))
    assert maxima.loc[("a", 2000), "rain"] == pytest.approx(rain.mean())
    assert maxima.loc[("a", 2000), "highest"] == pytest.approx(tmax.max())


def test_rain_may_be_a_table_beside_a_grid_of_temperature(tmp_path):
    rows = [pd.DataFrame({"region": r, "date": DATES, "rain_mm": FINE.rain[:, 0, 0]}) for r in "ab"]
    pd.concat(rows).to_csv(tmp_path / "rain.csv")
    files = {"tmax": str(save(tmp_path, GRID) / "in0.nc"), "rain": str(tmp_path / "rain.csv")}
    found = features(tmp_path, of_indices(HOT | WET), **files)
    assert found["wet_above_10"].iloc[-1] == (FINE.rain[:, 0, 0].sel(time="2000") > 10).sum()


@pytest.mark.parametrize(("name", "key"), [("tas", "path"), ("TAVG", "path"), ("t2m", "tmean")])
def test_a_daily_mean_alone_gives_every_measure_of_tmean(tmp_path, name, key):
    heatwaves = {**SPELLS, "variables": "tmean", "above": {"tmean": 28}}
    measures = measures_with(years=YEARS, heatwaves=heatwaves, indices=OF_MEAN)
    found = features(
        tmp_path, measures, **{key: str(save(tmp_path, MEAN.rename(tas=name)) / "in*")}
    )
    extremes = GRID.assign(tmax=GRID.tmax.astype(float) + 4, tmin=GRID.tmax.astype(float) - 4)
    for daily in (MEAN, extremes):
        parts = (
            he.heatwaves(daily, years=YEARS, **heatwaves),
            he.indices(daily, OF_MEAN, years=YEARS),
        )
        expected = he.aggregate(xr.merge(parts), OUTLINES)
        np.testing.assert_allclose(found.iloc[:, 2:], expected[found.columns[2:]], rtol=1e-6)


def test_a_daily_mean_is_mapped_and_warmed_but_gives_no_degree_days(tmp_path):
    measures, path = of_indices({"m": OF_MEAN["m"]}), str(save(tmp_path, MEAN) / "in*")
    overlaps = stored(tmp_path, measures, path=path)
    degree_days = {"dd": {"kind": "degree_days", "edges": [10]}}
    with open_store(tmp_path / "store.nc") as store:
        shares, shape = stored_shares(overlaps, store), (12, len(store.places))
        day = datetime.date(2000, 7, 1)
        assert day_map(store, overlaps, shares, "tmax", day, measures.years)[1].variable == "tmean"
        assert list(monthly_normals(store, shares, measures))[1] == "tmean_01"
        rows = pd.DataFrame({"region": [], "year": []})
        weather = WarmerWeather(store, shares, measures, ["m"], rows, "cell")
        [(change, _)] = weather.measured([{"tmax": np.full(shape, 3), "tmin": np.full(shape, 1)}])
        np.testing.assert_allclose(change, 2, atol=1e-4)
        with pytest.raises(InputError, match="daily mean temperature, but no tmax or tmin"):
            measure_regions(store, shares, of_indices(degree_days), level="cell")
    with pytest.raises(InputError, match="daily mean temperature, but no tmax or tmin"):
        he.indices(MEAN, degree_days, years=YEARS)
    options = FileWeather(source="file", utc_offset_hours=0, path=path)
    assert offers(options, "tmean") and not offers(options, "tmax")


def test_the_mean_stays_the_middle_of_the_extremes_where_there_are_both(tmp_path):
    daily = GRID.assign(tas=GRID["tmax"])
    assert list(staged(save(tmp_path, daily)).values) == ["tmax", "tmin"]
    assert list(staged(save(tmp_path, hourly(GRID).rename(t2m="tas"))).values) == ["tmax", "tmin"]
    found = he.indices(daily, m=OF_MEAN["m"], years=2000)["m"].mean()
    assert found == pytest.approx(((GRID.tmax + GRID.tmin) / 2).sel(time="2000").mean())


def test_a_daily_mean_by_region_is_read_from_netcdf_or_a_table(tmp_path):
    series = MEAN.isel(latitude=0, longitude=[0, 1, 2], drop=True).rename(longitude="region")
    series = series.assign_coords(region=["b", "elsewhere", "a"])
    series.to_netcdf(tmp_path / "w.nc")
    series.to_dataframe().to_csv(tmp_path / "w.csv")
    expected = series["tas"].sel(region=["a", "b"], time=slice("1999", None))
    for name in ("w.nc", "w.csv"):
        found = features(tmp_path, of_indices(OF_MEAN), path=str(tmp_path / name))
        np.testing.assert_allclose(
            found["m"], expected.groupby("time.year").mean().T.values.ravel(), 1e-5
        )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"utc_offset_hours": -6}, "utc_offset_hours .* daily already"),
        ({"encoding": "gbk"}, "encoding is for text files"),
        ({"id_column": "fips"}, "id_column is for tables"),
        ({"names": {"tmean": "tas"}}, "middle of tmax and tmin"),
    ],
)
def test_a_setting_that_the_files_leave_idle_is_refused(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        staged(save(tmp_path, GRID), **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"rain": "r.nc", "units": "F"},
        {"tmax": "t.nc", "rain_units": "in"},
        {"tmax": "t.nc", "annual_rain_mm": 900},
        {"tmax": "t.nc", "names": {"rain": "wet"}},
    ],
)
def test_a_setting_without_files_is_refused(settings):
    with pytest.raises(InputError, match="has no file to apply to"):
        parse(FileWeather, {"source": "file", "utc_offset_hours": 0, **settings})


@pytest.mark.parametrize(
    ("measure", "keywords", "message"),
    [
        (he.heatwaves, {"seasons": {"summer": (6, 8)}}, "nothing is measured in summer"),
        (he.heatwaves, {"percentiles": [], "above": {"tmax": 30}, "window_days": 5}, "window_days"),
        (he.heatwaves, {"last": 2000}, "years and last"),
        (he.heatwaves, {"threads": 0}, "threads"),
        (he.indices, {**HOT, "seasons": {"summer": (6, 8)}}, "nothing is measured in summer"),
        (he.indices, {**HOT, "annual_rain_mm": 900}, "no index measures rain"),
        (he.indices, {**HOT, "indices": HOT}, "given twice"),
    ],
)
def test_a_keyword_without_effect_is_refused(measure, keywords, message):
    with pytest.raises(InputError, match=message):
        measure(GRID, years=(1999, 2000), **keywords)


def test_geotiff_weather_is_named_as_such(tmp_path):
    for name, message in (("in.tif", "not read from GeoTIFF"), ("map.nc", "is a GeoTIFF")):
        (tmp_path / name).write_bytes(b"II*\0" + bytes(400))
        with pytest.raises(InputError, match=f"{message}.*NetCDF"):
            staged(tmp_path, path=str(tmp_path / name))
