"""Record the origin, date, size and checksum of every raw file that the study read."""

from heatwave_econ.workflow.job import Job, run

from pathlib import Path

from heatwave_econ.core.origin import SourceFile, Sources
from heatwave_econ.io.files import read_record, write_record
from heatwave_econ.io.parquet import read_about
from heatwave_econ.io.stored import AboutHistory
from heatwave_econ.sources.provenance import describe_files


def main(job: Job, files: dict[str, list[Path]], origins: dict[str, str]) -> None:
    described: list[SourceFile] = []
    for path in job.input.weather:  # A variant may have read more of it than the main run.
        known = {file.sha256 for file in described}
        described += [file for file in read_record(Sources, path).files if file.sha256 not in known]
    release = read_about(AboutHistory, job.input.growth).outcome.release
    for role, paths in files.items():
        own_release = release if role in ("income", "outcome") else None
        described += describe_files(role, origins.get(role, ""), paths, own_release)
    write_record(Sources(files=described), job.output.sources)


run(main, snakemake)  # type: ignore[name-defined]
