"""Write the codebook, which says what each column holds, and the panel for Stata."""

import datetime
import re
from collections import Counter
from itertools import count
from pathlib import Path

import pandas as pd
from pandas.io.stata import StataParser

from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.core.sentences import capital
from heatwave_econ.core.time import Time
from heatwave_econ.io.files import atomically
from heatwave_econ.io.parquet import read_table, write_safe_csv
from heatwave_econ.report import labels, words
from heatwave_econ.report.results import Results

_NAME_LENGTH, _LABEL_LENGTH = 32, 80


def codebook(columns: list[str], results: Results, *, differenced: bool) -> pd.DataFrame:
    """List each `column`, its `stata_name` of at most 32 plain characters, and its `meaning`."""
    naming, roles, transform = results.naming, results.roles, results.outcome.transform
    meanings: dict[str | None, str] = {
        naming.id_column: f"The {naming.unit}'s id",
        YEAR: "Calendar year",
        roles.outcome: capital(results.modelled) + (", times 100" if transform.is_logged else ""),
        roles.weight: f"Weight: {roles.weight_name}",
        roles.population: f"{capital(results.outcome.population_name)}, the count's exposure",
    }
    if results.spec.model.weights == "population":
        meanings[roles.weight] = f"The {naming.unit}'s mean {roles.weight_name}"
    if (time := results.time) is not Time.YEAR:
        meanings[time.value] = f"{capital(time)} of the year, from 1 to {time.per_year}"
    meanings.update((column, f"Group: {name}") for name, column in roles.labels.items())
    meanings.update((column, f"Exposure: {name}") for column, name in roles.exposures.items())

    def meaning(name: str) -> str:
        change = "Change in: " if differenced and name in results.catalogue.by_name else ""
        return meanings.get(name) or change + labels.of_column(name, results)

    return pd.DataFrame(
        {"column": columns, "stata_name": stata_names(columns), "meaning": map(meaning, columns)}
    )


def stata_names(columns: list[str]) -> list[str]:
    """Make distinct names that Stata takes as they are, so that pandas has none to rename.

    >>> stata_names(["2019_pop", "class", "rain (mm)", "rain [mm]"])
    ['_2019_pop', '_class', 'rain__mm__2', 'rain__mm__3']
    """
    reserved = StataParser().RESERVED_WORDS

    def valid(column: str) -> str:
        name = column.replace("_moving", "_mov").replace("_fixed", "_fix")
        name = re.sub(r"[^A-Za-z0-9_]", "_", name)
        while name in reserved or re.fullmatch(r"|\d.*|str\d+", name):
            name = f"_{name}"
        return name[:_NAME_LENGTH]

    names = [valid(column) for column in columns]
    uses, taken = Counter(names), set(names)
    for position, name in enumerate(names):
        if uses[name] > 1:
            numbered = (f"{name[: _NAME_LENGTH - 6]}_{number}" for number in count(position))
            names[position] = next(other for other in numbered if other not in taken)
            taken.add(names[position])
    return names


def write_stata(results: Results, path: Path, codebook_path: Path) -> None:
    panel = read_table(results.paths["panel"]).rename(columns={REGION: results.naming.id_column})
    book = codebook(list(panel), results, differenced=results.outcome.transform.is_differenced)
    described = words.SYNTHETIC if results.synthetic else capital(results.rows)
    with atomically(path) as scratch:
        panel.set_axis(book["stata_name"], axis=1).to_stata(
            scratch,
            write_index=False,
            version=118,
            # A fixed date makes two runs give the same bytes.
            time_stamp=datetime.datetime(2000, 1, 1),
            data_label=described[:_LABEL_LENGTH],
            variable_labels=dict(
                zip(book["stata_name"], book["meaning"].str[:_LABEL_LENGTH], strict=True)
            ),
        )
    write_safe_csv(book, codebook_path)
