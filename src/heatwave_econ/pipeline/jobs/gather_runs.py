from heatwave_econ.io.files import read_record, write_record
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.compare.estimate import gather_datasets
from heatwave_econ.sections.robustness.estimate import gather_variants
from heatwave_econ.sections.side_by_side.result import Attempt


def run(job: Job, skipped: dict[str, str], *, may_skip: bool) -> None:
    attempts = {name: read_record(Attempt, path) for name, path in job.inputs.items()}
    found = gather_variants(attempts, skipped) if may_skip else gather_datasets(attempts)
    write_record(found, job.outputs[0])
