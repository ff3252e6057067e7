"""Invent the sample's prices, incomes and crop, with a planted effect of heat."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from heatwave_econ.config.measures import Measures
from heatwave_econ.config.planted import planted_feature
from heatwave_econ.core.days import Days
from heatwave_econ.core.regions import REGION, Regions
from heatwave_econ.core.sphere import distances_km, unit_vectors
from heatwave_econ.core.time import Time
from heatwave_econ.core.units import to_stored
from heatwave_econ.io.files import AnyPath
from heatwave_econ.measures.aggregate import share_matrix, weighted_mean
from heatwave_econ.measures.families import families
from heatwave_econ.measures.family import Block
from heatwave_econ.measures.shares import region_shares
from heatwave_econ.sample.climate import BANDS
from heatwave_econ.sources.us.codes import COUNTIES
from heatwave_econ.sources.weather.matching import grid_overlaps


def price_index(first_year: int, last_year: int) -> pd.Series:
    months = pd.date_range(f"{first_year}-01-01", f"{last_year}-12-01", freq="MS")
    since_1983 = months.year - 1983 + (months.month - 1) / 12
    return pd.Series(100 * np.exp(0.025 * since_1983), months).round(3)


def write_prices(path: AnyPath) -> None:
    """Write a CSV as FRED does, for any year that settings may name."""
    price_index(1780, 2300).rename("CPIAUCSL").to_csv(path, index_label="observation_date")


LATE_STARTER = "20007"
LAG_COEFFICIENTS = (-0.1, -0.03)
YEARS_BEFORE_STUDY = 12  # This covers the most lags that a setting allows.
SHOCK_RANGE_KM = 200


def planted_heat(weather: AnyPath, regions: Regions, planted: Measures) -> pd.DataFrame:
    """Measure the planted feature by county and period. `planted` is from `planted_measures`."""
    feature, days = (
        planted.catalogue.by_name[planted_feature(planted)],
        Days(*planted.weather_years),
    )
    with xr.open_dataset(weather) as whole:
        grid = whole.sel(time=slice(str(days.first_year), str(days.last_year)))
        overlaps = grid_overlaps(regions, grid["latitude"].to_numpy(), grid["longitude"].to_numpy())
        bands = {variable: grid[BANDS[variable]] for variable in planted.variables}
        daily = {
            v: to_stored(b.to_numpy().reshape(len(days), -1), b.units) for v, b in bands.items()
        }
    [family] = families(planted, days, [feature.group.name])
    by_cell = family.measure(Block(daily)).features[family.features.index(feature.name)]
    cells = np.arange(by_cell.shape[1])
    ids, shares = share_matrix(region_shares(overlaps, cells, cells >= 0), len(cells))
    periods = planted.time.periods(planted.years.first, planted.years.last)
    return pd.DataFrame(weighted_mean(by_cell, shares.tocsr()).T, ids, periods)


class Incomes(NamedTuple):
    """Both tables have a row for each region and a column for each period."""

    per_capita: pd.DataFrame
    people: pd.DataFrame
    time: Time


def invent_incomes(
    regions: Regions, heat: pd.DataFrame, effect: float, seed: int, time: Time = Time.YEAR
) -> Incomes:
    """Shocks are shared by neighbours and periods, and a few are extreme."""
    rng = np.random.default_rng([seed, 5])
    first, last = time.year_of(heat.columns[0]) - YEARS_BEFORE_STUDY, time.year_of(heat.columns[-1])
    periods = time.periods(first, last)
    change = heat.diff(axis=1).reindex(index=regions.ids, columns=periods).fillna(0).to_numpy()
    assert regions.latitude is not None and regions.longitude is not None
    points = unit_vectors(regions.latitude, regions.longitude)
    spread = np.linalg.cholesky(np.exp(-distances_km(points, points) / SHOCK_RANGE_KM))
    shocks = 0.8 * spread @ rng.normal(size=change.shape) + 0.8 * rng.normal(size=change.shape)
    windfalls = rng.choice([-1, 0, 1], change.shape, p=[0.012, 0.976, 0.012])
    shocks += windfalls * rng.uniform(8, 20, change.shape)
    trends = rng.normal(1.5, 0.4, (len(regions), 1)) + rng.normal(0, 1.0, len(periods))
    growth = trends / time.per_year + effect * change + shocks
    for now in range(2, len(periods)):
        growth[:, now] += growth[:, [now - 1, now - 2]] @ LAG_COEFFICIENTS

    monthly = price_index(first, last)
    prices = monthly.groupby(lambda date: time.period_at(date.year, date.month)).mean().to_numpy()
    start = rng.lognormal(10, 0.2, (len(regions), 1))
    people = rng.lognormal(10, 1, (len(regions), 1))
    people = people * 1.005 ** ((periods - periods[0]) / time.per_year)
    # Income peaks in summer, by an amount that is each county's own.
    summer = np.sin(np.pi * (time.within_year(periods) - 1) / time.per_year)
    percent = growth.cumsum(axis=1) + rng.uniform(0, 10, (len(regions), 1)) * summer
    per_capita = start * np.exp(percent / 100) * prices / prices[0]
    per_capita[regions.ids == LATE_STARTER, : (YEARS_BEFORE_STUDY + 2) * time.per_year] = np.nan
    return Incomes(
        pd.DataFrame(per_capita, regions.ids, periods),
        pd.DataFrame(people, regions.ids, periods),
        time,
    )


def write_outcome(incomes: Incomes, path: AnyPath) -> None:
    """Write a plain table of every period's income, at a yearly rate."""
    columns = {"income": incomes.per_capita.round(), "population": incomes.people.round()}
    _write_rows(columns, incomes.time, COUNTIES.id_column, path)


def write_income(regions: Regions, incomes: Incomes, path: AnyPath) -> None:
    """Write the years' means as BEA's CAINC1."""
    years = np.unique(incomes.time.year_of(incomes.people.columns.to_numpy()))
    per_capita, people = (
        table.to_numpy().reshape(len(regions), len(years), -1).mean(axis=2)
        for table in (incomes.per_capita, incomes.people)
    )
    lines = {
        "Personal income (thousands of dollars)": (
            "Thousands of dollars",
            per_capita * people / 1e3,
        ),
        "Population (persons) 1/": ("Number of persons", people),
        "Per capita personal income (dollars) 2/": ("Dollars", per_capita),
    }

    text = ["GeoFIPS,GeoName,TableName,LineCode,Description,Unit," + ",".join(map(str, years))]
    areas = [("00000", "Sample nation"), *zip(regions.ids, regions.names, strict=True)]
    for row, (fips, name) in enumerate(areas):
        for code, (description, (unit, values)) in enumerate(lines.items(), start=1):
            series = values[row - 1] if row else np.nanmean(values, axis=0)
            cells = ",".join("(NA)" if np.isnan(value) else f"{value:.0f}" for value in series)
            text.append(f' "{fips}","{name}",CAINC1,{code},"{description}","{unit}",{cells}')
    text.append('"Note: Synthetic data in the layout of CAINC1."')
    Path(path).write_text("\n".join(text) + "\n", encoding="latin-1")


def write_covariates(heat: pd.DataFrame, seed: int, time: Time, path: AnyPath) -> None:
    """Write rainfall, which is lower in hot periods and has no effect of its own."""
    rng = np.random.default_rng([seed, 6])
    rain = rng.normal(900, 100, heat.shape) - 20 * heat / (heat.stack().std() or 1)
    _write_rows({"rain_mm": (rain / time.per_year).round(1)}, time, COUNTIES.id_column, path)


EFFECT_ON_YIELD = -5.0
"""This is in percent a unit of the planted feature.

The effect on income, divided by this, is the crop's effect on income.
"""


def write_crop(heat: pd.DataFrame, seed: int, time: Time, path: Path) -> None:
    """Every county grows it, since heat moves income in all.

    Its other shocks leave income alone, as errors of measurement would, which biases least squares.
    """
    rng = np.random.default_rng([seed, 7])
    usual = rng.normal(200, 20, (len(heat), 1)) + rng.normal(0, 5, heat.shape[1])
    percent = usual + EFFECT_ON_YIELD * heat + rng.normal(0, 6, heat.shape)
    yields = np.exp(percent / 100).round(3)
    _write_rows({"crop yield (tonnes per hectare)": yields}, time, REGION, path)


def _write_rows(
    columns: dict[str, pd.DataFrame], time: Time, id_column: str, path: AnyPath
) -> None:
    """Write tables that are by region and period as the columns of one long table."""
    first = next(iter(columns.values()))
    keys = time.key_table(first.index, first.columns.to_numpy())
    values = {name: table.to_numpy().ravel() for name, table in columns.items()}
    keys.rename(columns={REGION: id_column}).assign(**values).to_csv(path, index=False)
