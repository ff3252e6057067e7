"""How a job's fault becomes one line in its log, and then the last line on the terminal."""

import errno
import os
from pathlib import Path

from heatwave_econ.core.errors import InputError

FAULT = "Error: "
_CANNOT_WRITE = ("ENOSPC", "EDQUOT", "EFBIG", "EROFS", "EACCES", "EPERM")


def explained(error: Exception, output: Path) -> str | None:
    """Give the message for a fault that the user can mend. Any other is a bug, and gets None."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return f"There was not enough memory to make {output}. Use fewer --cores, or more memory."
    if isinstance(error, OSError) and errno.errorcode.get(error.errno or 0) in _CANNOT_WRITE:
        reason = os.strerror(error.errno or 0)
    elif str(error).startswith("NetCDF: "):  # This library does not pass on the system's reason.
        reason = str(error)
    else:
        return None
    place = getattr(error, "filename", None) or output
    return (
        f"Cannot write or open {place} ({reason}). Check that the disk has room and that you "
        "have permission, then run again; finished steps are kept."
    )


def logged_faults(since: float) -> list[str]:
    """Gather the messages that jobs have left in their logs since a time."""
    faults: dict[str, str] = {}
    for log in [*Path("results").glob("*/logs/*.log"), *Path("results").glob("*/*/*/logs/*.log")]:
        text = log.read_text(encoding="utf-8", errors="replace").strip()
        if text.startswith(FAULT) and log.stat().st_mtime >= since - 1:
            run = log.parents[1].relative_to("results").as_posix()
            is_unnamed_variant = "/robustness/" in run and run not in text
            named = text.replace(FAULT, f"{FAULT}Cannot run {run}: ", 1)
            faults.setdefault(text, named if is_unnamed_variant else text)
    return sorted(faults.values())
