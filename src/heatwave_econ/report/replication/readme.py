"""The package's README, in the order of the Social Science Data Editors' template."""

import hashlib
import os
import platform
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from heatwave_econ.report import words
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.facts.answer import answer_facts
from heatwave_econ.report.formats import as_table, with_citations
from heatwave_econ.report.manuscript import Manuscript, label_of
from heatwave_econ.report.markup import check_formulas, parse
from heatwave_econ.report.pandoc import attributes, node, plain_text, text
from heatwave_econ.report.prose import Writer
from heatwave_econ.report.results import Results

_MAIN_PACKAGES = "heatwave-econ snakemake numpy pandas numba asgl statsmodels pypandoc-binary typst"


def readme(
    results: Results,
    paper: Manuscript,
    raw: Mapping[str, Path],
    withheld: Mapping[str, Path],
    statement: Path | None,
    versions: Mapping[str, str],
    benchmarks: list[Path],
) -> Manuscript:
    """Describe a package of the `raw` inputs, with the authors' own `statement` if there is one."""
    costs = _costs(benchmarks)
    facts, numbers = answer_facts(results)
    facts |= {
        "targets": [section.name for section in results.sections],
        "seconds": costs["seconds"].sum(),
        "peak_mb": costs["peak_mb"].max(),
        "machine": f"{platform.system()} {platform.machine()} with {os.cpu_count()} cores",
        "has_inputs": bool(raw),
        "has_withheld": bool(withheld),
        "has_statement": statement is not None,
        "python": platform.python_version(),
        "packages": [f"{n} {versions[n]}" for n in _MAIN_PACKAGES.split() if n in versions],
    }
    tables = {
        "sources": _sources(results),
        "inputs": _inputs("Every raw input in this package", raw),
        "withheld": _inputs("Inputs that this package leaves out", withheld),
        "timings": _timings(costs),
        "exhibits": _exhibits(results, paper),
    }
    writer = Writer(facts, numbers)
    files = {"statement": statement} if statement else {}
    sources = {name: writer.own(path) for name, path in files.items()}
    texts = parse(sources | {"usual": writer.usual("package_readme")}, writer, files)
    check_formulas({path: texts[name] for name, path in files.items()})
    for name, table in tables.items():
        texts[name] = [node("Para", [node("Strong", text(table.caption))]), *as_table(table)]
    blocks = [b for one in texts["usual"] for b in texts.get(plain_text(one).strip("[]"), [one])]
    title, cited = f"Replication package: {paper.title}", dict(paper.references)
    doc = Manuscript(title, paper.authors, paper.banner, paper.library, references=cited)
    doc.compose({"README": [*blocks, node("Div", attributes("refs"), [])]}, {})
    return with_citations(doc)


def _sources(results: Results) -> Table:
    files = pd.DataFrame(map(dict, results.sources.files))
    roles = files.groupby("role", sort=False).agg(
        file=("file", lambda names: names.iloc[0] if len(names) == 1 else f"{len(names)} files"),
        origin=("origin", "first"),
        release=("release", "first"),
        date=("date", "max"),
        sha256=("sha256", lambda sums: sums.iloc[0][:12] if len(sums) == 1 else words.NONE),
    )
    roles["source"] = roles["file"] + ", from " + roles["origin"]
    headings = {
        "role": "Input",
        "source": "Source",
        "release": "Release",
        "date": "Saved",
        "sha256": "SHA-256 begins",
    }
    columns: dict[str, Column] = {key: (text, str) for key, text in headings.items()}
    return Table.of("Sources", roles.reset_index().fillna(words.NONE), columns)


def _inputs(caption: str, raw: Mapping[str, Path]) -> Table:
    rows = []
    for place, path in raw.items():
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        rows.append({"file": place, "bytes": path.stat().st_size, "sha256": checksum[:12]})
    columns: dict[str, Column] = {
        "file": ("File", str),
        "bytes": ("Bytes", words.count),
        "sha256": ("SHA-256 begins", str),
    }
    return Table.of(caption, pd.DataFrame(rows, columns=list(columns)), columns)


def _costs(benchmarks: list[Path]) -> pd.DataFrame:
    """Read the time and the sampled peak of memory that Snakemake measured for each job."""
    measured = {path.stem: pd.read_csv(path, sep="\t", na_values="-") for path in benchmarks}
    rows = [(job, table["s"].max(), table["max_rss"].max()) for job, table in measured.items()]
    return pd.DataFrame(rows, columns=["job", "seconds", "peak_mb"])


def _timings(costs: pd.DataFrame) -> Table:
    columns: dict[str, Column] = {
        "job": ("Job", str),
        "seconds": ("Seconds", words.number),
        "peak_mb": ("Peak MB", words.count),
    }
    return Table.of("The original run’s jobs", costs, columns)


def _exhibits(results: Results, paper: Manuscript) -> Table:
    listed = {label_of(exhibit): exhibit for exhibit in results.exhibits}
    rows = [
        (shown.name, exhibit.files[0], exhibit.function.removeprefix("heatwave_econ."))
        for label, shown in paper.targets.items()
        if (exhibit := listed.get(label))
    ]
    headings = {"exhibit": "Exhibit", "file": "File in the results folder", "program": "Program"}
    columns: dict[str, Column] = {key: (text, str) for key, text in headings.items()}
    return Table.of("Exhibits", pd.DataFrame(rows, columns=list(headings)), columns)
