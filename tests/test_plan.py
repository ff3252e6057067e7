"""Which jobs runs share, when a result is current, and whose files the jobs may touch."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

from heatwave_econ.config.load import defaults, merged
from heatwave_econ.core.errors import InputError
from heatwave_econ.pipeline import fingerprints, job_records
from heatwave_econ.pipeline.imports import imported_by
from heatwave_econ.pipeline.plan import Plan
from heatwave_econ.pipeline.runs import Runs
from heatwave_econ.pipeline.session import Session
from heatwave_econ.pipeline.steps import STEPS
from heatwave_econ.pipeline.steps.study_steps import gathered

OWN = {
    "weather": {"source": "file", "path": "w.nc"},
    "income": "i.csv",
    "cpi": "c.csv",
    "counties": "c.zip",
}
STEP = {step.name: step for step in STEPS}


def plan(**changes):
    return Plan(Runs(merged(defaults(), changes)))


def test_runs_share_exactly_the_work_that_is_the_same():
    extra = {
        "days_only": {"heatwaves": {"variables": ["tmax"]}},
        "longer": {"heatwaves": {"baseline_years": 21}},
    }
    corn = {**OWN, "income": None, "outcome": "corn.csv"}
    shared = plan(datasets={"a": OWN, "b": corn}, robustness=extra)

    def own(name):
        run, stems = shared.runs[name], {"daily": None, "features": 0, "growth": None}
        return [
            stem for stem, tile in stems.items() if shared.made(stem, run, tile).task.run is run
        ]

    assert own("b") == own("a/robustness/no_trimming") == ["growth"]
    assert own("a/robustness/state_by_year_effects") == []
    assert own("a/robustness/type_8_quantiles") == own("a/robustness/days_only") == ["features"]
    assert own("a/robustness/longer") == ["daily", "features"]


def test_urls_that_differ_only_in_their_query_share_nothing():
    datasets = {name: {**OWN, "counties": f"http://127.0.0.1/c.zip?year={name}"} for name in "ab"}
    shared = plan(datasets=datasets)
    assert shared.made("daily", shared.runs["b"]).path == Path("data/b/daily.nc")


def test_how_a_download_travels_is_no_reason_to_rerun():
    plans = [
        plan(datasets={"era5": {"weather": {"retries": n, "project": f"p{n}"}}}) for n in (1, 2)
    ]
    assert len({one.made("day_map", one.runs["era5"]).task.key for one in plans}) == 1


def test_variants_that_cannot_run_or_change_nothing_are_listed_with_the_reason():
    run = plan(
        dataset="nclimgrid",
        panel={"transform": "log"},
        datasets={"nclimgrid": {"population": None}},
    ).runs.chosen
    runs, skipped = gathered(run, "robustness")
    assert "no_lags" in runs and "population" in skipped["population_weighted_cells"]
    assert skipped["no_trimming"] == "it is the main specification"


def test_a_jobs_code_includes_what_it_imports_late_and_no_more():
    selecting, storing = (
        imported_by([STEP[name].module]) for name in ("select_and_regress", "store_weather")
    )
    assert {"asgl", "statsmodels.regression.linear_model", "heatwave_econ.stats.lasso"} < selecting
    assert not {name for name in storing if "study" in name or "analysis" in name}


@pytest.mark.parametrize("edited", ["c.shp", "c.dbf"])
def test_an_edit_that_keeps_size_and_date_changes_a_fingerprint(tmp_path, edited):
    for name in ("c.shp", "c.dbf"):
        (tmp_path / name).write_text("1")
    before, stat = fingerprints.of_raw([tmp_path / "c.shp"]), (tmp_path / edited).stat()
    (tmp_path / edited).write_text("2")
    os.utime(tmp_path / edited, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert fingerprints.of_raw([tmp_path / "c.shp"]) != before


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Makes sessions in a folder of empty raw files, for the dataset `a`."""
    monkeypatch.chdir(tmp_path)
    for name in ("w.nc", "i.csv", "c.csv", "c.zip"):
        Path(name).touch()

    def session(*targets, a=None, b=None, **changes):
        datasets = {"a": {**OWN, **(a or {})}, "b": {**OWN, **(b or {})}}
        return Session({"dataset": "a", "datasets": datasets, **changes}, [], lambda: set(targets))

    return session


def put(name, text="the user's"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


def pretend_to_run(session):
    """Leave outputs and records as the jobs would."""
    jobs = {task: task.job for task in session.wanted}
    for task in sorted(session.wanted, key=lambda task: len(task.with_all_before())):
        for path in task.outputs:
            put(path, f"format_version {task.key}")
        job_records.record(jobs[task], job_records.version_of(jobs[task]), ())


def outdated(session):
    found = {task.step.name: session.inputs(task) for task in session.wanted}
    return {name for name, inputs in found.items() if any("outdated" in path for path in inputs)}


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
def test_no_rule_can_write_where_any_dataset_has_its_weather(study, spelling, owner):
    session = study(**{owner: file_weather(SPELLINGS[spelling]("data/a/daily.nc"))})
    assert "a" not in session.runs_of(STEP["store_weather"]).split("|")
    with pytest.raises(InputError, match=rf"named by datasets\.{owner}.*would be lost"):
        session.inputs(session.plan.made("features", session.runs["a"], 0).task)


@pytest.mark.parametrize(
    "path",
    [
        "results/a/unmatched.csv",
        "results/a/tables/leads_and_lags.csv",
        "results/a/logs/build_panel.log",
        "results/a/replication/inputs/a/covariates/x.csv",
    ],
)
def test_nor_where_it_has_any_other_file(study, path):
    with pytest.raises(InputError, match=r"datasets\.b\.covariates"):
        session = study("replication", b={"covariates": str(put(path))})
        outdated(session)
        session.final_outputs("replication")


def test_a_file_that_nobody_names_is_not_overwritten_either(study):
    put("data/a/daily.nc")
    with pytest.raises(InputError, match=r"data/a/daily\.nc is not as the workflow left it"):
        outdated(study())


def test_a_pattern_passes_over_the_workflows_own_files(study):
    put("data/a/era5.nc")
    pretend_to_run(study(a=file_weather("data/a/*.nc")))
    job_records._written.cache_clear()  # as in a new process
    again = study(a=file_weather("data/a/*.nc"))
    assert outdated(again) == set()
    assert again.plan.made("daily", again.runs["a"]).task.weather["tmax"] == [
        Path("data/a/era5.nc")
    ]


def test_a_result_that_another_dataset_names_is_used_but_never_made_again(study):
    pretend_to_run(study())
    borrower = {"covariates": "results/a/heatwaves.parquet"}
    assert outdated(study(b=borrower)) == set()
    with pytest.raises(InputError, match="would be lost"):
        outdated(study(b=borrower, heatwaves={"min_days": [4]}))


def test_records_alone_tell_what_is_current(study):
    target = "results/a/summary.json"
    pretend_to_run(study(target))
    shutil.rmtree(".snakemake/held")
    assert outdated(study(target)) == set()
    estimates = {"build_panel", "select_and_regress"}
    assert outdated(study(target, panel={"lags": 0})) == {"compute_growth", *estimates}
    put("c.csv", "revised")
    assert outdated(study(target)) == {"compute_growth", *estimates}
    pretend_to_run(study(target))
    put(target, "another run's")
    assert outdated(study(target)) == {"select_and_regress"}
    shutil.rmtree("results/a/records")
    assert len(outdated(study(target))) == len(study(target).wanted)


def test_a_shared_step_that_was_redone_and_deleted_leaves_no_result_current(study):
    edit = {"aggregation": {"level": "region"}}
    pretend_to_run(study("results/a/summary.json", "results/b/summary.json"))
    pretend_to_run(study("results/a/summary.json", **edit))
    shutil.rmtree("data")
    assert outdated(study("results/a/summary.json", **edit)) == set()
    assert "select_and_regress" in outdated(study("results/b/summary.json", **edit))


def test_python_is_not_given_results_of_two_runs_together(study):
    pretend_to_run(study("results/a/summary.json"))
    assert "summary" in job_records.current_results(Path("results/a"))
    pretend_to_run(study("results/a/heatwaves.parquet", heatwaves={"min_days": [4]}))
    assert set(job_records.current_results(Path("results/a"))) == {
        "regions",
        "heatwaves",
        "hot_days",
        "growth",
    }


def test_two_runs_cannot_make_the_same_file_at_once(study):
    first = study("results/a/growth.parquet")
    first.start()
    study("results/b/growth.parquet").start()
    with pytest.raises(InputError, match="Another run in this folder"):
        study("results/a/panel.parquet").start()


def test_declared_memory_follows_the_size_of_the_study(study):
    def declared(regions, **changes):
        session = study(**changes)
        pd.DataFrame({"region": range(regions)}).to_parquet(put("results/a/regions.parquet"))
        return session.mem_mb(session.task(STEP["assess_uncertainty"], {"run": "a"}), attempt=1)

    least, usual = declared(0), declared(3200)
    assert least < declared(50) < usual
    assert declared(32_000) - least == pytest.approx(10 * (usual - least), abs=10)
    more_features = declared(3200, heatwaves={"percentiles": [90, 92, 95, 99]})
    assert 1.5 * (usual - least) < more_features - least < 2 * (usual - least)
    assert declared(3200, years={"first": 1980}) - least == pytest.approx(
        2 * (usual - least), abs=2
    )
    assert declared(3200, model={"exposures": ["farms"]}) > usual
