"""A ready table of features takes the place of daily weather, and of outlines."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heatwave_econ.config.load import defaults, merged, parse
from heatwave_econ.config.ready_features import ReadyFeatures
from heatwave_econ.core.basis import basis_of
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.regions import Regions
from heatwave_econ.core.time import Time
from heatwave_econ.io.stored import read_regions, write_regions
from heatwave_econ.io.stored_levels import read_levels, write_levels
from heatwave_econ.sources.ready_features import read_features, read_table_regions
from heatwave_econ.workflow import needs, packaging
from heatwave_econ.workflow.packaged_features import features_folder
from heatwave_econ.workflow.runs import Runs
from heatwave_econ.workflow.side_by_side import gathered
from heatwave_econ.workflow.stamps import Stamps

FEATURES = {
    "temp": {"column": "T (°C)", "degree": 2, "unit": "°C", "words": "mean temperature"},
    "rain": {"column": "prcp", "scale": 0.001, "unit": "m"},
}
WEATHER = {"source": "features", "path": "panel.csv", "id_column": "iso", "features": FEATURES}
READY = {
    "weather": WEATHER,
    "outcome": {"path": "./panel.csv", "id_column": "iso", "value_column": "y"},
}
DAILY = {"weather": {"source": "file", "path": "w.nc"}, "outcome": "y.csv", "regions": "r.gpkg"}


def simulated(n=12, years=range(1961, 1967)):
    rng = np.random.default_rng(1)
    ids = [f"{k:03d}" for k in range(1, n + 1)]
    table = pd.MultiIndex.from_product([ids, years], names=["iso", "year"]).to_frame(index=False)
    number = table["iso"].astype(int)
    temp, rain = number + rng.normal(size=len(table)), rng.gamma(9, 100, len(table))
    return table.assign(
        **{"T (°C)": temp.round(3), "prcp": rain.round(1), "place": "Place " + table["iso"]},
        y=(temp - 0.05 * temp**2 + rng.normal(size=len(table))).round(3),
        zone=np.where(number % 2, "North", "South"),
        lat=number * 2.0,
        lon=number * 25.0,
    )


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulated().to_csv("panel.csv", index=False)


def read(table=None, regions=None, years=(), time=Time.YEAR, **changes):
    options = parse(ReadyFeatures, WEATHER | changes)
    if table is not None:
        table.to_csv(options.path, index=False)
    regions = regions or read_table_regions(Path(options.path), options, time)
    return read_features(Path(options.path), options, regions, time, *years), regions


def plan(*targets, dataset=READY, others=None, **changes):
    config = {"dataset": "mine", "datasets": {"mine": dataset, **(others or {})}, **changes}
    return Runs(merged(defaults(), config), lambda: set(targets)).chosen


def test_columns_are_scaled_and_then_raised_whatever_the_order_of_rows():
    table = simulated()
    features = {**FEATURES, "rain": {**FEATURES["rain"], "degree": 2}}
    levels, _ = read(table.sample(frac=1, random_state=1), features=features)
    temp, rain = table["T (°C)"], table["prcp"] / 1000
    expected = np.column_stack([temp, temp**2, rain, rain**2])
    np.testing.assert_allclose(levels.tidy()[["temp", "temp_2", "rain", "rain_2"]], expected)
    write_levels(levels, "levels.parquet")
    basis = basis_of(read_levels("levels.parquet").catalogue.members("temp"))
    assert (basis.words, basis.unit, basis.is_daily) == ("mean temperature", "°C", False)
    assert basis.at(3).tolist() == [[3, 9]]


@pytest.mark.parametrize("name", ["p.parquet", "p.dta", "p.csv.gz", "p.tsv"])
def test_every_format_gives_the_same_features(name):
    table = simulated().rename(columns={"T (°C)": "tavg"})
    expected = read(table, features=["tavg", "prcp"])[0].tidy()
    writers = {
        "p.parquet": table.to_parquet,
        "p.dta": lambda path: table.to_stata(path, write_index=False),
        "p.csv.gz": lambda path: table.to_csv(path, index=False),
        "p.tsv": lambda path: table.to_csv(path, sep="\t", decimal=",", index=False),
    }
    writers[name](name)
    pd.testing.assert_frame_equal(read(path=name, features=["tavg", "prcp"])[0].tidy(), expected)


def test_a_table_is_synthetic_only_if_the_settings_say_so():
    assert read(synthetic=True)[0].weather.synthetic and not read()[0].weather.synthetic


def test_a_column_called_region_may_hold_the_parents_and_the_names():
    table = simulated().rename(columns={"zone": "region"})
    _, regions = read(table, parent_column="region", name_column="region")
    assert [*regions.parents[:2]] == [*regions.names[:2]] == ["North", "South"]


def test_periods_that_are_not_found_or_may_have_moved_are_named_as_the_cause():
    table = simulated()
    with pytest.raises(InputError, match=r"weather\.year_column"):
        read(table.rename(columns={"year": "ano"}))
    new_year = pd.to_datetime(table.pop("year").astype(str)).dt.tz_localize("Etc/GMT-1")
    assert read(table.assign(date=new_year))[0].years[0] == 1961
    with pytest.raises(InputError, match="next month's first midnight"):
        read(table.assign(date=new_year.dt.tz_convert("UTC")))


def test_several_columns_make_one_group_without_a_curve():
    columns = {"hot": {"column": "T (°C)", "scale": 2}, "wet": "prcp"}
    levels, _ = read(features={"both": {"columns": columns, "scale": 10}, "lat": {}})
    assert levels.catalogue.named("both") == ["hot", "wet"]
    assert basis_of(levels.catalogue.members("both")) is None
    expected = simulated()[["T (°C)", "prcp", "lat"]] * [2, 10, 1]
    np.testing.assert_allclose(levels.tidy()[["hot", "wet", "lat"]], expected)


@settings(max_examples=6)
@given(st.sets(st.integers(0, 65), max_size=30), st.sets(st.integers(0, 65), max_size=30))
def test_gaps_and_absent_rows_stay_missing_and_move_no_other_value(blank, absent):
    table = simulated()
    expected = table.set_index(["iso", "year"])["prcp"] / 1000
    expected.iloc[[*blank, *absent]] = np.nan
    table.loc[[*blank], "prcp"] = np.nan
    found = read(table.drop([*absent]))[0].tidy().set_index(["region", "year"])["rain"]
    np.testing.assert_allclose(found.reindex(expected.index), expected)


def test_a_mark_for_a_gap_is_refused_until_it_is_declared():
    table = simulated()
    table.loc[[3, 9], "T (°C)"] = -9999
    with pytest.raises(InputError, match=r"looks like a mark for a gap.*weather\.missing"):
        read(table)
    assert np.isnan(read(missing=[-9999])[0].map("temp_2")).sum() == 2


def test_the_years_are_the_tables_unless_they_are_set():
    table = simulated(years=range(1959, 1968))
    table.loc[table["year"] == 1959, "prcp"] = np.nan
    assert read(table)[0].years.tolist() == [*range(1960, 1968)]
    levels, _ = read(years=(None, 1965))
    assert (levels.years[-1], levels.weather.rows_in_other_years) == (1965, 36)
    with pytest.raises(InputError, match="in 1960-1967, but the study is of 1950-1967"):
        read(years=(1950, None))
    with pytest.raises(InputError, match="of 1965-1967, but it takes 5 to 151 years"):
        read(years=(1965, None))

    assert plan().years_set == {}
    assert plan(years={"last": 1965}).years_set == {"last": 1965}
    assert plan(years={"first": 2000, "last": 2019}).years_set == {"first": 2000, "last": 2019}
    own = plan(dataset={**READY, "settings": {"years": {"first": 1962}}})
    assert own.years_set == {"first": 1962}


def test_a_monthly_table_needs_a_monthly_study():
    table = simulated().merge(pd.DataFrame({"month": range(1, 13)}), how="cross")
    table["prcp"] += table["month"]
    levels, _ = read(table[1:], time=Time.MONTH)
    np.testing.assert_allclose(levels.map("rain").ravel(), [np.nan, *table["prcp"][1:] / 1000])
    with pytest.raises(InputError, match="month"):
        read()
    with pytest.raises(InputError, match="year"):
        read(simulated(), time=Time.MONTH)


def test_the_table_gives_regions_with_only_what_it_says_of_them():
    write_regions(read()[1], "regions.parquet")
    bare = read_regions("regions.parquet")
    assert (bare.parents, bare.latitude, bare.longitude, bare.outlines) == (None,) * 4
    columns = {"name": "place", "parent": "zone", "latitude": "lat", "longitude": "lon"}
    _, regions = read(**{f"{key}_column": name for key, name in columns.items()}, unit="country")
    assert regions.tidy().iloc[-1].tolist() == ["012", "Place 012", "South", 24, -60]
    assert (regions.naming.units, regions.naming.parents) == ("countries", "zones")
    with pytest.raises(InputError, match=r"001, 002.* more than one y"):
        read(parent_column="y")
    with pytest.raises(InputError, match="no centre in degrees"):
        read(latitude_column="lon", longitude_column="lat")


def test_ids_that_lost_their_zeros_are_one_region_unless_a_year_has_both():
    table, expected = simulated(), read()[0].tidy()
    table.loc[table["year"] > 1963, "iso"] = table["iso"].str.lstrip("0")
    table.loc[0, "iso"] = "００１"
    pd.testing.assert_frame_equal(read(table)[0].tidy(), expected)
    assert {"001", "1"} < set(read(simulated().replace({"iso": {"002": "1"}}))[1].ids)


def test_totals_and_ids_without_outline_are_counted_and_parts_are_joined_by_area():
    table = pd.concat([simulated(), simulated(1).assign(iso="Total")])
    parts = {"joined": {"002": 1.0, "003": 3.0, "absent": 1.0}, "sliver": {"004": 1.0, "x": 9.0}}
    ids = pd.Index(["001", "joined", "sliver"])
    levels, _ = read(table, Regions(ids, ids.to_numpy(), parts=parts))
    temp = simulated().set_index("iso")["T (°C)"]
    mean = np.average([temp["002"], temp["003"]], axis=0, weights=[1, 3])
    assert levels.ids.tolist() == ["001", "joined"]
    np.testing.assert_allclose(levels.map("temp_2")[1], mean**2)
    assert (levels.weather.rows_set_aside, len(levels.weather.counties_without_outline)) == (6, 8)


def weather_with(**changes):
    return {"dataset": {**READY, "weather": WEATHER | changes}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"heatwaves": {"min_days": [4]}}, "heatwaves would change nothing.* no daily weather"),
        ({"indices": {"m": {"kind": "mean"}}}, "indices would change nothing"),
        ({"aggregation": {"weights": "crops.tif"}}, "aggregation would change nothing"),
        ({"report": {"map_year": 1962}}, "map_year would change nothing.* no outlines"),
        ({"dataset": {**READY, "population": "p.csv"}}, "population needs daily weather"),
        ({"dataset": {**weather_with(unit="a")["dataset"], "regions": "r"}}, "weather.unit would"),
        (weather_with(features=None), "weather.features"),
        (weather_with(features={}), "features is missing"),
        (weather_with(features={}, id_column=None), "mine: weather.features is missing"),
        (weather_with(features={"a": {"degre": 2}}), "features.a.degre: .* Did you mean degree"),
        (weather_with(features={"a": {"degree": 2}, "a_2": "b"}), "a_2 would name two columns"),
        (weather_with(features=["year"]), "year would name two columns"),
        (weather_with(features={"a": "x", "b": "x"}), "two features have the column x"),
        (weather_with(features={"a": {"columns": ["b"], "degree": 2}}), "degree is for one column"),
        (weather_with(latitude_column="lat"), "Give both"),
        ({"dataset": DAILY, "heatwaves": None}, "Give something to measure"),
    ],
)
def test_a_setting_that_cannot_serve_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        plan(**changes)


def test_settings_of_daily_weather_may_be_empty_or_serve_another_dataset():
    assert plan(heatwaves=None).catalogue.names == ["temp", "temp_2", "rain"]
    run = plan(others={"b": DAILY}, heatwaves={"min_days": [4]}, report={"map_year": 1962})
    assert run.specification.heatwaves is None
    assert Runs(merged(defaults(), packaging.package_config(run))).chosen.is_ready


def test_variants_and_sections_that_need_daily_weather_are_left_out_with_the_reason():
    kept, reasons = gathered(plan(), "robustness")
    assert {"no_lags", "regional_trends"} < set(kept)
    for name in ("population_weighted_cells", "type_8_quantiles", "with_rain"):
        assert "needs daily weather" in reasons[name]
    with pytest.raises(InputError, match=r"warming.*daily weather"):
        needs.checked(plan("warming"))
    Path("results/mine").mkdir(parents=True)
    Path("results/mine/warming.json").touch()  # An earlier run had daily weather.
    assert plan().sections == []


def test_a_package_holds_a_ready_table_once_and_no_table_that_was_not_read():
    Path("unused.csv").touch()
    run = plan(dataset={**READY, "covariates": "unused.csv"})
    assert list(packaging.packaged_files(run)) == ["inputs/mine/weather/panel.csv"]
    assert packaging.packaged_tables(run) == []
    restored = Runs(merged(defaults(), packaging.package_config(run))).chosen
    assert restored.dataset.outcome.path == restored.dataset.weather.path
    assert (restored.catalogue, restored.years_set) == (run.catalogue, {})


def test_a_table_that_holds_an_outcome_not_to_be_shown_is_withheld_in_every_role():
    Path("r.gpkg").touch()
    run = plan(dataset={**READY, "regions": "r.gpkg"}, report={"by_region": False})
    assert list(packaging.withheld_files(run)) == ["inputs/mine/weather/panel.csv"]
    assert list(packaging.packaged_files(run)) == ["inputs/mine/regions/r.gpkg"]


def test_rasters_are_listed_and_guarded_and_a_package_hides_where_they_lay(tmp_path):
    for name in ("w.nc", "y.csv", "r.gpkg", "maize/a.tif", "data/mine/a.tif"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    maize = {"path": str(tmp_path / "maize/a.tif"), "name": "maize", "holds": "shares"}
    variants = dict.fromkeys(defaults()["robustness"]) | {
        "soy": {"aggregation": {"weights": {"path": "data/mine/a.tif"}}},
        "rice": {"aggregation": {"weights": "https://me:secret@example.org/a.tif?key=secret"}},
    }
    run = plan("robustness", dataset=DAILY, aggregation={"weights": maize}, robustness=variants)
    words = [other.settings.aggregation.weights_words for other in (run, *run.variants)]
    assert words == ["maize", "the values of a.tif", "the values of a.tif"]
    origins = packaging.source_origins(run)
    assert (origins["weights"], origins["weights of soy"]) == (maize["path"], "data/mine/a.tif")
    with pytest.raises(InputError, match=r"named by aggregation\.weights, would be lost"):
        log, outputs = Path("results/mine/logs/a.log"), [Path("data/mine/a.tif")]
        Stamps(run.family, []).update({}, [], [], log, outputs, [])

    config = packaging.package_config(run)
    assert not any(text in str(config) for text in (str(tmp_path), "secret", "example.org"))
    assert not [place for place in packaging.packaged_files(run) if place.endswith(".tif")]
    assert config["datasets"]["mine"]["weather"] == {"source": "features", "path": "inputs/mine"}
    restored = Runs(merged(defaults(), config)).chosen
    folders = [[*map(features_folder, (r, *r.variants))] for r in (run, restored)]
    assert folders[0] == folders[1] and len(set(folders[0])) == 3
