"""Reach the verdict on a panel: run the test, and describe the feature that leads it."""

from itertools import compress

import numpy as np
from scipy.special import stdtrit

from heatwave_econ.config.analysis import Inference
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.panel import Panel
from heatwave_econ.study.results.verdict import Persistence, Verdict, View
from heatwave_econ.study.verdict.confidence_set import best_fit, confidence_set
from heatwave_econ.study.verdict.gls import CONTRASTS, GLS, Contrast, every_view
from heatwave_econ.study.verdict.impulse_response import ImpulseResponse, impulse_response
from heatwave_econ.study.verdict.panel_arrays import panel_arrays
from heatwave_econ.study.verdict.sign_flip_test import SignFlipTest, detectable, sign_flip_test


def verdict(panel: Panel, settings: Inference) -> Verdict:
    """Test all of the panel's candidates, or `model.feature` alone, through every view."""
    if not panel.candidates:
        raise InputError("model.controls holds every feature, which leaves none to test.")
    level, arrays = settings.level, panel_arrays(panel)
    fits = every_view(arrays)
    rng = np.random.default_rng([settings.seed, 0])
    test = sign_flip_test(fits, panel.candidates, settings.sign_flips, rng)
    p, years = test.p.min(), len(arrays.years)
    lead, contrast, winner = _leader(test, fits, level)

    features = [test.features[t.max(axis=0).argmax()] for t in test.t]
    features[lead] = winner
    responses = [impulse_response(gls, name) for gls, name in zip(fits, features, strict=True)]
    views = [_view(test, k, fits[k], features[k], responses[k], level) for k in range(len(fits))]
    leading, response, critical = views[lead], responses[lead], test.critical(test.normal, level)

    groups: dict[str, list[str]] = {}
    for name in test.features:
        groups.setdefault(panel.feature(name).group.name, []).append(name)
    if p <= level:
        plausible = confidence_set(fits[lead], contrast, winner, groups, critical)
        persistence = _persistence(response, stdtrit(years - 1, 1 - level / 2))
    else:  # With no effect, every definition is as good as any other.
        plausible, persistence = sorted(groups, key=lambda g: winner not in groups[g]), "unclear"

    return Verdict(
        p=p,
        significant=p <= level,
        feature=winner,
        effect=leading.effect,
        interval=leading.interval,
        detectable=min(
            view.detectable
            if view.feature == winner
            else detectable(test, gls, winner, fitted.residual, level)
            for view, gls, fitted in zip(views, fits, responses, strict=True)
            if view.exposure == leading.exposure
        ),
        view=leading,
        views=views,
        persistence=persistence,
        remaining=response.remaining.value,
        remaining_interval=response.remaining.interval(critical),
        plausible_definitions=plausible,
        definitions=len(groups),
        level=level,
        t=test.t.max(),
        critical_t=test.critical(test.flipped, level),
        interval_critical=critical,
        features=len(test.features),
        years=years,
        rows=int(np.count_nonzero(arrays.weight)),
        can_reject=test.smallest_p <= level,
        uses_neighbours=arrays.points is not None,
        max_t_p=dict(zip(test.features, test.feature_p.min(axis=(0, 1)), strict=True)),
    )


def _leader(test: SignFlipTest, fits: list[GLS], level: float) -> tuple[int, Contrast, str]:
    """Return the view, contrast and feature of the largest t.

    If several are significant under its weights and contrast, take the one that fits best.
    """
    view, contrast, feature = map(int, np.unravel_index(test.t.argmax(), test.t.shape))
    if test.p.min() > level:
        return view, CONTRASTS[contrast], test.features[feature]
    significant = [
        list(compress(test.features, p <= level)) if gls.weights == fits[view].weights else []
        for gls, p in zip(fits, test.feature_p[:, contrast], strict=True)
    ]
    view, winner = best_fit(fits, CONTRASTS[contrast], significant)
    return view, CONTRASTS[contrast], winner


def _view(
    test: SignFlipTest, view: int, gls: GLS, feature: str, response: ImpulseResponse, level: float
) -> View:
    t, p, effect = test.t[view].max(), test.p[view].min(), response.same_year
    critical = test.critical(test.normal, level)
    if p > level and t > 0 and effect.error > 0:
        # Never rule out what the test does not reject: reach as far as the effect falls short.
        shortfall = max(test.critical(test.flipped, level) / t, 1)
        critical = max(critical, abs(effect.value) / effect.error * shortfall)
    return View(
        weights=gls.weights,
        exposure=gls.exposure,
        exposure_at=gls.exposure_at,
        exposure_mean=gls.exposure_mean,
        exposure_changes_sign=gls.exposure_changes_sign,
        regions=gls.weight.any(axis=1).sum(),
        feature=feature,
        contrast=CONTRASTS[test.t[view].max(axis=1).argmax()],
        t=t,
        p=p,
        effect=effect.value,
        std_error=effect.error,
        interval=effect.interval(critical),
        detectable=detectable(test, gls, feature, response.residual, level),
    )


def _persistence(response: ImpulseResponse, critical: float) -> Persistence:
    """Classify the effect as transitory (`passes`), persistent (`lasts`) or both (`fades`).

    A part counts if it differs significantly from zero.
    """
    sign = np.sign(response.same_year.value)
    remains, is_made_up = (
        part.exceeds(critical, sign) for part in (response.remaining, response.recovered)
    )
    if remains == is_made_up:
        return "fades" if remains else "unclear"
    return "lasts" if remains else "passes"
