"""Join the tiles' features, and their rates of hot days."""

from heatwave_econ.workflow.job import Job, run

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.origin import AboutHotDays
from heatwave_econ.io.parquet import read_table, write_table
from heatwave_econ.io.stored import read_naming
from heatwave_econ.io.stored_levels import read_levels, write_levels
from heatwave_econ.measures.shares import join_levels, mean_rates


def main(job: Job, measures: Measures) -> None:
    levels = join_levels([read_levels(path) for path in job.input.features])
    write_levels(levels, job.output.heatwaves, read_naming(job.input.regions).id_column)
    rates = mean_rates([read_table(path) for path in job.input.rates])
    write_table(rates, job.output.hot_days, AboutHotDays(rules=measures.hot_day_rules))


run(main, snakemake)  # type: ignore[name-defined]
