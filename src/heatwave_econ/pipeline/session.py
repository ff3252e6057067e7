"""One invocation of the workflow: what the rules ask of the plan, and how it starts and ends."""

import fcntl
import os
import re
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from heatwave_econ.config.load import layered
from heatwave_econ.config.locations import is_url, local_path
from heatwave_econ.core.errors import InputError, needs_extra
from heatwave_econ.pipeline import job_records, raw_files
from heatwave_econ.pipeline.execution import FAULT, execute, explained, fetch
from heatwave_econ.pipeline.fingerprints import digest, of_raw
from heatwave_econ.pipeline.plan import Plan, Task
from heatwave_econ.pipeline.runs import SECTIONS, Runs
from heatwave_econ.pipeline.safety import forbidden_tasks, refuse_foreign_files
from heatwave_econ.pipeline.step import Step
from heatwave_econ.pipeline.steps import STEPS
from heatwave_econ.pipeline.steps.paper_steps import final_stems
from heatwave_econ.pipeline.workers import in_own_process, share_imports

CONFIG = Path("config.yaml")
_BYTES_A_ROW = 2000  # of the panel, apart from its features; and as much again for each exposure
_FAR_FUTURE = 2**32

Wildcards = Mapping[str, str]


class Session:
    def __init__(
        self,
        overrides: Mapping[str, Any],
        config_files: Iterable[str],
        targets: Callable[[], Collection[str]],
    ) -> None:
        self.runs = Runs(layered(CONFIG, overrides), targets)
        self.plan, self._started = Plan(self.runs), time.time()
        self._forbidden = forbidden_tasks(self.plan, [CONFIG, *map(Path, config_files)])
        self._raw_digests: dict[tuple[Path, ...], str] = {}
        self._locks: list[IO[str]] = []
        try:
            Path(".snakemake/held").mkdir(parents=True, exist_ok=True)
            self._signal = tempfile.TemporaryDirectory(prefix="outdated.", dir=".snakemake")
        except OSError as error:
            raise InputError(explained(error, Path.cwd()) or error) from None
        os.utime(self._signal.name, (_FAR_FUTURE, _FAR_FUTURE))

    def runs_of(self, step: Step) -> str:
        """A pattern for the runs that have a rule for this step."""
        barred = {task.run for task in self._forbidden if task.step is step}
        names = (run.name for run in self.runs.values() if step.applies(run) and run not in barred)
        return one_of(names)

    def task(self, step: Step, wildcards: Wildcards) -> Task:
        tile = int(wildcards["tile"]) if step.is_tiled else None
        return self.plan.task(step, self.runs[wildcards["run"]], tile)

    def inputs(self, task: Task) -> list[str]:
        """What other jobs make. A task whose record is out of date also gets a folder dated in the
        future, so that Snakemake reruns it whatever its own notes and the files' dates say.

        The user's files are no inputs: their fingerprints are in the record.
        """
        self.wanted  # noqa: B018
        refuse_foreign_files(task)
        for made in task.upstream:
            if made.task in self._forbidden and not (
                made.path.exists() and self._is_current(made.task)
            ):
                raise InputError(self._forbidden[made.task])
        is_outdated = any(path.exists() for path in task.outputs) and not self._is_current(task)
        paths = [*(made.path for made in task.upstream), *task.downloads]
        return [*map(str, paths), *[os.path.relpath(self._signal.name)] * is_outdated]

    def final_outputs(self, *others: str) -> list[str]:
        """Of the chosen dataset: the paper with all that goes with it, and `others` by stem."""
        self.wanted  # noqa: B018
        made = [
            self.plan.made(s, self.runs.chosen) for s in [*final_stems(self.runs.chosen), *others]
        ]
        for task, _ in made:
            if task in self._forbidden and not self._is_current(task):
                raise InputError(self._forbidden[task])
        return [str(path) for task, _ in made for path in task.outputs]

    def mem_mb(self, task: Task, attempt: int) -> int:
        """By the job's size; and more for a job that a cluster has killed.

        Snakemake asks again just before it starts a job, and by then the regions are known.
        """
        measures, regions = task.run.measures, self.plan.made("regions", task.run).path
        rows = _rows(regions) * (measures.years.last - measures.years.first + 1)
        each = _BYTES_A_ROW * (1 + len(task.run.settings.model.exposures))
        each += 8 * task.step.copies * len(measures.catalogue.features)
        return attempt * (task.step.mem_mb + rows * each // 10**6)

    @cached_property
    def urls(self) -> dict[str, str]:
        """The files still to be downloaded, by name. One that exists is the output of no rule."""
        places = (
            raw_files.location(r, role) for r in self.runs.values() for role in raw_files.ROLES
        )
        urls = {place for place in places if place and is_url(place)}
        return {local_path(url).name: url for url in urls if not local_path(url).exists()}

    @cached_property
    def wanted(self) -> set[Task]:
        """Every task behind the targets, once their datasets prove to have what those need."""
        targets, chosen = self.runs.targets(), self.runs.chosen
        tasks = [t for t in self.plan.all_tasks() if not {*map(str, t.outputs)}.isdisjoint(targets)]
        named = [step for step in STEPS if step.name in targets]
        if self._asks_for_paper or named:
            raw_files.check_files(chosen)
            stems = [*final_stems(chosen), *["replication"] * ("replication" in targets)]
            tasks += [self.plan.made(stem, chosen).task for stem in stems]
        if "compare" in targets and len(chosen.compared) < 2:
            raise InputError(
                "compare: list the datasets to put beside this one, such as [nclimgrid]."
            )
        for run in {task.run for task in tasks}:
            raw_files.check_files(run)
        wanted = {earlier for task in tasks for earlier in task.with_all_before()}
        for run in {task.run for task in wanted if task.step.name == "compute_growth"}:
            raw_files.check_files(run)
        if any(task.step.name == "try_other_selectors" for task in wanted):
            needs_extra("methods", "econml", "causallearn")
        if any(task.step.name == "estimate_channel" for task in wanted):
            needs_extra("methods", "econml")
        return wanted

    def start(self) -> None:
        """Lock what this invocation works on. The system frees a lock however its holder ends."""
        os.utime(self._signal.name, (0, 0))
        due = {t for t in self.wanted if not (self._is_current(t) and t.outputs[0].exists())}
        share_imports((task.step.module, *task.step.also_imports(task.run)) for task in due)
        for task in self.wanted:
            lock = Path(".snakemake/held", digest(task.record)).open("a+")  # noqa: SIM115
            self._locks.append(lock)
            mode = fcntl.LOCK_EX if task in due else fcntl.LOCK_SH
            try:
                fcntl.flock(lock, mode | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"Another run in this folder is using {task.outputs[0]}. Wait for it to end."
                ) from None
            except OSError:
                return  # this file system has no locks

    def run(self, rule: str, wildcards: Wildcards, threads: int) -> None:
        """Settings go straight to the job's process, so no secret in them reaches a file."""
        step = next(step for step in STEPS if step.name == rule)
        in_own_process(execute, self.task(step, wildcards).job, threads)

    def download(self, name: str, log: str) -> None:
        in_own_process(fetch, self.urls[name], self.runs.settings.downloads, Path(log))

    def end(self) -> None:
        """Snakemake would wait out the timers with which it paces jobs, though none is left."""
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()

    def answer(self) -> list[str]:
        """What a run that has succeeded ends with."""
        targets, chosen = self.runs.targets(), self.runs.chosen
        if self._asks_for_paper:
            answer = Path("results", chosen.name, "answer.txt").read_text(encoding="utf-8")
            package = [f"Package    results/{chosen.name}/replication.zip"]
            return answer.splitlines() + package * ("replication" in targets)
        for run in self.runs.values():
            if f"results/{run.name}/summary.json" in targets:
                from heatwave_econ.report.headline import closing_lines
                from heatwave_econ.report.results import Results

                stems = ("summary", "heatwaves", "growth", "regions")
                paths = {stem: self.plan.made(stem, run).path for stem in stems}
                shown = run.specification, run.settings.report, run.dataset.label, run.scope
                return closing_lines(Results(paths, *shown))
        return []

    def faults(self) -> list[str]:
        """The messages that this invocation's jobs left in their logs."""
        logs = [*Path("results").glob("*/logs/*.log"), *Path("results").glob("downloads/*.log")]
        logs += Path("results").glob("*/robustness/*/logs/*.log")
        recent = (log for log in sorted(logs) if log.stat().st_mtime >= self._started - 1)
        texts = (log.read_text(encoding="utf-8", errors="replace").strip() for log in recent)
        return list(dict.fromkeys(text for text in texts if text.startswith(FAULT)))

    @property
    def _asks_for_paper(self) -> bool:
        targets = self.runs.targets()
        return not targets or not {"all", "replication", *SECTIONS}.isdisjoint(targets)

    def _is_current(self, task: Task) -> bool:
        raw = tuple(task.raw)
        if raw not in self._raw_digests:
            self._raw_digests[raw] = of_raw(raw)
        return job_records.is_current(task.job, digest(task.key, self._raw_digests[raw]))


def _rows(table: Path) -> int:
    """Zero if it is yet to be made, or made again."""
    from pyarrow import ArrowInvalid, parquet

    try:
        return int(parquet.read_metadata(table).num_rows)
    except (ArrowInvalid, OSError):
        return 0


def one_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names)) or "(?!)"
