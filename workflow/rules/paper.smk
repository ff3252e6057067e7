# What people read: the figures and tables, the paper and the report.

from heatwave_econ.core.declarations import declared_files, modules_of, possible_files
from heatwave_econ.report.exhibits.registry import CHARTS, MAPS, TEMPLATES
from heatwave_econ.sections.registry import SECTIONS
from heatwave_econ.workflow import author_files, packaging
from heatwave_econ.workflow.params import shown_in_maps, shown_in_paper, shown_with

# Exhibits may read any of these results.
ESTIMATES = [
    *("regions.parquet", "heatwaves.parquet", "hot_days.parquet", "growth.parquet"),
    *("panel.parquet", "summary.json", "penalty_path.parquet", "correlations.parquet"),
    *("inference.json", "estimate.json"),
]
MAPPED = ["regions.parquet", "heatwaves.parquet", "growth.parquet", "day_map.parquet"]
FROM_DAYS = ("hot_days.parquet", "day_map.parquet")
# The paper finds its texts, and the sections' code, by name.
PAPER_CODE = [
    TEMPLATES,
    *(module_file(section.package).with_name("text.md") for section in SECTIONS.values()),
    *(module for section in SECTIONS.values() for module in section.modules),
]
COSTS_CODE = [name for section in SECTIONS.values() if section.by_region for name in section.modules]


def results(names):
    return [f"results/{{dataset}}/{name}" for name in names]


def by_stem(names):
    """Make an input of these results. A ready table of features has none that come from days."""

    def paths(wildcards):
        lacking = FROM_DAYS if run_of(wildcards).is_ready else ()
        made = (name for name in names if name not in lacking)
        return {Path(name).stem: f"results/{wildcards.dataset}/{name}" for name in made}

    return paths


def in_paper(wildcards):
    """Name every result that the paper quotes, those of the run's sections among them."""
    names = [*ESTIMATES, "day_map.parquet", "unmatched.csv", "sources.json"]
    names += [name for section in run_of(wildcards).sections for name in section.result_files]
    return by_stem(names)(wildcards)


def explored(wildcards):
    """Name the estimates, and the results of the run's sections that give each region a cost."""
    sections = (section for section in run_of(wildcards).sections if section.by_region)
    return by_stem([*ESTIMATES, *(name for s in sections for name in s.result_files)])(wildcards)


def drawn(wildcards):
    groups = ["maps", "charts", *(section.name for section in run_of(wildcards).sections)]
    return [f"results/{wildcards.dataset}/drawn/{group}.json" for group in groups]


def weather_sources(wildcards):
    """Name the lists of the raw weather that the dataset and its variants have stored."""
    main = run_of(wildcards)
    runs = (run for run in packaging.restored_runs(main) if run.main is main and has_weather(run))
    return list(dict.fromkeys(shared_path(rules.store_weather.output.sources, run) for run in runs))


rule describe_sources:
    """List the raw files, with their checksums."""
    input:
        growth="results/{dataset}/growth.parquet",
        weather=weather_sources,
        made=lambda wildcards: packaging.made_sources(run_of(wildcards)),
        stamp=stamp("describe_sources"),
    output:
        sources="results/{dataset}/sources.json",
    params:
        files=of_run(packaging.source_files),
        origins=of_run(packaging.source_origins),
    log:
        "results/{dataset}/logs/describe_sources.log",
    benchmark:
        "results/{dataset}/benchmarks/describe_sources.tsv"
    resources:
        mem_mb=memory(1000),
        runtime=10,
    script:
        "../scripts/describe_sources.py"


rule draw_maps:
    """Draw the maps, if the regions have outlines."""
    input:
        unpack(by_stem(MAPPED)),
        stamp=stamp("draw_maps", modules_of(MAPS), may_write=results(possible_files(MAPS))),
    output:
        drawn="results/{dataset}/drawn/maps.json",
    params:
        shown=of_run(shown_in_maps),
    log:
        "results/{dataset}/logs/draw_maps.log",
    benchmark:
        "results/{dataset}/benchmarks/draw_maps.tsv"
    resources:
        mem_mb=memory(1000, copies=1),
        runtime=10,
    script:
        "../scripts/draw_exhibits.py"


rule draw_charts:
    """Draw the charts and tables."""
    input:
        unpack(by_stem(ESTIMATES)),
        stamp=stamp("draw_charts", modules_of(CHARTS), may_write=results(possible_files(CHARTS))),
    output:
        drawn="results/{dataset}/drawn/charts.json",
        exhibits=results(declared_files(CHARTS)),
    params:
        shown=of_run(shown_with),
    log:
        "results/{dataset}/logs/draw_charts.log",
    benchmark:
        "results/{dataset}/benchmarks/draw_charts.tsv"
    resources:
        mem_mb=memory(1000, copies=1),
        runtime=10,
    script:
        "../scripts/draw_exhibits.py"


rule prepare_report:
    """Prepare the report's map, and each region's costs."""
    input:
        unpack(explored),
        stamp=stamp("prepare_report", COSTS_CODE),
    output:
        explorer="results/{dataset}/drawn/explorer.json",
    params:
        shown=of_run(shown_with),
    log:
        "results/{dataset}/logs/prepare_report.log",
    benchmark:
        "results/{dataset}/benchmarks/prepare_report.tsv"
    resources:
        mem_mb=memory(1000, copies=2),
        runtime=10,
    script:
        "../scripts/prepare_report.py"


rule write_paper:
    """Write the paper and the report."""
    input:
        unpack(in_paper),
        drawn=drawn,
        explorer="results/{dataset}/drawn/explorer.json",
        stamp=stamp("write_paper", PAPER_CODE),
    output:
        # With `update`, Snakemake keeps the last good paper until there is a new one.
        paper=[update(path) for path in results(PAPER_FILES)],
        report=update("results/{dataset}/report.html"),
        answer=update("results/{dataset}/answer.txt"),
    params:
        shown=of_run(shown_in_paper),
        own_text=of_run(author_files.text_for),
    log:
        "results/{dataset}/logs/write_paper.log",
    benchmark:
        "results/{dataset}/benchmarks/write_paper.tsv"
    threads: 4
    resources:
        mem_mb=memory(1000, copies=2),
        runtime=10,
    script:
        "../scripts/write_paper.py"


rule write_stata:
    """Write the panel for Stata."""
    input:
        regions="results/{dataset}/regions.parquet",
        heatwaves="results/{dataset}/heatwaves.parquet",
        growth="results/{dataset}/growth.parquet",
        panel="results/{dataset}/panel.parquet",
        stamp=stamp("write_stata"),
    output:
        panel="results/{dataset}/panel.dta",
        codebook="results/{dataset}/codebook.csv",
    params:
        shown=of_run(shown_with),
    log:
        "results/{dataset}/logs/write_stata.log",
    benchmark:
        "results/{dataset}/benchmarks/write_stata.tsv"
    resources:
        mem_mb=memory(1000, copies=6),
        runtime=10,
    script:
        "../scripts/write_stata.py"


# Every optional section gets a target of its own name, and a rule that draws its exhibits.
for name, section in SECTIONS.items():

    rule:
        name:
            name
        localrule: True
        input:
            final_results,

    rule:
        name:
            f"draw_{name}"
        input:
            unpack(by_stem([*ESTIMATES, *section.result_files])),
            stamp=stamp(f"draw_{name}", section.modules, results(possible_files(section.exhibits))),
        output:
            drawn=f"results/{{dataset}}/drawn/{name}.json",
            exhibits=results(declared_files(section.exhibits)),
        params:
            shown=of_run(lambda run, section=section: shown_with(run, section)),
        log:
            f"results/{{dataset}}/logs/draw_{name}.log",
        benchmark:
            f"results/{{dataset}}/benchmarks/draw_{name}.tsv"
        resources:
            mem_mb=memory(1000, copies=1),
            runtime=10,
        script:
            "../scripts/draw_exhibits.py"

    getattr(rules, name).rule.docstring = f"Add a section to the paper. {section.summary}"
    getattr(rules, f"draw_{name}").rule.docstring = f"Draw the exhibits of {name}."
