"""A hint to the C library about memory."""

from functools import cache


@cache
def reuse_freed_memory() -> None:
    """Else glibc returns freed arrays to the system, and the next ones must be paged in again.

    It keeps twice as much as the largest block yet freed, of those under 32 MiB: see mallopt(3).
    """
    bytes(31 * 2**20)
