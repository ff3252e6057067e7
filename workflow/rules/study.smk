# Selection, regression, inference, and the optional sections.


def possible_variants(wildcards):
    return [run for run in PLAN.variants(wildcards.dataset) if not files.what_is_missing(run)]


def variant_briefs(wildcards):
    runs = [run_of(wildcards), *possible_variants(wildcards)]
    return [f"results/{run.name}/brief.json" for run in runs]


def variant_names(wildcards):
    skipped = {run.variant: files.what_is_missing(run) for run in PLAN.variants(wildcards.dataset)}
    return {
        "names": ["main", *(run.variant for run in possible_variants(wildcards))],
        "skipped": {name: reason for name, reason in skipped.items() if reason},
    }


def compared_briefs(wildcards):
    return [f"results/{name}/brief.json" for name in compared_with(wildcards.dataset)]


rule select_and_regress:
    """The paper's procedure: Group LASSO, Sparse Group LASSO and the regression."""
    input:
        panel="results/{dataset}/panel.parquet",
        code=code("select_and_regress"),
    output:
        summary="results/{dataset}/summary.json",
        path="results/{dataset}/penalty_path.parquet",
        correlations="results/{dataset}/correlations.parquet",
    params:
        settings=sections("model", "selection"),
        versions=versions("select_and_regress"),
    resources:
        mem_mb=2000,
        runtime=10,
    log:
        "results/{dataset}/logs/select_and_regress.log",
    message:
        "{wildcards.dataset}: select and regress"
    script:
        "../scripts/select_and_regress.py"


rule assess_uncertainty:
    """Spatial errors, the search-adjusted test, stability, placebos, leads and lags."""
    input:
        panel="results/{dataset}/panel.parquet",
        features="results/{dataset}/heatwaves.parquet",
        areas=shared("areas", "data/{run}/areas.parquet"),
        code=code("assess_uncertainty"),
    output:
        "results/{dataset}/inference.json",
    params:
        settings=sections("model", "selection", "inference"),
        versions=versions("assess_uncertainty"),
    resources:
        mem_mb=3000,
        runtime=30,
    log:
        "results/{dataset}/logs/assess_uncertainty.log",
    message:
        "{wildcards.dataset}: assess uncertainty"
    script:
        "../scripts/assess_uncertainty.py"


rule estimate_variant:
    """One run's winner, effect and verdict."""
    input:
        panel=shared("panel", "results/{run}/panel.parquet"),
        summary=lambda wildcards: f"results/{run_of(wildcards).dataset_name}/summary.json",
        code=code("estimate_variant"),
    output:
        "results/{run}/brief.json",
    params:
        settings=sections("model", "selection", "inference"),
        versions=versions("estimate_variant"),
    resources:
        mem_mb=2000,
        runtime=10,
    log:
        "results/{run}/logs/estimate_variant.log",
    message:
        "{wildcards.run}: estimate variant"
    script:
        "../scripts/estimate_variant.py"


rule gather_variants:
    """The robustness variants in one file."""
    input:
        briefs=variant_briefs,
        code=code("gather"),
    output:
        "results/{dataset}/robustness.json",
    params:
        settings=variant_names,
        versions=versions("gather"),
    resources:
        mem_mb=1000,
        runtime=10,
    log:
        "results/{dataset}/logs/gather_variants.log",
    message:
        "{wildcards.dataset}: gather variants"
    script:
        "../scripts/gather.py"


rule gather_datasets:
    """The compared datasets in one file."""
    input:
        briefs=compared_briefs,
        code=code("gather"),
    output:
        "results/{dataset}/compare.json",
    params:
        settings=lambda wildcards: {"names": compared_with(wildcards.dataset), "skipped": {}},
        versions=versions("gather"),
    resources:
        mem_mb=1000,
        runtime=10,
    log:
        "results/{dataset}/logs/gather_datasets.log",
    message:
        "{wildcards.dataset}: gather datasets"
    script:
        "../scripts/gather.py"


rule try_other_selectors:
    """Ten other ways to choose a heatwave."""
    input:
        panel="results/{dataset}/panel.parquet",
        features="results/{dataset}/heatwaves.parquet",
        code=code("try_other_selectors"),
    output:
        "results/{dataset}/methods.json",
    params:
        settings=sections("model", "selection", "inference", "methods"),
        versions=versions("try_other_selectors"),
    resources:
        mem_mb=3000,
        runtime=60,
    log:
        "results/{dataset}/logs/try_other_selectors.log",
    message:
        "{wildcards.dataset}: try other selectors"
    script:
        "../scripts/try_other_selectors.py"


rule estimate_other_effects:
    """Debiased effects, the causal forest and climate regions."""
    input:
        panel="results/{dataset}/panel.parquet",
        summary="results/{dataset}/summary.json",
        growth="results/{dataset}/growth.parquet",
        normals="results/{dataset}/normals.parquet",
        covariates=raw("covariates", always=True),
        code=code("estimate_other_effects"),
    output:
        "results/{dataset}/effects.json",
    params:
        settings=sections("model", "inference", "methods"),
        files=fingerprint("covariates"),
        versions=versions("estimate_other_effects"),
    resources:
        mem_mb=3000,
        runtime=60,
    log:
        "results/{dataset}/logs/estimate_other_effects.log",
    message:
        "{wildcards.dataset}: estimate other effects"
    script:
        "../scripts/estimate_other_effects.py"
