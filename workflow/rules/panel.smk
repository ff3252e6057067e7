# From the outcome and the features to the panel.


def model_covariates(wildcards):
    """Name the covariates as an input, if the model takes any."""
    run = run_of(wildcards)
    if not needs.covariates_named(run):
        return {}
    return {"covariates": shared_path(rules.read_covariates.output.covariates, run)}


def all_covariates(wildcards):
    """Name the covariates as an input, if the dataset has any."""
    run = run_of(wildcards)
    path = f"results/{run.name}/covariates.parquet"
    return {"covariates": path} if run.dataset.covariates else {}


def ready_years(wildcards):
    """Name the features as an input, if their table gives the study its first or last year."""
    run = run_of(wildcards)
    return {"heatwaves": features_of(run)} if run.is_ready and len(run.years_set) < 2 else {}


rule compute_growth:
    """Read and transform the outcome."""
    input:
        unpack(ready_years),
        regions=shared(rules.read_outlines.output.regions),
        made=made_first(needs.outcome_roles),
        stamp=stamp("compute_growth"),
    output:
        growth="results/{run}/growth.parquet",
    params:
        files=files(needs.outcome_roles),
        options=of_run(lambda run: needs.checked(run).dataset.values),
        years=setting("years"),
        panel=setting("panel"),
        time=setting("time"),
        weight=of_run(needs.weight_beside_outcome),
    log:
        "results/{run}/logs/compute_growth.log",
    benchmark:
        "results/{run}/benchmarks/compute_growth.tsv"
    priority: 2
    resources:
        mem_mb=memory(1000),
        runtime=10,
    script:
        "../scripts/compute_growth.py"


rule read_covariates:
    """Read the covariates."""
    input:
        regions=shared(rules.read_outlines.output.regions),
        made=made_first(lambda run: ["covariates"]),
        stamp=stamp("read_covariates"),
    output:
        covariates="results/{run}/covariates.parquet",
    params:
        files=files(lambda run: ["covariates"]),
        options=of_run(lambda run: run.dataset.covariates),
        time=setting("time"),
        named=of_run(needs.covariates_named),
        only_named=of_run(needs.has_shared_covariates),
    log:
        "results/{run}/logs/read_covariates.log",
    benchmark:
        "results/{run}/benchmarks/read_covariates.tsv"
    resources:
        mem_mb=memory(1000),
        runtime=10,
    script:
        "../scripts/read_covariates.py"


rule build_panel:
    """Build the panel."""
    input:
        unpack(model_covariates),
        regions=shared(rules.read_outlines.output.regions),
        growth=shared(rules.compute_growth.output.growth),
        heatwaves=features,
        stamp=stamp("build_panel"),
    output:
        panel="results/{run}/panel.parquet",
        attrition="results/{run}/attrition.parquet",
        unmatched="results/{run}/unmatched.csv",
    params:
        scope=of_run(lambda run: run.scope),
        model=setting("model"),
    log:
        "results/{run}/logs/build_panel.log",
    benchmark:
        "results/{run}/benchmarks/build_panel.tsv"
    priority: 1
    resources:
        mem_mb=memory(1000, copies=4),
        runtime=10,
    script:
        "../scripts/build_panel.py"
