import re
import subprocess
import sys

import pytest
import yaml
from conftest import GUARD_LOG

from heatwave_econ.config.load import defaults, layered, merged, parse_settings
from heatwave_econ.core.errors import InputError
from heatwave_econ.installation import DEFAULT_CONFIG, PIPELINE
from heatwave_econ.sections.registry import SECTIONS
from heatwave_econ.workflow.needs import checked
from heatwave_econ.workflow.runs import Runs

OWN = {
    "weather": {"source": "file", "path": "w.nc"},
    "income": "i.csv",
    "cpi": "c.csv",
    "counties": "c.zip",
}


def plan(**changes):
    return Runs(merged(defaults(), changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"heatwaves": {"percentile": [90]}},
            "heatwaves.percentile: no such setting. Did you mean percentiles",
        ),
        ({"model": {"trend": "region"}}, "model.trend: no such setting. Did you mean trends"),
        ({"model": {"trees": 3}}, "model.trees: no such setting. Did you mean trends"),
        ({"years": {"seed": 3}}, "years.seed: no such setting. There are: first, last"),
        ({"datasets": {"mine": {**OWN, "outcome": "o.csv"}}}, "both income and outcome"),
        (
            {"datasets": {"era5": {"settings": {"panel": {"transform": "logs"}}}}},
            "datasets.era5.settings.panel.transform: input should be",
        ),
        ({"warming": {"degree": 2}}, "warming.degree: no such setting. Did you mean degrees"),
        ({"dataset_defaults": {"population": "c.csv"}}, "dataset_defaults.population: no such"),
        ({"dataset_defaults": {"weather": {"files": {}}}}, "weather.files: .* Did you mean file"),
        ({"dataset_defaults": {"outcome": "o.csv"}}, "dataset_defaults.outcome must hold"),
        ({"warming": None}, "warming is empty. Indent its settings"),
        ({"yeras": {}}, "yeras: no such setting. Did you mean years"),
        (
            {"heatwaves": {"window_days": [4]}},
            "heatwaves.window_days: 4 days have no middle day. Use 3 or 5",
        ),
        (
            {"heatwaves": {"percentiles": [0.95]}},
            "heatwaves.percentiles: 0.95 looks like a fraction.*95",
        ),
        ({"heatwaves": {"percentiles": [100]}}, "heatwaves.percentiles: 100 is out of range"),
        ({"heatwaves": {"percentiles": [90, 90]}}, "listed twice"),
        ({"heatwaves": {"percentiles": list(range(60, 99))}}, "exceed the limit of 5,000"),
        (
            {"heatwaves": {"variables": ["tavg"]}},
            "heatwaves.variables: input should be 'tmax', 'tmin'",
        ),
        ({"years": {"last": 1990}}, "years: last .1990. is before first"),
        ({"years": {"last": 2002}}, "years: a study takes 5 to"),
        ({"panel": {"trim_percentiles": [0.01, 0.99]}}, "panel.trim_percentiles: .* in percent"),
        ({"selection": {"penalty": "best"}}, "selection.penalty: use auto or a number"),
        ({"report": {"map_day": "2019-02-30"}}, "report.map_day"),
        ({"dataset": "era6"}, "dataset: 'era6' is not under datasets"),
        ({"datasets": {"a/b": OWN}}, "cannot name a folder"),
        ({"datasets": {"mine": {**OWN, "cpi": None}}}, "datasets.mine: cpi is missing"),
        ({"datasets": {"mine": {"weather": OWN["weather"]}}}, "datasets.mine: income is missing"),
        (
            {"datasets": {"era5": {"weather": {"projet": "x"}}}},
            "datasets.era5.weather.projet: .* project",
        ),
        ({"robustness": {"x": {"panel": {"lag": 1}}}}, "robustness.x.panel.lag: no such setting"),
        (
            {"robustness": {"x": {"dataset": "era5"}}},
            "robustness.x: a variant cannot change dataset",
        ),
    ],
)
def test_a_bad_setting_gets_one_line_with_its_key(changes, message):
    with pytest.raises(InputError, match=message) as error:
        plan(**changes)
    assert "\n" not in str(error.value)


def test_text_from_the_command_line_is_converted():
    settings = plan(
        years={"first": "2005"}, panel={"trim_percentiles": "null"}, model={"jackknife": "false"}
    ).settings
    assert (settings.years.first, settings.panel.trim_percentiles, settings.model.jackknife) == (
        2005,
        None,
        False,
    )


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_config_saved_by_other_editors_reads_the_same(tmp_path, encoding, newline):
    (tmp_path / "c.yaml").write_text(DEFAULT_CONFIG.read_text(), encoding, newline=newline)
    assert parse_settings(layered(tmp_path / "c.yaml", {})) == parse_settings(defaults())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"years: {first: 2001}\nyears: {last: 2018}", "line 2: years is set twice"),
        (b"years:\n\tfirst: 2001", "line 2: .*indented with spaces"),
        (b"# 35 \xb0C\n", "Save it as UTF-8"),
        (b"- sample", "key: value"),
    ],
)
def test_broken_yaml_is_named(tmp_path, text, message):
    (tmp_path / "c.yaml").write_bytes(text)
    with pytest.raises(InputError, match=message):
        layered(tmp_path / "c.yaml", {})


def test_codes_are_read_as_they_were_typed(tmp_path):
    text = "panel: {parents: [017, NO, ON, 1_2, 36], lags: 01}\nmodel: {jackknife: yes}\n"
    (tmp_path / "c.yaml").write_text(text + "report: {stata: off}\ninference: {placebos: 1_000}")
    found = parse_settings(layered(tmp_path / "c.yaml", {}))
    assert found.panel.parents == ["017", "NO", "ON", "1_2", "36"]
    assert (found.panel.lags, found.inference.placebos) == (1, 1000)
    assert (found.model.jackknife, found.report.stata) == (True, False)


def test_the_commented_settings_of_the_sections_are_their_defaults():
    lines = DEFAULT_CONFIG.read_text().partition("change them.\n")[2].partition("\n\n")[0]
    shown = yaml.safe_load(re.sub(r"(?m)^# ", "", lines))
    assert shown and shown == {name: SECTIONS[name].settings().model_dump() for name in shown}


def test_the_checkouts_config_shows_the_defaults():
    if (PIPELINE / ".git").exists():  # as committed, so that editing it breaks no test
        shown = subprocess.run(["git", "show", ":config.yaml"], cwd=PIPELINE, capture_output=True)
        assert shown.stdout == DEFAULT_CONFIG.read_bytes()


def test_an_outcome_or_regions_replace_a_shipped_datasets_income_or_counties():
    era5 = plan(datasets={"era5": {"outcome": "corn.csv"}})["era5"].dataset
    assert (era5.income, era5.outcome.path, era5.outcome.deflate) == (None, "corn.csv", False)


def test_a_dataset_has_settings_of_its_own_under_each_variant():
    runs = plan(datasets={"a": {**OWN, "settings": {"panel": {"transform": "log"}}}})
    panel = runs["a/robustness/no_lags"].settings.panel
    assert (panel.transform, panel.lags, runs["era5"].settings.panel.transform) == (
        "log",
        0,
        "growth",
    )


def test_states_are_excluded_only_from_counties_and_never_when_asked_for():
    elsewhere = {**OWN, "counties": None, "regions": "r.gpkg"}
    runs = plan(datasets={"a": elsewhere}, panel={"parents": ["ak"]})
    assert (runs["a"].scope.excluded, runs["era5"].scope.excluded) == ([], ["HI", "DC"])


def test_a_variant_or_population_file_that_is_missing_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"needs datasets\.a\.population"):
        checked(plan(datasets={"a": OWN}, aggregation={"weights": "population"})["a"])
    (tmp_path / "w.nc").touch()
    with pytest.raises(InputError, match=r"datasets\.a\.income: there is no i\.csv"):
        checked(plan(datasets={"a": OWN})["a"])


def test_the_network_guard_records_and_refuses():
    with pytest.raises(RuntimeError):
        sys.audit("socket.getaddrinfo", "not-loopback.invalid")  # the event alone; no socket
    assert "not-loopback.invalid" in GUARD_LOG.read_text()
    GUARD_LOG.unlink()
