# Selection, regression, inference, and the optional sections.


def gathered(dataset, section):
    """The runs that a section puts side by side, the main one first."""
    if section == "compare":
        return [PLAN.runs[name] for name in compared_with(dataset)]
    possible = [run for run in PLAN.variants(dataset) if not files.what_is_missing(run)]
    return [PLAN.runs[dataset], *possible]


def gathered_files(wildcards):
    names = [run.name for run in gathered(wildcards.dataset, wildcards.section)]
    return {
        "briefs": [f"results/{name}/brief.json" for name in names],
        "panels": [f"results/{PLAN.owner(name, 'panel')}/panel.parquet" for name in names],
    }


def gathered_settings(wildcards):
    runs = gathered(wildcards.dataset, wildcards.section)
    is_variants = wildcards.section == "robustness"
    skipped = [run for run in PLAN.variants(wildcards.dataset) if is_variants and run not in runs]
    return {
        "models": [
            [(run.variant or "main") if is_variants else run.name, public(run.settings.model)]
            for run in runs
        ],
        "skipped": {run.variant: files.what_is_missing(run) for run in skipped},
    }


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


rule gather:
    """The robustness variants, or the compared datasets, in one file."""
    input:
        unpack(gathered_files),
        code=code("gather"),
    output:
        "results/{dataset}/{section}.json",
    params:
        settings=gathered_settings,
        versions=versions("gather"),
    wildcard_constraints:
        section="robustness|compare",
    resources:
        mem_mb=2000,
        runtime=10,
    log:
        "results/{dataset}/logs/gather_{section}.log",
    message:
        "{wildcards.dataset}: gather {wildcards.section}"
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
