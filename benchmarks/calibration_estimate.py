"""Measure the estimate's bias and coverage on real features with planted effects."""

from dataclasses import replace

import numpy as np
import pandas as pd
from common import header, row
from draws import LEVEL, PUBLISHED_EFFECT, REAL, covers, draws, rate, with_effect
from worlds import LAGS, anomalies, planted

from heatwave_econ.core.basis import basis_of
from heatwave_econ.core.features import PAPER_FEATURE
from heatwave_econ.sections.adaptation.splits import by_climate, by_period
from heatwave_econ.sections.warming.estimate import warming_amounts
from heatwave_econ.study.estimate.valuation import Valuation

SPELL, HARM, CROP_EFFECT = "tmax_p90_w15_d3_fixed_days_growing", "dd_over_29", -1.3
LEADING_SPELL = "tmax_p90_w15_d3_moving_days_q3"
ERROR_SHARE, ERROR_KM = 0.1, 500
DAILY_EFFECTS = {"dd": [0.03, -0.43], "bins": [-0.3, -0.3, -0.1, -0.1, 0.25, -0.2, -0.7, -1.0]}
"""These are about the sizes that corn has."""
MODELS = (0.7, 1.0, 1.3)
"""Three climate models scale one pattern of warming by these."""


def in_level(outcome, effect):
    """Add `[region, year of weather]` to an outcome in levels."""
    return outcome + np.pad(effect[:, 1:], [(0, 0), (LAGS, 0)])


def kinds_of_weather(worlds):
    """The effect is about the real one of the heatwave feature that leads for corn."""
    five_kinds(worlds.yields, LEADING_SPELL, draws_with_errors=1500)


def kinds_with_a_large_effect(worlds):
    """This feature varies half as much again, so a bias of a tenth is more standard errors."""
    five_kinds(worlds.crop.thinned(2), SPELL)


def five_kinds(world, spell, draws_with_errors=300):
    """The weather that we see is exact, or has errors, or is only a proxy of what does the harm."""
    world = world.within(years=20, features=[spell, HARM])
    heat, harm = (anomalies(world.panel.levels.map(name)) for name in (spell, HARM))
    smoothing = np.linalg.cholesky(np.exp(-world.km / ERROR_KM) + 1e-9 * np.eye(len(heat)))
    volatility = world.residuals.std(axis=1, keepdims=True)
    rng = np.random.default_rng(0)

    def harmed(of=spell, scale=1.0, mixing=None):
        def change(outcome, levels):
            outcome = in_level(outcome, CROP_EFFECT * scale * levels.map(of))
            if mixing is not None:  # Each draw has its own copy of the weather.
                error = anomalies(mixing @ rng.normal(size=heat.shape))
                levels.map(spell)[:] += error * np.sqrt(ERROR_SHARE * heat.var() / error.var())
            return outcome

        return change

    header(f"Kinds of weather, {spell}", "Weather", "Regions", "Draws", "Mean ÷ truth", "Covered")
    for label, change in {
        "Exact": harmed(),
        "With independent errors": harmed(mixing=np.eye(len(heat))),
        "With smooth errors": harmed(mixing=smoothing),
        "A proxy for degree days": harmed(HARM, (heat**2).sum() / (heat * harm).sum()),
        "An effect that grows with volatility": harmed(scale=volatility / volatility.mean()),
    }.items():
        count = draws_with_errors if label.endswith("errors") else 300
        drawn = draws(label, world, REAL, count, change, model={"feature": spell})
        found = [d.estimate.headline for d in drawn]
        ratios = np.array([size.estimate for size in found]) / CROP_EFFECT
        mean = f"{ratios.mean():.3f} ± {ratios.std() / np.sqrt(len(found)):.3f}"
        covered = rate([covers(size.interval, CROP_EFFECT) for size in found])
        row(label, len(heat), len(found), mean, covered)


def true_slopes(world, group):
    """Give a smooth group the slopes that come nearest to the degree days' effect."""
    if group in DAILY_EFFECTS:
        return np.array(DAILY_EFFECTS[group])
    levels, names = world.panel.levels, world.panel.catalogue.named
    own, days = ([anomalies(levels.map(n)).ravel() for n in names(g)] for g in (group, "dd"))
    lengths = np.linalg.norm(own, axis=1)
    target = np.transpose(days) @ DAILY_EFFECTS["dd"]
    return np.linalg.lstsq(np.transpose(own) / lengths, target)[0] / lengths


def with_response(slopes):
    def change(outcome, levels):
        return in_level(outcome, np.tensordot(slopes, levels.take(levels.catalogue.names), 1))

    return change


def holds_curve(found, slopes):
    curve, basis = found.curve.tidy(), basis_of(found.features)
    truth = (basis.at(curve["x"]) - basis.at(found.curve.reference)) @ slopes
    return ((curve["band_low"] - 1e-9 <= truth) & (truth <= curve["band_high"] + 1e-9)).all()


def warmer(world, group):
    """Return each region's change in a group's features, from its mean to its warmest years."""
    levels, names = world.panel.levels, world.panel.catalogue.named
    warmest = np.argsort(np.nan_to_num(levels.take(names("dd")).sum(axis=0)))[:, -3:]
    change = {
        name: np.nanmean(np.take_along_axis(levels.map(name), warmest, 1), axis=1)
        - np.nanmean(levels.map(name), axis=1)
        for name in names(group)
    }
    return pd.DataFrame(change, world.ids).fillna(0)


def curves_and_warming(worlds):
    columns = ["Band holds the curve", "Warming, one model", "Warming, three models"]
    header("Bands and warming", "Form", "Noise", "Regions", "Years", "Draws", *columns)
    crop = worlds.crop.thinned(5)
    for group, noise, world in [
        ("bins", REAL, crop.within(years=20)),
        ("bins", "mixture", crop),
        ("dd", "mixture", crop.within(years=20)),
        ("poly", REAL, crop.within(years=12)),
        ("spl", "field", crop.within(years=20)),
    ]:
        slopes, shift = true_slopes(world, group), warmer(world, group)
        prices = Valuation(None, shift[[]], world.years, np.ones(len(shift)), None, True)
        ensembles = {"": shift}, {str(scale): scale * shift for scale in MODELS}
        held, change, model = [], with_response(slopes), {"response": group}
        for d in draws(f"{group} {noise}", world.only(group), noise, 200, change, model=model):
            held.append([holds_curve(d.estimate, slopes)])
            for changes in ensembles:
                true_change = [*changes.values()][d.rng.integers(len(changes))]
                truth = 100 * np.expm1(true_change @ slopes / 100).mean()
                amounts = warming_amounts(replace(prices, estimate=d.estimate), changes)
                held[-1].append(covers(amounts["region_percent"].interval, truth))
        row(group, noise, len(shift), len(world.years), len(held), *map(rate, np.transpose(held)))


def holds_path(dynamics, path):
    return all(covers(step.band, true) for step, true in zip(dynamics.steps, path, strict=False))


def true_path(kind, effect):
    """Return the response of the level to one year's weather, as `planted` makes it."""
    pulse = np.zeros((1, 40))
    pulse[0, 1] = 1
    pulse[0, -1] = -1  # This keeps the mean at zero.
    return effect * planted(pulse, kind)[0, LAGS:].cumsum()


def dynamic_responses(worlds):
    columns = ["Draws", "Mean ÷ truth", "Band holds the path", "Said to be"]
    header("The dynamic response", "Effect", "Noise", "Regions", "Years", *columns)
    income = worlds.short.within(features=[PAPER_FEATURE]).thinned(4)
    crop = worlds.crop.thinned(5).within(features=[SPELL])

    def in_the_year(outcome, levels):
        return in_level(outcome, CROP_EFFECT * levels.map(SPELL))

    for label, world, noise, change, path in [
        ("-1, transitory", income, REAL, with_effect(-1), true_path("passes", -1)),
        ("-1, persistent", income, REAL, with_effect(-1, "lasts"), true_path("lasts", -1)),
        ("-1, through growth's lags", income, "mixture", with_effect(-1, "published"),
         true_path("published", -1)),
        ("-1.3, on log yields", crop, "mixture", in_the_year, true_path("passes", CROP_EFFECT)),
    ]:  # fmt: skip
        found = [d.dynamics for d in draws(label, world, noise, 200, change)]
        said = pd.Series([d.persistence for d in found]).value_counts(normalize=True)
        row(
            label,
            noise,
            len(world.ids),
            len(world.years),
            len(found),
            np.mean([d.steps[0].effect for d in found]) / path[0],
            rate([holds_path(d, path) for d in found]),
            ", ".join(f"{word} {share:.0%}" for word, share in said.items()),
        )


def labels_at_low_power(worlds):
    columns = ["Draws", "Rejects", "Then named rightly", "Then named wrongly"]
    header("Persistence at low power", "Effect", "Search", *columns)
    few = worlds.short.thinned(8)
    named = few.within(features=[PAPER_FEATURE])
    for kind, effect, world in [
        ("passes", PUBLISHED_EFFECT, named),
        ("lasts", 1.5 * PUBLISHED_EFFECT, named),
        ("passes", 2 * PUBLISHED_EFFECT, few),
    ]:
        label, count = f"{effect:.3g}, {kind}", 400
        drawn = draws(label, world, REAL, count, with_effect(effect, kind))
        said = np.array([d.dynamics.persistence for d in drawn if d.lead.significant])
        rejects = rate(np.arange(count) < len(said))
        wrong = rate((said != kind) & (said != "unclear"))
        row(label, "yes" if world is few else "no", count, rejects, rate(said == kind), wrong)


def tests_of_equality(worlds):
    columns = ["Periods", "Periods, all terms", "Climates", "Climates, all terms"]
    header("False findings of adaptation", "Design", "Noise", "Regions", "Years", "Draws", *columns)
    crop, growth = worlds.crop.thinned(5), worlds.crop_weather_on_growth.thinned(7)
    drift = growth.drift("dd", is_smooth=False)
    for label, world, group, noise, count, change in [
        ("Degree days, log yields", crop, "dd", "mixture", 200, None),
        ("Bins, log yields", crop.within(years=20), "bins", REAL, 1000, None),
        ("Degree days, drifting growth", growth, "dd", "field", 200, lambda y, _: y + drift),
    ]:
        usual, p = world.panel.levels.of("dd_10_29").mean(axis=1), []
        change = change or with_response(true_slopes(world, group))
        for d in draws(label, world.only(group), noise, count, change, model={"response": group}):
            panel, main = d.untrimmed, d.estimate
            splits = (
                by_period(panel, main, 2, d.inference),
                by_climate(panel, main, usual, 3, d.inference),
            )
            p.append([value for split in splits for value in (split.p_equal, split.p_equal_terms)])
        rates = map(rate, np.transpose(p) <= LEVEL)
        row(label, noise, len(world.ids), len(world.years), len(p), *rates)


TABLES = [
    kinds_of_weather,
    kinds_with_a_large_effect,
    curves_and_warming,
    dynamic_responses,
    labels_at_low_power,
    tests_of_equality,
]
