"""Run a job. A fault in the input is logged as one line, and a success with its cost."""

import errno
import gc
import json
import os
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from heatwave_econ.config.locations import local_path
from heatwave_econ.config.weather import Downloads
from heatwave_econ.core.allocator import reuse_freed_memory
from heatwave_econ.core.errors import InputError
from heatwave_econ.pipeline import job_records
from heatwave_econ.pipeline.job import Job

FAULT = "Error: "
_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM)


def execute(job: Job, threads: int) -> None:
    # Short jobs spend much of their time importing, and on collecting garbage that is not there.
    gc.set_threshold(100_000)
    reuse_freed_memory()
    with logged(job.log, job.outputs[0]):
        job.record.unlink(missing_ok=True)
        version = job_records.version_of(job)
        others = import_module(job.module).run(replace(job, threads=threads), **job.settings)
        job_records.record(job, version, others or ())


def fetch(url: str, options: Downloads, log: Path) -> None:
    from heatwave_econ.io.download import download

    with logged(log, local_path(url)):
        download(url, local_path(url), options)


@contextmanager
def logged(log: Path, output: Path) -> Iterator[None]:
    started = time.monotonic()
    with log.open("w", encoding="utf-8") as file:
        print(" " * 2000, file=file, flush=True)  # room for the message, should the disk fill up
        file.seek(0)
        try:
            yield
        except (InputError, OSError, RuntimeError) as error:
            if not (message := explained(error, output)):
                raise
            print(FAULT + message, file=file)
            sys.exit(1)
        else:
            print(json.dumps(_cost(time.monotonic() - started)), file=file)
        finally:
            file.truncate()


def explained(error: Exception, output: Path) -> str | None:
    """The message for a fault that the user can mend. Any other is a bug, with a traceback."""
    if isinstance(error, InputError):
        return str(error)
    is_netcdf = str(error).startswith("NetCDF: ")  # which does not pass on the system's reason
    if is_netcdf or (isinstance(error, OSError) and error.errno in _CANNOT_WRITE):
        reason = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        place = getattr(error, "filename", None) or output
        return (
            f"Cannot write or open {place} ({reason}). Check that the disk has room and that you "
            "have permission, then run again; finished steps are kept."
        )
    return None


def _cost(seconds: float) -> dict[str, float]:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "seconds": round(seconds, 1),
        "cpu_seconds": round(time.process_time(), 1),
        "peak_mb": round(peak / (2**20 if sys.platform == "darwin" else 2**10)),
    }
