"""Heatwaves the obvious way: one quantile for each day, one loop for each run."""

import warnings
from itertools import groupby

import numpy as np


def thresholds(values, dates, year, percentile, window, baseline_first, settings):
    """Each day of `year`: its temperature and threshold, as `[day, place]`."""
    is_leap_day = (dates.month == 2) & (dates.day == 29)
    in_baseline = (dates.year >= baseline_first) & (
        dates.year < baseline_first + settings.baseline_years
    )
    base = (
        values[in_baseline & ~is_leap_day].astype(float).reshape(settings.baseline_years, 365, -1)
    )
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
        threshold = quantile(samples, percentile / 100, axis=1, method=method)
    threshold[5 * np.isfinite(samples).sum(axis=1) < 4 * samples.shape[1]] = np.nan
    return today, threshold[calendar_day]


def features(values, dates, years, settings):
    """{feature: [year, place]}"""
    study = dates[(dates.year >= years.first) & (dates.year <= years.last)]
    all_years, result, marked = range(years.first, years.last + 1), {}, {}
    for d in settings.definitions:
        rule = (d.percentile, d.window_days, d.baseline)
        if rule not in marked:
            starts = [
                (y if d.baseline == "moving" else years.first) - settings.baseline_years
                for y in all_years
            ]
            pairs = [
                thresholds(values, dates, y, *rule[:2], s, settings)
                for y, s in zip(all_years, starts, strict=True)
            ]
            marked[rule] = [np.concatenate(part) for part in zip(*pairs, strict=True)]
        today, threshold = marked[rule]
        for place in range(values.shape[1]):
            runs = _runs(today[:, place] > threshold[:, place], study, d.min_days, settings)
            is_missing = np.isnan(today[:, place] + threshold[:, place])
            for measure in settings.measures:
                table = result.setdefault(
                    f"{d.name}_{measure}", np.empty((len(all_years), values.shape[1]))
                )
                for row, year in enumerate(all_years):
                    too_many = is_missing[study.year == year].sum() > settings.max_missing_days
                    table[row, place] = np.nan if too_many else _measure(runs, measure, year)
    return result


def _runs(is_hot, dates, min_days, settings):
    days = zip(is_hot, dates.year, dates.quarter, strict=True)
    groups = groupby(days, lambda day: (day[0], 0 if settings.cross_new_year else day[1]))
    runs = [[day[1:] for day in group] for (hot, _), group in groups if hot]
    return [run for run in runs if len(run) >= min_days]


def _measure(runs, measure, year):
    statistic, _, quarter = measure.partition("_q")

    def inside(day):
        return day[0] == year and (not quarter or day[1] == int(quarter))

    if statistic == "days":
        return sum(inside(day) for run in runs for day in run)
    lengths = [len(run) for run in runs if inside(run[0])]
    return len(lengths) if statistic == "count" else max(lengths, default=0)
