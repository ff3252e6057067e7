"""The main regression's placebo and its other standard errors agree with pyfixest."""

import pyfixest
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.monthly import world

from heatwave_econ.config.analysis import Inference
from heatwave_econ.config.load import with_defaults
from heatwave_econ.study.estimate.checks import lead_placebo
from heatwave_econ.study.estimate.declared import estimate

INFERENCE = with_defaults(Inference, {"sign_flips": 99})


def with_lead(made):
    rows = made.frame().sort_values(["region", "year"])
    return rows.assign(lead=rows.groupby("region")["hot"].shift(-1))


@settings(max_examples=3)
@given(st.integers(0, 99), st.sampled_from([None, "acres"]))
def test_the_checks_agree_with_pyfixest(seed, weights):
    made = world(seed, time="year", years=12)
    panel, rows = made.panel(feature="hot", weights=weights or "equal"), with_lead(made)
    found = estimate(panel, None, INFERENCE)
    theirs = pyfixest.feols("outcome ~ hot | region + year", rows, weights=weights)
    for name, by in {"county": "region", "state": "parent", "year": "year"}.items():
        theirs.vcov({"CRV1": by})
        assert found.other_errors[name].interval == pytest.approx(tuple(theirs.confint().iloc[0]))

    placebo = lead_placebo(panel, found, INFERENCE)
    theirs = pyfixest.feols("outcome ~ hot + lead | region + year", rows.dropna(), weights=weights)
    assert placebo.estimate == pytest.approx(theirs.coef()["lead"])
    assert placebo.n_obs == 20 * 11


@pytest.mark.parametrize("anticipated", [0, 1])
def test_the_placebo_fails_only_if_the_outcome_moves_before_the_weather(anticipated):
    made = world(time="year", years=20)
    ahead = anticipated * with_lead(made)["lead"].fillna(0).to_numpy()
    outcome = made.outcome.assign(value=made.outcome["value"] + ahead)
    panel = made._replace(outcome=outcome).panel(feature="hot")
    assert lead_placebo(panel, estimate(panel, None, INFERENCE), INFERENCE).fails == anticipated


def test_a_panel_too_short_for_a_lead_has_no_placebo():
    panel = world(time="year", years=3).panel(feature="hot")
    assert lead_placebo(panel, estimate(panel, None, INFERENCE), INFERENCE) is None
