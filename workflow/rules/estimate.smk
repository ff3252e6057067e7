# The published procedure, the test that allows for its search, and the estimate.


rule select_and_regress:
    """Select and regress, as published."""
    input:
        regions="results/{dataset}/regions.parquet",
        heatwaves="results/{dataset}/heatwaves.parquet",
        panel="results/{dataset}/panel.parquet",
        stamp=stamp("select_and_regress"),
    output:
        summary="results/{dataset}/summary.json",
        penalty_path="results/{dataset}/penalty_path.parquet",
        correlations="results/{dataset}/correlations.parquet",
    params:
        selection=setting("selection"),
    log:
        "results/{dataset}/logs/select_and_regress.log",
    benchmark:
        "results/{dataset}/benchmarks/select_and_regress.tsv"
    priority: 1
    resources:
        mem_mb=memory(1000, copies=4),
        runtime=10,
    script:
        "../scripts/select_and_regress.py"


rule assess_uncertainty:
    """Reach the verdict, estimate the effect, and check the published answer."""
    input:
        unpack(model_covariates),
        growth="results/{dataset}/growth.parquet",
        regions="results/{dataset}/regions.parquet",
        heatwaves="results/{dataset}/heatwaves.parquet",
        panel="results/{dataset}/panel.parquet",
        stamp=stamp("assess_uncertainty"),
    output:
        inference="results/{dataset}/inference.json",
        estimate="results/{dataset}/estimate.json",
    params:
        selection=setting("selection"),
        inference=setting("inference"),
    log:
        "results/{dataset}/logs/assess_uncertainty.log",
    benchmark:
        "results/{dataset}/benchmarks/assess_uncertainty.tsv"
    priority: 2
    resources:
        mem_mb=memory(1000, copies=5),
        runtime=30,
    script:
        "../scripts/assess_uncertainty.py"
