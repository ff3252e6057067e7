"""Take the day that the paper maps."""

from heatwave_econ.workflow.job import Job, run

import datetime

from heatwave_econ.config.measures import Years
from heatwave_econ.config.weather import Weather
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_naming, read_overlaps
from heatwave_econ.measures.shares import region_shares
from heatwave_econ.sources.weather.day_map import day_map


def main(job: Job, source: Weather | None, day: datetime.date, years: Years, variable: str) -> None:
    overlaps = read_overlaps(job.input.overlaps)
    with open_store(job.input.daily) as store:
        shares = region_shares(overlaps, store.places, store.has_data())
        table, about = day_map(store, overlaps, shares, variable, day, years, source)
    write_table(table, job.output.day_map, about, read_naming(job.input.regions).id_column)


run(main, snakemake)  # type: ignore[name-defined]
