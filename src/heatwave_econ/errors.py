"""The one error that users are meant to see."""

from collections.abc import Iterable


class InputError(ValueError):
    """A fault in settings or data. The message names the place and the remedy."""


def some(items: Iterable[object], most: int = 5) -> str:
    """List the first few items for a message.

    >>> some(range(1, 9), most=3)
    '1, 2, 3 and 5 more'
    """
    names = [str(item) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
