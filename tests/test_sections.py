"""A run with every optional section and a user's own text, and its replication package."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import geopandas
import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from support.browser import open_report
from support.project import (
    SMALL,
    Project,
    pdf_pages,
    says,
    share_compiled_kernels,
    write_small_inputs,
)
from support.tables import assert_csvs_are_tables

from heatwave_econ.report import words
from heatwave_econ.sections.methods.selectors import SELECTORS

MARKUP = '#panic("x") *b* $y$ \\z </script><img src=x onerror=alert(1)> {{ 7*7 }} &amp;'
NAME = "=my *data* #1"
TARGETS = ("robustness", "compare", "warming", "channel", "joint_extremes", "methods")
STATEMENT = "We confirm that we may share these data."
OWN_TEXT = "In our own words, it is {{ effect }}.\n\n![Ours](a.png)\n\nSee @mine. <!-- Private -->"
BIBTEX = "@misc{mine, author={Mine, A.}, title={T}, year=2020}"


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """A user's own files with a positive effect, names full of markup, and every section."""
    folder = tmp_path_factory.mktemp("full")
    inputs = write_small_inputs(folder, effect=0.3)
    geopandas.read_file(inputs["counties"]).assign(NAME=MARKUP).to_file(folder / "named.shp")
    other = pd.read_csv(inputs["income"], skipinitialspace=True, na_values="(NA)").query(
        "LineCode == 3"
    )
    other = other.melt("GeoFIPS", other.filter(regex=r"^\d").columns, "year")
    other.assign(value=1e9 / other["value"]).to_csv(folder / "inverse.csv", index=False)
    noise = np.random.default_rng(0).lognormal(0, 0.01, len(other))
    other.assign(value=other["value"] ** 2 * noise).to_csv(folder / "crop.csv", index=False)
    mine = {**inputs, "label": MARKUP, "counties": "named.shp"}
    config = {
        **SMALL,
        "dataset": NAME,
        "datasets": {
            NAME: {**mine, "channel": {"path": "crop.csv", "name": MARKUP}},
            "inverse": {**mine, "income": {"path": "inverse.csv", "deflate": False}},
        },
        "report": {"title": MARKUP, "authors": [MARKUP], "stata": True},
        "robustness": {
            "no_lags": {"panel": {"lags": 0}},
            "type_8": {"heatwaves": {"quantile_type": 8}},
            "people": {"aggregation": {"weights": "population"}},
        },
        "compare": ["inverse"],
        "methods": {"trees": 16, "folds": 3},
    }
    (folder / "paper").mkdir()
    (folder / "paper/conclusion.md").write_text(OWN_TEXT)
    (folder / "paper/references.bib").write_text(BIBTEX)
    for name in ("a.png", "unused.png"):
        Image.new("L", (9, 9)).save(folder / "paper" / name)
    (folder / "paper/replication").mkdir()
    (folder / "paper/replication/statement.md").write_text(STATEMENT)
    (folder / "paper/replication/licence.pdf").write_text("The data's licence")
    (folder / "named.docx").write_text("Private notes")
    project = Project(folder, config)
    project.output = project.run(*TARGETS, "replication")
    return project


def test_the_prose_follows_a_positive_effect_and_gains_the_sections(full):
    text, summary = " ".join(full.pages()), full.json("summary.json")
    fit, found = summary["regression"], full.json("inference.json")["search"]
    size, error = re.search(
        r"of ([\d.]+) percent in [a-z ]+\(standard error ([\d.]+)", text
    ).groups()
    assert [float(size), float(error)] == pytest.approx(
        [fit["coefficient"], fit["std_error"]], rel=5e-3
    )
    assert not re.search(r"tm(ax|in)_p|growth_lag|\bnan\b|\bNaN\b", text)
    assert (full.folder / "paper/conclusion.md").read_text() == OWN_TEXT
    for phrase in (
        f"{summary['n_obs']:,} county-years in {summary['n_counties']} counties",
        f"penalty of {words.number(summary['group_lasso']['entry_penalty'], 4)}",
        words.p_is(found["p"]),
        words.interval(found["interval"]),
        f"In our own words, it is {words.number(found['effect'])}.",
        "Alternative specifications",
        "do not allow “people”",
        "Implications of warming",
        "Other data",
        "Other methods of selection",
        "An honest causal forest",
    ):
        assert says(text, phrase)
    assert full.would_run() == set()


def test_sections_share_the_weather_and_hold_every_run(full):
    assert len(list(full.folder.rglob("daily.nc"))) == 1
    assert len(list(full.folder.rglob("logs/measure_heatwaves.log"))) == 3
    own, copied = (full.path("heatwaves.parquet", name) for name in (NAME, "inverse"))
    assert own.read_bytes() == copied.read_bytes()
    variants, datasets, methods = (
        pd.read_csv(full.path(f"tables/{name}.csv"))
        for name in ("robustness", "compare", "methods")
    )
    assert list(full.json("robustness.json")["runs"]) == ["main", "no_lags", "type_8"]
    assert variants["Published procedure"].nunique() == 3
    assert variants["Published procedure"][0] == pytest.approx(
        full.json("summary.json")["regression"]["coefficient"]
    )
    runs = full.json("compare.json")["runs"].values()
    assert len(datasets) == len(runs)
    assert sum(run["main_feature"]["coefficient"] for run in runs) == pytest.approx(0, abs=0.02)
    assert list(full.json("methods.json")["picks"]) == list(SELECTORS)
    assert len(methods) == 2 + len(SELECTORS)


def test_every_csv_has_its_tables_numbers_and_words(full):
    folder = full.path("tables").parent
    checked = assert_csvs_are_tables(folder)
    assert checked == {f"tables/{path.stem}" for path in folder.glob("tables/*.csv")}
    assert {f"tables/{name}" for name in TARGETS} <= checked


def test_a_channel_that_moves_twice_as_much_as_income_has_half_the_effect(full):
    assert full.json("channel.json")["effect"] == pytest.approx(0.5, abs=0.1)


def test_the_authors_image_and_references_go_into_the_package_and_rebuild_only_the_paper(full):
    package = full.path("replication")
    packed = sorted(path.name for path in package.glob("paper/*.*"))
    assert packed == ["a.png", "conclusion.md", "references.bib"]
    assert "Private" not in (package / "paper/conclusion.md").read_text()
    assert any(package.glob("original_results/images/a-*.pdf"))
    assert says(" ".join(full.pages()), "See Mine (2020).")
    for path in (full.folder / "paper/a.png", full.folder / "paper/references.bib"):
        path.write_bytes((content := path.read_bytes()) + b"\n")
        try:
            assert full.would_run() == {"write_paper"}
        finally:
            path.write_bytes(content)


def test_markup_stays_text(full):
    assert says(full.pages()[0], MARKUP) and says(
        pdf_pages(full.path("replication/README.pdf"))[0], MARKUP
    )
    assert "<img" not in full.path("replication/README.md").read_text().replace("\\<", "")
    assert pd.read_csv(full.path("tables/compare.csv"))["Dataset"][0].startswith("'" + NAME)
    assert r"\#panic" in full.path("paper.tex").read_text()
    with open_report(full.path("report.html")) as page:
        assert page.inner_text("h1") == MARKUP and MARKUP in page.inner_text("main")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_no_sections_table_passes_the_margin_in_latex(full, tmp_path):
    options = [
        "-draftmode",
        "-halt-on-error",
        "-interaction=batchmode",
        f"-output-directory={tmp_path}",
    ]
    done = subprocess.run(
        ["pdflatex", *options, "paper.tex"], cwd=full.path(""), capture_output=True, check=False
    )
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert done.returncode == 0, log[-2000:]
    assert r"\label{tab:robustness}" in full.path("paper.tex").read_text()
    assert not re.findall(r"Overfull \\hbox.*|Float too large.*", log)


def test_the_stata_panel_equals_the_parquet_one(full):
    book, panel = pd.read_csv(full.path("codebook.csv")), full.table("panel.parquet")
    stata = pd.read_stata(full.path("panel.dta")).rename(
        columns=book.set_index("stata_name")["column"]
    )
    pd.testing.assert_frame_equal(stata, panel, check_dtype=False)


def test_the_package_lists_its_inputs_and_carries_the_authors_words_but_nothing_unread(full):
    with zipfile.ZipFile(full.path("replication.zip")) as package:
        names = [name.removeprefix("replication/") for name in package.namelist()]
        readme = package.read("replication/README.md").decode().replace("\\", "")
        pins = package.read("replication/constraints.txt").decode()
    raw = [name for name in names if name.startswith("inputs/") and "/features/" not in name]
    assert len(raw) > 10 and all(name in readme for name in raw)
    assert "named.docx" not in str(names) + full.path("sources.json").read_text()
    assert STATEMENT in readme and "confirm and sign" not in readme
    assert "paper/replication/licence.pdf" in names
    assert "\nsnakemake==" in pins and "playwright" not in pins


def test_a_package_is_named_as_outdated_and_never_rebuilt_over_a_signature(full, tmp_path):
    copy = Project(shutil.copytree(full.folder, tmp_path / "copy"), full.config)
    assert "Outdated" not in copy.run()
    retitled = {"report": {"title": "Another"}}
    assert "replication.zip is older than this paper" in copy.run(**retitled)
    copy.path("replication/README.md").write_text("Signed")
    assert "README.md in it was added or edited" in copy.error("replication", **retitled)
    assert copy.path("replication/README.md").read_text() == "Signed"


def test_a_change_to_one_variant_estimates_no_other_again(full, tmp_path):
    copy = Project(shutil.copytree(full.folder, tmp_path / "copy"), full.config)
    folder = copy.folder / f"data/{NAME}/estimates/robustness"
    before = {(path, path.stat().st_mtime) for path in folder.iterdir()}
    changed = {"robustness": {"type_8": {"model": {"time_effects": "state_year"}}}}
    copy.run(f"results/{NAME}/robustness.json", **changed)
    after = {(path, path.stat().st_mtime) for path in folder.iterdir()}
    assert (len(after), len(after - before)) == (len(before), 1)
    old, new = (project.json("robustness.json")["runs"] for project in (full, copy))
    assert [name for name in old if old[name] != new[name]] == ["type_8"]


def test_a_variant_that_fails_is_named(full, tmp_path):
    copy = Project(shutil.copytree(full.folder, tmp_path / "copy"), full.config)
    variant = {"robustness": {"later": {"years": {"last": 2023}}}}
    target = f"results/{NAME}/robustness/later/growth.parquet"
    assert "robustness/later: " in copy.error(target, **variant)


def test_the_package_alone_regenerates_the_paper(full, tmp_path):
    zipfile.ZipFile(full.path("replication.zip")).extractall(tmp_path)
    package = tmp_path / "replication"
    assert (
        not list(package.rglob("*.nc"))
        and str(full.folder) not in (package / "config.yaml").read_text()
    )
    readme = (package / "README.md").read_text()
    assert set(re.search(r"--cores 8 (.+)", readme)[1].split()) == set(TARGETS)
    assert "Figure 1 | figures/verdict" in readme

    share_compiled_kernels(package / "src/heatwave_econ")
    env = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(package / "src"), os.environ["PYTHONPATH"]])
    }
    restored = Project(
        package,
        yaml.safe_load((package / "config.yaml").read_text()),
        [sys.executable, "-m", "snakemake"],
        env,
    )
    restored.run(*TARGETS)
    for name in ("summary.json", "inference.json", "paper.pdf"):
        assert (
            restored.path(name).read_bytes() == (package / "original_results" / name).read_bytes()
        )


def test_a_raw_file_replaced_by_an_older_one_reruns_what_reads_it(full):
    prices = full.folder / "cpi.csv"
    prices.write_text(prices.read_text() + "\n")
    os.utime(prices, (0, 0))
    rules = full.would_run(f"results/{NAME}/summary.json")
    assert rules == {"compute_growth", "build_panel", "select_and_regress"}


def test_years_that_the_data_do_not_cover_get_one_message(full):
    message = full.error(f"results/{NAME}/heatwaves.parquet", years={"last": 2023})
    assert "runs from 2009-01-01 to 2021-12-31" in message and "years.last" in message
