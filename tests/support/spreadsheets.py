"""Write tables as people save them, and make small sets of regions to read them against."""

import csv
import io
import zipfile

import pandas as pd
from hypothesis import strategies as st

from heatwave_econ.sources.region_frames import as_regions

styles = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
        "newline": st.sampled_from(["\n", "\r\n", "\r"]),
        "titles": st.booleans(),
        "case": st.sampled_from([str, str.upper, str.lower]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
)


def save(
    path,
    rows,
    separator=",",
    encoding="utf-8",
    newline="\n",
    titles=False,
    case=str,
    quoting=csv.QUOTE_MINIMAL,
):
    header, *body = rows
    top = [["My download, 2019"], [], [""] * len(header)] if titles else []
    gap = [[]] if titles else []
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=newline, quoting=quoting)
    writer.writerows([*top, map(case, header), *body[:1], *gap, *body[1:]])
    path.write_bytes(text.getvalue().encode(encoding))
    return path


def encoding_of(style):
    """Return the setting that a file saved in this style needs for its letters beyond ASCII."""
    return {"encoding": "cp1252"} if style["encoding"] == "cp1252" else {}


def workbook(path, **pages):
    """Write an Excel workbook. Each page maps cells such as `A1`, in reading order, to values."""

    def row(place, value):
        held = f' t="inlineStr"><is><t>{value}</t></is>'
        held = held if isinstance(value, str) else f"><v>{value}</v>"
        return f'<row r="{place[1:]}"><c r="{place}"{held}</c></row>'

    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    sheets, links = "", ""
    with zipfile.ZipFile(path, "w") as archive:
        for i, (name, cells) in enumerate(pages.items(), start=1):
            rows = "".join(row(*cell) for cell in cells.items())
            page = f"worksheets/sheet{i}.xml"
            archive.writestr(f"xl/{page}", f"<worksheet><sheetData>{rows}</sheetData></worksheet>")
            sheets += f'<sheet name="{name}" sheetId="{i}" r:id="s{i}"/>'
            links += f'<Relationship Id="s{i}" Type="{kind}/worksheet" Target="{page}"/>'
        book = f'<Relationship Id="b" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>'
        archive.writestr("_rels/.rels", f"<Relationships>{book}</Relationships>")
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        archive.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets>{sheets}</sheets></workbook>'
        )
    return path


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def counties(*codes):
    return as_regions(pd.DataFrame({"fips": codes}))


def regions(*ids):
    return as_regions(pd.DataFrame({"region": ids}))


def values(observed):
    return observed.table[["region", "year", "value"]].values.tolist()
