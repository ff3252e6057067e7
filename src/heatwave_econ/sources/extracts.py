"""Copy a ready table without the columns that the study does not read, which may be private."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from heatwave_econ.config.extracts import TEXT_SUFFIXES, Extract
from heatwave_econ.config.inputs import DatedTable, OutcomeFile
from heatwave_econ.core.regions import Regions
from heatwave_econ.core.time import Time
from heatwave_econ.io import periods
from heatwave_econ.io.sheets import Sheet, named_column, plain_name
from heatwave_econ.sources import layouts, tables
from heatwave_econ.sources.keys import Keys
from heatwave_econ.sources.outcomes import describing_columns

_FLAGGING_COLUMNS = ("geo", "disclosure_code")  # These change how `read_values` takes a cell.


def write_extract(file: Path, extract: Extract, regions: Regions, copy: Path) -> None:
    """Write the cells as they were read. A text file of which all is read is copied as it is."""
    names = _names_by_reader(extract)
    first, _ = names[0]
    keys = Keys(regions, None, first.id_column)
    (sheet,) = tables.read_sheets(file, first, lambda n: len(n) > 1 and keys.in_header(n), "ids")
    read = {*_FLAGGING_COLUMNS}
    for options, named in names:
        (own,) = tables.selected([sheet], options.where, options.key, str(file))
        read.update(_columns_read(own, options, regions, extract.time, named))

    kept = [name for name in sheet.rows if name in read]
    is_whole = len(kept) == sheet.rows.shape[1] and not first.encoding
    if is_whole and file.suffix.lower() in TEXT_SUFFIXES:
        shutil.copyfile(file, copy)
    else:
        header = [sheet.headers[name] for name in kept]
        sheet.rows[kept].to_csv(
            copy, sep=sheet.separator, header=header, index=False, lineterminator="\n"
        )


def _names_by_reader(extract: Extract) -> list[tuple[DatedTable, list[str]]]:
    """Pair each role's settings with the variables that it asks for by name."""
    of_weather: list[str | None] = []
    if ready := extract.weather:
        of_weather += [column for column, _ in ready.read_from.values()]
        of_weather += [ready.name_column, ready.parent_column]
        of_weather += [ready.latitude_column, ready.longitude_column]
    pairs: list[tuple[DatedTable | None, list[str]]] = [
        (extract.weather, [*filter(None, of_weather)]),
        (extract.covariates, extract.covariate_names),
        (extract.outcome, extract.weight_names),
        (extract.channel, []),
    ]
    return [(options, names) for options, names in pairs if options]


def _columns_read(
    sheet: Sheet, options: DatedTable, regions: Regions, time: Time, names: list[str]
) -> Iterator[str]:
    yield from (ids := Keys(regions, None, options.id_column).columns(sheet))
    if dating := periods.find_dating(sheet, time, options):
        yield from dating.columns
    yield from _present(sheet, [*options.where, *names])
    found = [*layouts.wide_layouts(sheet, names, time, options).values()]
    if isinstance(options, OutcomeFile):
        values = layouts.find_layout(sheet, ids, options.value_column, options.key, time, options)
        people = layouts.population_layout(sheet, values, options.population_column, time, options)
        found += filter(None, [values, people])
        yield from describing_columns(sheet)
    for layout in found:
        yield from layout.columns


def _present(sheet: Sheet, names: Iterable[str]) -> list[str]:
    held = (name for name in names if plain_name(name) in sheet.rows)
    return [named_column(sheet.headers, name, "", sheet.name) for name in held]
