# Raw files: downloaded, or invented for the sample. Nothing under data/downloads/ that exists is
# the output of any rule, so nothing, not even --forceall, makes Snakemake delete it.

SAMPLES = one_of(name for name in SETTINGS.datasets if PLAN.runs[name].source == "synthetic")
URLS = {
    local_path(place).name: place
    for name in SETTINGS.datasets
    for role in files.ROLES
    if is_url(place := files.location(PLAN.runs[name], role) or "")
}


def private(value):
    """Params that may hold a secret. Snakemake records none from a function that takes `output`."""
    return lambda wildcards, output: value(wildcards)


def weather_options(wildcards):
    return run_of(wildcards).dataset.weather.model_dump()


def sample_settings(wildcards, *keys):
    run = run_of(wildcards)
    known = {**weather_options(wildcards), **run.weather_needed, **run.sections("years")}
    return {key: run.planted_feature if key == "feature" else known[key] for key in keys}


rule download:
    """Fetch income, prices, outlines or population."""
    localrule: True
    output:
        "data/downloads/{name}",
    params:
        url=private(lambda wildcards: URLS[wildcards.name]),
        options=private(lambda wildcards: public(SETTINGS.downloads)),
    wildcard_constraints:
        name=one_of(name for name, url in URLS.items() if not local_path(url).exists()),
    log:
        "results/downloads/{name}.log",
    message:
        "download {wildcards.name}"
    script:
        "../scripts/download.py"


rule fetch_weather:
    """Fetch the years of ERA5 or nClimGrid that are absent, and list them all in a receipt."""
    input:
        areas=shared("areas", "data/{run}/areas.parquet"),
        code=code("fetch_weather"),
    output:
        "data/{run}/weather.json",
    params:
        settings=uses("fetch"),
        options=private(weather_options),
        versions=versions("fetch_weather"),
    localrule: True
    wildcard_constraints:
        run=runs_from("earthengine", "nclimgrid"),
    resources:
        mem_mb=2000,
        runtime=600,
    log:
        "results/{run}/logs/fetch_weather.log",
    message:
        "{wildcards.run}: fetch weather"
    script:
        "../scripts/fetch_weather.py"


rule invent_weather:
    """The sample's grid."""
    input:
        code=code("invent_weather"),
    output:
        "data/{dataset}/raw/weather.nc",
    params:
        settings=lambda wildcards: sample_settings(wildcards, "first_year", "last_year", "seed"),
        versions=versions("invent_weather"),
    wildcard_constraints:
        dataset=SAMPLES,
    resources:
        mem_mb=1000,
        runtime=10,
    log:
        "results/{dataset}/logs/invent_weather.log",
    message:
        "{wildcards.dataset}: invent weather"
    script:
        "../scripts/invent_weather.py"


rule invent_counties:
    """The sample's outlines, tract centres and prices."""
    input:
        code=code("invent_counties"),
    output:
        counties="data/{dataset}/raw/counties.zip",
        population="data/{dataset}/raw/tract_centres.csv",
        cpi="data/{dataset}/raw/CPIAUCSL.csv",
    params:
        settings=lambda wildcards: sample_settings(wildcards, "seed"),
        versions=versions("invent_counties"),
    wildcard_constraints:
        dataset=SAMPLES,
    resources:
        mem_mb=1000,
        runtime=10,
    log:
        "results/{dataset}/logs/invent_counties.log",
    message:
        "{wildcards.dataset}: invent counties"
    script:
        "../scripts/invent_counties.py"


rule invent_income:
    """The sample's income, with the planted effect."""
    input:
        weather="data/{dataset}/raw/weather.nc",
        areas=shared("areas", "data/{run}/areas.parquet"),
        code=code("invent_income"),
    output:
        income="data/{dataset}/raw/CAINC1__ALL_AREAS.csv",
        covariates="data/{dataset}/raw/covariates.csv",
    params:
        settings=lambda wildcards: sample_settings(wildcards, "first_year", "years", "seed", "effect", "feature"),
        versions=versions("invent_income"),
    wildcard_constraints:
        dataset=SAMPLES,
    resources:
        mem_mb=1000,
        runtime=10,
    log:
        "results/{dataset}/logs/invent_income.log",
    message:
        "{wildcards.dataset}: invent income"
    script:
        "../scripts/invent_income.py"
