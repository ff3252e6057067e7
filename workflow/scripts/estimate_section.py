"""Call the rule's `function` with its inputs as a `Study` and its other params; save the result."""

from heatwave_econ.workflow.job import Job, parsed, run

from pkgutil import resolve_name
from typing import Any

from heatwave_econ.io.files import write_record
from heatwave_econ.study.load import Study


def main(job: Job, function: str, **params: Any) -> None:
    estimate = resolve_name(function)
    write_record(estimate(Study(job.input), **parsed(params, estimate)), job.first_output)


run(main, snakemake)  # type: ignore[name-defined]
