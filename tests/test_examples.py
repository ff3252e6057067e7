"""The example studies plan their papers, and their scripts run on made-up files."""

import re
import runpy
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from support.project import Project
from support.server import Server

from heatwave_econ.config.load import defaults, merged, read_yaml
from heatwave_econ.installation import PIPELINE
from heatwave_econ.sections.registry import SECTIONS
from heatwave_econ.workflow.runs import Runs

EXAMPLES = PIPELINE / "examples"
ALL = sorted(EXAMPLES.glob("*.yaml"))
NOT_OF_A_DATASET = {"dataset", "datasets", "report", "robustness", "adaptation"}


def command_in(example):
    [command] = re.findall(r"^#   heatwave-econ (.*)", example.read_text("utf-8"), re.M)
    return command


@pytest.mark.parametrize("example", ALL, ids=lambda path: path.name)
def test_each_example_is_valid(example):
    settings = Runs(merged(defaults(), read_yaml(example))).settings
    assert settings.dataset not in defaults()["datasets"]


@pytest.mark.parametrize("example", ALL, ids=lambda path: path.name)
def test_each_examples_command_names_itself_and_targets_that_it_can_make(example):
    command = re.fullmatch(r"run (.*?)(?:--cores \d+ )?--configfile (.*)", command_in(example))
    targets = command[1].split()
    assert command[2] == example.name and set(targets) <= {"all", "robustness", *SECTIONS}
    run = Runs(merged(defaults(), read_yaml(example)), lambda: targets).chosen
    assert not any(run.why_not(SECTIONS[name]) for name in targets if name in SECTIONS)


def test_every_example_plans_its_paper(tmp_path):
    """Each is a dataset of one plan. Its files are empty, and its addresses lead to loopback."""
    datasets = {}
    with Server() as server:
        for example in ALL:
            config = read_yaml(example)
            dataset = config["datasets"][config["dataset"]]
            for role, entry in dataset.items():
                location = entry.get("path") if isinstance(entry, dict) else entry
                if location is None:
                    entry["url"] = server.url
                elif location.startswith("https://"):
                    dataset[role] = re.sub("https://[^/]+", server.url, location)
                elif role != "label":
                    (tmp_path / location).parent.mkdir(exist_ok=True)
                    (tmp_path / location.replace("*", "1980")).touch()
            study = {key: config[key] for key in config.keys() - NOT_OF_A_DATASET}
            datasets[example.stem] = {**dataset, "settings": study}
        papers = [f"results/{name}/paper.pdf" for name in datasets]
        printed = Project(tmp_path, {"datasets": datasets}).run("--dry-run", *papers)
    assert re.search(rf"^write_paper +{len(ALL)}$", printed, re.M)


def test_the_sample_of_dell_jones_and_olken_follows_their_rules(tmp_path, monkeypatch):
    incomes = {"poor": 6.0, "median": 7.0, "rich": 8.0, "unranked": np.nan, "short": 5.0}
    keys = pd.MultiIndex.from_product([incomes, range(1980, 2006)], names=["fips60_06", "year"])
    panel = keys.to_frame(index=False).query("fips60_06 != 'short' or year >= 1984")
    panel = panel.query("fips60_06 != 'rich' or year != 1990").assign(
        country="Name", parent="P", wtem=20.0, _LAC=1, _MENA=0, _SSAF=0, _WEOFF=0, _EECA=0, _SEAS=0
    )
    panel["gdpLCU"] = np.exp(0.02 * (panel["year"] - 1980))
    panel["lnrgdpl_t0"] = panel["fips60_06"].map(incomes)
    monkeypatch.chdir(tmp_path)
    panel.to_stata("panel.dta")
    monkeypatch.setattr("sys.argv", ["dell_2012_sample.py", "panel.dta"])
    runpy.run_path(str(EXAMPLES / "dell_2012_sample.py"))
    sample = pd.read_csv("dell_2012_sample.csv")
    rows = sample.groupby(["fips60_06", "poor", "area"]).size().to_dict()
    assert rows == {("poor", 1, "LAC"): 23, ("median", 1, "LAC"): 23, ("rich", 0, "LAC"): 21}
    np.testing.assert_allclose(sample["g"], 2)


@pytest.mark.parametrize("layouts", [["all"], ["states"], ["all", "states"]], ids="+".join)
def test_farm_shares_come_from_either_layout_of_the_archive(layouts, tmp_path, monkeypatch):
    header, note = "GeoFIPS,GeoName,LineCode,1969,1970,1971\n", '"Note: It is made up."\n'
    iowa = ' "19000",Iowa,10,9,9,9\n "19000",Iowa,12,1,1,1\n'
    iowa += ' "19001",Adair,10,100,200,400\n "19001",Adair,12,10,40,120\n'
    new_mexico = ' "35013",Doña Ana,10,50,50,50\n "35013",Doña Ana,12,-5,-5,-5\n'
    new_mexico += ' "35006",Cibola,10,(NA),(NA),(NA)\n "35006",Cibola,12,(NA),(NA),(NA)\n'
    members = {
        "all": {"_ALL_AREAS": iowa + new_mexico},
        "states": {"IA": iowa, "NM": new_mexico},
    }
    monkeypatch.chdir(tmp_path)
    with ZipFile("copy.zip", "w") as archive:
        for layout in layouts:
            for area, rows in members[layout].items():
                text = header + rows + note
                archive.writestr(f"CAINC4_{area}_1969_2024.csv", text.encode("latin-1"))
    monkeypatch.setattr("sys.argv", ["farm_share.py", "copy.zip"])
    runpy.run_path(str(EXAMPLES / "farm_share.py"))
    shares = pd.read_csv("farm_share.csv", index_col="fips")["farm_share"]
    assert shares.to_dict() == {19001: 0.2, 35013: 0}
