"""Imported last by the process that jobs are forked from, and by no other."""

import gc
import sys


def _nothing() -> None:
    pass


if numba := sys.modules.get("numba"):
    numba.njit(cache=True)(_nothing)()  # the first call of any kernel loads much of the compiler
gc.freeze()  # no job, nor this process as it ends, need search the libraries for garbage
