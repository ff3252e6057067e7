"""Hold a table's CSV to what the table prints, knowing nothing of how either was made."""

import csv
import re

from heatwave_econ.io.files import read_record
from heatwave_econ.report.exhibits.drawn import Drawn, record_path
from heatwave_econ.sections.registry import EXHIBIT_GROUPS

_NUMBER = re.compile(r"(< )?(−?)\$?(\d[\d,]*(?:\.(\d+))?)(?: (million|billion|trillion))?")
_SCALES = {"": 1, "million": 1e6, "billion": 1e9, "trillion": 1e12}


def _is_number(value):
    return bool(re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", value))


def _assert_same_cell(text, values):
    values = [value.removeprefix("'") for value in values if value]
    if text in ("", "–"):
        assert not any(map(_is_number, values)), (text, values)
    elif text == "unbounded":
        assert text in values, (text, values)
    elif values != [text.replace("\n", " ")]:
        printed = _NUMBER.findall(text)
        assert len(printed) == len(values) > 0, (text, values)
        for (is_under, sign, digits, decimals, scale), value in zip(printed, values, strict=True):
            size = float(digits.replace(",", "")) * (-1 if sign else 1)
            slack = max(0.51 * 10.0 ** -len(decimals), 0.005 * abs(size))
            found = float(value) / _SCALES[scale]
            assert found < size if is_under else abs(found - size) <= slack, (text, values)


def assert_csv_is_table(table, path):
    with path.open(encoding="utf-8", newline="") as file:
        (*names, last), *rows = csv.reader(file)
    assert last == "synthetic" and all(table.header)
    names = [name.removeprefix("'") for name in names]
    headings = [heading.replace("\n", " ") for heading in table.header]
    owners = [
        max((h for h in headings if name == h or name.startswith(f"{h}, ")), key=len)
        for name in names
    ]
    assert list(dict.fromkeys(owners)) == headings
    if shown := re.search(r"Of ([\d,]+) rows, the first (\d+) are shown", table.note):
        del rows[int(shown[2]) : int(shown[1].replace(",", ""))]
    for printed, row in zip(table.rows, rows, strict=True):
        for heading, text in zip(headings, printed, strict=True):
            _assert_same_cell(text, [row[i] for i, owner in enumerate(owners) if owner == heading])


def assert_csvs_are_tables(folder):
    """Check every table that was drawn under `folder`, and give their keys."""
    paths = (record_path(folder, group) for group in EXHIBIT_GROUPS)
    records = (read_record(Drawn, path) for path in paths if path.exists())
    tables = {key: table for record in records for key, table in record.tables.items()}
    for key, table in tables.items():
        assert_csv_is_table(table, folder / f"{key}.csv")
    return set(tables)
