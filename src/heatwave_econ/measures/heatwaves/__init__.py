"""Measure heatwaves and cold spells, which are runs of days beyond a threshold.

Start with `percentile_spells`, or with `threshold_spells` for fixed thresholds. The steps are:

1. `baseline` keeps each calendar day's values in the baseline years sorted.
2. `quantiles` finds which two of those order statistics a percentile lies between.
3. `exceedance` marks each day as hot, cool or missing.
4. `spell_statistics` turns the marks into runs, and the runs into features.

`simd` lets each step work on many places at once.
"""
