"""Downloads through the workflow, and all that a user stored with an earlier release."""

import hashlib
import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr
import yaml
from support.earth_engine import PROJECT, REFRESH_TOKEN, TOKEN, EarthEngine
from support.project import SMALL, Project, says, wait_for, write_small_inputs
from support.server import Server

from heatwave_econ.installation import PIPELINE

RELEASES = {1: "97970dd", 2: "ce9905a"}
"""The commit that released each format version."""
SECRET = "key-1618"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return write_small_inputs(tmp_path_factory.mktemp("inputs"))


@pytest.fixture
def online(inputs, tmp_path):
    """A project whose weather comes from Earth Engine, and whose other files from URLs."""
    paths = {role: Path(inputs[role]) for role in ("income", "cpi", "counties")}
    with (
        EarthEngine(xr.load_dataset(inputs["weather"]["path"])) as service,
        Server({f"/{path.name}": path.read_bytes() for path in paths.values()}) as server,
    ):
        service.disagreement = 0
        root = server.url.replace("//", f"//me:{SECRET}@")
        urls = {role: f"{root}/{path.name}?token={SECRET}" for role, path in paths.items()}
        era5 = {**urls, "weather": {"url": service.url, "parallel_requests": 1}}
        config = {**SMALL, "dataset": "era5", "datasets": {"era5": era5, "file": inputs}}
        env = (
            os.environ | service.sign_in_user(tmp_path / "home") | {"EARTHENGINE_PROJECT": PROJECT}
        )
        env.setdefault("MPLCONFIGDIR", str(Path("~/.cache/matplotlib").expanduser()))
        (tmp_path / "study").mkdir()
        yield Project(tmp_path / "study", config, env=env), service, server


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_downloads_survive_a_kill_leak_nothing_and_equal_the_file_route(online):
    project, service, server = online
    server.faulty, server.faults = "income", [403]
    assert "/income.csv" in project.error("results/era5/growth.parquet")
    server.faults = [403]
    assert "/income.csv" in project.error() and not service.seen  # Small files come first.
    service.faults = [None] * 9 + ["stall"]
    with project.start() as process:
        wait_for(service.stalled.is_set, process)
        os.killpg(process.pid, signal.SIGKILL)
    assert 0 < len(list(project.folder.rglob("t*_20*.nc"))) < 26

    output = project.run("replication", "results/file/heatwaves.parquet")
    years = [bands[0] for bands in service.pixel_requests if len(bands) > 1 and bands[0][0] == "2"]
    assert len(years) == len(set(years)) == 24
    pd.testing.assert_frame_equal(
        *(project.table("heatwaves.parquet", d) for d in ("era5", "file"))
    )
    assert project.table("day_map.parquet")["latitude"].agg(["min", "max"]).tolist() == [-89, 89]
    assert says(project.pages()[0], "ERA5") and "ynthetic" not in output
    (cpi,) = [file for file in project.json("sources.json")["files"] if file["role"] == "cpi"]
    assert cpi["sha256"] == hashlib.sha256(server.files["/cpi.csv"]).hexdigest()

    written = [p for n in ("results", "data", ".snakemake") for p in files_in(project.folder / n)]
    for secret in (SECRET, TOKEN, REFRESH_TOKEN):
        assert secret not in output
        assert not [path for path in written if secret.encode() in path.read_bytes()]

    downloads = files_in(project.folder / "data/downloads")
    service.seen.clear()
    project.run("--forceall", "data/era5/weather.json")
    project.run("--delete-all-output")
    assert not service.seen and files_in(project.folder / "data/downloads") == downloads


def estimates(project):
    summary, inference = project.json("summary.json"), project.json("inference.json")
    fit = summary["regression"]
    return {
        fit["feature"]: fit["coefficient"],
        **{key: fit[key] for key in ("std_error", "n_obs")},
        **summary["group_lasso"]["entries"],
        **inference["std_errors"],
        "placebo": inference["placebo"]["p"],
        "drawn_off": summary["weather"]["survey"]["drawn_off_by_degrees"][0],
    }


@pytest.mark.release
@pytest.mark.parametrize("commit", RELEASES.values())
def test_a_releases_folder_downloads_and_package_give_the_same_estimates(online, commit, tmp_path):
    project, service, server = online
    code, archive = tmp_path / "release", tmp_path / "release.zip"
    if subprocess.run(["git", "archive", "--output", archive, commit], cwd=PIPELINE).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{commit} is not in this clone")
    zipfile.ZipFile(archive).extractall(code)
    config = {**project.config, "robustness": {"by_county": {"aggregation": {"level": "county"}}}}
    env = project.env | {
        "PYTHONPATH": os.pathsep.join([str(code / "src"), os.environ["PYTHONPATH"]]),
    }
    command = [sys.executable, "-m", "snakemake", "-s", code / "Snakefile"]
    Project(project.folder, config, command, env).run("robustness", "replication")
    expected, variant = estimates(project), project.json("robustness.json")["runs"]["by_county"]
    zipfile.ZipFile(project.path("replication.zip")).extractall(tmp_path)
    downloads = {path: path.read_bytes() for path in files_in(project.folder / "data/downloads")}

    service.seen.clear()
    server.seen.clear()
    package = tmp_path / "replication"
    results = [f"results/era5/{name}.json" for name in ("inference", "robustness")]
    # The paper draws on the package's other tables, which only format version 1 must migrate.
    from_package = ["robustness"] if commit == RELEASES[1] else results
    for opened, targets in (
        (Project(project.folder, config), results),
        (Project(package, yaml.safe_load((package / "config.yaml").read_text())), from_package),
    ):
        opened.run(*targets)
        assert estimates(opened) == pytest.approx(expected, rel=1e-6)
        found = opened.json("robustness.json")["runs"]["by_county"]
        assert found["coefficient"] == pytest.approx(variant["coefficient"], rel=1e-6)
    assert not service.seen and not server.seen
    assert all(path.read_bytes() == held for path, held in downloads.items())
