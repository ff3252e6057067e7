"""Find unbroken runs of marked positions."""

import numpy as np


def runs_of(marks: np.ndarray) -> list[slice]:
    """List the runs of true values.

    >>> runs_of(np.array([True, True, False, True]))
    [slice(0, 2, None), slice(3, 4, None)]
    """
    ends = np.flatnonzero(np.diff(marks, prepend=False, append=False)).tolist()
    return list(map(slice, ends[::2], ends[1::2]))


def longest_run(marks: np.ndarray) -> tuple[int, int]:
    """Return the start and the length of the longest run."""
    run = max(runs_of(marks), key=lambda run: run.stop - run.start, default=slice(0, 0))
    return run.start, run.stop - run.start
