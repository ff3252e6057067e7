"""When a result is current, and whose files a job may touch, with no Snakemake running."""

import ast
import os
import shutil
import sqlite3
import time
import zipfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from snakemake.iocontainers import InputFiles

from heatwave_econ.config.load import defaults, merged
from heatwave_econ.config.locations import outline_files, weather_files
from heatwave_econ.core.errors import InputError
from heatwave_econ.installation import PACKAGE, PIPELINE, code_files
from heatwave_econ.workflow import code_digest, needs, packaging, raw_files, records
from heatwave_econ.workflow.code_digest import imported_by
from heatwave_econ.workflow.params import memory_mb, plain, public_source
from heatwave_econ.workflow.runs import Runs
from heatwave_econ.workflow.side_by_side import gathered
from heatwave_econ.workflow.stamps import Stamps

OWN = {
    "weather": {"source": "file", "path": "w.nc"},
    "income": "i.csv",
    "cpi": "c.csv",
    "counties": "c.zip",
}
DAILY, FEATURES = "data/a/daily.nc", "results/a/heatwaves.parquet"


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("w.nc", "i.csv", "c.csv", "c.zip", "script.py"):
        Path(name).touch()


def runs(*targets, a=None, b=None, **changes):
    """Read the settings as a new process would."""
    raw_files._matches.cache_clear()
    raw_files._written.cache_clear()
    code_digest._checksum.cache_clear()
    code_digest._imports.cache_clear()
    datasets = {"a": {**OWN, **(a or {})}, "b": {**OWN, **(b or {})}}
    config = merged(defaults(), {"dataset": "a", "datasets": datasets, **changes})
    return Runs(config, lambda: set(targets))


def put(name, text="the user's"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


class Job:
    """One job, planned and run as the rules would do it."""

    def __init__(self, output, inputs=(), may_write=(), datasets=None, **params):
        self.output, self.inputs, self.params = Path(output), list(map(Path, inputs)), params
        self.log = Path(f"results/a/logs/{self.output.stem}.log")
        self.stamps = Stamps(runs(**datasets or {}), [])
        self.stamp, self.changed = self.stamps.update(
            params,
            self.inputs,
            [Path("script.py")],
            self.log,
            [self.output],
            [*map(Path, may_write)],
        )

    def run(self, others=()):
        self.stamps.refuse_losses(self.log)
        inputs = InputFiles(fromdict={"stamp": str(self.stamp)})
        inputs.extend(map(str, self.inputs))
        job = SimpleNamespace(
            input=inputs, output=[self.output], log=[self.log], params=self.params
        )
        with records.recording(job) as written:
            put(self.output, f"format_version {self.params}")
            written += [put(name, "ours") for name in others]


def test_a_stamp_names_what_changed_and_an_edit_undone_is_no_change():
    Job(FEATURES, panel={"lags": 2}).run()
    assert not Job(FEATURES, panel={"lags": 2}).changed
    edited = Job(FEATURES, panel={"lags": 0})
    assert edited.changed == "panel.lags"
    assert edited.stamp.stat().st_mtime > Path(FEATURES).stat().st_mtime
    assert not Job(FEATURES, panel={"lags": 2}).changed
    put("script.py", "import heatwave_econ.core.errors")
    assert Job(FEATURES, panel={"lags": 2}).changed == "the code"


def test_settings_in_another_order_or_with_swapped_values_are_a_change():
    Job(FEATURES, indices={"x": 1, "y": 2}).run()
    assert Job(FEATURES, indices={"y": 2, "x": 1}).changed
    assert Job(FEATURES, indices={"x": 2, "y": 1}).changed


@pytest.mark.parametrize("seconds", [30, 10**6, 2 * 10**9])
def test_a_result_dated_in_the_future_is_still_older_than_its_stamp(seconds):
    Job(FEATURES, lags=2).run()
    os.utime(FEATURES, (time.time() + seconds,) * 2)
    assert Job(FEATURES, lags=0).stamp.stat().st_mtime > Path(FEATURES).stat().st_mtime


def test_a_result_that_is_replaced_or_has_lost_its_record_or_a_file_is_outdated():
    Job(FEATURES).run(others=["results/a/figures/optional.png"])
    Path("results/a/figures/optional.png").unlink()
    assert Job(FEATURES).changed == "results/a/figures/optional.png"
    Job(FEATURES).run()
    put(FEATURES, "another run's")
    assert Job(FEATURES).changed == FEATURES
    shutil.rmtree("results/a/records")
    assert Job(FEATURES).changed == "it has no record"


def test_an_input_that_was_remade_and_deleted_leaves_no_result_current():
    Job(DAILY, years=20).run()
    Job(FEATURES, [DAILY]).run()
    shutil.rmtree("data")
    assert not Job(FEATURES, [DAILY]).changed
    Job(DAILY, years=21).run()
    shutil.rmtree("data")
    assert Job(FEATURES, [DAILY]).changed == DAILY


def test_python_is_not_given_results_of_two_runs_together():
    Job(FEATURES, percentile=90).run()
    Job("results/a/panel.parquet", [FEATURES]).run()
    Job("results/a/summary.json", ["results/a/panel.parquet"]).run()
    assert set(records.current_results(Path("results/a"))) == {"heatwaves", "panel", "summary"}
    Job(FEATURES, percentile=95).run()
    assert set(records.current_results(Path("results/a"))) == {"heatwaves"}


@pytest.mark.parametrize(("edited", "is_seen"), [("r.shp", 1), ("r.dbf", 1), ("r.docx", 0)])
def test_an_edit_that_keeps_size_and_date_is_seen_in_what_is_read(edited, is_seen):
    for name in ("r.shp", "r.dbf", "r.docx"):
        put(name, "1")
    Job(FEATURES, file=Path("r.shp")).run()
    stat = Path(edited).stat()
    os.utime(put(edited, "2"), ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert bool(Job(FEATURES, file=Path("r.shp")).changed) == is_seen


def test_a_large_file_replaced_by_an_older_one_is_seen(monkeypatch):
    monkeypatch.setattr(records, "_HASHED_BYTES", 0)
    Job(FEATURES, file=Path("w.nc")).run()
    os.utime("w.nc", (0, 0))
    assert Job(FEATURES, file=Path("w.nc")).changed == "w.nc"


def test_an_edit_to_a_geopackage_that_is_still_open_is_seen():
    with closing(sqlite3.connect("r.gpkg")) as gis:
        gis.executescript("create table r (x); pragma journal_mode=wal; select * from r")
        Job(FEATURES, file=Path("r.gpkg")).run()
        before = Path("r.gpkg").read_bytes()
        gis.executescript("insert into r values (1)")
        assert Path("r.gpkg").read_bytes() == before
        assert Job(FEATURES, file=Path("r.gpkg")).changed == "r.gpkg"


def test_a_scripts_code_includes_what_it_imports_late_and_no_more():
    selecting, storing = (
        imported_by([PIPELINE / f"workflow/scripts/{name}.py"])
        for name in ("select_and_regress", "store_weather")
    )
    assert {"asgl", "statsmodels.regression.linear_model", "heatwave_econ.stats.lasso"} < selecting
    assert not {name for name in storing if "study" in name or "analysis" in name}


def test_imports_are_found_as_pythons_own_parser_finds_them():
    odd = put(
        "odd.py",
        "import a.b as c, d  # import no\nif d: import e; from f import (g,  # (so)\n  h as I)\n"
        "from j import k, \\\n  m\nimportant = 1",
    )
    for file in [odd, *PACKAGE.rglob("*.py"), *PIPELINE.glob("workflow/scripts/*.py")]:
        expected = set()
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                expected |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names = (alias.name for alias in node.names if alias.name.islower())
                expected |= {node.module, *(f"{node.module}.{name}" for name in names)}
        found = set(code_digest._imports(file))
        assert found >= expected and all(map(code_digest.module_file, found - expected)), file


def test_the_code_includes_a_module_that_is_imported_by_name_and_pandocs_version():
    fetching = imported_by([PACKAGE / "sources/weather/era5.py"])
    assert "heatwave_econ.sources.weather.earthengine.service" in fetching
    assert code_digest._version("pypandoc")


def test_a_file_that_another_rule_now_makes_has_only_that_rules_record():
    earlier = Job(FEATURES, tiles=2)
    earlier.log = earlier.log.with_name("join_tiles.log")
    earlier.stamps.refuse_losses = lambda log: None
    earlier.run()
    Job(FEATURES, tiles=1).run()
    assert [path.stem for path in Path("results/a/records").iterdir()] == ["heatwaves"]


def test_how_a_download_travels_is_no_param():
    sources = [
        public_source(runs(a={"weather": {"source": "earthengine", **how}}).chosen)
        for how in ({"retries": 1, "project": "p"}, {"retries": 2, "key_file": "k.json"})
    ]
    assert sources[0] == sources[1] and sources[0]["collection"] == "era5"


def test_no_param_holds_a_password():
    url = "https://me:secret@127.0.0.1/x.csv?key=secret"
    config = runs(a={"income": url, "cpi": url, "counties": {"path": url}}).config
    assert "secret" in str(config) and "secret" not in str(plain(config))


def file_weather(path):
    return {"weather": {"source": "file", "path": path}}


def by_symlink(path):
    Path("link.nc").symlink_to(put(path))
    return "link.nc"


def by_folder_link(path):
    Path(path).parent.parent.mkdir(parents=True, exist_ok=True)
    Path(path).parent.symlink_to(put(f"disk/{Path(path).name}").parent.resolve())
    return f"disk/{Path(path).name}"


SPELLINGS = {
    "as it is": lambda path: str(put(path)),
    "absolute": lambda path: str(put(path).resolve()),
    "roundabout": lambda path: f"data/../{put(path)}",
    "pattern": lambda path: f"{put(path).parent}/*.nc",
    "folder": lambda path: str(put(path).parent),
    "link": by_symlink,
    "linked folder": by_folder_link,
}


@pytest.mark.parametrize("owner", "ab")
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_no_job_can_write_where_any_dataset_has_its_weather(spelling, owner):
    datasets = {owner: file_weather(SPELLINGS[spelling](DAILY))}
    with pytest.raises(InputError, match=rf"named by datasets\.{owner}.*would be lost"):
        Job(DAILY, datasets=datasets)


@pytest.mark.parametrize(
    "path",
    [
        "results/a/unmatched.csv",
        "results/a/tables/leads_and_lags.csv",
        "results/a/logs/unmatched.log",
        "results/a/replication/inputs/a/covariates/x.csv",
    ],
)
def test_nor_where_it_has_any_other_file(path):
    may_write = ["results/a/tables/leads_and_lags.csv", "results/a/replication"]
    datasets = {"b": {"covariates": str(put(path))}}
    with pytest.raises(InputError, match=r"datasets\.b\.covariates"):
        Job("results/a/unmatched.csv", may_write=may_write, datasets=datasets)


def test_a_file_that_nobody_names_is_not_overwritten_either():
    put(DAILY)
    with pytest.raises(InputError, match=r"data/a/daily\.nc is not as the workflow left it"):
        Job(DAILY)


def test_a_pattern_passes_over_the_workflows_own_files():
    put("data/a/era5.nc")
    datasets = {"a": file_weather("data/a/*.nc")}
    Job(DAILY, datasets=datasets).run()
    assert not Job(DAILY, datasets=datasets).changed
    assert raw_files.own_weather(runs(**datasets).chosen)["tmax"] == [Path("data/a/era5.nc")]


def test_a_pattern_under_a_folder_with_brackets_is_read():
    files = [put(f"wx [1]/{year}.nc") for year in (2001, 2002)]
    put("wx 1/2003.nc")
    assert weather_files(["wx [1]/*.nc"], "weather") == files
    assert weather_files(["wx [1]/200[2].nc"], "weather") == files[1:]


def test_a_result_that_another_dataset_names_is_used_but_never_made_again():
    Job(FEATURES, days=3).run()
    borrower = {"b": {"covariates": FEATURES}}
    assert not Job(FEATURES, days=3, datasets=borrower).changed
    with pytest.raises(InputError, match="would be lost"):
        Job(FEATURES, days=4, datasets=borrower)
    with pytest.raises(InputError, match="would be lost"):
        Job(FEATURES, days=3, datasets=borrower).run()


@pytest.mark.parametrize("edited", ["results/a/paper.tex", "results/a/tables/views.tex"])
def test_an_edited_paper_or_table_is_neither_outdated_nor_overwritten(edited):
    Job("results/a/paper.tex", title="A").run(others=["results/a/tables/views.tex"])
    put(edited, "my own words")
    assert not Job("results/a/paper.tex", title="A").changed
    with pytest.raises(InputError, match=f"{edited} was edited"):
        Job("results/a/paper.tex", title="B").run()
    Path(edited).rename("mine.tex")
    Job("results/a/paper.tex", title="B").run()


def test_a_word_file_made_by_hand_beside_an_earlier_paper_is_not_overwritten():
    Job("results/a/paper.tex", title="A").run()
    put("results/a/paper.docx", "my own conversion")
    with pytest.raises(InputError, match=r"paper\.docx was edited"):
        Job("results/a/paper.tex", may_write=["results/a/paper.docx"], title="B").run()


@pytest.mark.parametrize("evidence", ["record", "zip"])
@pytest.mark.parametrize("name", ["README.md", "licence.pdf", ".env"])
def test_a_packages_folder_is_rebuilt_only_if_nobody_has_written_in_it(name, evidence):
    def job():
        return Job("results/a/package.json", may_write=["results/a/replication"])

    job().run(others=["results/a/replication/README.md"])
    if evidence == "zip":
        shutil.rmtree("results/a/records")
        with zipfile.ZipFile("results/a/replication.zip", "w") as archive:
            archive.writestr("replication/README.md", "ours")
    planned = job()
    planned.stamps.refuse_losses(planned.log)
    put(f"results/a/replication/{name}", "signed")
    with pytest.raises(InputError, match=f"{name} in it was added or edited.*statement.md"):
        job().run()


def test_a_package_takes_only_the_files_that_a_reader_opens():
    shapes = [put(f"maps/r.{kind}") for kind in ("shp", "shx", "dbf", "prj")]
    tables = [put("yields/north.csv"), put("yields/2020/south.csv")]
    for name in ("maps/r.docx", "maps/r.old.dbf", "maps/other.shp", "unused.csv"):
        put(name)
    for name in (".env", ".git/config", ".private/x.csv", "~$north.xlsx", "notes.docx"):
        put(f"yields/{name}")
    own = {"income": None, "counties": None, "regions": "maps/r.shp", "outcome": "yields"}
    run = runs(a={**own, "covariates": "unused.csv"}).chosen
    assert set(packaging.packaged_files(run).values()) == {*shapes, *tables}
    assert "unused.csv" not in str(packaging.package_config(run))
    assert set(outline_files(Path("maps"), "r")) == set(shapes)

    run = runs(a={**own, "covariates": "unused.csv"}, model={"exposures": ["x"]}).chosen
    assert Path("unused.csv") in packaging.packaged_files(run).values()


@pytest.mark.parametrize("spelling", [name for name in SPELLINGS if name != "pattern"])
def test_covariates_are_seen_to_lie_in_the_outcomes_file_by_any_path(spelling):
    own = {"income": None, "outcome": "data/a/panel.csv"}
    same = SPELLINGS[spelling]("data/a/panel.csv")
    run = runs(a={**own, "covariates": same}, model={"weights": "acres"}).chosen
    assert needs.has_shared_covariates(run) and needs.weight_beside_outcome(run) is None
    assert not needs.has_shared_covariates(runs(a={**own, "covariates": "c.csv"}).chosen)


def test_a_package_takes_only_code_from_the_workflows_folder():
    for name in (
        "scripts/.env",
        "rules/notes.md",
        "scripts/firms.csv",
        "profiles/mine/config.yaml",
    ):
        put(f"workflow/{name}")
    code = [put("workflow/rules/mine.smk"), put("workflow/scripts/mine.py")]
    assert code_files(Path("workflow")) == code


def test_variants_that_cannot_run_or_change_nothing_are_listed_with_the_reason():
    made, skipped = gathered(runs(panel={"transform": "log"}).chosen, "robustness")
    assert "no_lags" in made and "population" in skipped["population_weighted_cells"]
    assert skipped["no_trimming"] == "it is the main specification"


def test_declared_memory_follows_the_size_of_the_study():
    def declared(regions, **changes):
        pd.DataFrame({"region": range(regions)}).to_parquet(put("results/a/regions.parquet"))
        return memory_mb(runs(**changes).chosen, base_mb=1000, copies=5)

    least, usual = declared(0), declared(3200)
    assert least < declared(50) < usual
    assert declared(32_000) - least == pytest.approx(10 * (usual - least), abs=10)
    more_features = declared(3200, heatwaves={"percentiles": [90, 92, 95, 99]})
    assert 1.5 * (usual - least) < more_features - least < 2 * (usual - least)
    twice_the_years = declared(3200, years={"first": 1980})
    assert twice_the_years - least == pytest.approx(2 * (usual - least), abs=2)
    assert declared(3200, model={"exposures": ["farms"]}) > usual
