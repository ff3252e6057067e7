"""The examples of published results run on real files.

Ready panels must give the authors' figures. Studies of station weather must give those of a
separate implementation of the same models, since the authors had other weather.
"""

import os
import runpy

import pytest
from support.project import Project, says

from heatwave_econ.config.load import merged, read_yaml
from heatwave_econ.installation import PIPELINE

EXAMPLES = PIPELINE / "examples"
COUNTIES = "census/cb_2018_us_county_5m.zip"


def example(name, folder, **paths):
    """Make a project of an example, whose files lie at the `paths` given for their roles."""
    config = read_yaml(EXAMPLES / f"{name}.yaml")
    files = {role: {"path": str(path)} for role, path in paths.items()}
    return Project(folder, merged(config, {"datasets": {config["dataset"]: files}}))


def estimate_of(project):
    project.run(str(project.path("estimate.json").relative_to(project.folder)), cores=1)
    return project.json("estimate.json")


def named_by(variable):
    if not (path := os.environ.get(variable)):
        pytest.skip(f"{variable} is not set")
    return path


def of_terms(estimate, key, *names):
    return [estimate["terms"][name][key] for name in names]


def test_burke_hsiang_and_miguel(real, tmp_path):
    panel = real / "published/bhm2015_growth_climate.csv"
    found = estimate_of(example("burke_2015_growth", tmp_path, weather=panel, outcome=panel))
    slopes = of_terms(found, "estimate", "temp", "temp_2")
    assert slopes == pytest.approx([0.0127183, -0.0004871], abs=1e-7)
    errors = of_terms(found, "std_error_clustered", "temp", "temp_2")
    assert errors == pytest.approx([0.00374, 0.000117], rel=5e-3)
    assert found["n_obs"] == 6584


def test_dell_jones_and_olken(real, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["", str(real / "published/djo2012_climate_panel.dta")])
    runpy.run_path(str(EXAMPLES / "dell_2012_sample.py"))
    project = example("dell_2012_growth", tmp_path)
    found, terms = estimate_of(project), ("temp:poor=0", "temp:poor=1")
    rich, poor = of_terms(found, "estimate", *terms)
    assert [rich, poor - rich] == pytest.approx([0.260944, -1.65515], abs=1e-5)
    # These are pyfixest's errors, with its default correction.
    errors = of_terms(found, "std_error_clustered", *terms)
    assert errors == pytest.approx([0.29598, 0.38908], abs=1e-5)
    assert len(project.table("panel.parquet")) == 4924


def test_burke_and_emerick(real, tmp_path):
    corn = real / "crops/corn_county_yield.csv"
    files = {"counties": real / COUNTIES, "outcome": corn, "covariates": corn}
    weather = named_by("HEATWAVE_ECON_STATION_TABLE")
    project = example("burke_2016_corn", tmp_path, weather=weather, **files)
    project.run("all", "adaptation")
    long = project.json("adaptation.json")["long_difference"]["headline"]
    panel = project.json("estimate.json")["headline"]
    assert long["estimate"] == pytest.approx(-0.403, rel=0.03)
    # That value has two counties fewer. This error is pyfixest's, on the same counties as ours.
    assert long["std_error"] == pytest.approx(0.07819, abs=1e-5)
    assert panel["estimate"] == pytest.approx(-0.597, rel=0.03)
    assert panel["std_error_clustered"] == pytest.approx(0.076, rel=0.03)
    text = " ".join(project.pages())
    assert says(text, "whose centres lie east of 100°W") and says(text, "Not east of 100°W")


def test_suicides(real, tmp_path):
    files = {
        "counties": real / COUNTIES,
        "outcome": real / "monthly/suicide_rates_1968_2004.parquet",
    }
    weather = named_by("HEATWAVE_ECON_STATION_TABLE")
    project = example("burke_2018_suicide", tmp_path, weather=weather, **files)
    project.run()
    found = project.json("estimate.json")
    term = found["terms"]["temp"]
    values = [term[key] for key in ("estimate", "std_error_clustered", "std_error_by_year")]
    assert values == pytest.approx([0.00714, 0.00080, 0.00108], rel=0.03)
    assert len(project.table("panel.parquet")) == 850_308
    assert not project.path("figures/growth.pdf").exists()


def test_electricity(real, tmp_path):
    files = {
        "regions": real / "census/states.gpkg",
        "outcome": real / "monthly/eia_sales_1990_2025.csv.gz",
    }
    weather = named_by("HEATWAVE_ECON_COARSE_STATION_GRID")
    project = example("electricity", tmp_path, weather=weather, **files)
    project.run()
    slopes = of_terms(project.json("estimate.json"), "estimate", "dd_over_18", "dd_under_18")
    assert not project.json("inference.json")["other_models"]
    days_a_month = 365.25 / 12
    assert [days_a_month * slope for slope in slopes] == pytest.approx([5.5, 1.7], rel=0.03)
