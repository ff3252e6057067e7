"""Gather the study's vocabulary and its answer, which is all that the terminal needs."""

import re
from collections.abc import Collection

import numpy as np

from heatwave_econ.config.load import defaults
from heatwave_econ.core.basis import basis_of
from heatwave_econ.core.features import Feature
from heatwave_econ.core.seasons import WHOLE_YEAR
from heatwave_econ.core.time import Time
from heatwave_econ.report import labels, model_words, words
from heatwave_econ.report.amounts import is_heat
from heatwave_econ.report.facts import response
from heatwave_econ.report.results import Results

_MOST_NAMED = 3
_MOST_FALSE_ALARMS = 0.1  # A test at 5% fails if it rejects more of the placebos than this.

Facts = dict[str, object]
"""Facts are plain values and typed results, through which no template can act."""
Numbers = dict[str, str]
"""These are results as they are printed. Each is a macro in numbers.tex."""


def answer_facts(results: Results) -> tuple[Facts, Numbers]:
    summary, fit = results.summary, results.summary.regression
    # A ready table may give the study its years, which the settings then lack.
    years = {"first": int(results.levels.years[0]), "last": int(results.levels.years[-1])}
    facts = _vocabulary(results) | {
        "summary": summary,
        "settings": results.spec.model_dump(mode="json") | {"years": years},
        "chosen": about(results.feature(fit.feature)),
        "has_verdict": results.has("inference"),
    }
    numbers = {
        "n_obs": words.count(summary.n_obs),
        "n_regions": words.count(summary.n_regions),
        "n_features": words.count(len(results.candidates.features)),
        "n_definitions": words.count(len(results.candidates.groups)),
        "level": words.level(results.level),
        "confidence": words.level(1 - results.level),
        "coefficient": words.number(fit.coefficient),
        "std_error": words.number(fit.std_error),
    }
    if not results.has("inference"):
        return facts, numbers
    found, size, clusters = results.verdict, results.estimate.headline, results.estimate.clusters
    facts |= {
        "verdict": found,
        "estimate": results.estimate,
        "leading": about(results.feature(size.feature)),
        "weather_terms": _weather_terms(results),
        "other_slopes": response.other_slopes(results.estimate),
        "turning_point": response.turning_point(results.estimate),
        "marginal_effects": response.marginal_effects(results.estimate),
        "weighting": labels.weighting(found.view, results),
        "failed_placebos": _failed_placebos(results),
        "values": {v: labels.of_value(v, results) for v in results.estimate.by_values},
        "clustered_by": model_words.cluster_words(clusters, results.naming) if clusters else "",
        "is_bounded": words.is_bounded(size.interval),
        "is_detectable": not words.is_missing(found.detectable),
    }
    return facts, numbers | {
        "p": words.p_value(found.p),
        "p_is": words.p_is(found.p),
        "effect": words.number(size.estimate),
        "effect_size": words.number(abs(size.estimate)),
        "interval": words.interval(size.interval),
        "size_interval": words.interval(sorted(e * np.sign(size.estimate) for e in size.interval)),
        "interval_low": words.number(size.interval[0]),
        "interval_high": words.number(size.interval[1]),
        "detectable": words.number(found.detectable),
        "remaining": words.number(found.remaining),
        "remaining_interval": words.interval(found.remaining_interval),
        "n_searched": words.count(found.features),
        "n_plausible": words.count(len(found.plausible_definitions)),
        "n_years": words.count(found.years),
        "t": words.number(found.t),
        "critical_t": words.number(found.critical_t),
    }


def _weather_terms(results: Results) -> list[str]:
    """Name each of a few regressors, where their group's name would not say what they are."""
    found = results.estimate
    if found.group.kind not in ("degree_days", "own") or len(found.features) > _MOST_NAMED:
        return []
    *others, last = (feature.measure_words for feature in found.features)
    when = results.time.suffix(found.group.season or WHOLE_YEAR)
    return [*(other.removesuffix(when) for other in others), last]


def _failed_placebos(results: Results) -> list[str]:
    """List those that fail: the main regression's `lead`, and the published procedure's two."""
    lead, shuffle, terms = results.estimate.placebo, None, None
    if results.has_benchmark:
        shuffle, terms = results.inference.placebo, results.inference.leads_and_lags
    fails = {
        "lead": lead and lead.fails,
        "published_shuffle": shuffle and shuffle.share_significant_by_county > _MOST_FALSE_ALARMS,
        "published_lead": terms and terms.next_year.p <= results.level,
    }
    return [name for name, has_failed in fails.items() if has_failed]


def about(feature: Feature) -> dict[str, str]:
    """`measure` can follow “is”, as “the number of heatwaves” and “total rain” can."""
    article = "the " if re.match(r"\S+( power)? of ", feature.measure_words) else ""
    return {
        "name": feature.name,
        "label": feature.label,
        "measure": article + feature.measure_words,
        "unit": feature.unit,
        "group": feature.group.name,
        "definition": feature.group.words,
        "spell": labels.SPELLS.get(feature.group.kind, ""),
    }


def controls_in_words(results: Results, but: Collection[str] = ()) -> list[str]:
    """Name the covariates and the forced features. A whole group goes by its own name."""
    named = results.catalogue.only(set(results.roles.controls) - set(but))
    phrases = list(results.roles.covariates.values())
    for name, group in named.groups.items():
        members = named.members(name)
        if group.kind in labels.SPELLS:
            phrases.append(f"{labels.SPELLS[group.kind]}s of {group.words}")
        elif len(members) == len(results.catalogue.members(name)):
            highest = max(feature.power for feature in members)
            phrases.append(
                group.words + {1: "", 2: " (with its square)"}.get(highest, " (with its powers)")
            )
        else:
            phrases += [about(feature)["measure"] for feature in members]
    return phrases


def _vocabulary(results: Results) -> Facts:
    naming, outcome, candidates = results.naming, results.outcome, results.candidates
    kinds = {group.kind for group in candidates.groups.values()}
    spells = [noun for kind, noun in labels.SPELLS.items() if kind in kinds]
    unless_heat = "cold" if kinds == {"cold_spell"} else "the weather"
    if len(candidates.groups) == 1 and (basis := basis_of(candidates.features)):
        unless_heat = "rain" if basis.group.variable == "rain" else "temperature"
    if not results.has_days:
        groups = list(candidates.groups.values())
        unless_heat = groups[0].words if len(groups) == 1 else "the weather"
    title, adjective = results.report.title, naming.adjective
    if results.synthetic:  # The regions are known to be made up only in the sample.
        adjective = "synthetic" if results.summary.planted else ""
    return {
        **{key: naming[key] for key in ("unit", "units", "parent", "parents")},
        "adjective": adjective,
        "rows": results.rows,
        "outcome": outcome.name,
        "source": outcome,
        "modelled": results.modelled,
        "effect_unit": words.after_number(results.effect_unit).strip(),
        "in_unit": words.after_number(results.effect_unit),
        "is_fraction": words.unit_of_change(outcome.unit) == words.FRACTIONS,
        "in_fractions": results.effect_unit == words.FRACTIONS,
        "period": str(results.time),
        "periods": results.time.plural,
        "is_yearly": results.time is Time.YEAR,
        "has_days": results.has_days,
        "has_benchmark": results.has_benchmark,
        "by_name": results.by_name,
        "is_poisson": results.spec.model.family == "poisson",
        "weighted_by": results.weights_name,
        "weather_name": results.weather_name,
        "heat": "heat" if all(map(is_heat, candidates.features)) else unless_heat,
        "spells": spells,
        "group": labels.group_noun(candidates),
        "groups": {
            name: {
                "label": group.label,
                "words": group.words,
                "spell": labels.SPELLS.get(group.kind, ""),
            }
            for name, group in results.catalogue.groups.items()
        },
        "own_title": "" if title == defaults()["report"]["title"] else title,
        "synthetic": results.synthetic,
        "is_differenced": outcome.transform.is_differenced,
        "is_searched": results.is_searched,
        "has_rivals": len(candidates.groups) > 1,
        "is_comparable": results.is_comparable,
        "is_replication": results.is_replication,
    }
