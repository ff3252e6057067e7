# From outlines and raw weather to features by region and period.

from heatwave_econ.config.weather import FetchedWeather
from heatwave_econ.sections.registry import SECTIONS
from heatwave_econ.workflow.packaged_features import packaged_table
from heatwave_econ.workflow.params import fetched_scope, planted_effect, public_source

URLS = raw_files.missing_downloads(RUNS)
FETCHERS = [source.fetcher for source in FetchedWeather.__subclasses__()]
IS_TILED = RUNS.settings.tiles > 1
TILE = "_{tile}" if IS_TILED else ""
WEATHER_TABLES = {"hot_days", "day_map", *(t for s in SECTIONS.values() for t in s.weather_tables)}


def is_fetched(run):
    return isinstance(run.dataset.weather, FetchedWeather)


def whole_source(wildcards):
    run = run_of(wildcards)
    return {"source": run.dataset.weather.model_dump(mode="json")} if is_fetched(run) else {}


def small_downloads(wildcards):
    """List the files to fetch before the weather, so that a blocked site shows within a minute."""
    run = RUNS.chosen
    roles = needs.roles_used(run, run.sections) if RUNS.asks_for_paper else []
    paths = raw_files.made_paths(run, roles)
    return [ancient(path) for path in paths if Path(path).name in URLS]


def made_weather(wildcards):
    """Name the sample's grid, or the list of a download's files. Own weather has neither."""
    run = run_of(wildcards)
    if is_synthetic(run):
        return shared_path(rules.invent_weather.output.weather, run)
    return shared_path(rules.fetch_weather.output.receipt, run) if is_fetched(run) else []


def cell_weights(wildcards):
    run = run_of(wildcards)
    if needs.weight_roles(run):
        return shared_path(rules.weigh_cells.output.weights, run)
    return shared_path(rules.store_weather.output.overlaps, run)


def tiles_of(output):
    return lambda wildcards: [
        shared_path(output, run_of(wildcards), tile) for tile in range(RUNS.settings.tiles)
    ]


def features_of(run):
    if not has_weather(run):
        return shared_path(rules.read_features.output.heatwaves, run)
    return shared_path((rules.join_tiles if IS_TILED else rules.measure_heatwaves).output[0], run)


def measured_alike(wildcards):
    """Name the results of an earlier dataset that has the same features, if there is one."""
    run = run_of(wildcards)
    first = run if IS_TILED else owner("measure_heatwaves", run, between_datasets=True)
    outputs = [] if first.main is run.main else rules.measure_heatwaves.output
    return [output.format(run=first.name) for output in outputs]


def table_of_features(run):
    """Name the user's table, or the one that was measured for this run's settings."""
    if needs.checked(run).is_ready:
        return raw_files.paths(run, ["weather"])["weather"]
    return packaged_table(run, "heatwaves")


def measuring_threads(wildcards):
    """One machine measures two variants at once, so that no core idles while one starts or ends."""
    cores = None if workflow.remote_exec else workflow.resource_settings.cores
    return min(8, max(1, cores // 2)) if cores and run_of(wildcards).variant else 8


def features(wildcards):
    return features_of(run_of(wildcards))


rule download:
    """Download a file that the settings give by its URL."""
    localrule: True
    output:
        file="data/downloads/{name}",
    params:
        options=plain(RUNS.settings.downloads),
        private=private(lambda wildcards: {"url": URLS[wildcards.name]}),
    # A file that exists is no output, so not even --forceall deletes it.
    wildcard_constraints:
        name=one_of(URLS),
    log:
        "results/downloads/logs/{name}.log",
    priority: 3
    script:
        "../scripts/download.py"


rule read_outlines:
    """Read the regions."""
    input:
        made=made_first(needs.outline_roles),
        stamp=stamp("read_outlines"),
    output:
        regions="results/{run}/regions.parquet",
    params:
        files=files(needs.outline_roles),
        options=of_run(lambda run: run.dataset.outlines or run.dataset.ready_table),
        time=of_run(lambda run: None if run.has_outlines else run.settings.time),
    log:
        "results/{run}/logs/read_outlines.log",
    benchmark:
        "results/{run}/benchmarks/read_outlines.tsv"
    priority: 2
    resources:
        mem_mb=memory(1000),
        runtime=10,
    script:
        "../scripts/read_outlines.py"


rule fetch_weather:
    """Fetch the weather that is not on disk yet."""
    localrule: True
    input:
        regions=shared(rules.read_outlines.output.regions),
        after=small_downloads,
        stamp=stamp("fetch_weather", FETCHERS, may_write=["data/{run}/fetched"]),
    output:
        receipt="data/{run}/weather.json",
    params:
        source=of_run(public_source),
        private=private(whole_source),
        scope=of_run(fetched_scope),
        variables=of_run(lambda run: run.stored.variables),
        years=of_run(lambda run: run.stored.weather_years),
    wildcard_constraints:
        run=runs_where(is_fetched),
    log:
        "results/{run}/logs/fetch_weather.log",
    benchmark:
        "results/{run}/benchmarks/fetch_weather.tsv"
    resources:
        mem_mb=memory(4000),
        runtime=600,
    script:
        "../scripts/fetch_weather.py"


rule store_weather:
    """Check and store the daily weather, and each region's share of each cell."""
    input:
        regions=shared(rules.read_outlines.output.regions),
        weather=made_weather,
        stamp=stamp("store_weather"),
    output:
        daily="data/{run}/daily.nc",
        overlaps="data/{run}/overlaps.parquet",
        sources="results/{run}/weather_sources.json",
    params:
        files=of_run(raw_files.own_weather),
        options=of_run(lambda run: run.dataset.weather if run.source == "file" else None),
        variables=of_run(lambda run: run.stored.variables),
        years=of_run(lambda run: run.stored.weather_years),
        max_missing_days=of_run(lambda run: run.stored.max_missing_days),
    wildcard_constraints:
        run=runs_where(has_weather),
    log:
        "results/{run}/logs/store_weather.log",
    benchmark:
        "results/{run}/benchmarks/store_weather.tsv"
    priority: 1
    resources:
        mem_mb=memory(2000),
        runtime=120,
    script:
        "../scripts/store_weather.py"


rule weigh_cells:
    """Weigh the cells by population, or by a raster."""
    input:
        regions=shared(rules.read_outlines.output.regions),
        overlaps=shared(rules.store_weather.output.overlaps),
        daily=shared(rules.store_weather.output.daily),
        made=made_first(needs.weight_roles),
        stamp=stamp("weigh_cells"),
    output:
        weights="data/{run}/cell_weights.parquet",
    params:
        files=files(needs.weight_roles),
        holds=of_run(lambda run: getattr(run.settings.aggregation.raster, "holds", None)),
    wildcard_constraints:
        run=runs_where(has_weather),
    log:
        "results/{run}/logs/weigh_cells.log",
    benchmark:
        "results/{run}/benchmarks/weigh_cells.tsv"
    resources:
        mem_mb=memory(4000),
        runtime=10,
    script:
        "../scripts/weigh_cells.py"


rule measure_heatwaves:
    """Measure the features."""
    input:
        regions=shared(rules.read_outlines.output.regions),
        daily=shared(rules.store_weather.output.daily),
        weights=cell_weights,
        alike=measured_alike,
        stamp=stamp("measure_heatwaves"),
    output:
        features=(
            "data/{run}/tiles/features_{tile}.parquet"
            if IS_TILED
            else "results/{run}/heatwaves.parquet"
        ),
        rates=(
            "data/{run}/tiles/rates_{tile}.parquet"
            if IS_TILED
            else "results/{run}/hot_days.parquet"
        ),
    params:
        measures=of_run(lambda run: needs.checked(run).measures),
        level=of_run(lambda run: run.settings.aggregation.level),
        tiles=setting("tiles"),
        source=of_run(lambda run: run.source),
        planted=of_run(planted_effect),
    wildcard_constraints:
        run=runs_where(has_weather),
    log:
        "results/{run}/logs/measure_heatwaves" + TILE + ".log",
    benchmark:
        "results/{run}/benchmarks/measure_heatwaves" + TILE + ".tsv"
    threads: measuring_threads
    priority: 1
    resources:
        mem_mb=memory(2000, copies=4),
        runtime=60,
    script:
        "../scripts/measure_heatwaves.py"


rule join_tiles:
    """Gather the features in one table, if they were measured in tiles."""
    input:
        regions=shared(rules.read_outlines.output.regions),
        features=tiles_of(rules.measure_heatwaves.output.features),
        rates=tiles_of(rules.measure_heatwaves.output.rates),
        stamp=stamp("join_tiles"),
    output:
        heatwaves="results/{run}/heatwaves.parquet",
        hot_days="results/{run}/hot_days.parquet",
    params:
        measures=of_run(lambda run: run.measures),
    wildcard_constraints:
        run=runs_where(lambda run: IS_TILED and has_weather(run)),
    log:
        "results/{run}/logs/join_tiles.log",
    benchmark:
        "results/{run}/benchmarks/join_tiles.tsv"
    priority: 1
    resources:
        mem_mb=memory(1000, copies=4),
        runtime=10,
    script:
        "../scripts/join_tiles.py"


rule read_features:
    """Read the ready features."""
    input:
        regions=shared(rules.read_outlines.output.regions),
        made=made_first(needs.feature_roles),
        stamp=stamp("read_features"),
    output:
        heatwaves="results/{run}/heatwaves.parquet",
    params:
        file=of_run(table_of_features),
        options=of_run(lambda run: run.dataset.ready_table),
        time=setting("time"),
        years=of_run(lambda run: run.years_set),
        measures=of_run(lambda run: None if run.is_ready else run.measures),
    wildcard_constraints:
        run=runs_where(lambda run: not has_weather(run)),
    log:
        "results/{run}/logs/read_features.log",
    benchmark:
        "results/{run}/benchmarks/read_features.tsv"
    priority: 1
    resources:
        mem_mb=memory(1000, copies=4),
        runtime=10,
    script:
        "../scripts/read_features.py"


rule copy_measured:
    """Take another table that was measured with the ready features."""
    input:
        stamp=stamp("copy_measured"),
    output:
        "results/{dataset}/{table}.parquet",
    params:
        file=lambda wildcards: packaged_table(run_of(wildcards), wildcards.table),
        measures=of_run(lambda run: run.measures),
    wildcard_constraints:
        dataset=datasets_where(lambda run: not has_weather(run) and not run.is_ready),
        table=one_of(sorted(WEATHER_TABLES)),
    log:
        "results/{dataset}/logs/copy_{table}.log",
    benchmark:
        "results/{dataset}/benchmarks/copy_{table}.tsv"
    resources:
        mem_mb=memory(1000),
        runtime=10,
    script:
        "../scripts/read_features.py"


rule monthly_normals:
    """Find each region's usual temperatures."""
    input:
        regions="results/{dataset}/regions.parquet",
        daily=shared(rules.store_weather.output.daily),
        weights=cell_weights,
        stamp=stamp("monthly_normals"),
    output:
        normals="results/{dataset}/normals.parquet",
    params:
        measures=of_run(lambda run: run.measures),
    wildcard_constraints:
        dataset=datasets_where(has_weather),
    log:
        "results/{dataset}/logs/monthly_normals.log",
    benchmark:
        "results/{dataset}/benchmarks/monthly_normals.tsv"
    resources:
        mem_mb=memory(1000),
        runtime=10,
    script:
        "../scripts/monthly_normals.py"


rule extract_day:
    """Take one day's map of temperature."""
    localrule: True
    input:
        regions="results/{dataset}/regions.parquet",
        daily=shared(rules.store_weather.output.daily),
        overlaps=shared(rules.store_weather.output.overlaps),
        stamp=stamp("extract_day", FETCHERS),
    output:
        day_map="results/{dataset}/day_map.parquet",
    params:
        source=of_run(public_source),
        private=private(whole_source),
        day=of_run(lambda run: run.settings.report.map_day),
        years=setting("years"),
        variable=of_run(lambda run: run.measures.variables[0]),
    wildcard_constraints:
        dataset=datasets_where(has_weather),
    log:
        "results/{dataset}/logs/extract_day.log",
    benchmark:
        "results/{dataset}/benchmarks/extract_day.tsv"
    resources:
        mem_mb=memory(1000),
        runtime=10,
    script:
        "../scripts/extract_day.py"
