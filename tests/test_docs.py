import re
import subprocess
import sys

import pytest
import yaml

from heatwave_econ.config.load import defaults, merged
from heatwave_econ.installation import PIPELINE
from heatwave_econ.workflow.runs import Runs

PAGES = [PIPELINE / "README.md", *sorted(PIPELINE.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)


def test_the_tutorial_runs():
    names = {}
    exec("\n".join(blocks(PIPELINE / "docs/python.md", "python")), names)
    assert names["fit"]["coefficient"] == pytest.approx(-2, abs=0.3)
    assert names["verdict"].feature == names["selected"].feature == names["planted"]
    for name in ("verdict", "selected", "fit", "checks"):
        assert len(names[name].tidy()) and names[name].plot().axes


@pytest.mark.parametrize("example", [block for page in PAGES for block in blocks(page, "yaml")])
def test_each_example_of_settings_is_valid_and_changes_something(example):
    assert Runs(merged(defaults(), yaml.safe_load(example))).settings != Runs(defaults()).settings


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_command_starts_without_the_heavy_libraries():
    script = "import sys, heatwave_econ.cli; print({'numpy', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
