"""Give the C library's allocator a hint, which does no harm where that is not glibc."""

from functools import cache


@cache
def reuse_freed_memory() -> None:
    """Keep glibc from returning freed arrays to the system, which must then page them in again.

    It keeps twice as much as the largest block yet freed, of those under 32 MiB: see mallopt(3).
    """
    bytes(31 * 2**20)
