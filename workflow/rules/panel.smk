# From income, prices and features to the county-year panel.


rule compute_growth:
    """Real growth, its lags and the trimming cut-offs."""
    input:
        income=raw("income"),
        cpi=raw("cpi"),
        code=code("compute_growth"),
    output:
        "results/{run}/growth.parquet",
    params:
        settings=uses("growth"),
        files=fingerprint("income", "cpi"),
        versions=versions("compute_growth"),
    resources:
        mem_mb=1000,
        runtime=10,
    log:
        "results/{run}/logs/compute_growth.log",
    message:
        "{wildcards.run}: compute growth"
    script:
        "../scripts/compute_growth.py"


rule build_panel:
    """Join growth to the change in heat, and count the rows lost."""
    input:
        growth=shared("growth", "results/{run}/growth.parquet"),
        features=shared("features", "results/{run}/heatwaves.parquet"),
        covariates=raw("covariates"),
        code=code("build_panel"),
    output:
        panel="results/{run}/panel.parquet",
        attrition="results/{run}/attrition.parquet",
        unmatched="results/{run}/unmatched.csv",
    params:
        settings=uses("panel"),
        files=fingerprint("covariates"),
        versions=versions("build_panel"),
    resources:
        mem_mb=2000,
        runtime=10,
    log:
        "results/{run}/logs/build_panel.log",
    message:
        "{wildcards.run}: build panel"
    script:
        "../scripts/build_panel.py"
