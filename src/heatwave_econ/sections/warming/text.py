"""Give text.md its live numbers, and what it needs beyond the result."""

from functools import partial

from heatwave_econ.core.quantities import QUANTITIES
from heatwave_econ.report import labels, words
from heatwave_econ.report.amounts import amount_unit, in_money
from heatwave_econ.report.facts.answer import Facts, Numbers, about
from heatwave_econ.report.results import Results
from heatwave_econ.sections.warming.exhibits import stands_alone
from heatwave_econ.sections.warming.result import AMOUNTS, WarmingResult


def template_names(results: Results) -> tuple[Facts, Numbers]:
    outlook = results.record(WarmingResult, "warming")
    main, feature = outlook.main, results.feature(outlook.feature)
    features = list(map(results.feature, outlook.features))
    own = [member for member in features if member.group == feature.group]
    quantities = (QUANTITIES.get(member.group.variable) for member in features)
    facts = {
        **outlook,
        "main": main,
        "uniform": [scenario.degrees for scenario in outlook.even],
        "measure": about(feature)["measure"],
        "group": feature.group.words if len(own) > 1 else "",
        "forced": list(dict.fromkeys(m.group.words for m in features if m not in own)),
        "stands_alone": stands_alone(feature),
        "moves_anything": outlook.moves_anything,
        "is_bounded": words.is_bounded(main.mean.interval),
        "holds_zero": main.mean.interval[0] <= 0 <= main.mean.interval[1],
        "is_per_person": results.outcome.per_person and main.total is not None,
        "is_humid": any(quantity and "dew_point" in quantity.made_from for quantity in quantities),
        "has_thresholds": any("baseline" in member.group.choices for member in features),
        "counts_heatwaves": labels.SPELLS.get(feature.group.kind) == "heatwave"
        and feature.measure.startswith("count"),
        "unit": amount_unit(results),
    }
    return {"warming": facts}, _numbers(results, outlook)


def _numbers(results: Results, outlook: WarmingResult) -> Numbers:
    """All are of the main scenario. Without evidence of an effect there are only the bounds."""
    main = outlook.main
    numbers = {
        "warming_degrees": f"{abs(main.degrees):.3g}",
        "warming_usual": words.number(outlook.usual),
        "warming_feature": words.number(outlook.usual + main.feature_change),
        "warming_beyond_record": words.percent(main.beyond_record),
    }
    if main.local_degrees:
        numbers["warming_models"] = words.count(len(main.local_degrees))
    if main.global_degrees is not None:
        numbers["warming_global_degrees"] = f"{abs(main.global_degrees):.3g}"
    if main.is_ensemble:
        local = main.local_degrees.values()
        numbers["warming_degrees_range"] = words.interval((min(local), max(local)))
        numbers["warming_climate_share"] = words.percent(main.mean.climate_share)
    for key in filter(main.get, AMOUNTS):
        write = words.number if key == "percent" else partial(in_money, results)
        pairs = ["interval", "estimate_interval"] if main.is_ensemble else ["interval"]
        if outlook.significant:
            numbers[f"warming_{key}"] = write(main[key].estimate)
            if main.is_ensemble:
                pairs.append("climate_range")
        for pair in pairs:
            numbers[f"warming_{key}_{pair}"] = " to ".join(map(write, main[key][pair]))
    return numbers
