"""The manual stays short, its links lead somewhere, and its tutorials run as they are written."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import yaml
from support.project import Project, says

from heatwave_econ.config.load import defaults, merged
from heatwave_econ.installation import PIPELINE
from heatwave_econ.workflow.runs import Runs

DOCS = PIPELINE / "docs"
PAGES = [PIPELINE / "README.md", *sorted(DOCS.glob("*.md"))]
MOST_PAGES, MOST_WORDS = 19, 21_800
INPUTS = PIPELINE / "examples/tutorial_inputs.py"
CODE = re.compile(r"^(`{3,}).*?^\1$", re.M | re.S)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


def prose(page):
    return CODE.sub("", page.read_text("utf-8"))


def leads_somewhere(link, page):
    """Follow a link from a page, to a file and to any heading, as GitHub names those."""
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", prose(target), re.M)
    return anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def links(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    found = re.findall(r'(?:\]\(|src=")([^)"\s]+)', text)
    return [link for link in found if not link.startswith("http")]


def follow(page, tmp_path):
    """Do what a tutorial says, from a stand-in for the checkout, and return its study."""
    folder = tmp_path / "checkout"
    shutil.copytree(PIPELINE / "examples", folder / "examples")
    for language, text in re.findall(r"```(sh|yaml)\n(.*?)```", page.read_text("utf-8"), re.S):
        if language == "yaml":
            (folder / "config.yaml").write_text(text, "utf-8")
            config = yaml.safe_load(text)
            continue
        for program, *arguments in map(shlex.split, text.splitlines()):
            if program == "cd":
                folder = Path(folder, *arguments).resolve()
                continue
            command = [shutil.which(program, path=sysconfig.get_path("scripts")), *arguments]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
            assert done.returncode == 0, done.stdout + done.stderr
    return Project(folder, config)


def test_the_grid_tutorial_recovers_the_planted_curve_across_the_date_line(tmp_path):
    page = DOCS / "tutorial.md"
    study = follow(page, tmp_path)

    yields = pd.read_csv(study.folder / "yields.csv")["maize_kg_ha"]
    outcome = study.table("panel.parquet")["outcome"]
    np.testing.assert_allclose(np.sort(outcome), np.sort(100 * np.log(yields[yields != -99])))
    estimate, planted = study.json("estimate.json"), runpy.run_path(INPUTS)["yield_percent"]
    curve, headline = pd.DataFrame(estimate["curve"]["points"]), estimate["headline"]
    truth = planted(curve["x"]) - planted(estimate["curve"]["reference"])
    np.testing.assert_allclose(curve["estimate"], truth, atol=0.1)
    assert study.json("inference.json")["search_adjusted_p"] < 0.001

    loss, most, least = -np.array([headline["estimate"], *headline["interval"]])
    assert says(
        prose(page),
        f"{headline['at']:g} °C in place of {headline['reference']:g} °C lowers the yield by "
        f"**{loss:.2f}% (95% confidence interval {least:.2f} to {most:.2f})**",
    )
    for row in re.findall(r"^\| (`.*?) \|", prose(page), re.M):
        assert all(study.path(name).exists() for name in re.findall(r"`(.*?)`", row))
    pages = study.pages()
    assert says(pages[0], "districts") and says(pages[0], "maize yield")
    assert "counties" not in pages[0] and "income" not in pages[0]
    assert all("synthetic" in text.lower() for text in pages)


# The year effects span the sum of the trends, which moves no slope.
@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_the_panel_tutorial_gives_the_regression_a_paper_and_its_package(tmp_path):
    page = DOCS / "own-panel.md"
    study = follow(page, tmp_path)

    formula = "growth ~ tavg + I(tavg ** 2) + prcp_mm + C(code) + C(year) + C(code):I(year - 2005)"
    fit = smf.ols(formula, pd.read_csv(study.folder / "panel.csv")).fit()
    estimate = study.json("estimate.json")
    assert estimate["n_obs"] == fit.nobs
    assert sum(estimate["curve"]["days"]["days"]) == pytest.approx(1, abs=0.01)
    for name, column in {"temp": "tavg", "temp_2": "I(tavg ** 2)"}.items():
        term = estimate["terms"][name]
        assert term["estimate"] == pytest.approx(fit.params[column])
        [row] = re.findall(rf"^\| `{name}` (.*)", prose(page).replace("−", "-"), re.M)
        planted, *shown = map(float, re.findall(r"-?[\d.]+", row))
        assert shown == pytest.approx([term["estimate"], *term["interval"]], rel=0.005)
        assert term["interval"][0] < planted < term["interval"][1]
    pages = study.pages()
    assert says(" ".join(pages), "mean temperature")
    assert all("synthetic" in text.lower() for text in pages)

    with zipfile.ZipFile(study.path("replication.zip")) as package:
        inputs = [name for name in package.namelist() if "/inputs/" in name]
        assert "replication/original_results/estimate.json" in package.namelist()
        packaged = yaml.safe_load(package.read("replication/config.yaml"))
    assert inputs == ["replication/inputs/growth/weather/panel.csv"]
    weather = packaged["datasets"]["growth"]["weather"]
    assert (weather["source"], weather["synthetic"]) == ("features", True)


def test_the_python_page_runs(tmp_path, monkeypatch):
    runpy.run_path(INPUTS)["write_inputs"](tmp_path)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks(DOCS / "python.md", "python")), names)
    assert names["verdict"].significant
    assert names["verdict"].feature == names["selected"].feature == "dd_over_29"
    assert names["curve"].headline.interval[1] < 0
    assert names["growth"].terms["tavg_sq"].estimate == pytest.approx(-0.05, abs=0.01)
    for name in ("verdict", "curve", "selected", "fit", "checks"):
        assert len(names[name].tidy()) and names[name].plot().axes


def test_the_tutorials_inputs_overwrite_nothing(tmp_path, monkeypatch, capsys):
    (tmp_path / "panel.csv").write_text("mine")
    monkeypatch.setattr("sys.argv", [INPUTS.name, str(tmp_path)])
    with pytest.raises(SystemExit):
        runpy.run_path(INPUTS, run_name="__main__")
    assert "Name a new folder" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("example", [block for page in PAGES for block in blocks(page, "yaml")])
def test_each_example_of_settings_is_valid_and_changes_something(example):
    assert Runs(merged(defaults(), yaml.safe_load(example))).settings != Runs(defaults()).settings


def test_the_manual_stays_short():
    assert len(PAGES) <= MOST_PAGES
    assert sum(len(page.read_text("utf-8").split()) for page in PAGES) <= MOST_WORDS


@pytest.mark.parametrize("page", [*PAGES, PIPELINE / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    assert [link for link in links(page) if not leads_somewhere(link, page)] == []


def test_the_readme_lists_every_page_and_every_image_is_shown():
    def linked(pages):
        return {page.parent / link.partition("#")[0] for page in pages for link in links(page)}

    assert set(PAGES[1:]) - linked(PAGES[:1]) == set()
    assert set(DOCS.glob("images/*")) - linked(PAGES) == set()


def test_every_page_that_the_code_names_exists():
    folders = ["src", "workflow", "examples", "benchmarks", "tests"]
    files = [PIPELINE / name for name in ("Snakefile", "Makefile", "config.yaml")]
    files += [path for folder in folders for path in (PIPELINE / folder).rglob("*.*")]
    named = {
        (path.name, link)
        for path in files
        if path.is_file() and "__pycache__" not in path.parts
        for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", path.read_text("utf-8", "ignore"))
    }
    assert named
    assert {(name, link) for name, link in named if not leads_somewhere(link, PAGES[0])} == set()


def test_the_command_starts_without_the_heavy_libraries():
    script = "import sys, heatwave_econ.cli; print({'numpy', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
