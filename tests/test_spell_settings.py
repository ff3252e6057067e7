import pytest

from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.spell_definitions import feature_named


def test_every_spells_name_is_read_back_as_its_feature():
    others = {"cold_percentiles": 2.5, "above": {"wet_bulb": 28}, "below": {"tmean": [-0.5, 0]}}
    measures = measures_with(heatwaves={**others, "measures": ["excess", "count_q4"]})
    assert [feature_named(name) for name in measures.catalogue.names] == measures.catalogue.features
    cold = feature_named("tmean_below_minus0.5_d3_count")
    assert (cold.group.kind, cold.unit) == ("cold_spell", "cold spell")
    assert cold.group.words == "3 or more days in a row with a mean temperature below −0.5 °C"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"percentiles": 5}, r"write cold_percentiles: \[5\]"),
        ({"cold_percentiles": 95}, "Cold days lie below it"),
        ({"percentiles": []}, "no spell is defined"),
        ({"above": {"tmax": 95}}, "no air temperature in °C"),
        ({"measures": "days_summer"}, "season 'summer' is unknown"),
        ({"baseline_period": [2010, 1981]}, "first and last"),
        ({"baseline_period": [1981, 2010], "baselines": "moving"}, "Add fixed"),
        ({"baseline_period": [1981, 2010], "percentiles": [], "above": {"tmax": 30}}, "only perc"),
    ],
    ids=str,
)
def test_settings_that_cannot_be_meant_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        measures_with(heatwaves=settings)
