"""Read the user's own variables by region, and perhaps by period."""

from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from heatwave_econ.config.inputs import CovariatesFile
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.regions import REGION, YEAR, Regions
from heatwave_econ.core.time import Time
from heatwave_econ.sources.columns import read_columns


def read_covariates(
    path: Path,
    regions: Regions,
    needed: Sequence[str],
    options: CovariatesFile | None = None,
    time: Time = Time.YEAR,
    *,
    labels: Sequence[str] = (),
    optional: Collection[str] = (),
    only_named: bool = False,
) -> pd.DataFrame:
    """Return the table's keys, the `needed` numbers, the `labels`, and any other numbers.

    A table without years has none here either: its values hold in every period. It may lack the
    `optional` numbers.
    """
    options = options or CovariatesFile(path=str(path))
    needed = [*needed, *(name for name in optional if name in labels)]
    optional = [name for name in optional if name not in needed]
    table, own, _ = read_columns(
        *(path, options, regions, time, [*needed, *optional], labels),
        optional=optional,
        other_numbers=not only_named,
    )
    return _averaged(table, own, options) if options.average_years else table


def _averaged(table: pd.DataFrame, time: Time, options: CovariatesFile) -> pd.DataFrame:
    """Make each variable a fixed trait: the mean of its values in `average_years`."""
    assert options.average_years
    first, last = options.average_years
    if YEAR not in table or not (is_within := table[YEAR].between(first, last)).any():
        raise InputError(
            f"covariates.average_years: {options.path} has no row in {first}-{last}. Change the "
            "years, or leave the setting out."
        )
    rows = table[is_within].drop(columns=time.columns).set_index(REGION)
    numbers = rows.select_dtypes("number")
    text = rows.drop(columns=numbers.columns).groupby(REGION)
    if varying := [name for name, counts in text.nunique().items() if counts.max() > 1]:
        raise InputError(
            f"covariates.average_years: {some(varying)} changes within a region in {first}-{last}, "
            "and a label has no mean. Give each region one."
        )
    return numbers.groupby(REGION).mean().join(text.first()).reset_index()
