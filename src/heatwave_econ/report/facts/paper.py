"""Gather every fact that the paper can state."""

import numpy as np

from heatwave_econ.core.model import FixedEffect
from heatwave_econ.core.quantities import stored_for
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.core.variables import VARIABLES
from heatwave_econ.report import labels, model_words, published, words
from heatwave_econ.report.amounts import (
    amount_unit,
    amounts,
    in_money,
    peak_phrase,
    peak_word,
    period_in_words,
)
from heatwave_econ.report.facts.answer import Facts, Numbers, about, answer_facts, controls_in_words
from heatwave_econ.report.results import Results
from heatwave_econ.sources.us.income import BEA
from heatwave_econ.study.results.assessment import BY_REGION

_CPI_SERIES, _CENSUS = "CPIAUCSL", "census.gov"


def every_fact(results: Results) -> tuple[Facts, Numbers]:
    facts, numbers = answer_facts(results)
    for part in (_data, _size, _checks, _optional_sections):
        more_facts, more_numbers = part(results)
        facts, numbers = facts | more_facts, numbers | more_numbers
    return facts, numbers


def _data(results: Results) -> tuple[Facts, Numbers]:
    spec, roles, scope, years = results.spec, results.roles, results.scope, results.panel_rows[YEAR]
    files = results.sources.files if results.has("sources") else []
    forced = results.catalogue.only(roles.controls)
    parents = set() if results.regions.parents is None else set(results.regions.parents)
    kinds = {group.kind for group in results.candidates.groups.values()}
    ranked = results.estimate.forms.forms if results.estimate.forms else []
    kinds |= {form.kind for form in ranked}
    effects, by = results.effects, spec.model.by
    if by in results.estimate.effects and FixedEffect((by,)) not in effects:
        effects = [*effects, FixedEffect((by,))]  # Each value was given an intercept.
    stored = stored_for(spec.quantities, results.weather.variables) if results.has_days else []
    facts = {
        "features": {feature.name: about(feature) for feature in results.catalogue.features},
        "features_measured": results.catalogue.features,
        "weather": results.weather,
        "variables": [VARIABLES[name].words for name in stored],
        "weather_years": spec.weather_years,
        "fixed_baseline": spec.fixed_baseline,
        "spans_new_year": bool(spec.lead_years),
        "kinds": sorted(kinds | {group.kind for group in forced.groups.values()}),
        "choices": sorted({key for g in results.candidates.groups.values() for key in g.choices}),
        "n_indices": sum(g.kind not in labels.SPELLS for g in results.candidates.groups.values()),
        "is_from_bea": results.outcome.publisher == BEA,
        "is_by_cpi": any(_CPI_SERIES in file.file + file.origin for file in files),
        "is_from_census": any(_CENSUS in file.origin and file.role == "counties" for file in files),
        "only_parents": scope.only,
        "region_bounds": results.regions.bounds,
        "excluded_parents": [] if scope.only else [p for p in scope.excluded if p in parents],
        "has_combined_areas": bool(results.regions.parts),
        "lags": len(roles.lags),
        "forced": controls_in_words(results),
        "held_fixed": controls_in_words(results, but=results.estimate.names),
        "exposures": list(roles.exposures.values()),
        "unmatched": results.unmatched["lacks"].value_counts().to_dict(),
        "hot_days": _hot_days(results),
        "fixed_effects": model_words.effect_names(effects, results.naming),
        "trend": model_words.trend_name(results.effects, results.naming),
        "symbols": model_words.symbols(effects, results.naming, results.time),
        "absorbed": [
            model_words.crossed(effect.by, results.naming)
            for effect in results.effects
            if YEAR in effect.by and REGION not in effect.by
        ],
        "cells_weighted_by": spec.aggregation.weights_words,
        "has_own_seasons": any(
            e.spans((REGION, *results.time.columns[1:])) for e in results.effects
        ),
        "counted_per": results.outcome.population_name if roles.population else "",
        "by_region": results.report.by_region,
        "departures": published.departures(spec),
    }
    return facts, {"first_year": str(years.min()), "last_year": str(years.max())}


def _hot_days(results: Results) -> Facts:
    """Give the nominal and the observed rate of hot days at the mildest percentile."""
    if not results.has("hot_days"):
        return {}
    table, described = results.hot_days
    nominal = {
        name: rule.percentile / 100 if rule.is_cold else 1 - rule.percentile / 100
        for name, rule in described.rules.items()
    }
    if not nominal:
        return {}
    first = max(nominal, key=nominal.__getitem__)
    rule = described.rules[first]
    alike = [name for name, other in described.rules.items() if other.percentile == rule.percentile]
    rate = float(np.nanmean(table[alike]))
    return {**rule, "nominal": nominal[first], "rate": rate}


def _size(results: Results) -> tuple[Facts, Numbers]:
    if (found := amounts(results)) is None:
        return {"cases": {}}, {}
    time, feature = results.time, results.feature(results.estimate.headline.feature)
    numbers = {"peak_year": str(time.year_of(found.peak_period))}
    for name, case in found.cases.items():
        numbers[f"{name}_weather"] = words.number(case.weather)
        for key in ("percent", "mean", "total"):
            if value := getattr(case, key):
                low, middle, high = (
                    words.number(v) if key == "percent" else in_money(results, v)
                    for v in (value.interval[0], value.estimate, value.interval[1])
                )
                numbers |= {f"{name}_{key}": middle, f"{name}_{key}_interval": f"{low} to {high}"}
    facts = {
        "cases": {name: case.mean for name, case in found.cases.items()},
        "peak": peak_word(feature),
        "peak_phrase": peak_phrase(feature, time),
        "peak_date": period_in_words(found.peak_period, time),
        "has_total": "one_more_total" in numbers,
        "amount_unit": amount_unit(results).strip(),
        "in_amount_unit": amount_unit(results),
    }
    return facts, numbers


def _checks(results: Results) -> tuple[Facts, Numbers]:
    found, group = results.inference, results.summary.group_lasso
    errors = {k: t for k, t in found.tests.items() if not words.is_missing(t.std_error)}
    largest = max(errors, key=lambda kind: errors[kind].std_error)
    pairs = results.correlations.to_numpy()
    pairs = pairs[np.triu_indices(len(pairs), 1)]
    plausible = [results.catalogue.groups[name] for name in found.search.plausible_definitions]
    every = results.candidates.groups.values()
    facts = {
        "inference": found,
        "other_errors": {
            labels.named(kind, results.naming).removeprefix("Clustered "): size
            for kind, size in results.estimate.other_errors.items()
        },
        "errors": list(errors.values()),
        "error_ratio": errors[largest].std_error / errors[BY_REGION].std_error,
        "correlation": {"median": float(np.median(pairs)), "most": float(pairs.max())}
        if len(pairs)
        else {},
        "shared_choices": [
            choice.label.lower()
            for key, choice in plausible[0].choices.items()
            if all(g.choices.get(key) == choice for g in plausible)
            and any(g.choices.get(key, choice) != choice for g in every)
        ],
    }
    numbers = {}
    if found.placebo:
        numbers["placebo_share"] = words.percent(found.placebo.share_significant_by_county)
    if group:
        numbers["entry_penalty"] = words.number(group.entry_penalty, 4)
        numbers["selection_share"] = words.percent(found.selection_frequency.get(group.definition))
    if results.is_comparable:
        numbers["published_coefficient"] = words.number(published.COEFFICIENT)
        facts["published_effect"] = published.COEFFICIENT
    return facts, numbers


def _optional_sections(results: Results) -> tuple[Facts, Numbers]:
    """Give each section's typed results by their stems, and whatever its `text.py` adds."""
    facts: Facts = {}
    numbers: Numbers = {}
    for section in results.sections:
        stems = [stem for stem, kind in section.result_classes.items() if kind]
        facts |= {stem: results.result_of(section, stem) for stem in filter(results.has, stems)}
        own_facts, own_numbers = section.template_names(results)
        facts, numbers = facts | own_facts, numbers | own_numbers
    return facts, numbers
