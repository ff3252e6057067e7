"""Each job gets a process of its own, forked from one that has the libraries loaded already."""

import multiprocessing
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from multiprocessing import forkserver
from multiprocessing.connection import wait
from types import ModuleType

from heatwave_econ.pipeline.imports import imported_by

SHARED = "HEATWAVE_ECON_SHARED_MODULES"
# Slow to import, and safe to fork once imported.
_WORTH_SHARING = (
    *("pandas", "pyarrow.parquet", "shapely", "scipy.sparse", "scipy.special", "numba"),
    *("netCDF4", "matplotlib.figure", "statsmodels.regression.linear_model"),
    *("heatwave_econ.io.stored", "heatwave_econ.study.load", "heatwave_econ.report.latex"),
)
_CONTEXT = multiprocessing.get_context("forkserver")
# A start also collects ended processes' codes. A code that two threads read at once becomes 255.
_REAPING = threading.Lock()


class JobFailed(Exception):
    """Its log, or the traceback above, says why."""


def share_imports(modules_by_job: Iterable[Iterable[str]]) -> None:
    """Start to load, while Snakemake gets ready, what three or more of these jobs need."""
    uses = Counter(name for modules in modules_by_job for name in imported_by(modules))
    shared = [name for name in _WORTH_SHARING if uses[name] > 2]
    os.environ[SHARED] = " ".join([f"{__package__}.execution", *shared])
    _CONTEXT.set_forkserver_preload([f"{__package__}.preloaded"])
    if shared:
        _start_server()


def _start_server() -> None:
    # Jobs run side by side and start their own threads, and no result may depend on the cores.
    os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")})
    if not sys.stderr.isatty():
        os.environ.setdefault("TQDM_DISABLE", "1")
    forkserver.ensure_running()


def in_own_process(work: Callable[..., None], *arguments: object) -> None:
    _start_server()
    process = _CONTEXT.Process(target=work, args=arguments)
    with _REAPING, _without_main_script():
        process.start()
    wait([process.sentinel])
    with _REAPING:
        process.join()
    if code := process.exitcode:
        cause = "was killed, most likely for want of memory" if code == -9 else f"ended with {code}"
        raise JobFailed(f"The job's process {cause}.")


@contextmanager
def _without_main_script() -> Iterator[None]:
    """A new process would import that script again, and with it all of Snakemake."""
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = script
