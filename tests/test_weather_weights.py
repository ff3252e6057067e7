"""Cells are weighed within regions by area, by people and by any raster."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from support.weather_inputs import regions_of, save, staged, weather

import heatwave_econ as he
from heatwave_econ.core.errors import InputError
from heatwave_econ.io.stored import read_overlaps, write_overlaps
from heatwave_econ.measures.shares import region_shares
from heatwave_econ.sources.weather.cell_weights import weigh_cells
from heatwave_econ.sources.weather.matching import grid_overlaps
from heatwave_econ.sources.weather.rasters import WeightsFile, read_raster

QUARTERS = np.arange(37.125, 40, 0.25), np.arange(-99.875, -96, 0.25)
WHOLES = np.arange(37.5, 40), np.arange(-99.5, -96)


def shares_of(overlaps, has_data=None):
    """Return the shares by region, latitude and longitude."""
    has_data = np.ones(len(overlaps.places), bool) if has_data is None else has_data
    shares = region_shares(overlaps, overlaps.places, has_data)
    centres = overlaps.grid.centres(overlaps.places[shares["column"]])
    return dict(zip(zip(shares["region"], *centres, strict=True), shares["share"], strict=True))


@given(st.integers(0, 10**6), st.sampled_from([0.1, 0.25, 1, 3]), st.booleans(), st.booleans())
def test_areas_are_those_of_shapely(seed, step, on_lines, turned):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-3, 3, (3, 9, 2))
    corners = np.round(corners / step * 2) * step / 2 if on_lines else corners
    shapes = shapely.make_valid(shapely.polygons(corners), method="structure", keep_collapsed=False)
    holed = shapely.box(-2, -2, 2, 2) - shapely.Point(0.3, 0.1).buffer(1.2)
    regions = regions_of(holed=holed, **{f"r{i}": s for i, s in enumerate(shapes) if s.area})
    axis = step * np.arange(-int(6 / step), int(6 / step) + 1)
    overlaps = grid_overlaps(regions, axis[::-1], np.sort(axis % 360) if turned else axis)
    y, x = overlaps.grid.centres(overlaps.place)
    cells = shapely.box(x - step / 2, y - step / 2, x + step / 2, y + step / 2)
    region = regions.ids.get_indexer(overlaps.region)
    areas = shapely.area(shapely.intersection(regions.outlines[region], cells))
    assert overlaps.weight == pytest.approx(areas * np.cos(np.radians(y)), abs=1e-10)
    assert np.bincount(region, areas) == pytest.approx(shapely.area(regions.outlines))
    assert areas.min() > 0


@pytest.mark.parametrize(
    "longitude",
    [
        np.arange(360.0),
        np.arange(-180.0, 180),
        np.arange(-180.0, 181),
        np.arange(175.0, 186),
        [-180, -179, -178, 178, 179],
        [178, 179, -180, -179],
    ],
)
def test_regions_cross_the_date_line_in_any_range_of_longitude(longitude):
    islands = shapely.box(179, -0.5, 180, 0.5) | shapely.box(-180, -0.5, -179, 0.5)
    overlaps = grid_overlaps(regions_of(a=islands), np.array([-1.0, 0, 1]), np.array(longitude))
    expected = {("a", 0, 179): 0.25, ("a", 0, -180): 0.5, ("a", 0, -179): 0.25}
    assert shares_of(overlaps) == pytest.approx(expected)


def test_cells_do_not_stretch_over_a_hole_in_an_axis(tmp_path):
    regions = regions_of(edge=(2, 0, 2.5, 1), hole=(3, 0, 4, 1), past=(8.5, 0, 9.5, 1))
    overlaps = grid_overlaps(regions, np.array([0.5, 1.5]), np.array([0.0, 1, 2, 9, 10]))
    assert shares_of(overlaps) == {("edge", 0.5, 2): 1, ("past", 0.5, 9): 1}
    write_overlaps(overlaps, tmp_path / "o.parquet")
    assert shares_of(read_overlaps(tmp_path / "o.parquet")) == shares_of(overlaps)
    stretched = grid_overlaps(regions, np.array([0.5, 1.5]), np.cumsum(1.3 ** np.arange(9)) / 2)
    assert set(stretched.region) == set(regions.ids)


def test_a_mask_leaves_regions_out_but_the_sea_does_not(tmp_path):
    grid = weather(np.arange(6.0), np.arange(12.0))[["tmax", "tmin"]]
    regions = regions_of(
        inside=(0.5, -0.5, 2.5, 0.5),
        sliver=(2.42, 0.5, 3.5, 1.5),  # 7% has data, and the rest is land too.
        half=(1.5, 1.5, 3.5, 2.5),
        far=(-0.5, 2.5, 5.5, 3.5),  # Half has data, but a third is far from any.
        coast=(2.4, 3.5, 2.8, 4.5),  # A quarter has data, and the rest is in a cell mostly at sea.
        outside=(7, 0, 9, 5),
        corner=(2.45, 4.5, 3.1, 5.5),  # 8% has data, and the rest is in a cell mostly of land.
        ribbon=(2.2, -0.4, 6, -0.2),  # The rest is mostly at sea, but far from data.
    )
    found = staged(save(tmp_path, grid.where(grid.longitude <= 2)), regions)
    assert set(found.shares["region"]) == {"inside", "half", "coast"}
    np.testing.assert_array_equal(found.mean("coast"), grid["tmax"][:, 4, 2])


def weighed(path, regions, axes, has_data=lambda longitude: longitude < 999):
    overlaps = grid_overlaps(regions, *axes)
    known = has_data(overlaps.grid.centres(overlaps.places)[1])
    return weigh_cells(overlaps, regions, known, WeightsFile(path, is_population=True)), known


def write_tiff(path, people, transform, crs=4326):
    height, width = people.shape
    layout = {"height": height, "width": width, "count": 1, "dtype": "float32", "nodata": 99999}
    with rasterio.open(path, "w", "GTiff", crs=crs, transform=transform, **layout) as file:
        file.write(people, 1)


@pytest.mark.parametrize("name", ["people.nc", "turned.nc", "people.tif"])
def test_a_population_cell_is_shared_by_overlap(tmp_path, name):
    people = np.full((3, 4), 1000.0)
    people[1, 2], people[0, 0] = 1e6, 99999
    grid = xr.DataArray(people, {"lat": WHOLES[0], "lon": WHOLES[1]}, name="Population")
    grid.to_netcdf(tmp_path / "people.nc", encoding={"Population": {"_FillValue": 99999}})
    turned = grid.where(grid != 99999, -9999).assign_coords(lon=grid.lon % 360)
    turned.T.expand_dims(time=[0]).to_netcdf(tmp_path / "turned.nc")
    write_tiff(tmp_path / "people.tif", people[::-1], rasterio.Affine(1, 0, -100, 0, -1, 40))

    regions = regions_of(rural=(-99, 38, -98, 39), empty=(-100, 37, -99, 38))
    even, _ = weighed(tmp_path / name, regions, QUARTERS)
    assert even.weight[even.region == "rural"] == pytest.approx([1000 / 16] * 16)
    assert even.on_area_weights == ("empty",)
    city, _ = weighed(tmp_path / name, regions_of(a=(-98.6, 38, -97.55, 39)), WHOLES)
    assert city.weight == pytest.approx([600, 450_000])


def test_a_projected_map_keeps_its_people(tmp_path):
    from pyproj import Transformer

    x, y = Transformer.from_crs(4326, "ESRI:54009", always_xy=True).transform(-98.5, 38.5)
    people = np.zeros((200, 200))
    people[90:110, 90:110] = 10
    corner = rasterio.Affine(1000, 0, x - 100_000, 0, -1000, y + 100_000)
    write_tiff(tmp_path / "people.tif", people, corner, "ESRI:54009")
    overlaps, _ = weighed(tmp_path / "people.tif", regions_of(a=(-100, 38, -97, 39)), WHOLES)
    assert overlaps.weight == pytest.approx([0, 4000, 0], rel=0.01)


def test_a_density_is_multiplied_by_area(tmp_path):
    axes = np.array([15.0, 45, 75]), np.array([15.0, 45])
    density = xr.DataArray(np.ones((3, 2)), {"lat": axes[0], "lon": axes[1]}, name="pop")
    density.assign_attrs(units="persons km-2").to_netcdf(tmp_path / "people.nc")
    overlaps, _ = weighed(tmp_path / "people.nc", regions_of(a=(0, 0, 30, 90)), axes)
    assert overlaps.weight / overlaps.area == pytest.approx([111.195**2] * 3)


@pytest.mark.parametrize("ids", [{}, {"STATEFP": 20, "COUNTYFP": 1}])
def test_people_count_in_their_cell_or_the_nearest_with_data(tmp_path, ids):
    points = {"POPULATION": [100, 300, 50], "LATITUDE": 38.4, "LONGITUDE": [-99.2, -98.9, -97.9]}
    pd.DataFrame(points | ids).to_csv(tmp_path / "people.csv")
    regions = regions_of("fips", **{"20001": (-100, 38, -97.8, 39), "20003": (-100, 39, -99, 40)})
    overlaps, known = weighed(tmp_path / "people.csv", regions, WHOLES, lambda east: east < -98)
    assert overlaps.weight[:3].tolist() == [100, 350, 0]
    assert overlaps.on_area_weights == ("20003",)
    assert shares_of(overlaps, known)["20001", 38.5, -99.5] == pytest.approx(100 / 450)


def test_the_nearest_cell_may_be_across_the_date_line(tmp_path):
    islands = regions_of(a=shapely.box(176, 0, 180, 1) | shapely.box(-180, 0, -179, 1))
    (tmp_path / "people.csv").write_text("lat,lon,pop\n0.5,180.5,7\n")
    axes = np.array([0.5, 1.5]), np.arange(0.5, 360)
    overlaps, known = weighed(tmp_path / "people.csv", islands, axes, lambda east: east > 0)
    assert shares_of(overlaps, known) == {("a", 0.5, 179.5): 1}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "lat,lon,pop\n38.5,98.5,7\n", "places nobody"),
        ("a.csv", "region,lat,lon,pop\na,38.5,98.5,7\n", "far from their regions"),
        ("a.csv", "lat,lon,pop\n38.5,-98.5,\n", "line 2, column pop"),
        ("a.tif", "not a picture", "cannot be read as GeoTIFF"),
    ],
)
def test_a_bad_population_file_is_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        weighed(tmp_path / name, regions_of(a=(-99, 38, -98, 39)), WHOLES)


def test_a_row_of_totals_below_the_people_is_nobody(tmp_path):
    regions = regions_of(a=(0, 0, 2, 2))
    overlaps = grid_overlaps(regions, np.array([0.5, 1.5]), np.array([0.5, 1.5]))
    path = tmp_path / "people.csv"
    path.write_text("name,lat,lon,population\nx,0.2,0.3,10\ny,0.4,1.2,30\nTotal,0.6,1.5,40\n")
    weighed = weigh_cells(
        overlaps, regions, np.ones(4, bool), WeightsFile(path, is_population=True)
    )
    assert weighed.weight.tolist() == [10, 30, 0, 0]


LONG_BOX = gpd.GeoDataFrame({"region": ["a"]}, geometry=[shapely.box(0, 0, 30, 60)], crs=4326)
BY_LATITUDE = xr.Dataset(
    {"days": (("year", "lat", "lon"), [[[0.0, 0], [10, 10]]])},
    {"year": [2001], "lat": [15.0, 45], "lon": [15.0, 45]},
)


def write_cropland(folder, values=((1.0, 1), (1.73, 1.73)), **attrs):
    path = folder / "crops.nc"
    xr.DataArray(np.array(values), BY_LATITUDE["days"][0].coords, attrs=attrs).to_netcdf(path)
    return path


@pytest.mark.parametrize(
    ("attrs", "holds", "is_per_area"),
    [
        ({"units": "ha"}, None, False),
        ({"units": "km2", "long_name": "share of the harvest"}, None, False),
        ({"units": "ha/km2"}, None, True),
        ({"units": "%"}, None, True),
        ({"units": "1", "long_name": "cropland fraction"}, None, True),
        ({}, "counts", False),
        ({"units": "ha"}, "shares", True),
    ],
)
def test_a_share_weighs_by_its_cells_area_and_a_count_does_not(tmp_path, attrs, holds, is_per_area):
    weights = {"path": write_cropland(tmp_path, **attrs), "holds": holds}
    south, north = np.diff(np.sin(np.radians([0, 30, 60]))) if is_per_area else (1, 1)
    found = he.aggregate(BY_LATITUDE, LONG_BOX, weights=weights)["days"].item()
    assert found == pytest.approx(10 * 1.73 * north / (south + 1.73 * north))


def test_a_raster_that_cannot_weigh_is_refused(tmp_path):
    def refused(weights, message, regions=LONG_BOX):
        with pytest.raises(InputError, match=message):
            he.aggregate(BY_LATITUDE, regions, weights=weights)

    refused(write_cropland(tmp_path), r"Set aggregation\.weights\.holds")
    refused(write_cropland(tmp_path, [[0, 1], [0, 1]], units="ha"), "no value above zero")
    refused(write_cropland(tmp_path, [[1, 1], [65535, 1]], units="fraction"), "Mark its missing")
    point = pd.DataFrame({"region": ["a"], "latitude": [15], "longitude": [15]})
    refused(write_cropland(tmp_path, units="ha"), "Give outlines", point)
    refused(tmp_path / "absent.tif", "there is no file")
    refused("cropland", "use area, population or the path of a raster")
    (tmp_path / "points.csv").write_text("lat,lon,pop\n15,15,7\n")
    refused(tmp_path / "points.csv", "is no raster")


@pytest.mark.parametrize(("fill", "holds"), [(255, "shares"), (9999, "counts"), (65535, "counts")])
def test_a_fill_that_the_raster_does_not_declare_is_no_weight(tmp_path, fill, holds):
    def read(values):
        write_tiff(tmp_path / "crop.tif", values, rasterio.Affine(1, 0, 0, 0, -1, 20))
        source = WeightsFile(tmp_path / "crop.tif", holds)
        return read_raster(source, np.array([shapely.box(0, 0, 20, 20)]))

    values = np.random.default_rng(0).integers(0, 101, (20, 20)).astype(float)
    values[0, 0] = fill
    read(values)
    values[:8] = fill
    with pytest.raises(InputError, match=f"{fill} in 160 cells"):
        read(values)
    read(np.where(values == fill, fill, 0))


def test_a_region_without_cropland_keeps_area_weights_and_is_named(tmp_path):
    boxes = [shapely.box(0, 0, 30, 60), shapely.box(30, 0, 60, 60)]
    regions = gpd.GeoDataFrame({"region": ["a", "b"]}, geometry=boxes, crs=4326)
    path = write_cropland(tmp_path, [[0, 0], [5, np.nan]], units="ha")
    with pytest.warns(UserWarning, match="no weight in b; they keep area weights"):
        found = he.aggregate(BY_LATITUDE, regions, weights=path)["days"]
    assert found.tolist() == pytest.approx([10, he.aggregate(BY_LATITUDE, regions)["days"][1]])


def test_real_maize_weights_equal_a_plain_sum_over_the_rasters_cells(real):
    path = real / "crops/maize_weights_5m.tif"
    with rasterio.open(path) as file:
        window = rasterio.windows.from_bounds(-100, 37, -96, 40, file.transform).round_offsets()
        share = file.read(1, window=window.round_lengths(), masked=True).filled(0)[::-1]
    area = np.cos(np.radians(37 + (np.arange(36) + 0.5) / 12))[:, None]
    expected = (np.fmax(share, 0) * area).reshape(12, 3, 16, 3).sum(axis=(1, 3)).ravel()
    regions = regions_of(a=(-100, 37, -96, 40))
    overlaps = grid_overlaps(regions, *QUARTERS)
    found = weigh_cells(overlaps, regions, np.ones(192, bool), WeightsFile(path, "shares")).weight
    assert found / found.sum() == pytest.approx(expected / expected.sum(), abs=2e-5)
