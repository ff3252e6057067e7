"""The answer and its amounts keep the true sign, whatever the sign of the exposure."""

import numpy as np
import pytest
from support.written_study import written_study

from heatwave_econ.report.amounts import amounts
from heatwave_econ.report.headline import closing_lines

EXPOSED = {"model": {"exposures": ["farm_share"]}, "panel": {"trim_percentiles": None}}


@pytest.mark.parametrize(
    ("ends", "said"),
    [
        ((-1, 0), ["raises", "on average over counties", "is low (−0.900)"]),
        ((-1, 0.5), ["raises", "on average over counties", "it is high (0.350) it is −1."]),
        ((-1, 1), ["even the sign", "low (−0.800) the estimate is 3.", "high (0.800) it is −3."]),
    ],
)
def test_the_answer_states_the_effect_where_it_says(tmp_path, ends, said):
    results, _ = written_study(tmp_path, EXPOSED, effect=-4.0, shares=ends)
    text = " ".join(" ".join(closing_lines(results)).split())
    assert [phrase for phrase in said if phrase not in text] == []
    percent = amounts(results).cases["one_more"].percent
    assert percent.estimate == pytest.approx(-4 * np.mean(ends), abs=0.2)
