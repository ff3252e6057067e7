"""The paper's maps fit what is studied, and their captions say what is on them."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import colormaps
from matplotlib.colors import to_rgba
from support.mapped_study import RICE, YEARS, feature, squares, study

from heatwave_econ.core.features import Choice
from heatwave_econ.core.model import Transform
from heatwave_econ.core.regions import Regions
from heatwave_econ.core.scope import Scope
from heatwave_econ.report.atlas import OUTSIDE, Atlas, atlas_of
from heatwave_econ.report.exhibits import study_maps
from heatwave_econ.report.exhibits.map_sheet import MapSheet, nearest_cells
from heatwave_econ.report.scales import HEAT, RAMPS, feature_legend, fitting_scale

RAIN = feature("wet", "", "total rain", "mm of total rain", variable="rain")
VALUES = np.random.default_rng(0).uniform(1, 9, (2, 24, len(YEARS)))


def spell(min_days):
    choices = {"min_days": Choice(value=min_days, label=f"{min_days}+ days")}
    return feature(f"d{min_days}", "count", "number of heatwaves", "heatwave", choices=choices)


def outlined(*outlines):
    ids = pd.Index([str(i) for i in range(len(outlines))])
    return Atlas(Regions(ids, ids.to_numpy(), outlines=np.array(outlines)), ids)


def pixels_each(atlas):
    return np.bincount(atlas.pixels[atlas.pixels != OUTSIDE], minlength=len(atlas.regions))


@given(st.integers(-180, 179), st.integers(-80, 70))
def test_regions_anywhere_fill_the_map_in_proportion_to_their_areas(west, south):
    regions = squares(west, south, columns=4, rows=3)
    atlas = Atlas(regions, regions.ids)
    areas, true = shapely.area(atlas.shapes), np.cos(np.radians(regions.latitude))
    np.testing.assert_allclose(areas / areas.sum(), true / true.sum(), rtol=1e-3)
    assert areas.sum() > 0.75 * atlas.width * atlas.height
    x, y = shapely.get_coordinates(shapely.centroid(atlas.shapes)).T
    assert x[0] < x[3]
    assert y[0] > y[-1]


def test_a_region_cut_at_the_date_line_is_whole_on_the_map():
    fiji = shapely.multipolygons(
        [shapely.box(178, -18, 180, -16), shapely.box(-180, -18, -179, -16)]
    )
    atlas = outlined(fiji)
    assert atlas.width / atlas.height == pytest.approx(1.44, abs=0.03)
    assert (atlas.pixels[atlas.height // 2, 40:-40] == 0).all()


def test_the_world_is_drawn_whole_with_equal_areas():
    regions = squares(-180, -60, columns=12, rows=4, size=30, parents=False)
    atlas = Atlas(regions, regions.ids)
    true = np.cos(np.radians(regions.latitude))
    np.testing.assert_allclose(
        pixels_each(atlas) / pixels_each(atlas).sum(), true / true.sum(), 0.03
    )


def test_a_parent_without_data_is_drawn_where_the_others_surround_it():
    regions = replace(squares(columns=5, rows=3), parents=np.array([*"aaaxx", *"abaax", *"aaaax"]))
    shown = Atlas(regions, regions.ids[regions.parents == "a"]).regions
    assert "".join(shown.parents) == "aaaabaaaaaa"


def test_an_enclave_and_a_lake_show_through_the_region_around_them():
    city, lake = shapely.box(1, 1, 2, 2), shapely.box(3, 1, 4, 2)
    around = shapely.box(0, 0, 5, 3) - city - lake
    for order in ([city, around], [around, city]):
        counts = sorted(pixels_each(outlined(*order)))
        assert counts[1] / counts[0] == pytest.approx(13, rel=0.02)


def test_cells_land_where_they_lie_across_the_date_line():
    regions = squares(178, 0, columns=4, rows=1)
    atlas = Atlas(regions, regions.ids)
    cells = pd.DataFrame({"latitude": 0.5, "longitude": [178.5, 179.5, 180.5]})
    found = nearest_cells(atlas, cells, (1, 1))
    commonest = [np.bincount(found[atlas.pixels == region]).argmax() for region in range(4)]
    assert commonest == [0, 1, 2, 3]  # the last is no cell's position


def test_a_day_of_the_whole_globe_reaches_every_pixel_of_it():
    latitude, longitude = np.mgrid[90:-91:-10, 0:360:10].reshape(2, -1)
    atlas = Atlas.globe()
    found = nearest_cells(
        atlas, pd.DataFrame({"latitude": latitude, "longitude": longitude}), (10, 10)
    )
    assert (found == len(latitude)).mean() < 0.001
    north_east = found[atlas.height // 4, 3 * atlas.width // 4]
    assert (latitude[north_east], longitude[north_east]) == (30, 100)


def test_the_map_fits_the_parents_that_are_in_scope_and_have_an_outcome(tmp_path):
    regions = squares()
    level = np.where((regions.parents == "Province 0")[:, None], np.nan, VALUES[1])
    level[2] = np.nan
    scope = Scope(excluded=["Province 2"])
    results = study(tmp_path, regions, [RAIN], VALUES[:1], level=level, scope=scope)
    assert list(atlas_of(results).regions.parents) == ["Province 1"] * 8
    assert "Hatched" in study_maps.growth(results).caption
    assert "Hatched" not in study_maps.indices(results).caption


def test_only_maps_with_something_to_show_are_drawn(tmp_path):
    results = study(tmp_path, squares(parents=False), [RAIN], VALUES[:1])
    assert study_maps.long_heatwaves(results) is study_maps.short_heatwaves(results) is None
    assert study_maps.indices(results).caption.startswith("Total rain in 2011.")
    assert study_maps.indices(results).figure.axes[-1].get_xlabel() == "Total rain (mm)"

    none_long = VALUES * np.array([1, 0])[:, None, None]
    results = study(tmp_path, squares(), [spell(3), spell(6)], none_long)
    assert study_maps.long_heatwaves(results) is study_maps.indices(results) is None
    assert study_maps.short_heatwaves(results).caption.startswith("Number of heatwaves in 2011")


@pytest.mark.parametrize(("degc", "n_maps"), [(np.linspace(30, 40, 24), 2), (20, 1), (40, 1)])
def test_the_hot_area_is_mapped_only_if_it_is_neither_all_nor_nothing(tmp_path, degc, n_maps):
    regions = squares()
    day = regions.tidy()[["latitude", "longitude"]].assign(degc=degc), (1, 1)
    chart = study_maps.weather_day(study(tmp_path, regions, [RAIN], VALUES[:1], day=day))
    assert sum(len(axes.images) for axes in chart.figure.axes) == n_maps
    assert ("exceeded 35 °C" in chart.caption) == (n_maps == 2)


@pytest.mark.parametrize(
    ("transform", "label"),
    [
        (Transform.GROWTH, "Growth of rice yield (percent)"),
        (Transform.CHANGE, "Change in rice yield (kg per ha)"),
        (Transform.LOG, "Rice yield (kg per ha)"),
        (Transform.LEVEL, "Rice yield (kg per ha)"),
    ],
)
def test_the_outcomes_map_follows_its_transform(tmp_path, transform, label):
    outcome = RICE.changed(transform=transform)
    chart = study_maps.growth(study(tmp_path, squares(), [RAIN], VALUES[:1], outcome=outcome))
    assert chart.figure.axes[-1].get_xlabel() == label
    assert "trimming" not in chart.caption


@given(st.lists(st.floats(-100, 100), min_size=5, max_size=50), st.floats(1e4, 1e12))
def test_no_outlier_sets_a_scale(values, outlier):
    scale = fitting_scale([*values, 1, 2, outlier, np.nan], HEAT)
    assert -100 <= scale.low < scale.high <= 101


def test_a_heavy_tail_leaves_the_middle_some_colour():
    totals = np.random.default_rng(0).lognormal(0, 1.5, 3000)
    assert fitting_scale(totals, HEAT).high < 30 * np.median(totals) < np.quantile(totals, 0.995)


def test_a_rare_event_still_has_a_scale():
    assert fitting_scale([0] * 5000 + [3], HEAT)[1:] == (0, 3)


@pytest.mark.parametrize(
    ("kind", "span", "is_red"),
    [
        ("degree_days", (18, np.inf), True),
        ("heatwave", None, True),
        ("degree_days", (-np.inf, 18), False),
        ("bins", (0, 5), False),
        ("days_below", None, False),
        ("cold_spell", None, False),
        ("own", None, False),
    ],
)
def test_only_heat_is_mapped_in_red(kind, span, is_red):
    measure = RAIN.changed(span=span, group=RAIN.group.changed(kind=kind, variable="tmean"))
    colours = feature_legend(measure).colours
    for darkest in (colormaps[colours](1.0), to_rgba(RAMPS[colours][-1])):
        assert (darkest[0] > darkest[2]) == is_red


@pytest.mark.parametrize(("columns", "rows"), [(2, 12), (5, 5), (12, 2)])
@pytest.mark.parametrize("n_maps", [1, 2, 8])
def test_a_sheet_of_any_shape_takes_at_most_half_a_page(columns, rows, n_maps):
    regions = squares(columns=columns, rows=rows)
    sheet = MapSheet(Atlas(regions, regions.ids), ["95th percentile, 15-day window"] * n_maps)
    assert sheet.figure.get_figheight() < 4
    for first, second in combinations(sheet.places, 2):
        assert not first.padded(-0.01).overlaps(second)
