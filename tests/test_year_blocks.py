"""Check the covariance, the joint test and the band that allow for dependence within years."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm, t

from heatwave_econ.stats.year_blocks import (
    covariance_by_year,
    effective_degrees_of_freedom,
    joint_p,
    simultaneous_critical,
)

PLACES = 30


def regression(seed, errors="independent", years=30, terms=2, effect=0.0):
    """Fit weather that warms at each place's own pace, where neighbours share half of all noise."""
    rng = np.random.default_rng(seed)

    def field():
        return rng.normal(size=(3, years)).repeat(PLACES // 3, 0) + rng.normal(size=(PLACES, years))

    def within(values):
        values = values - values.mean(axis=0)
        return (values - values.mean(axis=1, keepdims=True)).ravel()

    warming = rng.normal(size=(PLACES, 1)) * np.linspace(-1, 1, years)
    x = np.column_stack([within(field() + warming) for _ in range(terms)])
    noise = field()
    noise = {"independent": noise, "persistent": noise.cumsum(1), "drifting": noise + 3 * warming}
    noise["yearly slopes"] = x[:, 0].reshape(PLACES, years) * rng.normal(size=years)
    y = within(noise[errors]) + effect * x[:, 0]
    influence = np.linalg.pinv(x).T
    slopes = y @ influence
    place, year = np.indices((PLACES, years)).reshape(2, -1)
    return slopes, (influence, y - x @ slopes, place, 1990 + year)


def p_of(slopes, fit):
    return joint_p(slopes, *fit, 199, np.random.default_rng(0))


@pytest.mark.parametrize("errors", ["independent", "persistent", "drifting", "yearly slopes"])
def test_intervals_cover_and_the_joint_test_keeps_its_level(errors):
    fits = [regression(seed, errors) for seed in range(300)]
    ratios = [slopes[0] / covariance_by_year(*fit)[0, 0] ** 0.5 for slopes, fit in fits]
    assert np.mean(np.abs(ratios) > t.ppf(0.975, 29)) <= 0.08
    assert np.sqrt(np.mean(np.square(ratios))) > 0.7
    assert np.mean([p_of(*fit) <= 0.05 for fit in fits]) <= 0.08


def test_the_error_is_near_the_one_clustered_by_year_where_that_is_right():
    import statsmodels.api as sm

    ratios = []
    for seed in range(20):
        slopes, (influence, residual, place, year) = regression(seed, years=50)
        x = np.linalg.pinv(influence).T
        plain = sm.OLS(x @ slopes + residual, x).fit("pinv", "cluster", {"groups": year})
        ratios.append(np.diag(covariance_by_year(influence, residual, place, year)) / plain.bse**2)
    assert 1 < np.mean(ratios) < 1.3


def test_the_joint_test_finds_one_effect_among_more_terms_than_years():
    fits = [regression(seed, years=12, terms=14, effect=1.5) for seed in range(10)]
    assert all(p_of(*fit) <= 0.05 for fit in fits)
    assert p_of(*regression(0, years=5, effect=99)) >= 1 / 16


@settings(max_examples=10, deadline=None)
@given(st.integers(0, 999))
def test_no_result_depends_on_the_basis_the_order_of_rows_or_a_repeated_term(seed):
    rng = np.random.default_rng(seed)
    slopes, (influence, *rest) = regression(seed, terms=3, effect=0.1)
    mixing, order = rng.normal(size=(3, 4)) * [1e-6, 1, 1e6, 1], rng.permutation(len(influence))
    mixed = [values[order] for values in (influence @ mixing, *rest)]
    expected = mixing.T @ covariance_by_year(influence, *rest) @ mixing
    np.testing.assert_allclose(covariance_by_year(*mixed), expected, rtol=1e-6)
    assert p_of(slopes @ mixing, mixed) == p_of(slopes, (influence, *rest))


def test_rows_that_share_a_place_and_a_year_are_refused():
    _, (influence, residual, place, year) = regression(0)
    with pytest.raises(ValueError, match="share a place"):
        covariance_by_year(influence, residual, place // 2, year)


def test_the_band_runs_from_the_pointwise_value_to_sidaks():
    def critical(covariance, degrees_of_freedom):
        return simultaneous_critical(covariance, degrees_of_freedom, 0.05, np.random.default_rng(0))

    alike = np.outer([0, 1, -2, 3], [0, 1, -2, 3])
    assert critical(alike, 18) == pytest.approx(t.ppf(0.975, 18), rel=0.02)
    assert critical(np.eye(8), 1e6) == pytest.approx(norm.isf((1 - 0.95 ** (1 / 8)) / 2), rel=0.02)


@pytest.mark.parametrize(("hot_years", "expected"), [(19, 18), (10, 9), (1, 6)])
def test_years_without_weather_or_shocks_give_no_degrees_of_freedom(hot_years, expected):
    year = np.tile(np.arange(19), PLACES)
    always = np.random.default_rng(0).choice([-1.0, 1.0], len(year))
    seldom = always * (year < hot_years)
    assert effective_degrees_of_freedom(seldom[:, None], always, year) == expected
    assert effective_degrees_of_freedom(always[:, None], seldom, year) == expected
