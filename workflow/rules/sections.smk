# The estimates of the optional sections. Each section's code is in its folder under
# src/heatwave_econ/sections/, and paper.smk draws its exhibits.

from heatwave_econ.workflow.side_by_side import gathered, variants_of_cells


def of_each(section, function):
    """Make a param of `function(run, main)` for each run that a section sets beside `main`."""

    def by_name(wildcards):
        main = run_of(wildcards)
        return {name: function(run, main) for name, run in gathered(main, section)[0].items()}

    return by_name


def settings_to_estimate(run, main):
    own = {key: getattr(run.settings, key) for key in ("model", "selection", "inference")}
    return plain({"name": run.name, "scope": run.scope, **own})


def panel_sources(run):
    return {
        "regions": shared_path(rules.read_outlines.output.regions, run),
        "growth": shared_path(rules.compute_growth.output.growth, run),
        "heatwaves": features_of(run),
        **model_covariates({"run": run.name}),
    }


def files_to_estimate(run, main):
    """A variant estimates what its main run does, while a dataset has an estimate of its own.

    The test is not run again where only the published procedure differs.
    """

    def tested(one):
        return panel_sources(one), one.scope, one.settings.model.changed(jackknife=False)

    stems = ["summary", "estimate"] if run.main is main else ["summary"]
    if run.main is main and tested(run) == tested(main):
        stems.append("inference")
    return panel_sources(run) | {stem: f"results/{main.name}/{stem}.json" for stem in stems}


def results_beside(section):
    def paths(wildcards):
        each = of_each(section, files_to_estimate)(wildcards).values()
        return list(dict.fromkeys(path for files in each for path in files.values()))

    return paths


def memory_beside(section):
    """Declare memory for as many of the largest runs as there are threads."""

    def needed(wildcards, attempt, threads):
        each = of_each(section, lambda run, main: memory_mb(run, 0, copies=5))(wildcards)
        return attempt * (1000 + sum(sorted(each.values())[-threads:]))

    return needed


rule estimate_variants:
    """Estimate each variant, for robustness."""
    input:
        results=results_beside("robustness"),
        stamp=stamp("estimate_variants", may_write=["data/{dataset}/estimates/robustness"]),
    output:
        "results/{dataset}/robustness.json",
    params:
        settings=of_each("robustness", settings_to_estimate),
        files=of_each("robustness", files_to_estimate),
        skipped=of_run(lambda run: gathered(run, "robustness")[1]),
        of_cells=of_run(variants_of_cells),
    log:
        "results/{dataset}/logs/estimate_variants.log",
    benchmark:
        "results/{dataset}/benchmarks/estimate_variants.tsv"
    priority: 1
    threads: 4
    resources:
        mem_mb=memory_beside("robustness"),
        runtime=60,
    script:
        "../scripts/set_side_by_side.py"


rule estimate_datasets:
    """Estimate each dataset, for compare."""
    input:
        results=results_beside("compare"),
        stamp=stamp("estimate_datasets", may_write=["data/{dataset}/estimates/compare"]),
    output:
        "results/{dataset}/compare.json",
    params:
        settings=of_each("compare", settings_to_estimate),
        files=of_each("compare", files_to_estimate),
        skipped=of_run(lambda run: gathered(run, "compare")[1]),
    log:
        "results/{dataset}/logs/estimate_datasets.log",
    benchmark:
        "results/{dataset}/benchmarks/estimate_datasets.tsv"
    threads: 4
    resources:
        mem_mb=memory_beside("compare"),
        runtime=60,
    script:
        "../scripts/set_side_by_side.py"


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
    return raw_files.paths(run, needs.channel_roles(run))


rule estimate_channel:
    """Estimate the effect through the channel."""
    input:
        unpack(all_covariates),
        regions="results/{dataset}/regions.parquet",
        heatwaves="results/{dataset}/heatwaves.parquet",
        growth="results/{dataset}/growth.parquet",
        panel="results/{dataset}/panel.parquet",
        normals="results/{dataset}/normals.parquet",
        made=made_first(needs.channel_roles),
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
