"""The codebook's names are those that Stata gets."""

import pandas as pd
import pytest
from support.monthly import world

from heatwave_econ.config.load import defaults, merged, parse_settings
from heatwave_econ.core.scope import Scope
from heatwave_econ.io.stored import write_panel, write_regions
from heatwave_econ.io.stored_levels import write_levels
from heatwave_econ.report.codebook import stata_names, write_stata
from heatwave_econ.report.results import Results


@pytest.mark.filterwarnings("error")
def test_every_column_keeps_its_listed_name_and_its_label_in_stata(tmp_path):
    long = "tmax_p92.5_w15_d6_moving_longest_growing"
    columns = ["2019_pop", "class", "_class", "_n", "n", "str8", "año", "温度", "雨量", "___7"]
    columns += ["9" * 40, f"{long}_early", f"{long}_late", "year"]
    names = stata_names(columns)
    labels = dict(zip(names, columns, strict=True))
    table = pd.DataFrame([range(len(columns))], columns=names)
    table.to_stata(tmp_path / "a.dta", write_index=False, version=118, variable_labels=labels)
    with pd.read_stata(tmp_path / "a.dta", iterator=True) as file:
        assert list(file.variable_labels().items()) == list(zip(names, columns, strict=True))
    assert (names[0], names[5], names[-1]) == ("_2019_pop", "_str8", "year")


def test_a_monthly_panel_keeps_its_months_labels_and_weights_in_stata(tmp_path):
    model = {"weights": "acres", "cluster": ["zone"]}
    panel = world(n=10, years=5).panel(**model)
    paths = {stem: tmp_path / f"{stem}.parquet" for stem in ("regions", "heatwaves", "panel")}
    write_regions(panel.regions, paths["regions"])
    write_levels(panel.levels, paths["heatwaves"])
    write_panel(panel, paths["panel"])
    settings = parse_settings(merged(defaults(), {"time": "month", "model": model}))
    results = Results(paths, settings, settings.report, None, Scope(), [])
    write_stata(results, tmp_path / "a.dta", tmp_path / "codebook.csv")
    columns = ["month", "weight_acres", "label_zone"]
    stata = pd.read_stata(tmp_path / "a.dta")[columns]
    assert stata.to_numpy().tolist() == panel.data[columns].to_numpy().tolist()
    meanings = pd.read_csv(tmp_path / "codebook.csv", index_col="column")["meaning"][columns]
    assert meanings.tolist() == ["Month of the year, from 1 to 12", "Weight: acres", "Group: zone"]
