# Which heatwaves matter for the economy? Settings are in config.yaml.
#
# `snakemake --list-rules` describes every step, and docs/architecture.md draws them.


include: "workflow/rules/common.smk"


rule all:
    """Make the study, its inference, the paper and the report."""
    default_target: True
    localrule: True
    input:
        final_results,


include: "workflow/rules/sample.smk"
include: "workflow/rules/weather.smk"
include: "workflow/rules/panel.smk"
include: "workflow/rules/estimate.smk"
include: "workflow/rules/sections.smk"
include: "workflow/rules/warming.smk"
include: "workflow/rules/paper.smk"
include: "workflow/rules/replication.smk"
include: "workflow/rules/hooks.smk"
