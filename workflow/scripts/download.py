"""Download one file."""

from heatwave_econ.workflow.job import Job, run

from heatwave_econ.config.weather import Downloads
from heatwave_econ.io.download import download


def main(job: Job, url: str, options: Downloads) -> None:
    download(url, job.output.file, options)


run(main, snakemake)  # type: ignore[name-defined]
