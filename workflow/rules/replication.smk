# The replication package. Its settings restore the study from ready features.

from heatwave_econ.installation import LOGGER_PLUGIN, PACKAGE, PIPELINE
from heatwave_econ.workflow import author_files, packaging

PACKAGED_CODE = [PACKAGE, LOGGER_PLUGIN, PIPELINE / "Snakefile", PIPELINE / "workflow"]


def weather_tables(wildcards):
    return [
        features_of(run) if stem == "heatwaves" else f"results/{run.name}/{stem}.parquet"
        for run, stem in packaging.packaged_tables(run_of(wildcards))
    ]


def packaged_raw_files(wildcards):
    roles = packaging.packaged_roles(run_of(wildcards))
    return [path for run in roles for path in raw_files.made_paths(run, roles[run])]


def packaged_regions(wildcards):
    return [f"results/{run.name}/regions.parquet" for run in packaging.packaged_roles(run_of(wildcards))]


rule replication:
    """Make the package that a journal's data editor asks for."""
    localrule: True
    input:
        final_results,
        lambda wildcards: f"results/{RUNS.chosen.name}/replication.zip",


rule build_package:
    """Build the replication package."""
    input:
        unpack(in_paper),
        originals=lambda wildcards: final_results_of(run_of(wildcards)),
        drawn=drawn,
        weather_tables=weather_tables,
        made=packaged_raw_files,
        outlines=packaged_regions,
        # The folder is no output, or Snakemake would delete whatever people had put in it.
        stamp=stamp("build_package", PACKAGED_CODE, may_write=["results/{dataset}/replication"]),
    output:
        archive=update("results/{dataset}/replication.zip"),
    params:
        shown=of_run(shown_in_paper),
        config=of_run(packaging.package_config),
        raw=of_run(packaging.packaged_files),
        extracts=of_run(packaging.extracts),
        withheld=of_run(packaging.withheld_files),
        table_places=of_run(packaging.table_places),
        own_text=of_run(author_files.text_for),
        authors_files=lambda wildcards: author_files.for_package(),
    log:
        "results/{dataset}/logs/build_package.log",
    benchmark:
        "results/{dataset}/benchmarks/build_package.tsv"
    resources:
        mem_mb=memory(1000, copies=4),
        runtime=10,
    script:
        "../scripts/build_package.py"
