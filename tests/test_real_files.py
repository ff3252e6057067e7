"""The study on real public files, against values from a separate implementation of the method."""

import os

import numpy as np
import pandas as pd
import pytest
from support.project import Project

import heatwave_econ
from heatwave_econ.core.features import PAPER_FEATURE
from heatwave_econ.sources.us import nclimgrid
from heatwave_econ.sources.us.codes import COMBINED_AREAS

INCOME, CPI = "bea/CAINC1__ALL_AREAS_1969_2021.csv", "cpi/CPIAUCSL_DATE_2023-11.csv"
COUNTIES = "census/cb_2018_us_county_5m.zip"


def stations(real, folder, weather):
    paths = {"income": str(real / INCOME), "cpi": str(real / CPI), "counties": str(real / COUNTIES)}
    dataset = {"weather": {"source": "file", "path": weather}, **paths}
    return Project(folder, {"dataset": "stations", "datasets": {"stations": dataset}})


def test_the_income_panel_has_the_reference_values(real, tmp_path):
    project = stations(real, tmp_path, __file__)
    project.run("results/stations/growth.parquet")
    growth, areas = project.table("growth.parquet"), project.table("regions.parquet")
    assert growth["growth"].agg(["count", "mean", "std"]).round(3).tolist() == [65345, 1.364, 5.312]

    heat = areas[["fips"]].merge(pd.DataFrame({"year": range(2000, 2020)}), "cross")
    heat[PAPER_FEATURE] = np.random.default_rng(0).random(len(heat))
    panel = heatwave_econ.build_panel(growth[["fips", "year", "level"]], heat)
    assert (len(panel), panel.n_regions) == (55632, 3079)
    assert heatwave_econ.regress(panel, PAPER_FEATURE)["n_obs"] == 55626
    assert panel.tidy().query("fips == '08014'")["year"].min() == 2005  # Broomfield starts in 2002.


def test_code_tables_match_the_publishers(real):
    combined = pd.read_csv(real / "census/bea_to_census_crosswalk.csv", dtype=str).query(
        "years == 'all'"
    )
    assert combined.groupby("bea_fips")["census_fips"].agg(tuple).to_dict() == COMBINED_AREAS
    states = pd.read_csv(real / "formats/ncei_state_to_fips.csv", dtype=str)
    assert states.set_index("ncei_state")["fips_state"].to_dict() == nclimgrid.STATE_FIPS


@pytest.mark.skipif("HEATWAVE_ECON_STATION_GRID" not in os.environ, reason="needs the 3 GB grid")
def test_the_full_size_study_has_the_reference_values(real, tmp_path):
    project = stations(real, tmp_path, os.environ["HEATWAVE_ECON_STATION_GRID"])
    project.run(cores=8)
    summary, inference = project.json("summary.json"), project.json("inference.json")
    assert np.round(summary["cut_offs"], 3).tolist() == [-14.542, 18.607]
    assert (summary["n_obs"], summary["n_counties"]) == (55632, 3079)
    heat = (
        project.table("heatwaves.parquet")
        .query("fips != '11001'")
        .groupby("year")[PAPER_FEATURE]
        .mean()
    )
    assert [heat.mean(), heat[2012]] == pytest.approx([0.3813, 1.0810], abs=5e-5)
    entries = dict(list(summary["group_lasso"]["entries"].items())[:3])
    assert entries == pytest.approx(
        {"lags": 0.147, "tmax_p90_w5_d3_fixed": 0.03857, "tmax_p90_w15_d3_fixed": 0.0359}, rel=2e-3
    )
    sparse, paper = summary["sparse_group_lasso"], summary["paper_feature"]
    assert (sparse["feature"], len(sparse["features_entering"])) == (
        "tmax_p90_w15_d3_fixed_count",
        8,
    )
    found = [
        sparse["entry_penalty"],
        *(
            fit["coefficient"]
            for fit in (summary["regression"], paper, *paper["controls"].values())
        ),
        *(
            part["std_errors"][by]
            for part in (inference, inference["paper_feature"])
            for by in ("county", "state", "year")
        ),
    ]
    expected = [
        0.04047,
        -0.03225,
        -0.04845,
        -0.10483,
        -0.02539,
        0.00533,
        0.01503,
        0.02625,
        0.01637,
        0.04245,
        0.08343,
    ]
    assert found == pytest.approx(expected, abs=5e-6)
    conley = [inference["paper_feature"]["std_errors"][f"conley_{km}km"] for km in (250, 500, 1000)]
    assert conley == pytest.approx([0.0354, 0.0471, 0.0573], abs=5e-5)
    assert (
        project.path("paper.pdf").stat().st_size < 10e6
        and project.path("report.html").stat().st_size < 10e6
    )
