"""How a run ends: with the answer, with a fault, or by Ctrl-C."""

import signal
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import FrameType

from heatwave_econ.workflow.messages import logged_faults
from heatwave_econ.workflow.params import shown_with
from heatwave_econ.workflow.records import is_consistent, read_job_record, read_makers
from heatwave_econ.workflow.runs import Run, Runs


class Ending:
    def __init__(self, runs: Runs) -> None:
        self._runs, self._started = runs, time.time()

    def answer(self) -> list[str]:
        if self._runs.asks_for_paper:
            run = self._runs.chosen
            answer = run.folder / "answer.txt"
            if not _is_current(answer):  # A flag such as --until stopped the run before the paper.
                return []
            return [*answer.read_text(encoding="utf-8").splitlines(), *self._about_package(run)]
        for run in self._runs.values():
            if f"results/{run.name}/summary.json" in self._runs.targets():
                return _published_answer(run)
        return []

    def faults(self) -> list[str]:
        return logged_faults(self._started)

    def warnings(self) -> list[str]:
        """Say that the paper which a failed run leaves is not that run's."""
        folder = self._runs.chosen.folder
        paper, record = folder / "paper.pdf", folder / "records/write_paper.json"
        made = read_job_record(record)
        is_new = made and made.code and record.stat().st_mtime >= self._started
        if self._runs.asks_for_paper and paper.exists() and not is_new:
            return [f"{paper.as_posix()} is kept from an earlier run, and may be out of date."]
        return []

    def _about_package(self, run: Run) -> list[str]:
        package = run.folder / "replication.zip"
        if not (package.exists() or package.with_suffix("").exists()):
            return []
        if not _is_current(package):
            return [f"Outdated   {package} is older than this paper; `replication` renews it."]
        return [f"Package    {package}"] if "replication" in self._runs.targets() else []


def stop_jobs_on_interrupt() -> bool:
    """Have Ctrl-C end every job through this process, and tell whether it now will."""

    def stop(number: int, frame: FrameType | None) -> None:
        import psutil

        for job in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                job.terminate()
        signal.default_int_handler(number, frame)

    is_heeded = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if can_stop := is_heeded and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, stop)
    return can_stop


def _is_current(result: Path) -> bool:
    makers = read_makers()
    made = makers.get(result.as_posix())
    return made is not None and is_consistent(made, makers)


def _published_answer(run: Run) -> list[str]:
    from heatwave_econ.report.headline import closing_lines
    from heatwave_econ.report.results import Results

    names = ["summary.json", *(f"{n}.parquet" for n in ("heatwaves", "growth", "regions", "panel"))]
    paths = {Path(name).stem: run.folder / name for name in names}
    return closing_lines(Results(paths, **dict(shown_with(run))))
