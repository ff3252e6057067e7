"""Read the outcome, deflate it if asked, and transform it."""

from heatwave_econ.workflow.job import Job, run

from functools import partial
from pathlib import Path

from heatwave_econ.config.analysis import PanelSettings
from heatwave_econ.config.inputs import Income, OutcomeFile
from heatwave_econ.config.measures import Years
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.time import Time
from heatwave_econ.io.stored import read_regions, write_history
from heatwave_econ.io.stored_levels import read_levels
from heatwave_econ.sources.outcomes import read_outcome
from heatwave_econ.sources.us.cpi import deflated
from heatwave_econ.sources.us.income import read_income
from heatwave_econ.study.transforms import (
    outcome_years,
    pooled_scope,
    refuse_parts,
    transformed,
)


def main(
    job: Job,
    files: dict[str, Path],
    options: Income | OutcomeFile,
    years: Years,
    panel: PanelSettings,
    time: Time,
    weight: str | None,
) -> None:
    regions = read_regions(job.input.regions)
    # A yearly table must hold the lags too. A finer one would lose most of a year for them.
    covering = None if time is Time.YEAR else range(years.first, years.last + 1)
    if "heatwaves" in job.input:
        held = read_levels(job.input.heatwaves).years
        years, covering = Years(first=held[0], last=held[-1]), range(0)
    positive, scope = panel.transform.is_logged, pooled_scope(panel, regions)
    span = outcome_years(years.first, years.last, panel, time)
    if isinstance(options, Income):
        read = partial(read_income, files["income"], options)
    else:
        read = partial(read_outcome, files["outcome"], options)
    observed = read(
        regions, span, positive=positive, scope=scope, time=time, weight=weight, covering=covering
    )
    refuse_parts(observed.table[REGION], regions)
    if options.deflate:
        observed = deflated(observed, files["cpi"], panel.base_year)
    history = transformed(observed, regions, span, panel)
    write_history(history, job.output.growth, regions.naming.id_column)


run(main, snakemake)  # type: ignore[name-defined]
