"""Give text.md its live numbers, and what it needs beyond the result."""

from heatwave_econ.core.quantities import QUANTITIES
from heatwave_econ.report import labels, words
from heatwave_econ.report.amounts import amount_unit, in_money
from heatwave_econ.report.facts.answer import Facts, Numbers
from heatwave_econ.report.results import Results
from heatwave_econ.sections.warming.result import GRID, WarmingResult


def template_names(results: Results) -> tuple[Facts, Numbers]:
    """The numbers are of the main scenario: `warming_total`, `warming_moved_total` and so on."""
    outlook = results.record(WarmingResult, "warming")
    main = outlook.main
    feature = results.feature(outlook.feature)
    cases = {s.thresholds: s for s in outlook.scenarios if s.name == main.name}
    numbers = {
        "warming_degrees": f"{abs(main.degrees):.3g}",
        "warming_usual": words.number(outlook.usual),
        "warming_beyond_record": words.percent(main.beyond_record),
    }
    for thresholds, case in cases.items():
        prefix = "warming" if thresholds == "held" else f"warming_{thresholds}"
        numbers[f"{prefix}_feature"] = words.number(outlook.usual + case.feature_change)
        for key in filter(case.get, ("percent", "mean", "total")):
            low, high, estimate = (
                words.number(value) if key == "percent" else in_money(results, value)
                for value in (*case[key].interval, case[key].estimate)
            )
            numbers[f"{prefix}_{key}_interval"] = f"{low} to {high}"
            if outlook.significant:
                numbers[f"{prefix}_{key}"] = estimate
    quantity = QUANTITIES.get(feature.group.variable)
    facts = {
        **outlook,
        "cases": cases,
        "uniform": [scenario.degrees for scenario in outlook.held if scenario.name != GRID],
        "has_grid": main.name == GRID,
        "is_bounded": words.is_bounded(main.mean.interval),
        "is_per_person": results.outcome.per_person and main.total is not None,
        "is_humid": quantity is not None and "dew_point" in quantity.made_from,
        "counts_spells": feature.group.kind in labels.SPELLS
        and feature.measure.startswith("count"),
        "has_siblings": feature.span is not None or feature.power > 1,
        "unit": amount_unit(results),
    }
    return {"warming": facts}, numbers
