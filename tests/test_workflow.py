"""The sample study at its default settings, through Snakemake and from the wheel."""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import venv
from pathlib import Path

import psutil
import pypdf
import pytest
from support.project import Project, says, share_compiled_kernels, wait_for

import heatwave_econ
from heatwave_econ.core.features import PAPER_FEATURE
from heatwave_econ.installation import DEFAULT_CONFIG, PIPELINE
from heatwave_econ.report import words

PAPER = {"write_paper"}
CHARTS = {"draw_charts", "prepare_report", *PAPER}
EXHIBITS = {"draw_maps", *CHARTS}
ESTIMATES = {"select_and_regress", "assess_uncertainty", *CHARTS}
FEATURES = {"measure_heatwaves", "build_panel", *ESTIMATES, *EXHIBITS}


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("sample"))
    project.output = project.run(cores=8)
    return project


def test_the_planted_feature_and_effect_are_recovered(sample):
    summary, inference = sample.json("summary.json"), sample.json("inference.json")
    planted, fit = summary["planted"], summary["regression"]
    assert summary["synthetic"] and planted["feature"] == fit["feature"] == PAPER_FEATURE
    assert summary["group_lasso"]["definition"] + "_count" == PAPER_FEATURE
    assert abs(fit["coefficient"] - planted["effect"]) < 3 * inference["std_errors"]["year"] < 0.1
    assert inference["search_adjusted_p"] < 0.01
    assert inference["selection_frequency"][summary["group_lasso"]["definition"]] > 0.9


def test_the_raw_weather_is_listed_with_its_checksum(sample):
    (listed,) = [file for file in sample.json("sources.json")["files"] if file["role"] == "weather"]
    raw = (sample.folder / "data/sample/raw/weather.nc").read_bytes()
    assert (listed["bytes"], listed["sha256"]) == (len(raw), hashlib.sha256(raw).hexdigest())


def test_the_sample_has_its_awkward_counties(sample):
    heat, panel = sample.table("heatwaves.parquet"), sample.table("panel.parquet")
    assert heat.shape == (180 * 20, 2 + 288) and heat.notna().all(axis=None)
    assert "51901" in set(panel["fips"]) and panel.query("fips == '20007'")["year"].min() == 2005
    assert sample.table("attrition.parquet").set_index("step")["rows_lost"]["State excluded"] > 50


def test_the_run_is_quiet_and_ends_with_the_answer_even_with_nothing_to_do(sample):
    lines = sample.output.splitlines()
    assert len(lines) < 40 and max(map(len, lines[1:])) <= 100
    answer, effect = sample.path("answer.txt").read_text(), sample.json("inference.json")["search"]
    for phrase in (words.number(-effect["effect"]), "test rejects", "synthetic", "dataset=era5"):
        assert says(answer, phrase)
    idle = sample.run()
    assert sample.output.endswith(answer) and idle.endswith(answer) and "Nothing to be done" in idle
    assert "Building DAG" in sample.run("--verbose") and "Building DAG" not in sample.output


def test_every_page_and_figure_says_that_it_is_synthetic(sample):
    figures = [
        pypdf.PdfReader(path).pages[0].extract_text()
        for path in sample.path("figures").glob("*.pdf")
    ]
    tables = [path.read_text() for path in sample.path("tables").glob("*.tex")]
    assert min(len(figures), len(tables)) >= 8
    assert all(says(text, words.SYNTHETIC) for text in [*sample.pages(), *figures, *tables])


def test_python_opens_the_run_and_gets_the_same_answers(sample):
    study = heatwave_econ.load(sample.path(""))
    assert heatwave_econ.select(study.panel).feature == study.selected.feature
    again = heatwave_econ.infer(study.panel)
    assert again.search.interval == pytest.approx(study.verdict.interval)
    assert again.std_errors == pytest.approx(sample.json("inference.json")["std_errors"])
    from_table = heatwave_econ.regress(sample.table("panel.parquet"), PAPER_FEATURE)
    assert from_table.coefficient == pytest.approx(study.summary.regression.coefficient)
    with pytest.raises(heatwave_econ.InputError, match="no current robustness"):
        _ = study.robustness


@pytest.fixture
def copy(sample, tmp_path):
    return Project(shutil.copytree(sample.folder, tmp_path / "copy"))


def test_a_copy_without_the_hidden_folder_notices_an_edit_whatever_its_dates(sample, tmp_path):
    copy = Project(
        shutil.copytree(sample.folder, tmp_path / "copy", ignore=lambda *_: [".snakemake"])
    )
    assert copy.would_run() == set()
    os.utime(copy.path("growth.parquet"), (2**31, 2**31))  # as if made where the clock is ahead
    copy.run("results/sample/summary.json", panel={"lags": 0})
    assert copy.json("summary.json")["regression"]["controls"] == {}
    assert copy.would_run(panel={"lags": 0}) >= {"assess_uncertainty", *PAPER}


@pytest.mark.parametrize("flag", ["--keep-going", "--forceall", "--delete-all-output"])
def test_a_users_file_where_a_rule_writes_is_left_alone(tmp_path, flag):
    own = tmp_path / "data/sample/daily.nc"
    own.parent.mkdir(parents=True)
    own.write_text("format_version, and still the user's")
    other = {"weather": {"source": "file", "path": str(own)}, "counties": "c", "outcome": "o"}
    assert "would be lost" in Project(tmp_path).error(flag, datasets={"other": other})
    assert own.read_text().endswith("user's") and not (tmp_path / "results").exists()


def test_a_jobs_fault_is_the_last_thing_on_screen(copy):
    (copy.folder / "cpi {old}.csv").write_text("DATE,CPI\n2001-01-01,100\n")
    output = copy.run(fails=True, datasets={"sample": {"cpi": "cpi {old}.csv"}})
    assert (
        output.splitlines()[-1].startswith("Error: cpi {old}.csv") and len(output.splitlines()) < 9
    )

    copy.command = ["bash", "-c", 'ulimit -f 3000; exec "$@"', "-", *copy.command]
    message = copy.error("--force", "data/sample/daily.nc")
    assert message.startswith("Cannot write") and "has room" in message


def test_a_slip_in_the_authors_text_keeps_the_last_paper_and_says_that_it_is_old(copy):
    kept = {
        name: copy.path(name).read_bytes() for name in ("paper.pdf", "paper.tex", "report.html")
    }
    (copy.folder / "paper").mkdir()
    (copy.folder / "paper/notes.md").write_text("To do")
    before_any_job = copy.run(fails=True, panel={"lags": 0})
    assert "notes.md" in before_any_job and "sample: " not in before_any_job

    # Only the results can show this one.
    (copy.folder / "paper/notes.md").unlink()
    (copy.folder / "paper/conclusion.md").write_text("{{ summary.regression.coefficent }}")
    in_the_job = copy.run(fails=True)
    assert "conclusion.md" in in_the_job.splitlines()[-1] and "sample: write" in in_the_job
    for output in (before_any_job, in_the_job):
        assert "paper.pdf is kept from an earlier run" in output
    assert kept == {name: copy.path(name).read_bytes() for name in kept}
    assert copy.would_run() == PAPER
    copy.path("paper.tex").write_text("Mended by hand")
    assert "paper.tex was edited" in copy.error()


def test_an_edited_result_stops_even_a_forced_run_before_any_job(copy):
    copy.path("paper.tex").write_text("My own version")
    assert "paper.tex was edited" in copy.error("--forcerun", "build_panel")
    assert copy.path("paper.tex").read_text() == "My own version" and copy.would_run() == set()


def test_ctrl_c_gives_one_line_and_a_second_run_must_wait(copy):
    with copy.start("--forcerun", "assess_uncertainty") as process:
        wait_for(lambda: not copy.json("records/assess_uncertainty.json")["code"], process)
        os.killpg(process.pid, signal.SIGSTOP)
        try:
            assert "Another run is using this folder" in copy.error()
        finally:
            os.killpg(process.pid, signal.SIGINT)
            os.killpg(process.pid, signal.SIGCONT)
        output = process.communicate()[0]
    assert process.returncode and "Traceback" not in output and len(output.splitlines()) < 6
    assert output.splitlines()[-1].startswith("Stopped.")


def test_ctrl_c_while_a_job_starts_gives_no_traceback_and_a_waiting_job_costs_nothing(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        (PIPELINE / "tests/guard/sitecustomize.py").read_text()
        + "\nimport sys, time\nif '.invent_' in sys.orig_argv[-1]:"
        "\n    open('starting', 'w').close()\n    time.sleep(100)"
    )
    project = Project(tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    with project.start(cores=1) as process:
        wait_for((tmp_path / "starting").exists, process)
        before = sum(psutil.Process(process.pid).cpu_times()[:2])
        time.sleep(1)
        spent = sum(psutil.Process(process.pid).cpu_times()[:2]) - before
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate(timeout=60)[0]
    assert "Traceback" not in output and output.splitlines()[-1].startswith("Stopped.")
    assert spent < 0.05


def test_every_rule_is_listed_with_its_purpose_and_drawn_in_the_docs(sample):
    listed = dict(re.findall(r"^(\w+)(?: \((.+)\))?$", sample.run("--list-rules"), re.M))
    assert len(listed) > 40 and all(listed.values())
    assert listed["build_panel"] == "Build the panel."

    def edges(text):
        names = dict(re.findall(r"(id\d+)\[(\w+)\]", text))
        return {(names[a], names[b]) for a, b in re.findall(r"(id\d+) --> (id\d+)", text)}

    drawn = edges(sample.run("--rulegraph", "mermaid-js"))
    assert ("build_panel", "select_and_regress") in drawn
    assert drawn == edges((PIPELINE / "docs/architecture.md").read_text("utf-8"))


def test_a_dry_run_says_which_setting_changed_and_touch_accepts_it(copy):
    edit = {"selection": {"alpha": 0.3}}
    assert "summary.json is outdated: selection.alpha" in copy.run("--dry-run", **edit)
    assert copy.would_run() == set()
    summary = copy.path("summary.json").read_bytes()
    copy.run("--touch", **edit)
    assert copy.would_run(**edit) == set() and copy.path("summary.json").read_bytes() == summary
    assert copy.would_run() == ESTIMATES


def test_forcerun_remakes_a_rule_and_what_follows_it(sample):
    assert sample.would_run("--forcerun", "build_panel") == {"build_panel", *ESTIMATES}


def test_a_users_own_rule_from_the_docs_runs_on_the_results(copy):
    text = (PIPELINE / "docs/architecture.md").read_text("utf-8")
    for name, code in re.findall(r"```python\n# (Snakefile|count_rows\.py)\n(.*?)```", text, re.S):
        (copy.folder / name).write_text(code)
    copy.command = [sys.executable, "-c", "from heatwave_econ.cli import main; main()"]
    copy.command += ["run", "--snakefile", "Snakefile"]
    assert "sample: count the panel's rows" in copy.run("results/sample/rows.txt")
    assert copy.path("rows.txt").read_text() == f"{len(copy.table('panel.parquet'))} rows to 2019"
    assert copy.would_run("results/sample/rows.txt") == set()
    with (copy.folder / "count_rows.py").open("a") as script:
        script.write("# This is an edit.\n")
    assert copy.would_run("results/sample/rows.txt") == {"count_rows"}


def test_a_fresh_folder_plans_several_files_and_a_dry_run_leaves_no_results(tmp_path):
    files = [f"results/sample/{name}.json" for name in ("summary", "inference", "sources")]
    assert {"assess_uncertainty", "describe_sources"} < Project(tmp_path).would_run(*files)
    assert not (tmp_path / "results").exists()


def test_a_code_in_another_config_file_is_read_as_it_was_typed(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "dataset: 017\ndatasets: {017: {weather: {source: synthetic}}}"
    )
    assert "results/017/paper.pdf" in Project(tmp_path).run("-n", "--configfile", "mine.yaml")


def test_a_run_that_stops_short_of_the_paper_does_not_give_the_old_answer(copy):
    assert "Answer" not in copy.run("--until", "compute_growth", panel={"lags": 0})


def test_runs_share_exactly_the_work_that_is_the_same(tmp_path):
    for name in ("w.nc", "i.csv", "c.csv", "c.zip", "corn.csv"):
        (tmp_path / name).touch()
    own = {"weather": {"source": "file", "path": "w.nc"}, "cpi": "c.csv", "counties": "c.zip"}
    datasets = {"a": {**own, "income": "i.csv"}, "b": {**own, "outcome": "corn.csv"}}
    for name in "cd":  # Their addresses differ only in a query, which is never shown.
        datasets[name] = {**datasets["a"], "counties": f"http://127.0.0.1:1/c.zip?year={name}"}
    variants = {
        "no_trimming": {"panel": {"trim_percentiles": None}},
        "by_state": {"model": {"time_effects": "state_year"}},
        "days_only": {"heatwaves": {"variables": ["tmax"]}},
        "longer": {"heatwaves": {"baseline_years": 21}},
    }
    config = {"dataset": "a", "datasets": datasets, "robustness": variants, "compare": [*"bcd"]}
    planned = Project(tmp_path, config).run("--dry-run", "robustness", "compare")
    outputs = " ".join(re.findall(r"^ +output: (.*)", planned, re.M))

    def makers(file):
        return set(re.findall(rf"(?:data|results)/(?:a/robustness/)?(\w+)/{file}", outputs))

    assert makers("daily.nc") == {"a", "c", "d", "longer"}
    assert makers("heatwaves.parquet") == {*datasets, "longer", "days_only"}
    (copied,) = re.findall(r"input: (.*)\n +output: results/b/heatwaves", planned)
    assert "results/a/heatwaves.parquet" in copied
    (estimated,) = re.findall(r"input: (.*)\n +output: results/a/robustness.json", planned)
    assert "results/a/inference.json" in estimated
    assert makers("growth.parquet") == {"a", "b", "c", "d", "no_trimming"}


def test_the_targets_are_still_where_the_workflow_looks_for_them(sample):
    assert {"estimate_variants", "draw_robustness", *PAPER} < sample.would_run("robustness")


@pytest.mark.parametrize(
    ("changes", "rules"),
    [
        ({}, set()),
        ({"heatwaves": {"percentiles": [85, 95]}}, FEATURES),
        ({"selection": {"alpha": 0.3}}, ESTIMATES),
        ({"inference": {"seed": 2}}, ESTIMATES - {"select_and_regress"}),
        ({"report": {"title": "Another", "stata": True}}, {*PAPER, "write_stata"}),
        (
            {"report": {"map_day": "2011-07-01", "map_year": 2011}},
            {"extract_day", *EXHIBITS},
        ),
    ],
)
def test_an_edit_reruns_exactly_what_depends_on_it(sample, changes, rules):
    assert sample.would_run(**changes) == rules


def test_other_years_rerun_the_weather_but_not_the_outlines(sample):
    rules = sample.would_run(years={"last": 2018})
    assert rules > FEATURES | {"store_weather", "compute_growth"} and "read_outlines" not in rules


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"heatwaves": {"window_days": [4]}}, "heatwaves.window_days"),
        (
            {"datasets": {"sample": {"cpi": "absent.csv"}}},
            "datasets.sample.cpi: there is no absent.csv",
        ),
    ],
)
def test_a_bad_setting_stops_before_any_job(sample, changes, message):
    output = sample.run(fails=True, **changes)
    assert output.splitlines()[-1].startswith(f"Error: {message}") and "sample: " not in output


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel in an environment that has our dependencies, but not this checkout."""
    home = tmp_path_factory.mktemp("an install")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home],
        cwd=PIPELINE,
        check=True,
    )
    venv.create(home / "env")
    python, uv = (
        home / "env/bin/python",
        [sys.executable, "-m", "uv", "pip", "install", "--offline", "--no-cache"],
    )
    subprocess.run([*uv, "--no-deps", "--python", python, *home.glob("*.whl")], check=True)
    (packages,) = home.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(str(Path(pypdf.__file__).parents[1]))
    return home / "env/bin/heatwave-econ", packages / "heatwave_econ"


@pytest.mark.release
def test_the_wheel_gives_the_same_bytes_in_tiles_and_after_a_kill(sample, installed, tmp_path):
    command, library = installed
    share_compiled_kernels(library)
    folder = tmp_path / "my study"
    subprocess.run([command, "init", folder], check=True)
    assert (folder / "config.yaml").read_bytes() == DEFAULT_CONFIG.read_bytes()
    assert subprocess.run([command, "init", folder]).returncode == 1

    project = Project(folder, {"tiles": 2}, [command, "run"])
    with project.start(cores=1) as process:
        wait_for(lambda: list(folder.glob("data/sample/*daily.nc*")), process)
        os.killpg(process.pid, signal.SIGKILL)
    project.run(cores=1)
    ours = [
        *sample.path("tables").iterdir(),
        *map(sample.path, ["paper.pdf", "report.html", "summary.json", "inference.json"]),
    ]
    for path in ours:
        assert path.read_bytes() == project.path(path.relative_to(sample.path(""))).read_bytes(), (
            path
        )
    assert not list(folder.rglob("*.part"))

    for file, rules in [
        ("study/checks/placebo.py", ESTIMATES - {"select_and_regress"}),
        ("study/estimation_sample.py", {"build_panel", *ESTIMATES}),
    ]:
        with (library / file).open("a") as code:
            code.write("# edited\n")
        assert project.would_run() == rules


def test_without_the_extra_methods_says_how_to_install_it(sample, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        (PIPELINE / "tests/guard/sitecustomize.py").read_text()
        + "\nsys.modules.update(dict.fromkeys(['econml', 'causallearn', 'ee', "
        "'geemap']))"
    )
    bare = Project(sample.folder, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert "'.[methods]'" in bare.error("methods")
    assert PAPER_FEATURE in bare.run("--force", "results/sample/summary.json")
