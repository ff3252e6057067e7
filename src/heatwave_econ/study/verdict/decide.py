"""Reach the verdict on a panel: the test says whether and which, and the estimate how much."""

from itertools import compress

import numpy as np

from heatwave_econ.config.analysis import Inference
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.panel import Panel
from heatwave_econ.study.estimate.declared import estimate
from heatwave_econ.study.estimate.dynamics import dynamics
from heatwave_econ.study.results.estimate import MainEstimate
from heatwave_econ.study.results.verdict import Lead, Significance, Verdict, View
from heatwave_econ.study.verdict.confidence_set import best_fit, confidence_set
from heatwave_econ.study.verdict.gls import GLS, Contrast, contrasts, every_view
from heatwave_econ.study.verdict.panel_arrays import panel_arrays
from heatwave_econ.study.verdict.sign_flip_test import SignFlipTest, detectable, sign_flip_test
from heatwave_econ.study.verdict.slopes import Slope, view_slope

_TEST, _DYNAMICS = 0, 7  # These number the streams of the seed.
_REMAINING_AFTER = 2  # `Verdict.remaining` is the response after this many periods.


def find_lead(panel: Panel, settings: Inference) -> Lead:
    """Run the test alone, for what the estimate needs of it."""
    fits, test = run_test(panel, settings)
    return _lead(test, _leader(test, fits, settings.level)[2], settings.level)


def find_significance(panel: Panel, settings: Inference) -> Significance:
    """Run the test alone, unless the model names a response, whose feature is the estimate's."""
    if panel.model.response:
        return Significance(**verdict(panel, settings))
    fits, test = run_test(panel, settings)
    lead = _lead(test, _leader(test, fits, settings.level)[2], settings.level)
    return Significance(
        p=test.p.min(),
        significant=lead.significant,
        feature=lead.feature,
        t=test.statistic.max(),
        can_reject=test.smallest_p <= settings.level,
    )


def run_test(panel: Panel, settings: Inference) -> tuple[list[GLS], SignFlipTest]:
    """Test the candidates, `model.feature` alone or `model.response` jointly, in every view."""
    if not panel.candidates:
        raise InputError("model.controls holds every feature, which leaves none to test.")
    fits, rng = every_view(panel_arrays(panel)), np.random.default_rng([settings.seed, _TEST])
    jointly = panel.model.response is not None
    return fits, sign_flip_test(fits, panel.candidates, settings.sign_flips, rng, jointly=jointly)


def verdict(panel: Panel, settings: Inference) -> Verdict:
    return decide(panel, settings)[0]


def decide(panel: Panel, settings: Inference) -> tuple[Verdict, MainEstimate]:
    """Return the verdict, and the estimate from which it takes its sizes."""
    fits, test = run_test(panel, settings)
    level, arrays = settings.level, fits[0].arrays
    leading, contrast, winner = _leader(test, fits, level)
    lead = _lead(test, winner, level)

    features = [test.features[t.max(axis=0).argmax()] for t in test.t]
    features[leading] = winner
    strongest = [contrasts(arrays)[statistic.argmax()] for statistic in test.statistic]
    slopes = [view_slope(gls, features[k], strongest[k].part) for k, gls in enumerate(fits)]
    views = [
        _view(test, k, gls, features[k], strongest[k], slopes[k], level)
        for k, gls in enumerate(fits)
    ]

    groups: dict[str, list[str]] = {}
    for name in test.features:
        groups.setdefault(panel.feature(name).group.name, []).append(name)
    if lead.significant:
        plausible = confidence_set(fits[leading], contrast, winner, groups, lead.critical)
    else:  # With no effect, every definition is as good as any other.
        plausible = sorted(groups, key=lambda group: winner not in groups[group])

    found = estimate(panel, lead, settings)
    feature = found.headline.feature if panel.model.response else winner
    smallest = min(
        views[k].detectable
        if features[k] == feature
        else detectable(test, fits[k], feature, slopes[k].residual, level)
        for k in range(len(fits))
        if views[k].exposure == views[leading].exposure
    )
    del fits, slopes  # The views hold as much memory as the dynamic response will need.
    response = dynamics(panel, found, np.random.default_rng([settings.seed, _DYNAMICS]))
    later = response.steps[_REMAINING_AFTER] if response.horizon >= _REMAINING_AFTER else None
    reached = Verdict(
        p=test.p.min(),
        significant=lead.significant,
        feature=feature,
        response=panel.model.response,
        effect=found.headline.estimate,
        interval=found.headline.interval,
        effect_of=found.headline.words,
        detectable=smallest,
        view=views[leading],
        views=views,
        persistence=response.persistence,
        dynamics=response,
        remaining=later.effect if later else np.nan,
        remaining_interval=later.interval if later else (-np.inf, np.inf),
        plausible_definitions=plausible,
        definitions=len(groups),
        level=level,
        t=test.statistic.max(),
        critical_t=test.critical(test.flipped, level),
        interval_critical=lead.critical,
        features=len(test.features),
        years=len(arrays.timeline.years),
        time=panel.time,
        rows=int(np.count_nonzero(arrays.weight)),
        can_reject=test.smallest_p <= level,
        uses_neighbours=arrays.points is not None,
        max_t_p=dict(zip(test.features, test.feature_p.min(axis=(0, 1)), strict=True)),
    )
    return reached, found


def _lead(test: SignFlipTest, feature: str, level: float) -> Lead:
    return Lead(feature, test.critical(test.normal, level), bool(test.p.min() <= level))


def _leader(test: SignFlipTest, fits: list[GLS], level: float) -> tuple[int, Contrast, str]:
    """Return the view and contrast of the largest statistic, and the feature with the largest t.

    If several are significant under its weights and contrast, take the one that fits best.
    """
    view, contrast = map(int, np.unravel_index(test.statistic.argmax(), test.statistic.shape))
    significant = [
        list(compress(test.features, p <= level)) if gls.weights == fits[view].weights else []
        for gls, p in zip(fits, test.feature_p[:, contrast], strict=True)
    ]
    strongest = contrasts(fits[0].arrays)[contrast]
    if not any(significant):
        return view, strongest, test.features[test.t[view, contrast].argmax()]
    view, winner = best_fit(fits, strongest, significant)
    return view, strongest, winner


def _view(
    test: SignFlipTest,
    view: int,
    gls: GLS,
    feature: str,
    contrast: Contrast,
    slope: Slope,
    level: float,
) -> View:
    t, p = test.statistic[view].max(), test.p[view].min()
    critical = test.critical(test.normal, level)
    if p > level and t > 0 and slope.error > 0:
        # Never rule out what the test does not reject: reach as far as the effect falls short.
        shortfall = max(test.critical(test.flipped, level) / t, 1)
        critical = max(critical, abs(slope.value) / slope.error * shortfall)
    return View(
        weights=gls.weights,
        exposure=gls.exposure,
        exposure_at=gls.exposure_at,
        exposure_mean=gls.exposure_mean,
        exposure_changes_sign=gls.exposure_changes_sign,
        regions=int(gls.weight.any(axis=1).sum()),
        feature=feature,
        contrast=contrast.kind,
        weather_lag=contrast.part.lag,
        by_value=contrast.part.by_value,
        t=t,
        p=p,
        effect=slope.value,
        std_error=slope.error,
        interval=slope.interval(critical),
        detectable=detectable(test, gls, feature, slope.residual, level),
    )
