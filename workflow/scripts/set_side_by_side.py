"""Estimate each variant, or each dataset to compare, and set the estimates side by side.

One job does them all, since loading the libraries takes as long as an estimate. Each is kept under
the version of what it was made from, so a change to one run leaves the others as they are.
"""

from heatwave_econ.workflow.job import Job, parsed, run

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyfixest.estimation  # noqa: F401  # Threads must not race to load it.
from tqdm import tqdm

from heatwave_econ.core.parallel import in_parallel
from heatwave_econ.io.files import read_record, write_record
from heatwave_econ.sections.compare.estimate import gather_datasets
from heatwave_econ.sections.robustness.estimate import gather_variants
from heatwave_econ.sections.side_by_side.estimate import estimate_run
from heatwave_econ.sections.side_by_side.result import Attempt
from heatwave_econ.study.load import Study
from heatwave_econ.workflow.records import code_in, describe, digest, read_makers


def main(
    job: Job,
    settings: dict[str, dict[str, Any]],
    files: dict[str, dict[str, Path]],
    skipped: dict[str, str],
    of_cells: Sequence[str] = (),
) -> None:
    section, code, makers = job.first_output.stem, code_in(job.input.stamp), read_makers()
    folder = Path("data", job.wildcards["dataset"], "estimates", section)

    def version(name: str) -> str:
        """The inputs' dates count too, so that a forced run of an earlier job is followed."""
        made_from = describe(settings[name], files[name].values(), code, makers)
        return digest(made_from.version, [int(f.stat().st_mtime) for f in files[name].values()])

    kept = {name: folder / f"{version(name)}.json" for name in settings}

    def estimate(name: str) -> None:
        attempt = estimate_run(Study(files[name]), **parsed(settings[name], estimate_run))
        write_record(attempt, kept[name])

    due = [name for name in kept if not kept[name].exists()]
    list(tqdm(in_parallel(estimate, due, job.threads), "Estimating", len(due), leave=False))
    for outdated in {*folder.glob(f"{'[0-9a-f]' * 20}.json")} - {*kept.values()}:
        outdated.unlink()

    attempts = {name: read_record(Attempt, path) for name, path in kept.items()}
    is_compared = section == "compare"
    gathered = (
        gather_datasets(attempts) if is_compared else gather_variants(attempts, skipped, of_cells)
    )
    write_record(gathered, job.first_output)


run(main, snakemake)  # type: ignore[name-defined]
