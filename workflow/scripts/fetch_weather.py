"""Download the weather that is missing, and list all of its files."""

from heatwave_econ.workflow.job import Job, run

from importlib import import_module
from pathlib import Path

from heatwave_econ.config.weather import FetchedWeather, Weather
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.scope import Scope
from heatwave_econ.io.files import write_record
from heatwave_econ.io.stored import read_regions


def main(
    job: Job, source: Weather, scope: Scope, variables: list[str], years: tuple[int, int]
) -> list[Path]:
    assert isinstance(source, FetchedWeather)
    regions = scope.within(read_regions(job.input.regions))
    if not len(regions):
        raise InputError(f"panel: no {regions.naming.unit} is left. Check its parents and states.")
    folder = job.output.receipt.with_name("fetched")
    receipt = import_module(source.fetcher).fetch(source, regions, variables, *years, folder)
    write_record(receipt, job.output.receipt)
    return [Path(name) for names in [receipt.raw_files, *receipt.files.values()] for name in names]


run(main, snakemake)  # type: ignore[name-defined]
