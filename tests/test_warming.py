"""Features in warmer weather, the grid of changes, and what follows for the outcome."""

import itertools

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support.weather_inputs import regions_of, save, staged, weather
from support.written_study import written_study

from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.core.errors import InputError
from heatwave_econ.io.files import write_record
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.store import open_store
from heatwave_econ.measures.aggregate import measure_regions
from heatwave_econ.report.document import Paragraph, plain_text
from heatwave_econ.report.facts.paper import every_fact
from heatwave_econ.report.prose import Writer
from heatwave_econ.report.results import Results
from heatwave_econ.sections.load import FullStudy
from heatwave_econ.sections.registry import SECTIONS
from heatwave_econ.sections.warming.estimate import estimate_warming, warming_scenarios
from heatwave_econ.sections.warming.exhibits import warming_figure, warming_table
from heatwave_econ.sections.warming.measure import measure_warmer, temperatures_of
from heatwave_econ.sections.warming.monthly_changes import read_changes
from heatwave_econ.sections.warming.result import AboutWarmed
from heatwave_econ.sections.warming.settings import Warming
from heatwave_econ.study.results.verdict import Verdict
from heatwave_econ.study.valuation import Valuation

DATES, YEARS = pd.date_range("1993", "2000-12-31"), range(1996, 2001)
MEASURES = measures_with(
    years={"first": 1996, "last": 2000},
    heatwaves={
        "variables": ["tmax"],
        "percentiles": [90],
        "window_days": [5],
        "min_days": [2],
        "baseline_years": 3,
        "measures": ["days"],
        "above": {"tmax": [33]},
    },
    indices={
        "dd": {"kind": "degree_days", "edges": [29]},
        "wet": {"kind": "total", "variable": "rain"},
    },
)
FIXED, MOVING, ABOVE = (
    "tmax_p90_w5_d2_fixed_days",
    "tmax_p90_w5_d2_moving_days",
    "tmax_above_33_d2_days",
)
FEATURES = MEASURES.catalogue.by_name
BY_MONTH = np.arange(12)[:, None] / 4 + np.array([0, 0.5, 1])


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Three cells in a row: one region has the first, and another half each of the others."""
    folder = save(tmp_path_factory.mktemp("warming"), weather(dates=DATES))
    regions = regions_of(a=(-101.5, 38.5, -100.5, 39.5), b=(-100.5, 38.5, -98.5, 39.5))
    found = staged(folder, regions, ("tmax", "tmin", "rain"), (1993, 2000))
    with open_store(folder / "store.nc") as store:
        yield store, found


def warmer(stored, name, change, level="cell"):
    store, found = stored
    changes = dict.fromkeys(temperatures_of(FEATURES[name], MEASURES), change + np.zeros((12, 3)))
    table = measure_warmer(
        store, found.shares, MEASURES, FEATURES[name], {"it": changes}, level=level
    )
    return {
        key: rows["value"].to_numpy().reshape(2, -1) for key, rows in table.groupby("thresholds")
    }


def plain_days(judged, base, name):
    """One cell's days in runs of two or more above the threshold, by year."""
    is_kept = ~((DATES.month == 2) & (DATES.day == 29))
    by_year, day = base[is_kept].reshape(-1, 365), (np.cumsum(is_kept) - 1) % 365
    for year in YEARS:
        start = 0 if name == FIXED else year - 1996
        windows = (day[DATES.year == year, None] + np.arange(-2, 3)) % 365
        sample = by_year[start : start + 3, windows].astype(float)
        limit = 33 if name == ABOVE else np.percentile(sample, 90, axis=(0, 2))
        runs = itertools.groupby(judged[DATES.year == year] > limit)
        yield sum(n for is_hot, run in runs if (n := len(list(run))) >= 2 and is_hot)


@pytest.mark.parametrize("level", ["cell", "region"])
def test_no_change_gives_the_studys_features_exactly(stored, level):
    levels, _ = measure_regions(stored[0], stored[1].shares, MEASURES, level=level)
    for name in FEATURES:
        for values in warmer(stored, name, 0, level).values():
            np.testing.assert_array_equal(values, levels.of(name))


@pytest.mark.parametrize("name", [FIXED, MOVING, ABOVE])
def test_warmer_spells_agree_with_a_plain_count(stored, name):
    was = stored[1].values["tmax"]
    warm = was + BY_MONTH[DATES.month - 1].astype("f4")
    later = np.where((DATES.year >= 1996)[:, None], warm, was)
    pairs = {"held": (warm, was), "moved": (warm, warm)}
    if name == MOVING:
        pairs["trailing"] = (later, later)
    if name == ABOVE:
        pairs["moved"] = (warm - BY_MONTH.mean(axis=0), was)
    found = warmer(stored, name, BY_MONTH)
    assert set(found) == set(pairs)
    for thresholds, (judged, base) in pairs.items():
        cells = np.array([list(plain_days(judged[:, c], base[:, c], name)) for c in range(3)])
        np.testing.assert_allclose(found[thresholds], [cells[0], cells[1:].mean(axis=0)])


def test_even_warming_is_undone_by_moving_thresholds_and_leaves_rain_alone(stored):
    for name in (MOVING, "dd_over_29"):
        before, after = warmer(stored, name, 0)["held"], warmer(stored, name, 1.1)
        assert (after["held"].sum(axis=1) > before.sum(axis=1)).all()
        np.testing.assert_array_equal(after["moved"], before)
    np.testing.assert_array_equal(
        warmer(stored, "wet", 3)["held"], warmer(stored, "wet", 0)["held"]
    )


def changes():
    """Month m at row r and column c changes by m / 4 + r + c / 10."""
    values = np.arange(1, 13)[:, None, None] / 4 + np.arange(3)[:, None] + np.arange(4) / 10
    axes = {"month": range(1, 13), "lat": [10.0, 20, 30], "lon": [170.0, 180, 190, 200]}
    return xr.DataArray(values, axes, name="tas", attrs={"units": "K"})


def read(tmp_path, grid, variables=("tmax",)):
    grid.to_netcdf(tmp_path / "changes.nc")
    points = np.array([12.0, 27]), np.array([171.0, -168])
    return read_changes(tmp_path / "changes.nc", list(variables), *points)


EXPECTED = np.arange(1, 13)[:, None] / 4 + [0, 2.2]
DATED = pd.date_range("2050", periods=12, freq="MS")


@pytest.mark.parametrize(
    "saved",
    [
        lambda grid: grid,
        lambda grid: grid.transpose("lon", "month", "lat").sortby("lat", ascending=False),
        lambda grid: grid.roll(month=5, roll_coords=True).drop_attrs(),
        lambda grid: grid.assign_coords(lon=[170.0, -180, -170, -160], month=range(12)),
        lambda grid: (
            grid.rename(month="time").assign_coords(time=DATED).roll(time=1, roll_coords=True)
        ),
        lambda grid: (grid * 1.8).assign_attrs(units="degF").expand_dims(model=1),
        lambda grid: xr.Dataset({"tasmax": grid, "tasmin": grid + 1, "pr": grid * 9}),
    ],
)
def test_changes_are_read_however_they_were_saved(tmp_path, saved):
    np.testing.assert_allclose(read(tmp_path, saved(changes()))["tmax"], EXPECTED)


def test_one_map_serves_all_months_and_a_coast_takes_its_neighbours(tmp_path):
    grid = changes().sel(month=4, drop=True)
    grid[0, 0] = np.nan
    found = read(tmp_path, xr.Dataset({"tmax": grid, "tmin": grid + 1}), ["tmax", "dew_point"])
    np.testing.assert_allclose(found["tmax"], [[(1.1 + 2 + 2.1) / 3, 3.2]] * 12)
    np.testing.assert_allclose(found["dew_point"], found["tmax"] + 0.5)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (lambda grid: grid + 288, "looks like a temperature"),
        (lambda grid: grid + 20, "looks like a temperature"),
        (lambda grid: grid.where(grid.lat > 10, -99), "-99 at or next to latitude 12"),
        (lambda grid: grid.where(grid.lat > 10, -77), "-77 °C at latitude 12"),
        (lambda grid: grid.where(grid.lat > 10, -9.99).astype("f4"), "-9.99 at or next to"),
        (lambda grid: grid.where(grid.lon != 180, -9).where(grid.lon > 170), "-9 at or next to"),
        (
            lambda grid: xr.Dataset({"tasmin": grid, "land": (grid * 0).drop_attrs()}),
            "one change for max",
        ),
        (lambda grid: grid.where(grid.month != 7), "no value in month 7"),
        (lambda grid: grid.isel(lat=[0, 1]), "does not reach latitude 27, longitude -168"),
        (lambda grid: grid.isel(month=range(4)), "twelve months"),
        (lambda grid: grid.assign_coords(month=[1] * 12), "each calendar month once"),
        (lambda grid: grid.rename(month="model"), "each calendar month once"),
        (lambda grid: grid.assign_attrs(units="%"), "is in '%'"),
        (lambda grid: grid.rename("tmin"), "one change for maximum temperature"),
        (lambda grid: xr.Dataset({"a": grid, "b": grid}), "one change for maximum temperature"),
    ],
)
def test_a_wrong_grid_of_changes_is_refused(tmp_path, saved, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, saved(changes()))


def priced(shifts=(2, 4), *, is_logged=True, people=(10, 1), add_up=False, **verdict):
    """Two regions at levels 100 and 200, the second of them twice as exposed."""
    ids, years = pd.Index(["a", "b"], name="region"), pd.Index([2000, 2001], name="year")
    usual = pd.DataFrame([[1.0, 4], [0, 1]], ids, years)
    warmed = usual.add(list(shifts), axis=0).stack().rename("value").reset_index()
    levels, people = np.array([100.0, 200]), people and np.array(people)
    prices = Valuation(ids, years.to_numpy(), np.array([1, 2]), levels, people, is_logged)
    found = {"significant": True, "effect": -1, "interval": (-1.5, -0.5), **verdict}
    [scenario], by_region = warming_scenarios(
        Verdict.model_construct(**found),
        prices,
        usual,
        warmed.assign(scenario="+1", thresholds="held"),
        {"+1": 1},
        add_up=add_up,
    )
    return scenario, by_region


def test_the_loss_follows_the_effect_each_exposure_and_the_people():
    def total(effect):
        return 10 * 100 * np.expm1(effect * 0.02) + 200 * np.expm1(effect * 2 * 0.04)

    scenario, by_region = priced()
    assert scenario.total.estimate == pytest.approx(total(-1))
    assert scenario.total.interval == pytest.approx((total(-1.5), total(-0.5)))
    assert scenario.mean.estimate == pytest.approx(total(-1) / 11)
    assert scenario.percent.estimate == pytest.approx(100 * total(-1) / 1200)
    assert (scenario.feature_change, scenario.beyond_record) == (3, 0.75)
    np.testing.assert_allclose(by_region["change"], 100 * np.expm1([-0.02, -0.08]))


def test_an_outcome_in_levels_has_a_total_only_if_it_adds_up():
    scenario, _ = priced(is_logged=False, people=None)
    assert (scenario.percent, scenario.mean.estimate, scenario.total) == (None, -5, None)
    assert priced(is_logged=False, people=None, add_up=True)[0].total.estimate == -10


def test_without_evidence_there_are_bounds_and_no_estimate():
    scenario, by_region = priced((2, -4), is_logged=False, significant=False, interval=(-3, 1))
    assert np.isnan(scenario.total.estimate)
    assert scenario.total.interval == pytest.approx((-36, 12))
    assert by_region["change"].isna().all()
    assert by_region[["low", "high"]].to_numpy().tolist() == [[-6, 2], [-8, 24]]
    unbounded, _ = priced(significant=False, interval=(-np.inf, np.inf))
    assert unbounded.total.interval == (-np.inf, np.inf)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Income falls with a feature, in proportion to farming."""
    config = {"model": {"exposures": ["farm_share"]}, "warming": {"degrees": [2]}}
    return written_study(tmp_path_factory.mktemp("study"), config)[0]


def section(finished, folder, rise=3, degrees=2, add_up=False, **verdict):
    """The results and the text, if warming adds `rise` to the feature with thresholds held."""
    feature = finished.verdict.feature
    usual = finished.levels.of(feature).stack().rename_axis(["region", "year"])
    warmed = pd.concat({("+2", "held"): usual + rise, ("+2", "moved"): usual})
    warmed = warmed.rename_axis(["scenario", "thresholds", "region", "year"]).rename("value")
    names = ("inference.json", "warmed.parquet", "warming.json", "warming_by_region.parquet")
    own = {name.partition(".")[0]: folder / name for name in names}
    found = finished.inference.changed(search=finished.verdict.changed(**verdict))
    write_record(found, own["inference"])
    write_table(
        warmed.reset_index(), own["warmed"], AboutWarmed(feature=feature, degrees={"+2": 2})
    )
    paths = {**finished.paths, **own}
    found, by_region = estimate_warming(FullStudy(paths), Warming(degrees=[degrees], add_up=add_up))
    write_record(found, own["warming"])
    write_table(by_region, own["warming_by_region"])

    results = Results(
        paths, finished.spec, finished.report, None, finished.scope, SECTIONS.values()
    )
    facts, numbers = every_fact(results)
    facts |= dict.fromkeys(("figure", "table", "citep"), lambda *names: f"<{names[0]}>")
    blocks = Writer(facts, numbers, SECTIONS.values()).usual("warming")
    return results, " ".join(plain_text(b.spans) for b in blocks if isinstance(b, Paragraph))


def test_the_section_states_the_loss_where_regions_are_exposed(finished, tmp_path):
    view = next(view for view in finished.verdict.views if view.exposure)
    results, text = section(
        finished, tmp_path, view=view, effect=view.effect, interval=view.interval
    )
    held = FullStudy(results.paths).warming_by_region.query("thresholds == 'held'")
    planted = 100 * np.expm1(-2 * 3 * np.linspace(0, 1, 24) / 100)
    np.testing.assert_allclose(held["change"], planted, rtol=0.15)
    assert "extends a short-run response" in text
    total = f"−${-FullStudy(results.paths).warming.main.total.estimate / 1e6:.3g} million"
    assert f"it comes to {total}" in text
    assert warming_table(results).rows[0][-1].startswith(total)
    assert "(right)" in warming_figure(results).caption


@pytest.mark.parametrize("shares", [(-2, -0.5), (-1, 1)], ids=["negative", "mean zero"])
def test_each_region_gains_or_loses_by_the_sign_of_its_exposure(tmp_path, shares):
    config = {"model": {"exposures": ["farm_share"]}}
    study = written_study(tmp_path / "study", config, shares=shares)[0]
    view = next(view for view in study.verdict.views if view.exposure)
    results, _ = section(study, tmp_path, view=view, effect=view.effect, interval=view.interval)
    held = FullStudy(results.paths).warming_by_region.query("thresholds == 'held'")
    planted = 100 * np.expm1(-2 * 3 * np.linspace(*shares, 24) / 100)
    np.testing.assert_allclose(held["change"], planted, rtol=0.15)


@pytest.mark.parametrize(
    ("changes", "said", "mapped"),
    [
        ({"interval": (-3, 1)}, "bounds and no estimate", "The bounds"),
        ({"interval": (-np.inf, np.inf)}, "has none either", "The change in the feature,"),
        ({"interval": (-3, 1), "rise": 0}, "Warming does not change", None),
    ],
)
def test_without_evidence_the_section_has_no_headline(finished, tmp_path, changes, said, mapped):
    results, text = section(finished, tmp_path, significant=False, **changes)
    assert said in text
    assert "would change" not in text
    assert warming_table(results).data["total"].isna().all()
    chart = warming_figure(results)
    assert chart.caption.startswith(mapped) if mapped else chart is None


def test_values_per_person_are_never_added_up(finished, tmp_path, monkeypatch):
    unpeopled = Valuation.of(finished)._replace(people=None)
    monkeypatch.setattr(Valuation, "of", lambda _: unpeopled)
    with pytest.raises(InputError, match=r"warming\.add_up: .* per person"):
        section(finished, tmp_path, add_up=True)


def test_a_package_says_why_it_cannot_serve_other_degrees(finished, tmp_path):
    with pytest.raises(InputError, match="needs the daily weather"):
        section(finished, tmp_path, degrees=4)
