"""A stamp is a small input through which a rule learns that its results are outdated.

Snakemake reruns a job whose input is newer than its outputs. So a job's stamp is written afresh
while its record differs from what it would be made from now, and is `ancient` otherwise.
"""

import datetime
import json
import os
import time
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.io.files import write_text
from heatwave_econ.workflow import author_files, guard, raw_files
from heatwave_econ.workflow.code_digest import code_digest
from heatwave_econ.workflow.messages import explained
from heatwave_econ.workflow.records import (
    code_in,
    describe,
    read_job_record,
    read_makers,
    record_path,
    what_changed,
)
from heatwave_econ.workflow.runs import Runs

_CLOCK_SKEW_SECONDS = 60
_DATE_STEP_SECONDS = 2  # No file system keeps dates more coarsely.


class Stamps:
    def __init__(self, runs: Runs, config_files: Iterable[Path]) -> None:
        self._runs, self._config_files = runs, list(config_files)
        self._makers, self._started = read_makers(), time.time()
        self._places: dict[Path, list[Path]] = {}

    def update(
        self,
        params: Mapping[str, Any],
        inputs: list[Path],
        code: list[Path],
        log: Path,
        outputs: list[Path],
        others: list[Path],
    ) -> tuple[Path, str]:
        """Give a job's stamp, and what has changed since its results were made, if anything.

        `others` are the paths that it may write besides its log and its outputs.
        """
        stamp = Path(".snakemake/stamps", *log.parent.parts[1:-1], f"{log.stem}.json")
        made = read_job_record(record_path(log))
        now = describe(params, inputs, code_digest(code), self._makers)
        changed = what_changed(made, now, outputs)

        self._places[log] = places = [*outputs, *others, log, record_path(log)]
        self._named.refuse(p for p in places if changed or not (made and made.holds(p)))
        guard.refuse_foreign_files(outputs, made)

        try:
            if changed or code_in(stamp) != now.code:
                written = datetime.datetime.now().isoformat()
                content = {"code": now.code, "changed": changed, "written": written}
                write_text(json.dumps(content, indent=2) + "\n", stamp)
            # A result from a machine whose clock is ahead would be newer than any stamp.
            latest = stamp.stat().st_mtime if changed else time.time() + _CLOCK_SKEW_SECONDS
            for path in outputs:
                if path.exists() and path.stat().st_mtime >= latest:
                    earlier = min(latest, self._started) - _DATE_STEP_SECONDS
                    os.utime(path, (earlier, earlier))
        except OSError as error:
            raise InputError(explained(error, stamp) or error) from None
        return stamp, some(changed)

    def refuse_losses(self, log: Path) -> None:
        """Stop before any job starts if this one, which is due, would lose somebody's file."""
        self._named.refuse(self._places[log])
        made = read_job_record(record_path(log))
        for folder in self._places[log]:
            if folder.name == author_files.PACKAGE_FOLDER:
                guard.refuse_edited_package(folder, made)
        guard.refuse_edited_results(self._places[log], made)

    @cached_property
    def _named(self) -> guard.NamedFiles:
        named = [pair for run in self._runs.values() for pair in raw_files.named_files(run)]
        named += [("the settings", path) for path in self._config_files]
        named += [("the paper", path) for path in author_files.every_file()]
        return guard.NamedFiles(dict.fromkeys(named))
