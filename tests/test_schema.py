import json
import re
import runpy
import sys

import jsonschema
import pytest
import yaml

from heatwave_econ import cli
from heatwave_econ.config.load import defaults, merged, read_yaml
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.settings_group import SettingsGroup
from heatwave_econ.installation import PIPELINE
from heatwave_econ.workflow.runs import Runs

SCHEMA = json.loads((PIPELINE / "config.schema.json").read_text())
EDITOR = jsonschema.Draft202012Validator(SCHEMA)


def test_the_schema_and_the_reference_are_those_that_make_docs_writes():
    EDITOR.check_schema(SCHEMA)
    for path, text in runpy.run_path(PIPELINE / "docs/generate.py")["generated"]().items():
        assert path.read_text(encoding="utf-8") == text


def test_every_setting_is_described_in_a_sentence_and_is_in_the_reference():
    page = (PIPELINE / "docs/settings.md").read_text(encoding="utf-8")
    for group in [SCHEMA, *SCHEMA["$defs"].values()]:
        for key, entry in group.get("properties", {}).items():
            assert entry["description"].endswith("."), key
            assert entry["description"] in page, key

    def keys_of(group):
        ours = [c for c in group.__subclasses__() if c.__module__.startswith("heatwave_econ.")]
        return {*group.model_fields}.union(*map(keys_of, ours))

    assert [key for key in keys_of(SettingsGroup) if not re.search(rf"`{key}[`:]", page)] == []


def test_an_editor_accepts_the_defaults_the_examples_and_the_manual():
    files = [PIPELINE / "config.yaml", *PIPELINE.glob("examples/*.yaml")]
    configs = [read_yaml(file) for file in files]
    for page in [PIPELINE / "README.md", *PIPELINE.glob("docs/*.md")]:
        configs += map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S))
    assert [error.message for config in configs for error in EDITOR.iter_errors(config)] == []


@pytest.mark.parametrize(
    "text",
    [
        "heatwaves: {percentiles: 95, variables: tmax}",
        "model: {trends: county, time_effects: state_year, cluster: region}",
        "panel: {parents: [19, IA], trim_percentiles: null}",
        "aggregation: {weights: cropland.tif}",
        "datasets: {era5: {weather: {project: mine}, income: {line: 1}, warming: [a.nc, b.nc]}}",
        "{robustness: {no_lags: null}, indices: {gone: null}}",
    ],
)
def test_an_editor_accepts_the_short_forms_that_a_run_does(text):
    Runs(merged(defaults(), yaml.safe_load(text)))
    EDITOR.validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    "text",
    [
        "heatwave: {}",
        "model: {familly: poisson}",
        "panel: {transform: logs}",
        "inference: {level: 5}",
        "indices: {dd: {kind: degree_days, knots: [1, 2, 3]}}",
        "datasets: {era5: {weather: {source: earthengine, shift_tmax: true}}}",
        "robustness: {mine: {report: {stata: true}}}",
        "robustness: {mine: {panel: {lag: 1}}}",
        "dataset_defaults: {weather: {era6: {}}}",
    ],
)
def test_an_editor_marks_what_a_run_refuses(text):
    with pytest.raises(InputError):
        Runs(merged(defaults(), yaml.safe_load(text)))
    assert not EDITOR.is_valid(yaml.safe_load(text))


def test_init_writes_the_schema_that_the_config_names_and_keeps_one_that_is_there(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(sys, "argv", ["heatwave-econ", "schema"])
    cli.main()
    assert json.loads(capsys.readouterr().out) == SCHEMA

    cli.initialise(tmp_path)
    named = tmp_path / re.search(r"\$schema=(\S+)", (tmp_path / "config.yaml").read_text())[1]
    assert json.loads(named.read_text()) == SCHEMA

    (tmp_path / "config.yaml").unlink()
    named.write_text("mine")
    cli.initialise(tmp_path)
    assert named.read_text() == "mine"
