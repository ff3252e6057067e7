"""Tabulate the checks of the main estimate."""

from heatwave_econ.report import labels, words
from heatwave_econ.report.exhibits.table import Column, Table, interval_column
from heatwave_econ.report.results import Results
from heatwave_econ.study.results.sizes import Size


def main_checks(results: Results) -> Table | None:
    """Give the headline under other standard errors, and then the placebo."""
    found = results.estimate
    if not found.other_errors and not found.placebo:
        return None
    sizes: dict[str, Size] = {"Main estimate": found.headline}
    sizes |= {labels.named(kind, results.naming): size for kind, size in found.other_errors.items()}
    note = f"The effect of {found.headline.words}, {results.in_effect_unit}."
    if found.searched:
        note += " The intervals of the main estimate allow for the specification search."
    foot = []
    if found.placebo:
        foot.append({**found.placebo, "label": f"Placebo: next {results.time}’s weather"})
        note += (
            f" The placebo is added to the main regression, on {found.placebo.n_obs:,} "
            f"{results.rows}, and has year-block standard errors as that does."
        )
    columns: dict[str, Column] = {
        "label": ("Check", str),
        "estimate": ("Estimate", words.number),
        "std_error": ("Standard\nerror", words.number),
        "interval": interval_column(found.level),
    }
    rows = ({**size, "label": label} for label, size in sizes.items())
    caption = "Other standard errors" + (", and a placebo" if found.placebo else "")
    return Table.of(caption, rows, columns, note, foot=foot)
