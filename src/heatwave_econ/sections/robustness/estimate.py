"""Set the variants beside the main specification."""

from collections.abc import Mapping

from heatwave_econ.sections.side_by_side.result import Attempt, SideBySide


def gather_variants(attempts: Mapping[str, Attempt], skipped: Mapping[str, str]) -> SideBySide:
    """`attempts` start with `main`. `skipped` gives the reason why a variant was not run."""
    runs = {name: attempt.brief for name, attempt in attempts.items() if attempt.brief}
    failed = {name: attempt.reason for name, attempt in attempts.items() if name not in runs}
    return SideBySide(runs=runs, skipped={**skipped, **failed})
