"""Imported by the process that jobs are forked from, and by no other."""

import gc
import os
import sys
from importlib import import_module

from heatwave_econ.pipeline.workers import SHARED


def _nothing() -> None:
    pass


gc.disable()
for name in os.environ.get(SHARED, "").split():
    import_module(name)
if numba := sys.modules.get("numba"):
    numba.njit(cache=True)(_nothing)()  # the first call of any kernel loads much of the compiler
gc.freeze()  # no job, nor this process as it ends, need search the libraries for garbage
gc.enable()
