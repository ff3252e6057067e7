# The estimates of the optional sections. Each section's code is in its folder under
# src/heatwave_econ/sections/, and paper.smk draws its exhibits.

from heatwave_econ.workflow.side_by_side import gathered, leader


def summaries_for(section):
    def paths(wildcards):
        runs = gathered(run_of(wildcards), section)[0].values()
        return [f"results/{run.name}/brief.json" for run in runs]

    return paths


def main_estimate(wildcards):
    """A variant estimates what its main run does, while a dataset has an estimate of its own."""
    run = run_of(wildcards)
    return {"estimate": f"results/{run.main.name}/estimate.json"} if run.variant else {}


rule estimate_variant:
    """Estimate in brief, for robustness or compare."""
    input:
        unpack(model_covariates),
        unpack(main_estimate),
        regions=shared(rules.read_outlines.output.regions),
        growth=shared(rules.compute_growth.output.growth),
        heatwaves=features,
        summary=lambda wildcards: f"results/{leader(run_of(wildcards)).name}/summary.json",
        stamp=stamp("estimate_variant"),
    output:
        "results/{run}/brief.json",
    params:
        function="heatwave_econ.sections.side_by_side.estimate:estimate_run",
        scope=of_run(lambda run: run.scope),
        model=setting("model"),
        selection=setting("selection"),
        inference=setting("inference"),
        name=of_run(lambda run: run.name),
    log:
        "results/{run}/logs/estimate_variant.log",
    benchmark:
        "results/{run}/benchmarks/estimate_variant.tsv"
    resources:
        mem_mb=memory(1000, copies=5),
        runtime=10,
    script:
        "../scripts/estimate_section.py"


rule gather_variants:
    """Gather the variants for robustness."""
    input:
        attempts=summaries_for("robustness"),
        stamp=stamp("gather_variants"),
    output:
        robustness="results/{dataset}/robustness.json",
    params:
        names=of_run(lambda run: list(gathered(run, "robustness")[0])),
        skipped=of_run(lambda run: gathered(run, "robustness")[1]),
    log:
        "results/{dataset}/logs/gather_variants.log",
    benchmark:
        "results/{dataset}/benchmarks/gather_variants.tsv"
    resources:
        mem_mb=memory(1000),
        runtime=10,
    script:
        "../scripts/gather_variants.py"


rule gather_datasets:
    """Gather the datasets to compare."""
    input:
        attempts=summaries_for("compare"),
        stamp=stamp("gather_datasets"),
    output:
        compare="results/{dataset}/compare.json",
    params:
        names=of_run(lambda run: list(gathered(run, "compare")[0])),
    log:
        "results/{dataset}/logs/gather_datasets.log",
    benchmark:
        "results/{dataset}/benchmarks/gather_datasets.tsv"
    resources:
        mem_mb=memory(1000),
        runtime=10,
    script:
        "../scripts/gather_datasets.py"


rule try_other_selectors:
    """Try the other selectors."""
    input:
        regions="results/{dataset}/regions.parquet",
        heatwaves="results/{dataset}/heatwaves.parquet",
        panel="results/{dataset}/panel.parquet",
        stamp=stamp("try_other_selectors"),
    output:
        "results/{dataset}/methods.json",
    params:
        function="heatwave_econ.sections.methods.estimate:try_other_selectors",
        selection=setting("selection"),
        inference=setting("inference"),
        methods=setting("methods"),
    log:
        "results/{dataset}/logs/try_other_selectors.log",
    benchmark:
        "results/{dataset}/benchmarks/try_other_selectors.tsv"
    resources:
        mem_mb=memory(1000, copies=10),
        runtime=60,
    script:
        "../scripts/estimate_section.py"


rule estimate_other_effects:
    """Estimate debiased effects, and who is hurt."""
    input:
        unpack(all_covariates),
        regions="results/{dataset}/regions.parquet",
        heatwaves="results/{dataset}/heatwaves.parquet",
        growth="results/{dataset}/growth.parquet",
        panel="results/{dataset}/panel.parquet",
        summary="results/{dataset}/summary.json",
        normals="results/{dataset}/normals.parquet",
        stamp=stamp("estimate_other_effects"),
    output:
        "results/{dataset}/effects.json",
    params:
        function="heatwave_econ.sections.methods.estimate:estimate_other_effects",
        methods=setting("methods"),
        level=of_run(lambda run: run.settings.inference.level),
    log:
        "results/{dataset}/logs/estimate_other_effects.log",
    benchmark:
        "results/{dataset}/benchmarks/estimate_other_effects.tsv"
    resources:
        mem_mb=memory(1000, copies=10),
        runtime=60,
    script:
        "../scripts/estimate_section.py"


def any_normals(wildcards):
    path = f"results/{wildcards.dataset}/normals.parquet"
    return {} if run_of(wildcards).is_ready else {"normals": path}


rule estimate_adaptation:
    """Look for signs of adaptation."""
    input:
        unpack(model_covariates),
        unpack(any_normals),
        regions="results/{dataset}/regions.parquet",
        heatwaves="results/{dataset}/heatwaves.parquet",
        growth="results/{dataset}/growth.parquet",
        panel="results/{dataset}/panel.parquet",
        estimate="results/{dataset}/estimate.json",
        stamp=stamp("estimate_adaptation"),
    output:
        "results/{dataset}/adaptation.json",
    params:
        function="heatwave_econ.sections.adaptation.estimate:estimate_adaptation",
        settings=setting("adaptation"),
        inference=setting("inference"),
    log:
        "results/{dataset}/logs/estimate_adaptation.log",
    benchmark:
        "results/{dataset}/benchmarks/estimate_adaptation.tsv"
    resources:
        mem_mb=memory(1000, copies=2),
        runtime=10,
    script:
        "../scripts/estimate_section.py"


def channel_files(run):
    return raw_files.paths(run, raw_files.channel_roles(run))


rule estimate_channel:
    """Estimate the effect through the channel."""
    input:
        unpack(all_covariates),
        regions="results/{dataset}/regions.parquet",
        heatwaves="results/{dataset}/heatwaves.parquet",
        growth="results/{dataset}/growth.parquet",
        panel="results/{dataset}/panel.parquet",
        normals="results/{dataset}/normals.parquet",
        made=made_first(raw_files.channel_roles),
        stamp=stamp("estimate_channel"),
    output:
        "results/{dataset}/channel.json",
    params:
        function="heatwave_econ.sections.channel.estimate:estimate_channel",
        path=of_run(lambda run: channel_files(run)["channel"]),
        cpi_path=of_run(lambda run: channel_files(run).get("cpi")),
        options=of_run(lambda run: run.dataset.channel),
        panel=setting("panel"),
        inference=setting("inference"),
        methods=setting("methods"),
    log:
        "results/{dataset}/logs/estimate_channel.log",
    benchmark:
        "results/{dataset}/benchmarks/estimate_channel.tsv"
    resources:
        mem_mb=memory(1000, copies=8),
        runtime=30,
    script:
        "../scripts/estimate_section.py"


rule measure_maxima:
    """Find each region's hottest day of every year."""
    input:
        regions="results/{dataset}/regions.parquet",
        daily=shared(rules.store_weather.output.daily),
        weights=cell_weights,
        stamp=stamp("measure_maxima"),
    output:
        maxima="results/{dataset}/maxima.parquet",
    params:
        measures=of_run(lambda run: run.measures),
    wildcard_constraints:
        dataset=datasets_where(has_weather),
    log:
        "results/{dataset}/logs/measure_maxima.log",
    benchmark:
        "results/{dataset}/benchmarks/measure_maxima.tsv"
    resources:
        mem_mb=memory(1000),
        runtime=10,
    script:
        "../scripts/measure_maxima.py"


rule explain_joint_extremes:
    """Ask why heat strikes regions together."""
    input:
        unpack(all_covariates),
        regions="results/{dataset}/regions.parquet",
        maxima="results/{dataset}/maxima.parquet",
        stamp=stamp("explain_joint_extremes"),
    output:
        "results/{dataset}/joint_extremes.json",
    params:
        function="heatwave_econ.sections.joint_extremes.estimate:estimate_joint_extremes",
        settings=setting("joint_extremes"),
        level=of_run(lambda run: run.settings.inference.level),
        scope=of_run(lambda run: run.scope),
    log:
        "results/{dataset}/logs/explain_joint_extremes.log",
    benchmark:
        "results/{dataset}/benchmarks/explain_joint_extremes.tsv"
    resources:
        mem_mb=memory(1000),
        runtime=10,
    script:
        "../scripts/estimate_section.py"
