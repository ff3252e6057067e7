"""Cut work into batches, and run work that releases the interpreter's lock on several threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from threading import Thread
from typing import cast

import numpy as np


def in_batches[Sliceable: Sequence | np.ndarray](items: Sliceable, size: int) -> list[Sliceable]:
    """Cut a list, a range or an array into slices of `size` items. The last may be shorter.

    >>> in_batches([1, 2, 3, 4, 5], 2)
    [[1, 2], [3, 4], [5]]
    """
    return [cast(Sliceable, items[start : start + size]) for start in range(0, len(items), size)]


def in_parallel[Item, Result](
    work: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int | None = None,
    *,
    io_bound: bool = False,
) -> Iterator[Result]:
    """Map in order, with few results in memory at once. A failure cancels what has not begun.

    There are no more threads than cores, unless the work is `io_bound`, as a download is.
    """
    threads = threads or usable_cores()
    if not io_bound:
        threads = min(threads, usable_cores())
    # Replies take uneven times, so a longer queue keeps a slow one from idling the other threads.
    queued = 4 * threads if io_bound else threads + 1
    items = iter(items)
    pool = ThreadPoolExecutor(threads)
    try:
        running = deque(pool.submit(work, item) for item in islice(items, queued))
        while running:
            result = running.popleft().result()
            running.extend(pool.submit(work, item) for item in islice(items, 1))
            yield result
    finally:
        pool.shutdown(cancel_futures=True)


def in_background[Result](work: Callable[[], Result]) -> Future[Result]:
    """Start work on a thread for which, unlike an executor's, a failing program does not wait."""
    future = Future[Result]()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def usable_cores() -> int:
    """Count the cores that this process may use, which a cluster's scheduler can limit."""
    affinity = getattr(os, "sched_getaffinity", None)  # Only Linux has it.
    return len(affinity(0)) if affinity else os.cpu_count() or 1
