"""The example studies run on made-up files under the names that they give."""

import re
import runpy
import shlex
import shutil
import subprocess
import sysconfig
from zipfile import ZipFile

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
import yaml
from support.project import Project, says
from support.server import Server

from heatwave_econ.config.load import defaults, merged, read_yaml
from heatwave_econ.installation import PIPELINE
from heatwave_econ.sections.registry import SECTIONS
from heatwave_econ.workflow.runs import Runs

EXAMPLES = PIPELINE / "examples"
ALL, INDIA = sorted(EXAMPLES.glob("*.yaml")), EXAMPLES / "india_rice.yaml"
NOT_OF_A_DATASET = {"dataset", "datasets", "report", "robustness", "adaptation"}
YEARS = range(1986, 2018)
LATITUDE, LONGITUDE = np.arange(-19.5, -15), np.arange(177.5, 183)
PERCENT_A_DAY = -2
# These settings only make the run shorter.
QUICK = {
    "heatwaves": {
        "percentiles": [95],
        "window_days": [15],
        "min_days": [6],
        "baselines": ["fixed"],
    },
    "inference": {"sign_flips": 199, "resamples": 50, "placebos": 49},
}


def write_islands(folder):
    """Write thirty districts astride the date line, whose rice suffers from one hot spell."""
    rng = np.random.default_rng(0)
    north, east = (axis.ravel() for axis in np.meshgrid(LATITUDE, LONGITUDE, indexing="ij"))
    codes = np.arange(len(east)) + 1
    districts = {"dist_code": codes, "icrisat_name": [f"Isle {code}" for code in codes]}
    outlines = shapely.box(east - 0.4, north - 0.4, east + 0.55, north + 0.4)
    geopandas.GeoDataFrame(
        {**districts, "state": [f"State {code % 6}" for code in codes]}, geometry=outlines, crs=4326
    ).to_crs(3832).to_file(folder / "districts.gpkg")

    days = pd.date_range("1966", "2017-12-31")
    spells = rng.choice([0, 6, 9, 12], (len(YEARS), len(codes)))
    high = rng.normal(28, 1, (len(days), len(codes)))
    for year, lengths in zip(YEARS, spells, strict=True):
        since = (days - pd.Timestamp(year, 7, 10)).days.to_numpy()[:, None]
        high += 8 * ((since >= 0) & (since < lengths))
    grids = {"tmax": high, "tmin": rng.normal(18, 1, high.shape)}
    axes = {"time": days, "lat": LATITUDE, "lon": LONGITUDE}
    xr.Dataset(
        {
            name: (list(axes), grid.reshape(-1, 5, 6), {"units": "degC"})
            for name, grid in grids.items()
        },
        axes,
        {"synthetic": "true"},
    ).to_netcdf(folder / "imd.nc")

    percent = (
        PERCENT_A_DAY * spells + rng.normal(0, 3, spells.shape) + rng.normal(0, 30, len(codes))
    )
    crops = pd.MultiIndex.from_product([YEARS, codes], names=["Year", "Dist Code"]).to_frame()
    yields = np.r_[-1, 0, 1500 * np.exp(percent.ravel()[2:] / 100)].round(2)
    crops.assign(**{"RICE AREA": 1, "RICE YIELD (Kg per ha)": yields}).to_csv(
        folder / "crops.csv", index=False
    )
    return yields


def command_in(example):
    [command] = re.findall(r"^#   heatwave-econ (.*)", example.read_text("utf-8"), re.M)
    return command


def run_its_command(example, folder, changes):
    """Run the command in the example's heading, on a copy with `changes`."""
    settings = yaml.safe_dump(merged(read_yaml(example), changes), sort_keys=False)
    (folder / example.name).write_text(settings, "utf-8")
    program = shutil.which("heatwave-econ", path=sysconfig.get_path("scripts"))
    arguments = [program, *shlex.split(command_in(example))]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr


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


def test_indian_rice_runs_to_the_paper_even_across_the_date_line(tmp_path):
    yields = write_islands(tmp_path)
    run_its_command(INDIA, tmp_path, QUICK)
    project = Project(tmp_path, {"dataset": "india"})

    panel, verdict = project.table("panel.parquet"), project.json("inference.json")
    np.testing.assert_allclose(np.sort(panel["outcome"]), np.sort(100 * np.log(yields[2:])))
    regression = project.json("summary.json")["regression"]
    assert regression["coefficient"] == pytest.approx(PERCENT_A_DAY, abs=0.15)
    assert verdict["search_adjusted_p"] < 0.05

    pages = project.pages()
    assert says(pages[0], "districts") and says(pages[0], "rice yield")
    assert "counties" not in pages[0] and "income" not in pages[0]
    assert all("synthetic" in page.lower() for page in pages)
