"""From outlines and raw weather to features by region and year."""

from heatwave_econ.config.planted import planted_feature
from heatwave_econ.config.weather import FetchedWeather, FileWeather
from heatwave_econ.core.origin import Planted
from heatwave_econ.core.scope import Scope
from heatwave_econ.pipeline.raw_files import outline_roles
from heatwave_econ.pipeline.runs import Run
from heatwave_econ.pipeline.step import Need, Step, always, data, results
from heatwave_econ.pipeline.steps.sample_steps import sample_options
from heatwave_econ.pipeline.stored_features import packaged_folder


def has_weather(run: Run) -> bool:
    return run.source != "package"


def weights(run: Run) -> Need:
    is_peopled = run.settings.aggregation.weights == "population"
    return Need("population_weights" if is_peopled else "overlaps", alias="weights")


def _raw_weather(run: Run) -> dict[str, object]:
    options = run.dataset.weather
    own = options if isinstance(options, FileWeather) else None
    return {"options": own, "variables": run.stored.variables}


def _source(run: Run) -> dict[str, object]:
    """How a download travels does not change what arrives."""
    options = run.dataset.weather
    if not isinstance(options, FetchedWeather):
        return {"options": None}
    return {"options": options.model_dump(exclude=set(options.transport))}


def _fetched_scope(run: Run) -> Scope:
    scope, counties = run.scope, run.dataset.counties
    far = counties.fetched_on_request if counties and not scope.only else ()
    return scope.changed(excluded=[*scope.excluded, *far])


def _planted(run: Run) -> Planted | None:
    if run.source != "synthetic":
        return None
    return Planted(feature=planted_feature(run.main.measures), effect=sample_options(run).effect)


def restoring(name: str, *tables: str) -> Step:
    return Step(
        name,
        f"take {tables[0]} from the replication package",
        writes=results(*(f"{table}.parquet" for table in tables)),
        reads=always("regions"),
        settings=lambda run: {"folder": packaged_folder(run), "measures": run.measures},
        also_reads=lambda run: [packaged_folder(run) / f"{table}.parquet" for table in tables],
        applies=lambda run: not has_weather(run),
        job="restore_from_package",
        copies=4,
    )


STEPS = (
    Step(
        "read_outlines",
        "read the outlines",
        writes=results("regions.parquet"),
        roles=outline_roles,
        settings=lambda run: {"options": run.dataset.outlines},
    ),
    Step(
        "fetch_weather",
        "fetch the weather that is not on disk yet",
        writes=data("weather.json"),
        may_write=data("fetched"),
        reads=always("regions"),
        settings=lambda run: {
            **_source(run),
            "scope": _fetched_scope(run),
            "variables": run.stored.variables,
            "years": run.stored.weather_years,
        },
        transport=lambda run: {"options": run.dataset.weather},
        also_imports=lambda run: [getattr(run.dataset.weather, "fetcher")],  # noqa: B009
        applies=lambda run: isinstance(run.dataset.weather, FetchedWeather),
        mem_mb=4000,
        minutes=600,
        is_local=True,
    ),
    Step(
        "find_overlaps",
        "find each region's share of each cell",
        writes=data("overlaps.parquet"),
        reads=always("regions"),
        roles=always("weather"),
        settings=_raw_weather,
        applies=has_weather,
    ),
    Step(
        "store_weather",
        "check and store the daily weather",
        writes=data("daily.nc"),
        reads=always("regions", "overlaps"),
        roles=always("weather"),
        settings=lambda run: {
            **_raw_weather(run),
            "years": run.stored.weather_years,
            "max_missing_days": run.stored.max_missing_days,
        },
        applies=has_weather,
        mem_mb=2000,
        minutes=120,
        priority=1,
    ),
    Step(
        "weigh_by_population",
        "weigh the cells by population",
        writes=data("population_weights.parquet"),
        reads=always("regions", "overlaps", "daily"),
        roles=always("population"),
        applies=has_weather,
        mem_mb=4000,
    ),
    Step(
        "measure_heatwaves",
        "measure the features",
        writes=data("tiles/features_{tile}.parquet", "tiles/rates_{tile}.parquet"),
        reads=lambda run: ["regions", "daily", weights(run)],
        settings=lambda run: {
            "measures": run.measures,
            "source": run.source,
            "planted": _planted(run),
            "level": run.settings.aggregation.level,
            "tiles": run.settings.tiles,
        },
        applies=has_weather,
        threads=8,
        mem_mb=2000,
        copies=4,
        minutes=60,
    ),
    Step(
        "join_tiles",
        "gather the features in one table",
        writes=results("heatwaves.parquet", "hot_days.parquet"),
        reads=lambda run: [
            "regions",
            *(
                Need(stem, tile=tile, alias=f"{stem}_{tile}")
                for stem in ("features", "rates")
                for tile in range(run.settings.tiles)
            ),
        ],
        settings=lambda run: {"measures": run.measures, "tiles": run.settings.tiles},
        applies=has_weather,
        copies=4,
    ),
    Step(
        "monthly_normals",
        "find each region's usual temperatures",
        writes=results("normals.parquet"),
        reads=lambda run: ["regions", "daily", weights(run)],
        settings=lambda run: {"measures": run.measures},
        applies=has_weather,
    ),
    Step(
        "extract_day",
        "take one day's map of temperature",
        writes=results("day_map.parquet"),
        reads=always("regions", "daily", "overlaps"),
        settings=lambda run: {
            **_source(run),
            "day": run.settings.report.map_day,
            "years": run.settings.years,
            "variable": run.measures.variables[0],
        },
        transport=lambda run: {"options": run.dataset.weather},
        applies=has_weather,
        is_local=True,
    ),
    restoring("restore_features", "heatwaves"),
    restoring("restore_weather_tables", "hot_days", "day_map"),
    restoring("restore_normals", "normals"),
)
