# The warming section. Its code is in src/heatwave_econ/sections/warming/.


def warming_roles(run):
    return ["warming"] if run.dataset.warming else []


rule measure_warming:
    """Measure the estimate's features in warmer years."""
    input:
        regions="results/{dataset}/regions.parquet",
        daily=shared(rules.store_weather.output.daily),
        weights=cell_weights,
        growth="results/{dataset}/growth.parquet",
        estimate="results/{dataset}/estimate.json",
        made=made_first(warming_roles),
        stamp=stamp("measure_warming"),
    output:
        warmed="results/{dataset}/warmed.parquet",
    params:
        files=of_run(raw_files.warming_files),
        variable=of_run(lambda run: run.dataset.warming and run.dataset.warming.variable),
        per_degree=of_run(lambda run: run.dataset.warming and run.dataset.warming.per_degree),
        measures=of_run(lambda run: run.measures),
        level=of_run(lambda run: run.settings.aggregation.level),
        degrees=of_run(lambda run: run.settings.warming.degrees),
        scope=of_run(lambda run: run.scope),
    wildcard_constraints:
        dataset=datasets_where(has_weather),
    log:
        "results/{dataset}/logs/measure_warming.log",
    benchmark:
        "results/{dataset}/benchmarks/measure_warming.tsv"
    threads: 8
    resources:
        mem_mb=memory(2000),
        runtime=60,
    script:
        "../scripts/measure_warming.py"


rule estimate_warming:
    """Carry the estimate over to warmer years."""
    input:
        regions="results/{dataset}/regions.parquet",
        heatwaves="results/{dataset}/heatwaves.parquet",
        growth="results/{dataset}/growth.parquet",
        panel="results/{dataset}/panel.parquet",
        estimate="results/{dataset}/estimate.json",
        warmed="results/{dataset}/warmed.parquet",
        stamp=stamp("estimate_warming"),
    output:
        warming="results/{dataset}/warming.json",
        by_region="results/{dataset}/warming_by_region.parquet",
    params:
        warming=setting("warming"),
    log:
        "results/{dataset}/logs/estimate_warming.log",
    benchmark:
        "results/{dataset}/benchmarks/estimate_warming.tsv"
    resources:
        mem_mb=memory(1000, copies=1),
        runtime=10,
    script:
        "../scripts/estimate_warming.py"
