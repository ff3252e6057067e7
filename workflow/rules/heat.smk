# From outlines and raw weather to heatwave features by county and year.


def weather(wildcards):
    """The raw files, or the receipt that lists those downloaded."""
    run = run_of(wildcards)
    if run.weather_files:
        return list(map(str, files.own_weather(run)))
    return [shared("fetch", "data/{run}/weather.json")(wildcards)]


def weights(wildcards):
    if run_of(wildcards).settings.aggregation.weights == "population":
        return shared("population", "data/{run}/population_weights.parquet")(wildcards)
    return shared("overlaps", "data/{run}/overlaps.parquet")(wildcards)


def tiles(name):
    return lambda wildcards: [
        shared("tiles", f"data/{{run}}/tiles/{name}_{tile}.parquet")(wildcards)
        for tile in range(SETTINGS.tiles)
    ]


def packaged(wildcards):
    run = run_of(wildcards)
    return f"{run.dataset.weather.path}/{files.features_folder(run)}/{wildcards.table}.parquet"


rule read_outlines:
    """County outlines, joined into BEA's areas."""
    input:
        counties=raw("counties"),
        code=code("read_outlines"),
    output:
        "data/{run}/areas.parquet",
    params:
        settings=uses("areas"),
        files=fingerprint("counties"),
        versions=versions("read_outlines"),
    resources:
        mem_mb=1000,
        runtime=10,
    log:
        "results/{run}/logs/read_outlines.log",
    message:
        "{wildcards.run}: read outlines"
    script:
        "../scripts/read_outlines.py"


rule find_overlaps:
    """Each county's share of each cell."""
    input:
        weather=weather,
        areas=shared("areas", "data/{run}/areas.parquet"),
        code=code("find_overlaps"),
    output:
        "data/{run}/overlaps.parquet",
    params:
        settings=uses("overlaps"),
        files=fingerprint("weather"),
        versions=versions("find_overlaps"),
    resources:
        mem_mb=1000,
        runtime=10,
    log:
        "results/{run}/logs/find_overlaps.log",
    message:
        "{wildcards.run}: find overlaps"
    script:
        "../scripts/find_overlaps.py"


rule weigh_by_population:
    """The same, by people in place of area."""
    input:
        overlaps=shared("overlaps", "data/{run}/overlaps.parquet"),
        population=raw("population", always=True),
        areas=shared("areas", "data/{run}/areas.parquet"),
        code=code("weigh_by_population"),
    output:
        "data/{run}/population_weights.parquet",
    params:
        settings=uses("population"),
        files=fingerprint("population"),
        versions=versions("weigh_by_population"),
    resources:
        mem_mb=4000,
        runtime=10,
    log:
        "results/{run}/logs/weigh_by_population.log",
    message:
        "{wildcards.run}: weigh by population"
    script:
        "../scripts/weigh_by_population.py"


rule store_weather:
    """The only pass over the raw weather: check it, and copy the cells that touch a county."""
    input:
        weather=weather,
        overlaps=shared("overlaps", "data/{run}/overlaps.parquet"),
        code=code("store_weather"),
    output:
        "data/{run}/daily.nc",
    params:
        settings=uses("store"),
        files=fingerprint("weather"),
        versions=versions("store_weather"),
    resources:
        mem_mb=2000,
        runtime=120,
    log:
        "results/{run}/logs/store_weather.log",
    message:
        "{wildcards.run}: store weather"
    script:
        "../scripts/store_weather.py"


rule measure_heatwaves:
    """Every definition and measure, for one tile of counties."""
    input:
        store=shared("store", "data/{run}/daily.nc"),
        weights=weights,
        code=code("measure_heatwaves"),
    output:
        features="data/{run}/tiles/features_{tile}.parquet",
        hot_days="data/{run}/tiles/hot_days_{tile}.parquet",
    params:
        settings=uses("tiles"),
        versions=versions("measure_heatwaves"),
    threads: 8
    resources:
        mem_mb=2000,
        runtime=60,
    log:
        "results/{run}/logs/measure_heatwaves_{tile}.log",
    message:
        "{wildcards.run}: measure heatwaves"
    script:
        "../scripts/measure_heatwaves.py"


rule join_tiles:
    """All counties' features in one table."""
    input:
        features=tiles("features"),
        hot_days=tiles("hot_days"),
        code=code("join_tiles"),
    output:
        features="results/{run}/heatwaves.parquet",
        hot_days="results/{run}/hot_days.parquet",
    params:
        settings=uses("features"),
        versions=versions("join_tiles"),
    wildcard_constraints:
        run=runs_from("synthetic", "file", "earthengine", "nclimgrid"),
    resources:
        mem_mb=2000,
        runtime=10,
    log:
        "results/{run}/logs/join_tiles.log",
    message:
        "{wildcards.run}: join tiles"
    script:
        "../scripts/join_tiles.py"


rule monthly_normals:
    """Each county's climate over the fixed baseline."""
    input:
        store=shared("store", "data/{run}/daily.nc"),
        weights=weights,
        code=code("monthly_normals"),
    output:
        "results/{run}/normals.parquet",
    params:
        settings=uses("store"),
        years=sections("years"),
        versions=versions("monthly_normals"),
    wildcard_constraints:
        run=runs_from("synthetic", "file", "earthengine", "nclimgrid"),
    resources:
        mem_mb=1000,
        runtime=10,
    log:
        "results/{run}/logs/monthly_normals.log",
    message:
        "{wildcards.run}: monthly normals"
    script:
        "../scripts/monthly_normals.py"


rule restore_from_package:
    """What weather would give, from a replication package."""
    input:
        packaged,
        code=code("restore_from_package"),
    output:
        "results/{run}/{table}.parquet",
    params:
        versions=versions("restore_from_package"),
    wildcard_constraints:
        run=runs_from("package"),
        table="heatwaves|hot_days|normals|day_map",
    resources:
        mem_mb=1000,
        runtime=10,
    log:
        "results/{run}/logs/restore_from_package_{table}.log",
    message:
        "{wildcards.run}: restore from package"
    script:
        "../scripts/restore_from_package.py"
