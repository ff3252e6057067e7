"""Gather the code, settings, inputs and results into a folder and a zip."""

import shutil
import tempfile
from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from heatwave_econ.installation import LOGGER_PLUGIN, PACKAGE, PIPELINE, code_files
from heatwave_econ.io.files import atomically, write_text
from heatwave_econ.io.parquet import write_safe_csv
from heatwave_econ.report.codebook import codebook
from heatwave_econ.report.formats import as_markdown, as_typst
from heatwave_econ.report.paper import manuscript
from heatwave_econ.report.prose import read_own, without_comments
from heatwave_econ.report.replication.readme import readme
from heatwave_econ.report.results import Results
from heatwave_econ.report.typeset import as_pdf

_PROJECT = "heatwave-econ"
_STATEMENT = "paper/replication/statement.md"
_WORKFLOW_FILES = (
    *("Snakefile", "pyproject.toml", "LICENSE"),
    *("profiles/default/config.yaml", "workflow/profiles/slurm/config.yaml"),
)


def build_package(
    results: Results,
    config: Mapping[str, object],
    raw: Mapping[str, Path],
    withheld: Mapping[str, Path],
    others: Mapping[str, Path],
    own_text: Mapping[str, Path],
    benchmarks: list[Path],
    archive: Path,
) -> list[Path]:
    """Write the zip and the folder of the same name, and list the folder's files.

    `config` restores the study from the `raw` inputs and the `others`, which go by their places in
    the package. The README lists each raw input, and those that are `withheld`.
    """
    home, folder = archive.parent, archive.with_suffix("")
    paper = manuscript(results, home, own_text)
    images = {f"original_results/{name}": home / name for name in paper.image_files}
    with tempfile.TemporaryDirectory(prefix=".package.", dir=home) as scratch:
        draft = Path(scratch, folder.name)
        for place, source in {**_code(), **raw, **others, **images}.items():
            (draft / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, draft / place)
            if place == _STATEMENT or (source.suffix == ".md" and source in own_text.values()):
                write_text(without_comments(read_own(source)), draft / place)

        write_text(yaml.safe_dump(dict(config), sort_keys=False), draft / "config.yaml")
        versions = _dependencies()
        pins = (f"{name}=={versions[name]}\n" for name in sorted(versions) if name != _PROJECT)
        write_text("".join(pins), draft / "constraints.txt")
        columns = [results.naming.id_column, *results.spec.time.columns, *results.catalogue.names]
        write_safe_csv(codebook(columns, results, differenced=False), draft / "codebook.csv")

        described = readme(
            results, paper, raw, withheld, others.get(_STATEMENT), versions, benchmarks
        )
        write_text(as_markdown(described), draft / "README.md")
        (draft / "README.pdf").write_bytes(as_pdf(as_typst(described), draft))

        names = sorted(file.relative_to(scratch) for file in draft.rglob("*") if file.is_file())
        with (
            atomically(archive) as unfinished,
            ZipFile(unfinished, "w", ZIP_DEFLATED, compresslevel=1) as zipped,
        ):
            for name in names:
                zipped.write(Path(scratch, name), name)
        if folder.exists():
            folder.rename(Path(scratch, "replaced"))
        draft.rename(folder)
    return [home / name for name in names]


def _code() -> dict[str, Path]:
    files = [*(PIPELINE / name for name in _WORKFLOW_FILES), *code_files(PIPELINE / "workflow")]
    places = {file.relative_to(PIPELINE).as_posix(): file for file in files}
    for file in [*code_files(PACKAGE), *code_files(LOGGER_PLUGIN)]:
        places[f"src/{file.relative_to(PACKAGE.parent).as_posix()}"] = file
    return places


def _dependencies() -> dict[str, str]:
    """Give the version of each installed package that this one needs, and of no other."""
    versions: dict[str, str] = {}
    waiting, seen = [(_PROJECT, ""), (_PROJECT, "methods")], set()
    while waiting:
        if (wanted := waiting.pop()) in seen:
            continue
        seen.add(wanted)
        name, extra = wanted
        try:
            installed = distribution(name)
        except PackageNotFoundError:
            continue
        versions[name] = installed.version
        for need in map(Requirement, installed.requires or ()):
            if need.marker is None or need.marker.evaluate({"extra": extra}):
                waiting += [(canonicalize_name(need.name), e) for e in ("", *need.extras)]
    return versions
