# Which heatwaves matter for the economy? Settings are in config.yaml.


include: "workflow/rules/settings.smk"
include: "workflow/rules/lifecycle.smk"
include: "workflow/rules/common.smk"
include: "workflow/rules/inputs.smk"
include: "workflow/rules/heat.smk"
include: "workflow/rules/panel.smk"
include: "workflow/rules/study.smk"
include: "workflow/rules/report.smk"


rule all:
    """The study, its inference, the paper and the report."""
    default_target: True
    localrule: True
    input:
        final_outputs(DATASET),


rule robustness:
    """All that, with a specification curve over the variants in config.yaml."""
    localrule: True
    input:
        rules.all.input,


rule compare:
    """All that, beside the datasets listed under `compare`."""
    localrule: True
    input:
        rules.all.input,


rule methods:
    """All that, with other selection methods, and who is hurt most."""
    localrule: True
    input:
        rules.all.input,


rule replication:
    """The package that a journal's data editor asks for."""
    localrule: True
    input:
        rules.all.input,
        f"results/{DATASET}/replication.zip",


onsuccess:
    announce_results()


onerror:
    announce_faults()
