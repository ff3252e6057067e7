from heatwave_econ.core.errors import InputError
from heatwave_econ.io.files import read_record, write_record
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.side_by_side.result import Attempt, SideBySide


def run(job: Job, skipped: dict[str, str], *, may_skip: bool) -> None:
    attempts = {name: read_record(Attempt, path) for name, path in job.inputs.items()}
    failed = {name: attempt.reason for name, attempt in attempts.items() if not attempt.brief}
    for name in () if may_skip else failed:
        raise InputError(f"Cannot run {name}: {failed[name]}")
    runs = {name: attempt.brief for name, attempt in attempts.items() if attempt.brief}
    write_record(SideBySide(runs=runs, skipped=skipped | failed), job.outputs[0])
