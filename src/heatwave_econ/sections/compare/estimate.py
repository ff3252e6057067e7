"""Set other datasets beside the study's own."""

from collections.abc import Mapping

from heatwave_econ.core.errors import InputError
from heatwave_econ.sections.side_by_side.result import Attempt, SideBySide


def gather_datasets(attempts: Mapping[str, Attempt]) -> SideBySide:
    """`attempts` start with the study's own dataset. Each was asked for, so none is skipped."""
    runs = {}
    for name, attempt in attempts.items():
        if attempt.brief is None:
            raise InputError(f"Cannot run {name}: {attempt.reason}")
        runs[name] = attempt.brief
    return SideBySide(runs=runs, skipped={})
