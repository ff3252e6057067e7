"""The codebook's names are those that Stata gets."""

import pandas as pd
import pytest

from heatwave_econ.report.codebook import stata_names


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
