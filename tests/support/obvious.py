"""Compute features the obvious way: one quantile for each day, one loop for each run."""

import warnings
from itertools import groupby, pairwise

import numpy as np

QUARTERS = {"": (1, 12), "q1": (1, 3), "q2": (4, 6), "q3": (7, 9), "q4": (10, 12)}


def in_season(dates, year, first, last):
    if first <= last:
        return (dates.year == year) & (dates.month >= first) & (dates.month <= last)
    before = (dates.year == year - 1) & (dates.month >= first)
    return before | ((dates.year == year) & (dates.month <= last))


def rows(dates, years, months, time):
    """Yield each row's days that are measured, and those in which a gap counts."""
    for year in years:
        if time == "year":
            yield (in_season(dates, year, *months),) * 2
            continue
        inside = in_season(dates, year, *months) | in_season(dates, year + 1, *months)
        numbers = getattr(dates, time)
        for number in np.unique(numbers):
            own = (dates.year == year) & (numbers == number)
            yield own & inside, own


def is_spoilt(is_missing, allowed, time):
    """Tell whether `[day, ...]` lacks too many days, or all."""
    allowed = min(allowed, {"year": 180, "quarter": 45, "month": 15}[time])
    return (is_missing.sum(axis=0) > allowed) | is_missing.all(axis=0)


def thresholds(values, dates, year, spell, baseline, settings):
    """Return the temperature and threshold of each day of `year`, as `[day, place]`."""
    is_leap_day = (dates.month == 2) & (dates.day == 29)
    base = values[dates.year.isin(baseline) & ~is_leap_day].astype(float)
    base, window = base.reshape(len(baseline), 365, -1), spell.window_days
    today, calendar_day = values[dates.year == year].astype(float), np.arange(365)
    if len(today) == 366:
        calendar_day = np.insert(calendar_day, 59, 58)
    with warnings.catch_warnings(action="ignore"):
        if settings.remove_seasonal_cycle:
            cycle = np.nanmean(base, axis=0)
            base, today = base - cycle, today - cycle[calendar_day]
        around = (np.arange(365)[:, None] + np.arange(window) - window // 2) % 365
        samples = np.moveaxis(base[:, around], 0, 1).reshape(365, -1, base.shape[2])
        method = {7: "linear", 8: "median_unbiased"}[settings.quantile_type]
        quantile = np.nanquantile if np.isnan(samples).any() else np.quantile
        threshold = quantile(samples, spell.percentile / 100, axis=1, method=method)
    threshold[5 * np.isfinite(samples).sum(axis=1) < 4 * samples.shape[1]] = np.nan
    return today, threshold[calendar_day]


def features(values, dates, measures):
    """Measure the spells of one variable, as {feature: [period, place]}."""
    settings, first, last = measures.heatwaves, measures.years.first, measures.years.last
    seasons = {**QUARTERS, **measures.seasons}
    periods = {name: name.partition("_")[2] for name in settings.measures}
    start = first - any(seasons[p][0] > seasons[p][1] for p in periods.values())
    judged = dates[(dates.year >= start) & (dates.year <= last)]
    result, marked, time, years = {}, {}, measures.time, range(first, last + 1)
    for spell in settings.definitions:
        rule = spell._replace(min_days=1).name
        if rule not in marked:
            marked[rule] = _beyond(values, dates, range(start, last + 1), spell, measures)
        for name, period in periods.items():
            months = seasons[period]
            if months[0] > months[1]:
                pieces = np.zeros(len(judged))
            else:
                pieces = judged.year >= first if settings.cross_new_year else judged.year
            days = list(rows(judged, years, months, time))
            if period in QUARTERS and time == "year":
                days = [(own, judged.year == y) for y, (own, _) in zip(years, days, strict=True)]
            table = result[f"{spell.name}_{name}"] = np.empty((len(days), values.shape[1]))
            for place, beyond in enumerate(marked[rule].T):
                runs = _runs(beyond > 0, pieces, spell.min_days)
                for row, (inside, watched) in enumerate(days):
                    spoilt = is_spoilt(np.isnan(beyond[watched]), settings.max_missing_days, time)
                    table[row, place] = np.nan if spoilt else _measure(runs, name, inside, beyond)
    return result


def _beyond(values, dates, years, spell, measures):
    settings, sign = measures.heatwaves, -1 if spell.is_cold else 1
    if not hasattr(spell, "percentile"):
        return sign * (values[dates.year.isin(years)] - spell.degc).astype(float)
    parts = []
    for year in years:
        end = year if spell.baseline == "moving" else measures.years.first
        baseline = range(end - settings.baseline_years, end)
        if spell.baseline == "fixed" and settings.baseline_period:
            baseline = range(settings.baseline_period[0], settings.baseline_period[1] + 1)
        others = [other for other in baseline if other != year]
        today, threshold = thresholds(values, dates, year, spell, others, settings)
        parts.append(sign * (today - threshold))
    return np.concatenate(parts)


def _runs(is_hot, pieces, min_days):
    keys = list(zip(is_hot.tolist(), np.asarray(pieces).tolist(), strict=True))
    runs = [list(days) for (hot, _), days in groupby(range(len(keys)), keys.__getitem__) if hot]
    return [run for run in runs if len(run) >= min_days]


def _measure(runs, measure, inside, beyond):
    days = [day for run in runs for day in run if inside[day]]
    lengths = [len(run) for run in runs if inside[run[0]]]
    return {
        "days": len(days),
        "excess": beyond[days].sum(),
        "count": len(lengths),
        "longest": max(lengths, default=0),
    }[measure.partition("_")[0]]


def degree_days_above(tmax, tmin, edge):
    middle, half = (tmax + tmin) / 2, abs(tmax - tmin) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        angle = np.arccos(np.clip((edge - middle) / half, -1, 1))
    under_sine = ((middle - edge) * angle + half * np.sin(angle)) / np.pi
    return np.where(half == 0, np.maximum(middle - edge, 0), under_sine)


def restricted_cubic(x, knots):
    """Return the terms of Harrell's restricted cubic spline, one by one."""
    *inner, before, last = knots
    terms = [x]
    for knot in inner:
        own, second, third = (np.maximum(x - t, 0) ** 3 for t in (knot, before, last))
        tails = (second * (last - knot) - third * (before - knot)) / (last - before)
        terms.append((own - tails) / (last - knots[0]) ** 2)
    return terms


def index(weather, dates, years, months, settings, time="year"):
    """Return one index's features as `[feature, period, place]`. `settings` is as in a config."""
    kind = settings["kind"]
    weather = {**weather, "tmean": (weather["tmax"] + weather["tmin"]) / 2}
    x = weather[settings.get("variable", "tmean")]
    if kind == "degree_days":
        extremes = weather["tmax"].astype(float), weather["tmin"].astype(float)
        above = [degree_days_above(*extremes, edge) for edge in settings["edges"]]
        daily = [low - high for low, high in pairwise([*above, 0])]
        if settings.get("under"):
            daily.insert(0, above[0] + settings["edges"][0] - sum(extremes) / 2)
    elif kind == "bins":
        spans = pairwise([-np.inf, *settings["edges"], np.inf])
        daily = [(x >= a) & (x < b) for a, b in spans if not a <= settings["omit"] < b]
    elif kind in ("days_above", "days_below"):
        daily = [x > t if kind == "days_above" else x < t for t in settings["thresholds"]]
    elif kind == "polynomial":
        daily = [x.astype(float) ** power for power in range(1, settings["degree"] + 1)]
    elif kind == "spline":
        daily = restricted_cubic(x.astype(float), settings["knots"])
    else:
        daily = [x] * settings["degree"]
    daily = np.where(np.isnan(x), np.nan, np.array(daily, float))

    result = []
    for inside, watched in rows(dates, years, months, time):
        value = np.zeros((len(daily), daily.shape[2]))
        if inside.any():
            with warnings.catch_warnings(action="ignore"):
                value = np.nanmean(daily[:, inside], axis=1) * (
                    1 if kind == "mean" else inside.sum()
                )
        value[:, is_spoilt(np.isnan(x[watched]), settings["max_missing_days"], time)] = np.nan
        result.append(
            value ** np.arange(1, len(value) + 1)[:, None] if kind in ("mean", "total") else value
        )
    return np.swapaxes(result, 0, 1)
