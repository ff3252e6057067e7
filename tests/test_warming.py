"""Features in warmer weather, ensembles of climate models, and what follows for the outcome."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import norm
from support.weather_inputs import regions_of, save, staged, weather
from support.written_study import written_study

from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.config.load import defaults, merged
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.features import Feature
from heatwave_econ.core.records import Record
from heatwave_econ.io.files import write_record
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.store import open_store
from heatwave_econ.measures.aggregate import measure_warmer
from heatwave_econ.report.facts.paper import every_fact
from heatwave_econ.report.prose import Writer
from heatwave_econ.report.results import Results
from heatwave_econ.sections.load import FullStudy
from heatwave_econ.sections.registry import SECTIONS
from heatwave_econ.sections.warming import warmer_weather
from heatwave_econ.sections.warming.ensemble import open_ensemble
from heatwave_econ.sections.warming.estimate import estimate_warming, warming_amounts
from heatwave_econ.sections.warming.exhibits import warming_figure, warming_table
from heatwave_econ.sections.warming.interpolation import Interpolation
from heatwave_econ.sections.warming.measure import measure_warming
from heatwave_econ.sections.warming.result import Climate, even_climates
from heatwave_econ.sections.warming.settings import Warming
from heatwave_econ.sections.warming.uncertainty import mixture_interval, regional_changes
from heatwave_econ.sections.warming.warmed import AboutWarmed, departure, warmed_table
from heatwave_econ.sections.warming.warmer_weather import WarmerWeather
from heatwave_econ.study.estimate.valuation import Valuation
from heatwave_econ.study.results.estimate import Coefficients
from heatwave_econ.study.results.sizes import Critical, Exposure, Term
from heatwave_econ.workflow import needs, packaging, raw_files
from heatwave_econ.workflow.runs import Runs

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
    seasons={"winter": [12, 2]},
    indices={
        "dd": {"kind": "degree_days", "edges": [29]},
        "bins": {"kind": "bins", "edges": [10, 20, 25], "season": "q3"},
        "poly": {"kind": "polynomial", "degree": 3, "season": "q2"},
        "frost": {"kind": "days_below", "thresholds": [10], "season": "winter"},
        "avg": {"kind": "mean", "degree": 2},
        "wet": {"kind": "total", "variable": "rain"},
    },
)
FIXED, MOVING, ABOVE = (
    "tmax_p90_w5_d2_fixed_days",
    "tmax_p90_w5_d2_moving_days",
    "tmax_above_33_d2_days",
)
REGIONS = regions_of(a=(-101.5, 38.5, -100.5, 39.5), b=(-100.5, 38.5, -98.5, 39.5))
BY_MONTH = np.arange(12)[:, None] / 4 + np.array([0, 0.5, 1])


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Three cells in a row: one region has the first, and another half each of the others."""
    folder = save(tmp_path_factory.mktemp("warming"), weather(dates=DATES))
    found = staged(folder, REGIONS, ("tmax", "tmin", "rain"), (1993, 2000))
    with open_store(folder / "store.nc") as store:
        yield store, found


def warmer(stored, *names, level="cell", observed=()):
    features = [feature for name in names for feature in MEASURES.catalogue.named(name)]
    observed = pd.DataFrame(observed, columns=["region", "year"])
    return WarmerWeather(stored[0], stored[1].shares, MEASURES, features, observed, level)


def alike(weather, change):
    return dict.fromkeys(weather.variables, change + np.zeros((12, 3)))


def by_region(cells):
    return np.stack([cells[..., 0], cells[..., 1:].mean(axis=-1)], axis=-1)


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
def test_a_tiny_change_moves_no_feature(stored, level):
    weather = warmer(stored, *MEASURES.catalogue.groups, level=level)
    np.testing.assert_array_equal(weather.even(1e-20), 0)


@pytest.mark.parametrize("name", [FIXED, MOVING, ABOVE])
def test_warmer_spells_agree_with_a_plain_count_under_the_old_thresholds(stored, name):
    was, weather = stored[1].values["tmax"], warmer(stored, name)
    usual, warm = (
        by_region(np.array([list(plain_days(days[:, c], was[:, c], name)) for c in range(3)]).T)
        for days in (was, was + BY_MONTH[DATES.month - 1].astype("f4"))
    )
    _, ([change], [beyond]) = weather.measured(
        [alike(weather, 2 * BY_MONTH), alike(weather, BY_MONTH)]
    )
    np.testing.assert_allclose(change, (warm - usual).mean(axis=0))
    np.testing.assert_allclose(beyond, (warm > usual.max(axis=0)).mean(axis=0))


@pytest.mark.parametrize("level", ["cell", "region"])
def test_warmings_measured_together_equal_each_alone(stored, level, monkeypatch):
    weather = warmer(stored, *MEASURES.catalogue.groups, level=level)
    warmings = [alike(weather, BY_MONTH), {"tmax": np.full((12, 3), -1.5)}, alike(weather, 1)]
    together = weather.measured(warmings)
    monkeypatch.setattr(warmer_weather, "_VALUES_AT_ONCE", 1)
    np.testing.assert_array_equal(together, replace(weather).measured(warmings))


def test_every_bin_and_power_is_measured_again_and_rain_stays(stored):
    values = stored[1].values
    tmean = pd.DataFrame((values["tmax"] + values["tmin"]) / 2, DATES).loc["1996":].astype(float)

    def plain(days):
        summer = days[days.index.quarter == 3].to_numpy()
        bins = [summer < 10, (summer >= 20) & (summer < 25), summer >= 25]
        mean = by_region(days.groupby(days.index.year).mean().to_numpy())
        counts = [by_region(within.sum(axis=0)) / len(YEARS) for within in bins]
        return np.array([*counts, mean.mean(axis=0), (mean**2).mean(axis=0), [0, 0]])

    found = warmer(stored, "wet", "avg", "bins").even(2)[0]
    np.testing.assert_allclose(found, plain(tmean + 2) - plain(tmean), atol=1e-3)


def test_the_first_winter_is_warmed_from_its_december(stored):
    values = stored[1].values
    lows = pd.DataFrame(values["tmin"], DATES).loc["1995-12":"2000-02"]
    lows = lows[lows.index.month.isin([12, 1, 2])]
    lost = by_region(((lows + 8 < 10).sum() - (lows < 10).sum()).to_numpy()) / len(YEARS)
    assert lost.all()
    np.testing.assert_allclose(warmer(stored, "frost").even(8)[0, 0], lost)


def test_a_regions_change_is_that_of_the_years_in_which_its_outcome_is_known(stored):
    was = stored[1].values["tmax"][:, 0]
    usual, warm = (np.array(list(plain_days(days, was, ABOVE))) for days in (was, was + 2))
    found = warmer(stored, ABOVE, observed=[("a", 1997), ("a", 2000), ("a", 2001)]).even(2)[0, 0]
    assert found[0] == (warm - usual)[[1, 4]].mean() != (warm - usual).mean()
    assert found[1] == warmer(stored, ABOVE).even(2)[0, 0, 1]


def test_a_monthly_study_has_each_months_own_change(stored):
    measures = measures_with(
        time="month",
        years={"first": 1996, "last": 2000},
        heatwaves=None,
        indices={"hot": {"kind": "days_above", "variable": "tmax", "thresholds": [25]}},
    )
    weather = replace(warmer(stored), measures=measures, features=measures.catalogue.names)
    was = pd.DataFrame(stored[1].values["tmax"], DATES).loc["1996":]
    gained = (was + BY_MONTH[was.index.month - 1].astype("f4") > 25).astype(int) - (was > 25)
    expected = by_region(gained.groupby(was.index.month).sum().to_numpy()) / len(YEARS)
    for measure in (weather.measured, Interpolation(weather).measured):
        np.testing.assert_allclose(measure([alike(weather, BY_MONTH)])[0][0], expected, atol=1e-6)


def test_a_year_that_was_not_measured_is_no_change_of_zero():
    usual = np.array([[[1, np.nan, 3], [np.nan] * 3]])
    found = departure(usual + np.array([1, 1, 3]), usual, np.full(usual.shape[1:], True))
    np.testing.assert_array_equal(found, [[[2, np.nan]], [[0.5, np.nan]]])


@pytest.mark.parametrize("level", ["cell", "region"])
@pytest.mark.parametrize("seed", range(3))
def test_interpolation_agrees_with_measuring_by_month_or_all_year(stored, seed, level):
    rng, weather = np.random.default_rng(seed), warmer(stored, "dd", "poly", level=level)
    interpolation = Interpolation(weather)
    for months in (1, 12):
        changes = alike(weather, rng.uniform(-1, 5, (months, 1)) + rng.normal(0, 0.02, 3))
        [found], [exact] = interpolation.measured([changes]), weather.measured([changes])
        np.testing.assert_allclose(found[0], exact[0], rtol=0.01)


@pytest.mark.parametrize(
    ("name", "tmax", "tmin"),
    [
        ("dd", 2.5, 0.5),
        *((name, BY_MONTH[:, :1], BY_MONTH[:, :1]) for name in (MOVING, "avg", "frost")),
    ],
    ids=["variables", "months of a spell", "months of a power", "months across New Year"],
)
def test_what_no_even_warming_stands_for_is_measured(stored, name, tmax, tmin):
    weather, given = warmer(stored, name), {"tmax": tmax, "tmin": tmin}
    changes = {variable: given[variable] + np.zeros((12, 3)) for variable in weather.variables}
    found = Interpolation(weather).measured([changes])
    np.testing.assert_array_equal(found, weather.measured([changes]))


def test_a_region_that_warms_unevenly_is_measured(stored):
    weather = warmer(stored, "dd")
    changes = alike(weather, np.array([1.5, 0, 5]))
    [_, found] = Interpolation(weather).measured([alike(weather, 2 + np.zeros(3)), changes])
    [exact] = weather.measured([changes])
    np.testing.assert_array_equal(found[..., 1], exact[..., 1])
    assert found[0, 0, 0] != exact[0, 0, 0] == pytest.approx(found[0, 0, 0], rel=1e-3)


def test_many_models_and_levels_take_few_passes_over_the_weather(stored, tmp_path, monkeypatch):
    patterns, passes = np.linspace(1, 1.6, 21), []
    axes = {"model": [f"m{k}" for k in range(21)], "lat": [30.0, 40], "lon": [250.0, 260]}
    grid = xr.DataArray(patterns[:, None, None] * np.ones((2, 2)), axes, name="pattern")
    grid.assign_attrs(units="K K-1").to_netcdf(tmp_path / "patterns.nc")

    def counted(*args, **keywords):
        passes.append(len(args[3]))
        return measure_warmer(*args, **keywords)

    monkeypatch.setattr(warmer_weather, "measure_warmer", counted)
    weather = warmer(stored, "avg")
    ensemble = open_ensemble([tmp_path / "patterns.nc"], weather.variables)
    table, about = measure_warming(weather, [1, 2, 3], ensemble, stored[1].overlaps, REGIONS)
    assert passes == [8]  # These are the weather as it was, and 0 to 6 degrees more.
    assert [climate.name for climate in about.climates[2:5]] == ["+3", "global +1", "global +2"]
    assert (about.climates[4].degrees, about.climates[4].global_degrees) == pytest.approx((2.6, 2))
    rows = table.query("scenario == 'global +2' and feature == 'avg' and region == 'b'")
    assert rows["model"].tolist() == axes["model"]
    np.testing.assert_allclose(rows["change"], 2 * patterns, rtol=1e-4)


def changes():
    """Month m at row r and column c changes by m / 4 + r + c / 10."""
    values = np.arange(1, 13)[:, None, None] / 4 + np.arange(3)[:, None] + np.arange(4) / 10
    axes = {"month": range(1, 13), "lat": [10.0, 20, 30], "lon": [170.0, 180, 190, 200]}
    return xr.DataArray(values, axes, name="tas", attrs={"units": "K"})


POINTS = np.array([12.0, 27]), np.array([171.0, -168])


def two_models(first, second):
    return xr.concat([first, second], pd.Index(["A", "B"], name="model", dtype=object))


def saved_as(tmp_path, files, **options):
    for name, grid in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        grid.to_netcdf(tmp_path / name, **options)
    return [tmp_path / name for name in files]


def read(tmp_path, grid, variables=("tmax",), **settings):
    ensemble = open_ensemble(saved_as(tmp_path, {"changes.nc": grid}), list(variables), **settings)
    return [ensemble.changes(model, *POINTS) for model in ensemble.models][-1]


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
        (lambda grid: grid.rename(month="run"), "each calendar month once"),
        (lambda grid: grid.expand_dims(run=3), "call an axis of models `model`"),
        (lambda grid: grid.expand_dims(model=["a", "a"]), "The model a comes twice"),
        (lambda grid: grid.expand_dims(model=201), "201 models"),
        (lambda grid: two_models(grid, grid.where(grid.month != 7)), "tas of B has no value"),
        (lambda grid: grid.assign_attrs(units="1"), r"Set the dataset's warming\.per_degree"),
        (lambda grid: grid.assign_attrs(units="K/decade"), "is in 'K/decade'"),
        (lambda grid: grid.assign_attrs(units="%"), "is in '%'"),
        (lambda grid: grid.rename("tmin"), "one change for maximum temperature"),
        (lambda grid: xr.Dataset({"a": grid, "b": grid}), r"the dataset's warming\.variable"),
    ],
)
def test_a_wrong_grid_of_changes_is_refused(tmp_path, saved, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, saved(changes()))


BOTH = two_models(changes(), changes() + 1)


@pytest.mark.parametrize(
    ("files", "options", "names"),
    [
        ({"all.nc": BOTH.transpose("lat", "model", ...)}, {}, ["A", "B"]),
        ({"all.nc": BOTH.rename(model="source_id")}, {"format": "NETCDF3_CLASSIC"}, ["A", "B"]),
        ({"all.nc": BOTH.assign_coords(model=[b"A", b"B"])}, {}, ["A", "B"]),
        ({"all.nc": BOTH.drop_vars("model")}, {}, ["all 1", "all 2"]),
        ({"x.nc": BOTH[:1], "y.nc": BOTH[1:]}, {}, ["A", "B"]),
        ({"A.nc": changes(), "B.nc": BOTH[1, :, ::-1]}, {}, ["A", "B"]),
        ({"A/tas.nc": changes(), "B/tas.nc": BOTH[1]}, {}, ["A/tas", "B/tas"]),
    ],
)
def test_models_come_on_an_axis_or_in_files(tmp_path, files, options, names):
    ensemble = open_ensemble(saved_as(tmp_path, files, **options), ["tmax"])
    assert [model.name for model in ensemble.models] == names
    found = [ensemble.changes(model, *POINTS)["tmax"] for model in ensemble.models]
    np.testing.assert_allclose(found, [EXPECTED, EXPECTED + 1])
    assert not ensemble.is_per_degree


@pytest.mark.parametrize(
    ("units", "per_degree", "scale"),
    [
        *((units, None, 1) for units in ("K K-1", "K/K", "degC degC^-1", "°F per °F")),
        ("Degree C per TGAV in Degree C", None, 1),
        ("degF/K", None, 1 / 1.8),
        *((units, True, 1) for units in ("K", "1", "")),
    ],
)
def test_a_pattern_is_told_by_its_units_or_by_the_setting(tmp_path, units, per_degree, scale):
    grids = xr.Dataset({"slope": changes().assign_attrs(units=units), "error": changes()})
    ensemble = open_ensemble(saved_as(tmp_path, {"p.nc": grids}), ["tmax"], "slope", per_degree)
    assert ensemble.is_per_degree
    found = ensemble.changes(ensemble.models[0], *POINTS)
    np.testing.assert_allclose(found["tmax"], scale * EXPECTED)


def test_patterns_never_pass_for_changes(tmp_path):
    pattern = changes().assign_attrs(units="K K-1")
    paths = saved_as(tmp_path, {"a.nc": changes(), "b.nc": pattern})
    with pytest.raises(InputError, match=r"b\.nc: tas is per degree .*a\.nc: tas is not"):
        open_ensemble(paths, ["tmax"])
    with pytest.raises(InputError, match=r"Remove the dataset's warming\.per_degree"):
        read(tmp_path, pattern, per_degree=False)
    with pytest.raises(InputError, match="has no slope; it has tas"):
        read(tmp_path, pattern, array_name="slope")


def test_real_patterns_warm_central_iowa_by_half_as_much_again(real):
    iowa, folder = (np.array([42.0]), np.array([-93.5])), real / "projections"
    ensemble = open_ensemble([folder / "cmip6_patterns_1deg.nc"], ["tmax"])
    found = [ensemble.changes(model, *iowa)["tmax"][6, 0] for model in ensemble.models]
    assert (ensemble.is_per_degree, len(found)) == (True, 21)
    assert np.round([np.mean(found), min(found), max(found)], 2).tolist() == [1.46, 1.18, 1.85]
    one = open_ensemble([folder / "PATTERN_tas_ANN_CanESM5_ssp585.nc"], ["tmax"], "pattern")
    regridded = found[[model.name for model in ensemble.models].index("CanESM5")]
    assert one.is_per_degree
    assert one.changes(one.models[0], *iowa)["tmax"] == pytest.approx(regridded, abs=0.05)


def run_with(warming):
    return Runs(merged(defaults(), {"datasets": {"sample": {"warming": warming}}}), set).chosen


@pytest.mark.parametrize("given", ["m/*.nc", "m", ["m/a.nc", "m/b.nc"], {"path": "m/?.nc"}])
def test_every_models_file_is_followed_listed_and_guarded(tmp_path, monkeypatch, given):
    monkeypatch.chdir(tmp_path)
    paths = [p.relative_to(tmp_path) for p in saved_as(tmp_path, {"m/a.nc": BOTH, "m/b.nc": BOTH})]
    run = run_with(given)
    assert raw_files.warming_files(run) == raw_files.files_read(run, "warming") == paths
    assert {path for _, path in raw_files.named_files(run)} >= set(paths)
    assert "warming" not in packaging.package_config(run)["datasets"]["sample"]


def test_a_missing_file_or_a_url_among_several_is_refused(tmp_path):
    [path] = saved_as(tmp_path, {"a.nc": BOTH})
    with pytest.raises(InputError, match=r"sample\.warming: there is no NetCDF or Zarr at gone"):
        needs.checked(run_with([str(path), "gone.nc"]))
    with pytest.raises(InputError, match="several files are read from disk"):
        run_with([str(path), "http://127.0.0.1/b.nc"])


CRITICAL = Critical(level=0.05, degrees_of_freedom=10**9)
IDS = pd.Index(["a", "b"], name="region")


def prices_of(slopes, covariance, *, exposure=None, is_logged=False, people=None):
    """Two regions at levels 100 and 200 have the features hot and mild."""
    exposures = {} if exposure is None else {"farming": Exposure(column="s", mean=0, low=0, high=0)}
    names = ["hot", "mild", "hot:s", "mild:s"]
    estimate = Coefficients(
        features=[Feature.own("hot"), Feature.own("mild")],
        exposures=exposures,
        terms={n: Term.model_construct(estimate=b) for n, b in zip(names, slopes, strict=False)},
        covariance=np.asarray(covariance, float).tolist(),
        critical=CRITICAL,
    )
    by_id = pd.DataFrame(dict.fromkeys(exposures, exposure), IDS)
    return Valuation(estimate, by_id, np.array([2000]), np.array([100.0, 200]), people, is_logged)


def shifted(*scales):
    shift = pd.DataFrame({"hot": [2.0, 4], "mild": [-1.0, -3]}, IDS)
    return {f"m{k}": scale * shift for k, scale in enumerate(scales)}


def test_the_change_sums_all_features_with_signed_exposures_and_people():
    people = np.array([10, 1])
    prices = prices_of([-1, 0.5, 2, 0], np.eye(4), exposure=[-1, 1], is_logged=True, people=people)
    share = np.expm1(np.array([-3 * 2 - 0.5, 1 * 4 - 1.5]) / 100)
    total = share @ [1000, 200]
    found = {name: one.estimate for name, one in warming_amounts(prices, shifted(1)).items()}
    expected = {"total": total, "mean": total / 11, "percent": total / 12}
    assert found == pytest.approx({**expected, "region_percent": 100 * share.mean()})
    np.testing.assert_allclose(regional_changes(prices, shifted(1))["change"], 100 * share)


def test_the_interval_allows_for_the_covariance_between_features():
    covariance = np.array([[1, 0.9], [0.9, 1]])
    prices, shift = prices_of([-1, 0.5], covariance), shifted(1)["m0"].to_numpy()
    found = warming_amounts(prices, shifted(1))
    reach = norm.ppf(0.975) * np.sqrt(shift.mean(axis=0) @ covariance @ shift.mean(axis=0))
    assert found["mean"].interval == pytest.approx((-4 - reach, -4 + reach))
    assert (found["percent"], found["total"], found["mean"].climate_share) == (None, None, 0)
    assert warming_amounts(prices, shifted(1), add_up=True)["total"].estimate == -8
    regions = regional_changes(prices, shifted(1))
    own = norm.ppf(0.975) * np.sqrt(np.diag(shift @ covariance @ shift.T))
    np.testing.assert_allclose(regions["high"] - regions["change"], own, rtol=1e-6)


def test_the_uncertainty_is_split_between_the_estimate_and_the_climate():
    prices, scales = prices_of([-1, 0.5], np.diag([0.04, 0])), np.array([0.5, 1, 1.2, 2])
    found = warming_amounts(prices, shifted(*scales))["mean"]
    rng = np.random.default_rng(0)
    draws = rng.choice(scales, 400_000) * rng.normal(-4, 3 * 0.2, 400_000)
    assert found.interval == pytest.approx(np.quantile(draws, [0.025, 0.975]), rel=0.005)
    assert found.climate_share == pytest.approx(np.var(4 * scales) / draws.var(), rel=0.01)
    assert found.climate_range == (-8, -2) == (found.by_model["m3"], found.by_model["m0"])
    assert found.estimate_interval == pytest.approx(norm(-4.7, 0.6 * 1.175).interval(0.95))


@pytest.mark.parametrize("error", [0.05, 0.3, 2])
def test_the_interval_covers_a_random_models_true_change(error):
    rng = np.random.default_rng(1)
    scales = rng.lognormal(0, 0.2, (21, 2000))
    values, reach = scales * rng.normal(-1, error, 2000), scales * norm.ppf(0.975) * error
    low, high = mixture_interval(values, values - reach, values + reach, 0.05)
    assert 0.93 < ((low <= -scales[0]) & (-scales[0] <= high)).mean() < 0.99


def test_a_term_that_is_not_identified_leaves_no_bounds_only_if_warming_moves_it():
    prices = prices_of([np.nan, 0.5], [[np.nan, np.nan], [np.nan, 1]], is_logged=True)
    found = warming_amounts(prices, shifted(1, 2))["percent"]
    assert np.isnan(found.estimate)
    assert found.interval == found.climate_range == (-np.inf, np.inf)
    assert regional_changes(prices, shifted(1, 2)).isna().all(axis=None)
    assert warming_amounts(prices, shifted(0, 0))["percent"].interval == (0, 0)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Income falls with a feature in proportion to an exposure of both signs. Frost is forced."""
    config = {
        "model": {"exposures": ["farm_share"], "controls": ["frost"]},
        "indices": {"frost": {"kind": "days_below", "thresholds": [0]}},
    }
    return written_study(tmp_path_factory.mktemp("study"), config, shares=(-0.5, 1.5))[0]


def write_warmed(finished, path, rises):
    """Each scenario and model adds its rise to the leading feature, and takes a day of frost."""
    features, ids = finished.estimate.with_forced.names, finished.levels.ids
    climates = even_climates([2])
    if len(rises) > 1:
        local = {model: float(rise) for (_, model), rise in rises.items() if model}
        climates.append(Climate(name="global +2", degrees=3, global_degrees=2, local_degrees=local))
    departures = {
        case: np.array([[rise, -bool(rise)], [0.25, 0]])[..., None] * np.ones(len(ids))
        for case, rise in rises.items()
    }
    about = AboutWarmed(features=features, climates=climates)
    write_table(warmed_table(departures, features, ids), path, about)


def section(finished, folder, rise=3, models=(), degrees=2, add_up=False, **estimate):
    """Give the results and the text, from the folder's warmed.parquet if it has one."""
    names = ("estimate.json", "warmed.parquet", "warming.json", "warming_by_region.parquet")
    own = {name.partition(".")[0]: folder / name for name in names}
    write_record(finished.estimate.changed(**estimate), own["estimate"])
    if not own["warmed"].exists():
        rises = {("global +2", f"m{k}"): rise for k, rise in enumerate(models)}
        write_warmed(finished, own["warmed"], {("+2", ""): rise, **rises})
    paths = {**finished.paths, **own}
    found, by_region = estimate_warming(FullStudy(paths), Warming(degrees=[degrees], add_up=add_up))
    write_record(found, own["warming"])
    write_table(by_region, own["warming_by_region"])

    results = Results(
        paths, finished.spec, finished.report, None, finished.scope, SECTIONS.values()
    )
    facts, numbers = every_fact(results)
    facts |= dict.fromkeys(("figure", "table", "citep"), lambda *names: f"<{names[0]}>")
    return results, Writer(facts, numbers, SECTIONS.values()).plain("warming")


def test_each_region_gains_or_loses_by_its_exposure_and_by_the_forced_weather(finished, tmp_path):
    results, text = section(finished, tmp_path)
    study, frost = FullStudy(results.paths), finished.estimate.controls["frost_below_0"]
    found = 100 * np.log1p(study.warming_by_region["change"] / 100)
    np.testing.assert_allclose(found, -2 * 3 * np.linspace(-0.5, 1.5, 24), atol=0.8)
    assert found.mean() == pytest.approx(3 * finished.estimate.headline.estimate - frost)
    total = f"−${-study.warming.main.total.estimate / 1e6:.3g} million"
    assert f"it comes to {total}" in text
    assert "below 0 °C among the controls" in text
    assert "in 25% of the warmed" in text
    [row] = warming_table(results).rows
    assert row[-1].startswith(total)
    assert "(right)" in warming_figure(results).caption


def test_an_ensemble_is_quoted_with_the_parts_of_its_uncertainty(finished, tmp_path):
    results, text = section(finished, tmp_path, models=(2, 3, 4))
    assert "With 2 °C of global warming, the average county is 3 °C warmer (2.00 to 4.00" in text
    assert "The estimate’s uncertainty alone gives" in text
    table = warming_table(results)
    assert [row[0] for row in table.rows[2:]] == ["The estimate alone", "The models’ range"]
    estimates, lows = (table.data[f"All counties (dollars){end}"] for end in ("", ", low"))
    assert lows[1] < lows[3] < lows[2] < estimates[1]
    assert set(every_fact(results)[1]) >= set(SECTIONS["warming"].numbers)


@pytest.mark.parametrize(
    ("changes", "said", "mapped"),
    [
        ({}, "bounds and no estimate", "The bounds"),
        ({"models": (2, 4)}, "They allow for the differences", "The bounds"),
        ({"rise": 0}, "Warming does not change", None),
    ],
)
def test_without_evidence_the_section_has_no_headline(finished, tmp_path, changes, said, mapped):
    results, text = section(finished, tmp_path, test_rejects=False, **changes)
    assert said in text
    assert "would change" not in text and "extrapolates" not in text
    assert "warming_total" not in every_fact(results)[1]
    assert not any("\n" in row[-1] for row in warming_table(results).rows)
    chart = warming_figure(results)
    assert chart.caption.startswith(mapped) if mapped else chart is None


def test_an_estimate_without_bounds_gives_none(finished, tmp_path):
    forced = finished.estimate.with_forced
    unbounded = forced.changed(critical=forced.critical.changed(tests=np.inf))
    results, text = section(finished, tmp_path, with_forced=unbounded)
    assert "has none either" in text
    assert warming_table(results).rows[0][-1] == "unbounded"
    assert warming_figure(results).caption.startswith("The change in the weather under")


def test_values_per_person_are_never_added_up(finished, tmp_path, monkeypatch):
    unpeopled = replace(Valuation.of(finished), people=None)
    monkeypatch.setattr(Valuation, "of", lambda _: unpeopled)
    with pytest.raises(InputError, match=r"warming\.add_up: .* per person"):
        section(finished, tmp_path, add_up=True)


def test_a_package_says_why_it_cannot_serve_other_degrees(finished, tmp_path):
    with pytest.raises(InputError, match=r"only at warming.degrees \[2.0\]. More needs the daily"):
        section(finished, tmp_path, degrees=4)


class OneFeature(Record):
    feature: str
    degrees: dict[str, float]


def test_an_older_packages_table_serves_if_the_estimate_has_only_its_feature(finished, tmp_path):
    feature = finished.estimate.headline.feature
    usual = finished.levels.of(feature).stack()
    rises = {("+2", "held"): 3, ("+2", "moved"): 0, ("grid", "trailing"): 1, ("grid", "held"): 4}
    table = pd.concat({case: usual + rise for case, rise in rises.items()})
    table = table.rename_axis(["scenario", "thresholds", "region", "year"]).rename("value")
    about = OneFeature(feature=feature, degrees={"+2": 2, "grid": 2.5})
    write_table(table.reset_index(), tmp_path / "warmed.parquet", about)
    results, text = section(finished, tmp_path, with_forced=None)
    assert FullStudy(results.paths).warming.tidy()["feature_change"].tolist() == [3, 4]
    assert "In the model, the average county is 2.5 °C warmer." in text
    with pytest.raises(InputError, match="and the estimate needs frost_below_0"):
        section(finished, tmp_path)
