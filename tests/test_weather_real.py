"""Real public files pass through the weather readers and the weights."""

import geopandas
import numpy as np
import pytest
import shapely
import xarray as xr
from support.weather_inputs import regions_of, staged

from heatwave_econ.config.inputs import Counties
from heatwave_econ.core.errors import InputError
from heatwave_econ.measures.shares import region_shares
from heatwave_econ.sources.region_frames import as_regions
from heatwave_econ.sources.us.counties import read_counties
from heatwave_econ.sources.weather.cell_weights import weigh_cells
from heatwave_econ.sources.weather.matching import grid_overlaps
from heatwave_econ.sources.weather.rasters import WeightsFile


@pytest.fixture(scope="module")
def counties(real):
    path = real / "census/cb_2018_us_county_5m.zip"
    return read_counties(path, Counties(path="", combine_areas=True))


def test_every_county_gets_cells_and_people_on_a_land_only_grid_too(real, counties):
    overlaps = grid_overlaps(counties, np.arange(50, 23.9, -0.25), np.arange(-125, -65.9, 0.25))
    places, tracts = overlaps.places, real / "census/tract_population_centres_2010.csv"
    assert (len(places), len(set(overlaps.region))) == (13752, 3080)
    people = weigh_cells(
        overlaps, counties, np.ones(len(places), bool), WeightsFile(tracts, is_population=True)
    )
    assert people.on_area_weights == ()  # The file's old codes lose nobody.
    assert people.weight.sum() == 306_675_006  # This is the 2010 census, less Alaska and Hawaii.

    centres = shapely.points(*overlaps.grid.centres(places)[::-1])
    is_land = np.isin(
        places, places[shapely.STRtree(centres).query(counties.outlines, "contains")[1]]
    )
    on_land = np.isin(overlaps.place, places[is_land])
    moved = weigh_cells(overlaps, counties, is_land, WeightsFile(tracts, is_population=True))
    kept = set(region_shares(moved, places, is_land)["region"])
    assert kept == set(overlaps.region[on_land]) and len(kept) == 3078
    assert moved.weight[on_land].sum() == people.weight[np.isin(people.region, list(kept))].sum()


def test_indias_grid_passes_with_a_missing_day(real, tmp_path):
    districts = geopandas.read_file(real / "india/icrisat_namesake_districts.gpkg")
    districts = as_regions(districts.rename(columns={"dist_code": "region"}))
    read = {"years": (1966, 2020), "path": str(real / "india/imd_tmax_tmin_1966_2020.nc")}
    assert staged(tmp_path, districts, allow=5, **read).shares["region"].nunique() == 311
    with pytest.raises(InputError, match=r"no tmin anywhere on 2019-01-11.*max_missing_days"):
        staged(tmp_path, districts, **read)


def test_copernicus_files(real, counties, tmp_path):
    def read(name, regions=None, **options):
        path = real / "formats" / name
        grid = xr.open_dataset(path)
        y, x = float(grid.latitude.median()), float(grid.longitude.median())
        regions = regions or regions_of(a=(x - 0.1, y - 0.1, x + 0.1, y + 0.1))
        year = int(grid[grid["t2m"].dims[0]].dt.year[0])
        return staged(tmp_path, regions, years=(year, year), allow=366, path=str(path), **options)

    both = {v: str(real / f"formats/cds_daily_{v[1:]}.nc") for v in ("tmax", "tmin")}
    found = read("cds_daily_max.nc", **both)
    assert np.nanmin(found.values["tmax"] - found.values["tmin"]) > 0
    with pytest.raises(InputError, match="covers none of the counties"):
        read("cds_daily_max.nc", counties, **both)
    for name, message in {
        "cds_daily_max.nc": "maximum or a minimum",
        "cds_old_packed.nc": "2 values a day",
        "cds_new_monthly.nc": "monthly",
    }.items():
        with pytest.raises(InputError, match=message):
            read(name)
