"""Record the origin, date, size and checksum of every raw file that the study read."""

from heatwave_econ.workflow.job import Job, run

from pathlib import Path

from heatwave_econ.core.origin import Receipt, Sources
from heatwave_econ.io.files import read_record, write_record
from heatwave_econ.io.parquet import read_about
from heatwave_econ.io.stored import AboutHistory
from heatwave_econ.sources.provenance import describe_files


def main(job: Job, files: dict[str, list[Path]], origins: dict[str, str]) -> None:
    made = job.input.weather
    if made and made.suffix == ".json":
        receipt = read_record(Receipt, made)
        files["weather"] = list(dict.fromkeys(map(Path, receipt.raw_files)))
        origins["weather"] = receipt.origin.origin or ""
    elif made:
        files["weather"] = [made]
    release = read_about(AboutHistory, job.input.growth).outcome.release
    described = []
    for role, paths in files.items():
        own_release = release if role in ("income", "outcome") else None
        described += describe_files(role, origins.get(role, ""), paths, own_release)
    write_record(Sources(files=described), job.output.sources)


run(main, snakemake)  # type: ignore[name-defined]
