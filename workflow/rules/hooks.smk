# What happens before the first job, after the last, and on the terminal.

from filelock import FileLock, Timeout

from heatwave_econ.workflow.ending import Ending, stop_jobs_on_interrupt
from snakemake_logger_plugin_heatwave import Terminal


def due_jobs():
    """List the stamped jobs that Snakemake has chosen to run, each after those that it needs."""
    due = {*workflow.dag.needrun_jobs(exclude_finished=False)}
    jobs = (job for level in workflow.dag.toposorted() for job in level if job in due)
    return [job for job in jobs if job.input.get("stamp")]


ENDING = Ending(RUNS)
TERMINAL = Terminal.register(
    answer=ENDING.answer,
    faults=ENDING.faults,
    warnings=ENDING.warnings,
    docstring=lambda name: getattr(rules, name).rule.docstring,
)
LOCK = FileLock(".snakemake/heatwave-econ.lock")


onstart:
    try:
        LOCK.acquire(blocking=False)  # The system frees it however this process ends.
    except Timeout:
        raise InputError("Another run is using this folder. Wait for it to end.") from None
    # The profile's way to ask for no limit would make Snakemake spin while a job waits for a core.
    if (limit := workflow.scheduler.job_rate_limiter) and not limit.timespan:
        workflow.scheduler.job_rate_limiter = None
    # Python would answer Ctrl-C with a traceback while it starts, so jobs start deaf to it.
    if stop_jobs_on_interrupt() and Path(shell.get_executable() or "").name == "bash":
        shell._process_prefix = f"trap '' INT; {shell._get_process_prefix()}"
    if not workflow.touch:
        for job in due_jobs():
            STAMPS.refuse_losses(Path(job.log[0]))


onsuccess:
    if workflow.touch:
        for job in due_jobs():
            records.adopt(job)
    TERMINAL.succeeded()


onerror:
    TERMINAL.failed()
