"""The package's README, in the order of the Social Science Data Editors' template."""

import json
import os
import platform
import re
from pathlib import Path

import pandas as pd

from heatwave_econ.report import published, words
from heatwave_econ.report.document import Document
from heatwave_econ.report.manuscript.paper import data_citations
from heatwave_econ.report.results import Results
from heatwave_econ.report.tables.table import Column, Table

_SECTIONS = ("robustness", "compare", "methods")
_MAIN_PACKAGES = (
    "heatwave-econ",
    "snakemake",
    "numpy",
    "pandas",
    "numba",
    "asgl",
    "statsmodels",
    "typst",
)
_ACCESS = {
    "earthengine": "The weather is free, but needs a Cloud project registered for Earth Engine.",
    "nclimgrid": "The weather is public and needs no account.",
    "synthetic": "All inputs are generated from a seed by src/heatwave_econ/sample.",
}


def write_readme(
    results: Results, labels: dict[str, str], versions: dict[str, str], logs: Path
) -> Document:
    settings, summary = results.settings, results.summary
    title = f"Replication package: {settings['report']['title']}"
    doc = Document(title, settings["report"]["authors"], words.SYNTHETIC * results.synthetic)
    costs = pd.DataFrame(
        {"job": log.stem, **json.loads(text)}
        for log in sorted(logs.glob("*.log"))
        if (text := log.read_text(encoding="utf-8")).startswith("{")
    )
    doc.heading("Overview")
    doc.say(
        "This package regenerates every estimate, table and figure of the paper from county-year "
        f"heatwave features, built from {results.weather_name}, and the raw economic data. It "
        "needs no weather and no account. The original jobs listed below took "
        f"{costs['seconds'].sum():,.0f} seconds in all."
    )
    doc.heading("Instructions")
    doc.say("With Python 3.11 or later, in this folder:")
    targets = "".join(f" {section}" for section in _SECTIONS if section in results.paths)
    doc.commands(
        "python3 -m venv .venv",
        ".venv/bin/pip install -c constraints.txt -e "
        f"'.{'[methods]' * ('methods' in results.paths)}'",
        f".venv/bin/snakemake --cores 8{targets}",
    )
    doc.say("New results appear under results/. Compare them with original_results/.")

    doc.heading("Data availability and provenance")
    doc.say(
        _ACCESS.get(
            summary["weather"]["source"],
            "The authors must say here how to obtain the weather files.",
        ),
        "Daily weather is not included. To rebuild the features from it, replace the dataset's "
        "weather entry in config.yaml. All other inputs are included as they were read, because "
        "publishers revise them. original_results/sources.json has every file's checksum.",
    )
    doc.table("sources", _sources(results))
    doc.heading("Statement about rights")
    doc.say("For the authors to confirm and sign:")
    doc.bullets(
        "[ ] We have legitimate access to, and permission to use, the data in this manuscript.",
        "[ ] We have permission to redistribute the data in this package.",
    )
    doc.say(
        "The code is under the MIT licence. It uses asgl, which is under GPL-3.0 and is not "
        "included."
    )
    doc.heading("Dataset list")
    doc.bullets(
        "inputs/DATASET/features/: heatwaves.parquet holds the features in levels by county and "
        "year, described in codebook.csv. Beside it are hot-day rates and the day that Figure 1 "
        "shows. There is one folder for each set of heatwave settings used.",
        "inputs/DATASET/ROLE/: the outcome, price index, outlines and any covariates.",
        "original_results/: the paper, its exhibits, and the estimates as JSON.",
    )
    main = [f"{name} {versions[name]}" for name in _MAIN_PACKAGES if name in versions]
    doc.heading("Computational requirements")
    doc.say(
        f"Last run on {platform.system()} {platform.machine()} with {os.cpu_count()} cores and "
        f"Python {platform.python_version()}, with "
        f"{words.listed(main)}. "
        f"constraints.txt pins every package. No job used more than {costs['peak_mb'].max():,} MB.",
        f"Random draws follow inference.seed ({settings['inference']['seed']}) and methods.seed "
        f"({settings['methods']['seed']}) in config.yaml, and do not depend on the number of "
        "cores.",
    )
    columns: dict[str, Column] = {
        "job": ("Job", str),
        "seconds": ("Seconds", words.number),
        "peak_mb": ("Peak MB", words.count),
    }
    doc.table("timings", Table("The original run's jobs", costs, columns))
    doc.heading("Description of programs")
    doc.bullets(
        "Snakefile and workflow/rules/ say which step makes which file; config.yaml holds all "
        "settings.",
        "workflow/scripts/ has one short script a step, which calls the library in "
        "src/heatwave_econ/.",
        "workflow/paper/ holds the layouts. The prose, with every number in it, is generated by "
        "src/heatwave_econ/report/manuscript/.",
    )
    doc.heading("List of tables and figures")
    doc.table("exhibits", _exhibits(results, labels))
    doc.heading("References")
    doc.bullets(published.CITATION, *data_citations(results))
    return doc


def as_markdown(doc: Document) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|#&$~])", r"\\\1", " ".join(text.split()))

    parts = [f"# {plain(doc.title)}", plain(", ".join(doc.authors)), plain(doc.banner)]
    for block in doc.blocks:
        if block["kind"] == "heading":
            parts.append(f"## {plain(block['text'])}")
        elif block["kind"] == "list":
            parts.append("\n".join(f"- {plain(entry)}" for entry in block["entries"]))
        elif block["kind"] == "commands":
            parts.append(f"```sh\n{block['text']}\n```")
        elif block["kind"] == "table":
            rows = [block["header"], ["---"] * len(block["header"]), *block["rows"]]
            parts.append("\n".join(f"| {' | '.join(map(plain, row))} |" for row in rows))
        else:
            parts.append(plain(block["text"]))
    return "\n\n".join(filter(None, parts)) + "\n"


def _sources(results: Results) -> Table:
    files = pd.DataFrame(results.notes("sources")["files"])
    roles = files.groupby("role", sort=False).agg(
        file=("file", lambda names: names.iloc[0] if len(names) == 1 else f"{len(names)} files"),
        origin=("origin", "first"),
        release=("release", "first"),
        date=("date", "max"),
        sha256=(
            "sha256",
            lambda digests: digests.iloc[0][:12] if len(digests) == 1 else words.NONE,
        ),
    )
    roles["source"] = roles["file"] + ", from " + roles["origin"]
    headings = {
        "role": "Input",
        "source": "Source",
        "release": "Release",
        "date": "Saved",
        "sha256": "SHA-256 begins",
    }
    return Table(
        "Sources",
        roles.reset_index().fillna(words.NONE),
        {key: (text, str) for key, text in headings.items()},
    )


def _exhibits(results: Results, labels: dict[str, str]) -> Table:
    rows = [
        (
            label,
            f"{path}.{'pdf' if path.startswith('figures') else 'csv'}",
            results.settings["made_by"][path],
        )
        for path, label in labels.items()
    ]
    headings = {
        "exhibit": "Exhibit",
        "file": "File in the results folder",
        "program": "Program in workflow/scripts",
    }
    return Table(
        "Exhibits",
        pd.DataFrame(rows, columns=list(headings)),
        {key: (text, str) for key, text in headings.items()},
    )
