# Which heatwaves matter for the economy? Settings are in config.yaml.
#
# Each step is declared once, in src/heatwave_econ/pipeline/steps/, and becomes a rule in
# workflow/rules/steps.smk. `snakemake --list-rules` describes them.

from heatwave_econ.pipeline.runs import SECTIONS
from heatwave_econ.pipeline.session import Session
from snakemake_logger_plugin_heatwave import Ending


include: "workflow/rules/internals.smk"


SESSION = Session(config, workflow.configfiles, targets)
ENDING = Ending.register(SESSION.answer, SESSION.faults)


rule all:
    """The study, its inference, the paper and the report."""
    default_target: True
    localrule: True
    input:
        lambda wildcards: SESSION.final_outputs(),


for section in SECTIONS:

    rule:
        name:
            section
        localrule: True
        input:
            rules.all.input,


rule replication:
    """The package that a journal's data editor asks for."""
    localrule: True
    input:
        lambda wildcards: SESSION.final_outputs("replication"),


include: "workflow/rules/steps.smk"


onstart:
    SESSION.start()


onsuccess:
    SESSION.end()
    ENDING.succeeded()


onerror:
    ENDING.failed()
