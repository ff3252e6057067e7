"""What every script shares: typed params, a short message for bad input, and the job's record.

A script imports this before any other library, since importing it prepares the process.
"""

import gc
import os
import signal
import sys

signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends the job with no traceback.
gc.set_threshold(100_000)  # Imports would spend much of their time looking for garbage.
# Jobs run side by side and start their own threads, and no result may depend on the cores.
os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "GOTO")})
if not sys.stderr.isatty():
    os.environ.setdefault("TQDM_DISABLE", "1")

import json
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from heatwave_econ.core.allocator import reuse_freed_memory
from heatwave_econ.workflow.messages import FAULT, explained
from heatwave_econ.workflow.records import PRIVATE, recording


class Files(dict[str, Any]):
    """A rule's named inputs or outputs, each a `Path` or a list of them."""

    def __getattr__(self, name: str) -> Any:
        return self[name]


@dataclass(frozen=True)
class Job:
    input: Files
    output: Files
    threads: int
    wildcards: dict[str, str]
    first_output: Path

    @property
    def folder(self) -> Path:
        """Give the folder of the run's results."""
        return Path("results", self.wildcards.get("run") or self.wildcards["dataset"])


def run(main: Callable[..., Iterable[Path] | None], snakemake: Any) -> None:
    """Call `main(job, **params)`, with each param parsed as its annotation says.

    `main` returns any files that the job wrote or relies on besides its declared outputs.
    """
    params = dict(snakemake.params.items())
    if PRIVATE in params:
        params |= json.loads(os.environ[params.pop(PRIVATE)])
    keywords = parsed(params, main)
    inputs, outputs = _named(snakemake.input), _named(snakemake.output)
    wildcards = dict(snakemake.wildcards.items())
    job = Job(inputs, outputs, snakemake.threads, wildcards, Path(snakemake.output[0]))

    reuse_freed_memory()
    with _logged(Path(snakemake.log[0]), job.first_output), recording(snakemake) as others:
        others += main(job, **keywords) or ()
    gc.freeze()  # The process need not search for garbage as it ends.


def parsed(params: dict[str, Any], function: Callable[..., object]) -> dict[str, Any]:
    """Turn plain params into the types of a function's parameters of the same names."""
    types = get_type_hints(function)
    return {key: TypeAdapter(types.get(key, Any)).validate_python(params[key]) for key in params}


def _named(files: Any) -> Files:
    return Files(
        (name, Path(given) if isinstance(given, str) else list(map(Path, given)))
        for name, given in files.items()
    )


@contextmanager
def _logged(log: Path, output: Path) -> Iterator[None]:
    """Log a fault in the input as one line, and a bug with its traceback."""
    with log.open("w", encoding="utf-8") as file:
        print(" " * 2000, file=file, flush=True)  # This keeps room, should the disk fill up.
        file.seek(0)
        try:
            yield
        except Exception as error:
            message = explained(error, output)
            file.write(f"{FAULT}{message}\n" if message else traceback.format_exc())
            if not message:
                raise
            sys.exit(1)
        finally:
            file.truncate()
