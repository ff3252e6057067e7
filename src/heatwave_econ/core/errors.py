"""Users are meant to see only `InputError`. Any other exception is a bug."""

from collections.abc import Iterable
from importlib.util import find_spec


class InputError(ValueError):
    """The settings or the data have a fault. The message names the place and the remedy."""


class Unavailable(InputError):
    """The dataset lacks what these settings need. A robustness variant is then left out."""


def some(items: Iterable[object], most: int = 5) -> str:
    """List the first few items for a message.

    >>> some(range(1, 9), most=3)
    '1, 2, 3 and 5 more'
    """
    names = [str(item) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def needs_extra(extra: str, *modules: str) -> None:
    if absent := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"This needs the `{extra}` extra (missing: {some(absent)}). In a checkout, run "
            f".venv/bin/pip install -c constraints.txt -e '.[{extra}]'; elsewhere, install the "
            f"package again with [{extra}] after its name."
        )
