"""What each column of a table holds, and the panel for Stata."""

import datetime
from pathlib import Path

import pandas as pd

from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.core.sentences import capital
from heatwave_econ.io.files import atomically
from heatwave_econ.io.parquet import read_table
from heatwave_econ.report import labels, words
from heatwave_econ.report.exhibits.table import write_csv
from heatwave_econ.report.results import Results

_NAME_LENGTH, _LABEL_LENGTH = 32, 80


def codebook(columns: list[str], results: Results, *, differenced: bool) -> pd.DataFrame:
    """`column`, its `stata_name` of at most 32 plain characters, and its `meaning`."""
    naming, roles, transform = results.naming, results.roles, results.outcome.transform
    meanings: dict[str | None, str] = {
        naming.id_column: f"The {naming.unit}'s id",
        YEAR: "Calendar year",
        roles.outcome: capital(results.modelled) + (", times 100" if transform.is_logged else ""),
        roles.weight: f"The {naming.unit}'s mean population",
    }
    meanings.update((column, f"Exposure: {name}") for column, name in roles.exposures.items())

    def meaning(name: str) -> str:
        change = "Change in: " if differenced and name in results.catalogue.by_name else ""
        return meanings.get(name) or change + labels.of_column(name, results)

    short = pd.Series(columns).str.replace("_moving", "_mov").str.replace("_fixed", "_fix")
    short = short.str.replace(r"[^A-Za-z0-9_]", "_", regex=True).str[:_NAME_LENGTH]
    numbered = short.str[: _NAME_LENGTH - 6] + "_" + short.index.astype(str)
    return pd.DataFrame(
        {
            "column": columns,
            "stata_name": short.mask(short.duplicated(keep=False), numbered),
            "meaning": map(meaning, columns),
        }
    )


def write_stata(results: Results, path: Path, codebook_path: Path) -> None:
    panel = read_table(results.paths["panel"]).rename(columns={REGION: results.naming.id_column})
    book = codebook(list(panel), results, differenced=results.outcome.transform.is_differenced)
    described = words.SYNTHETIC if results.synthetic else capital(results.rows)
    with atomically(path) as scratch:
        panel.set_axis(book["stata_name"], axis=1).to_stata(
            scratch,
            write_index=False,
            version=118,
            time_stamp=datetime.datetime(2000, 1, 1),  # fixed, so that two runs give the same bytes
            data_label=described[:_LABEL_LENGTH],
            variable_labels=dict(
                zip(book["stata_name"], book["meaning"].str[:_LABEL_LENGTH], strict=True)
            ),
        )
    write_csv(book, codebook_path)
