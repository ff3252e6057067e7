"""Test outlines from files and from notebooks."""

import zipfile

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import box

from heatwave_econ.config.inputs import Counties, RegionsFile
from heatwave_econ.core.errors import InputError
from heatwave_econ.sources.outlines import read_regions_file
from heatwave_econ.sources.region_frames import as_ids, as_regions
from heatwave_econ.sources.us.counties import read_counties

BOXES = [box(-78 + i, 38, -77 + i, 39) for i in range(3)]


def frame(shapes=BOXES, crs=4326, **columns):
    return geopandas.GeoDataFrame(columns, geometry=list(shapes), crs=crs)


@pytest.fixture
def saved(tmp_path):
    def save(shapes=BOXES, name="a.geojson", **columns):
        frame(shapes, **columns).to_file(tmp_path / name)
        return tmp_path / name

    return save


def counties(path, **options):
    return read_counties(path, Counties(**{"path": "", "combine_areas": True, **options}))


def regions(path, **options):
    return read_regions_file(path, RegionsFile(path="", **options))


@pytest.mark.parametrize(
    "columns",
    [
        {"GEOID": ["51003", "51540", "46113"]},
        {"FIPS": [51003.0, 51540.0, 46113.0]},
        {"STATEFP": [51, 51, 46], "COUNTYFP": [3, 540, 113]},
        {"STATE": ["51", "51", "46"], "COUNTY": ["003", "540", "113"]},
        {"GISJOIN": ["G5100030", "G5105400", "G4601130"]},
        {"FIPS": ["003", "540", "113"], "id": ["51003", "51540", "46113"]},
    ],
)
def test_counties_are_joined_as_bea_joins_them(saved, columns):
    found = counties(path := saved(**columns))
    assert (list(found.ids), list(found.parents)) == (["46102", "51901"], ["SD", "VA"])
    km2 = pytest.approx(9676, abs=1)
    assert found.parts == {"51901": {"51003": km2, "51540": km2}}
    assert found.longitude.tolist() == [-75.5, -77]
    assert found.recognise([46113, "51540.0"]).tolist() == ["46102", "51540"]
    assert len(counties(path, combine_areas=False)) == 3


@pytest.mark.parametrize("place", [box(9, 54, 10, 55), box(-103, 21, -102, 22)])
def test_five_digits_from_elsewhere_are_no_counties(saved, place):
    path = saved([place] * 2, id=["01001", "02000"])
    with pytest.raises(InputError, match=r"outside the United States.*`regions`"):
        counties(path)
    found = regions(path)
    assert (list(found.ids), found.parents, found.naming.adjective) == (
        ["01001", "02000"],
        None,
        "",
    )


@pytest.mark.parametrize("folder", ["", "outlines/", "download/shp/"])
def test_a_shapefile_in_a_zip_or_a_folder(tmp_path, saved, folder):
    (tmp_path / "in" / folder).mkdir(parents=True)
    saved(name=f"in/{folder}a.shp", id=[1, 2, 3])
    with zipfile.ZipFile(tmp_path / "my outlines.zip", "w") as archive:
        for file in (tmp_path / "in" / folder).iterdir():
            archive.write(file, folder + file.name)
            archive.writestr(f"__MACOSX/{folder}._{file.name}", b"\0\5\x16\7")
    for path in (tmp_path / "my outlines.zip", tmp_path / "in"):
        assert list(regions(path).ids) == ["1", "2", "3"]


def test_one_of_several_layers_must_be_named(tmp_path):
    path = tmp_path / "a.gpkg"
    frame([shapely.Point(0, 0)], id=[9]).to_file(path, layer="towns")
    frame(BOXES[:1], id=[1]).to_file(path, layer="states")
    assert len(regions(path)) == 1
    frame(id=[1, 2, 3]).to_file(path, layer="districts")
    with pytest.raises(InputError, match=r"regions.layer to one of its layers: \w+, \w+\.$"):
        regions(path)
    assert len(regions(path, layer="districts")) == 3


def test_a_collapsed_outline_keeps_its_place_and_a_missing_one_is_named(saved, caplog):
    line = shapely.Polygon([(-77.17, 38.88), (-77.15, 38.86), (-77.17, 38.88), (-77.17, 38.88)])
    path = saved([*BOXES, line, None], GEOID=["51059", "51013", "51001", "51610", "51007"])
    assert list(counties(path).ids) == ["51001", "51013", "51919"]
    assert "51610 have no area" in caplog.text and "51007 have no shape" in caplog.text
    apart = counties(path, combine_areas=False)
    assert [apart.longitude[-1], apart.latitude[-1]] == pytest.approx([-77.16, 38.87])
    assert (shapely.area(apart.outlines) > 0).all()


@given(
    west=st.integers(-180, 179),
    width=st.integers(1, 100),
    form=st.sampled_from(["runs on", "wrapped", "0 to 360"]),
)
def test_a_shape_is_the_same_wherever_it_lies_and_however_longitude_is_written(west, width, form):
    def written(points):
        east = points[:, 0]
        east = {"runs on": east, "wrapped": (east + 180) % 360 - 180, "0 to 360": east % 360}[form]
        return np.c_[east, points[:, 1]]

    hole = box(west + width * 0.25, 12, west + width * 0.75, 18)
    shape = shapely.transform(box(west, 10, west + width, 20) - hole, written)
    found = as_regions(frame([shape], region=["a"]))
    assert found.outlines[0].is_valid and box(-180, 10, 180, 20).covers(found.outlines[0])
    assert found.outlines[0].area == pytest.approx(7 * width)
    assert (found.longitude[0] - west) % 360 == pytest.approx(width / 2)


def test_a_projection_across_the_date_line():
    pacific = frame([box(178, -18, 184, -16)], region=["Fiji"]).to_crs(3832)
    found = as_regions(pacific)
    assert [found.outlines[0].area, found.longitude[0]] == pytest.approx([12, -179])


def test_shapes_that_go_round_the_world_stay_whole():
    coast = [(east, -70) for east in range(-180, 181, 30)]
    shapes = [shapely.Polygon([*coast, (180, -90), (-180, -90)]), box(-180, 0, 180, 10)]
    assert shapely.area(as_regions(frame(shapes, region=[1, 2])).outlines).tolist() == [7200, 3600]


def test_outlines_without_an_id_are_never_joined(saved, caplog):
    path = saved(
        ISO=["-99", "-99", "NAM"], NAME=["France", "Norway", "Namibia"], A3=["FRA", "NOR", "NAM"]
    )
    assert list(regions(path, id_column="iso").ids) == ["NAM", "no id: France", "no id: Norway"]
    assert "France, Norway have no id" in caplog.text and "Each has one in A3" in caplog.text
    assert len(regions(saved(id=[None, None, "NA"], name_=["Reef", "Reef", "Namibia"]))) == 3


def test_a_filler_is_no_id_and_other_shared_ids_are_joined_aloud(saved, caplog):
    assert len(regions(saved(code=[0, 0, 1]))) == len(regions(saved(id=["NA", "NA", "ZA"]))) == 3
    assert len(regions(saved(code=[0, 0, 1], NAME=["Isles", "Isles", "Main"]))) == 2
    assert "joined" not in caplog.text
    assert list(regions(saved(code=[5, 5, 6], NAME=["A", "B", "C"])).names) == ["A + B", "C"]
    assert "several outlines have the id 5, and are joined" in caplog.text


def test_ids_that_repeat_from_parent_to_parent(saved):
    path = saved(code=[1, 2, 1], ST_NAME=["Goa", "GOA", "Assam"], st=[30, 30, 18])
    with pytest.raises(InputError, match=r"id 1 is used in .*both columns in regions.id_column"):
        regions(path, parent_column="ST_NAME")
    found = regions(path, id_column=["st", "code"], parent_column="st name")
    assert (list(found.ids), list(found.parents)) == (
        ["18-1", "30-1", "30-2"],
        ["Assam", "Goa", "Goa"],
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"unit": "municipality", "parent_column": "STATE_NAME"}, "municipalities in 1 states"),
        ({"unit": "parish", "parent_column": "up"}, "parishes in 1 parents"),
        (
            {"unit": "Kreis", "units": "Kreise", "parent_column": "up", "parent_unit": "country"},
            "Kreise in 1 countries",
        ),
    ],
)
def test_the_words_for_regions_and_parents(saved, options, words):
    assert words in repr(
        regions(saved(id=[1, 2, 3], STATE_NAME=["a"] * 3, up=["a"] * 3), **options)
    )


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"key": [1, 2, 3]}, "set regions.id_column to one of key"),
        ({"shapes": [box(38, -100, 39, -99)], "id": [1]}, "latitude before longitude"),
        ({"shapes": [box(0, 0, 5e5, 5e5)], "id": [1]}, "is not in WGS 84, as it says"),
        ({"shapes": [box(0, 0, 5e5, 5e5)], "id": [1], "crs": None, "name": "a.shp"}, r"\.prj"),
        ({"shapes": [shapely.Point(1, 1)], "id": [1]}, "holds no polygons"),
    ],
)
def test_bad_outlines_are_named_with_their_cause(saved, arguments, message):
    with pytest.raises(InputError, match=message):
        regions(saved(**arguments))


@pytest.mark.parametrize(("lost", "message"), [("dbf", r"needs its \.dbf"), ("shx", r"a\.shx")])
def test_a_shapefile_without_its_companions(saved, lost, message):
    path = saved(name="a.shp", id=[1, 2, 3])
    path.with_suffix(f".{lost}").unlink()
    with pytest.raises(InputError, match=message):
        regions(path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_an_open_ring_is_closed_and_a_point_that_is_no_number_refused(tmp_path):
    text = """{"type": "Feature", "properties": {"id": 1},
        "geometry": {"type": "Polygon", "coordinates": [[[0, 0], [2, 0], [2, 2], [0, 2]]]}}"""
    (path := tmp_path / "a.geojson").write_text(text)
    assert regions(path).outlines[0].area == 4
    path.write_text(text.replace("[2, 0]", "[NaN, 0]"))
    with pytest.raises(InputError, match="outline 1 has a point"):
        regions(path)


def test_a_shapefile_that_was_cut_off_is_refused(saved):
    path = saved(name="a.shp", id=[1, 2, 3])
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(InputError, match="cut off"):
        regions(path)


@pytest.mark.parametrize("name", ["a.zip", "a.shp", "a.gpkg", "a.geojson", "a.parquet"])
def test_outlines_of_noise_get_a_message(tmp_path, name):
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(3000))
    with pytest.raises(InputError, match=name):
        regions(tmp_path / name)


@pytest.mark.parametrize("spelt", [1001, 1001.0, np.float32(1001), "1001", "0500000US01001"])
def test_a_notebooks_county_codes_get_five_digits_and_a_state(spelt):
    table = pd.DataFrame({"fips": [48001, spelt], "latitude": [32, 33], "longitude": [264, -87]})
    found = as_regions(table.set_index("fips"))
    assert found.tidy().values.tolist() == [
        ["01001", "01001", "AL", 33, -87],
        ["48001", "48001", "TX", 32, -96],
    ]
    assert as_ids(table["fips"], "fips").tolist() == ["48001", "01001"]


def test_a_notebooks_own_parents_are_called_states_only_if_they_are():
    def parent(*names):
        return as_regions(
            pd.DataFrame({"fips": [1001, 1003, 48001], "parent": names})
        ).naming.parent

    assert [parent("Ala.", "Ala.", "Tex."), parent("East", "West", "West")] == ["state", "parent"]


def test_points_give_centres():
    found = as_regions(frame([shapely.Point(10, 50)], region=[7.0]).to_crs(3035))
    assert found.outlines is None and list(found.ids) == ["7"]
    assert [found.latitude[0], found.longitude[0]] == pytest.approx([50, 10])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"county": [1]}, "`fips` .* or `region`"),
        ({"fips": [1001.5]}, "1001.5, which are not US county codes"),
        ({"fips": [3001]}, "call the column `region`"),
        ({"region": ["a", None]}, "missing in some rows"),
        ({"region": ["a", "a"], "parent": [1, 2]}, "rows that differ for a"),
        ({"region": ["a", "b"], "parent": [1, None]}, "b have no parent"),
        ({"region": ["a"], "latitude": [100], "longitude": [40]}, "-90 to 90"),
        ({"region": ["a"], "latitude": [10]}, "both"),
    ],
)
def test_a_notebooks_bad_regions_are_refused(columns, message):
    with pytest.raises(InputError, match=message):
        as_regions(pd.DataFrame(columns))


def test_nested_outlines_are_refused_until_one_level_is_chosen(saved):
    shapes, columns = [shapely.union_all(BOXES), *BOXES], {"level": [0, 1, 1, 1]}
    path = saved(shapes, id=["X", "X1", "X2", "X3"], **columns)
    with pytest.raises(InputError, match=r"X contain other.*regions\.where.*level \(0, 1\)"):
        regions(path)
    assert list(regions(path, where={"LEVEL": 1}).ids) == ["X1", "X2", "X3"]
    with pytest.raises(InputError, match="contain other outlines"):
        as_regions(frame(shapes, region=list("abcd")))


def test_a_city_within_a_county_without_a_hole_is_no_level(saved):
    assert len(regions(saved([BOXES[0], box(-77.6, 38.4, -77.4, 38.6)], id=[1, 2]))) == 2


def test_a_shapefile_that_states_no_encoding_takes_the_setting(tmp_path, caplog):
    path = tmp_path / "a.shp"
    frame(BOXES[:1], id=[1], name=["北京市"]).to_file(path, encoding="gbk")
    assert regions(path).names[0] == "北京市" and not caplog.text
    (tmp_path / "a.cpg").unlink()
    assert regions(path, encoding="gbk").names[0] == "北京市"
    with pytest.raises(InputError, match=r"regions\.encoding"):
        regions(path, id_column="name")
    assert len(regions(path)) == 1 and "regions.encoding" in caplog.text


def test_regions_are_kept_by_where_their_centres_lie(saved):
    path = saved(id=["a", "b", "c"])
    assert regions(path, east_of=-77.2).ids.tolist() == ["b", "c"]
    kept = regions(path, west_of=-76, north_of=38)
    assert (kept.ids.tolist(), kept.out_of_bounds) == (["a", "b"], ["c"])
    assert kept.bounds == "west of 76°W and north of 38°N"
    with pytest.raises(InputError, match="south_of leaves no region"):
        regions(path, south_of=38)
