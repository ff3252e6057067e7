from heatwave_econ.config.analysis import PanelSettings
from heatwave_econ.config.inputs import Income, OutcomeFile
from heatwave_econ.config.measures import Years
from heatwave_econ.core.regions import REGION
from heatwave_econ.io.stored import read_regions, write_history
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sources.outcomes import read_outcome
from heatwave_econ.sources.us.cpi import deflated
from heatwave_econ.sources.us.income import read_income
from heatwave_econ.study.transforms import (
    needs_positive_values,
    outcome_years,
    refuse_parts,
    transformed,
)


def run(job: Job, options: Income | OutcomeFile, years: Years, panel: PanelSettings) -> None:
    regions = read_regions(job.inputs["regions"])
    positive = needs_positive_values(panel, regions)
    span = outcome_years(years.first, years.last, panel)
    if isinstance(options, Income):
        observed = read_income(job.files["income"], options, regions, span, positive=positive)
    else:
        observed = read_outcome(job.files["outcome"], options, regions, span, positive=positive)
    refuse_parts(observed.table[REGION], regions)
    if options.deflate:
        observed = deflated(observed, job.files["cpi"], panel.base_year)
    history = transformed(observed, regions, span, panel)
    write_history(history, job.outputs[0], regions.naming.id_column)
