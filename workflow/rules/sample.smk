# The synthetic sample's raw files.

from heatwave_econ.config.load import SAMPLE_FILES
from heatwave_econ.config.planted import planted_measures


def is_synthetic(run):
    return run.source == "synthetic"


rule invent_weather:
    """Invent the weather."""
    input:
        stamp=stamp("invent_weather"),
    output:
        weather="data/{run}/raw/weather.nc",
    params:
        # A variant that needs another variable gets the same years of the same weather.
        years=of_run(lambda run: run.main.measures.weather_years),
        variables=of_run(lambda run: sorted({"tmax", "tmin", *run.stored.variables})),
        seed=of_run(lambda run: run.dataset.weather.seed),
    wildcard_constraints:
        run=runs_where(is_synthetic),
    log:
        "results/{run}/logs/invent_weather.log",
    benchmark:
        "results/{run}/benchmarks/invent_weather.tsv"
    resources:
        mem_mb=memory(1000),
        runtime=10,
    script:
        "../scripts/invent_weather.py"


rule invent_counties:
    """Invent the counties and prices."""
    input:
        stamp=stamp("invent_counties"),
    output:
        counties="data/{dataset}/raw/" + SAMPLE_FILES["counties"],
        population="data/{dataset}/raw/" + SAMPLE_FILES["population"],
        cpi="data/{dataset}/raw/" + SAMPLE_FILES["cpi"],
    params:
        seed=of_run(lambda run: run.dataset.weather.seed),
    wildcard_constraints:
        dataset=datasets_where(is_synthetic),
    log:
        "results/{dataset}/logs/invent_counties.log",
    benchmark:
        "results/{dataset}/benchmarks/invent_counties.tsv"
    resources:
        mem_mb=memory(1000),
        runtime=10,
    script:
        "../scripts/invent_counties.py"


rule invent_income:
    """Invent incomes, with a planted effect."""
    input:
        regions="results/{dataset}/regions.parquet",
        weather=shared(rules.invent_weather.output.weather),
        stamp=stamp("invent_income"),
    output:
        income="data/{dataset}/raw/" + SAMPLE_FILES["income"],
        outcome="data/{dataset}/raw/" + SAMPLE_FILES["outcome"],
        covariates="data/{dataset}/raw/" + SAMPLE_FILES["covariates"],
    params:
        planted=of_run(lambda run: planted_measures(run.measures)),
        options=of_run(lambda run: run.dataset.weather),
    wildcard_constraints:
        dataset=datasets_where(is_synthetic),
    log:
        "results/{dataset}/logs/invent_income.log",
    benchmark:
        "results/{dataset}/benchmarks/invent_income.tsv"
    resources:
        mem_mb=memory(1000),
        runtime=10,
    script:
        "../scripts/invent_income.py"


rule invent_crop:
    """Invent a crop, as a channel."""
    input:
        regions="results/{dataset}/regions.parquet",
        weather=shared(rules.invent_weather.output.weather),
        stamp=stamp("invent_crop"),
    output:
        crop="data/{dataset}/raw/" + SAMPLE_FILES["channel"],
    params:
        planted=of_run(lambda run: planted_measures(run.measures)),
        seed=of_run(lambda run: run.dataset.weather.seed),
    wildcard_constraints:
        dataset=datasets_where(is_synthetic),
    log:
        "results/{dataset}/logs/invent_crop.log",
    benchmark:
        "results/{dataset}/benchmarks/invent_crop.tsv"
    resources:
        mem_mb=memory(1000),
        runtime=10,
    script:
        "../scripts/invent_crop.py"
