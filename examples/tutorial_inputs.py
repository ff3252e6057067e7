"""Write the tutorials' synthetic inputs into a new folder: python tutorial_inputs.py FOLDER.

An invented island lies astride the date line. Each day's heat moves its maize yield, and each
year's mean temperature its growth, by the functions below. The tutorials should recover both.
"""

import argparse
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import shapely
import xarray as xr
from scipy.signal import lfilter

YEARS = np.arange(1990, 2020)
LATITUDE, LONGITUDE = np.arange(20.5, 26), np.arange(176.5, 184)
SHAPE = (len(LATITUDE), len(LONGITUDE))
GROWING_MONTHS = range(4, 10)


def yield_percent(tmax_degc):
    """Each degree of a day's high over 30 °C costs 0.1% of the yield."""
    return -0.1 * np.maximum(tmax_degc - 30, 0)


def growth_points(mean_degc):
    """Growth is fastest in a year that averages 20 °C."""
    return 2 * mean_degc - 0.05 * mean_degc**2


def shocks(rng, periods):
    """Draw `[period, latitude, longitude]`, of which half the variance is shared along a row."""
    shared = rng.normal(size=(periods, len(LATITUDE), 1))
    return (shared + rng.normal(size=(periods, *SHAPE))) / np.sqrt(2)


def invent_weather(rng):
    days = pd.date_range(f"{YEARS[0]}", f"{YEARS[-1]}-12-31")
    season = -8 * np.cos(2 * np.pi * (days.day_of_year.to_numpy() - 15) / 365.25)
    climate = np.linspace(27, 19, len(LATITUDE))[:, None] + rng.normal(size=SHAPE)
    spells = lfilter([2], [1, -0.7], shocks(rng, len(days)), axis=0)
    warm_years = shocks(rng, len(YEARS))[days.year - YEARS[0]]
    tmax = season[:, None, None] + climate + spells + warm_years
    tmin = tmax - rng.uniform(8, 12, tmax.shape)
    axes = {"time": days, "lat": LATITUDE, "lon": LONGITUDE}
    grids = {"tmax": tmax, "tmin": tmin}
    return xr.Dataset(
        {name: (list(axes), grid.astype("f4"), {"units": "degC"}) for name, grid in grids.items()},
        axes,
        {"synthetic": "true"},  # This attribute marks every page and figure of the results.
    )


def invent_districts():
    north, east = (axis.ravel() for axis in np.meshgrid(LATITUDE, LONGITUDE, indexing="ij"))
    codes = np.arange(len(east)) + 1
    columns = {
        "code": codes,
        "name": [f"District {code}" for code in codes],
        "province": [f"Province {(code - 1) // len(LONGITUDE) + 1}" for code in codes],
    }
    outlines = shapely.box(east - 0.5, north - 0.5, east + 0.5, north + 0.5)
    return geopandas.GeoDataFrame(columns, geometry=outlines, crs=4326).to_crs(3832)


def write_inputs(folder):
    rng = np.random.default_rng(0)
    weather, districts = invent_weather(rng), invent_districts()
    weather.to_netcdf(folder / "weather.nc")
    districts.to_file(folder / "districts.gpkg")

    growing = weather["tmax"].sel(time=weather["time"].dt.month.isin(GROWING_MONTHS))
    percent = yield_percent(growing).groupby("time.year").sum().to_numpy()
    percent = percent + 5 * shocks(rng, len(YEARS)) + 20 * rng.normal(size=SHAPE)
    rows = pd.MultiIndex.from_product([YEARS, districts["code"]], names=["year", "code"]).to_frame()
    yields = (6000 * np.exp(percent.ravel() / 100)).round()
    yields[rng.choice(len(yields), 5, replace=False)] = -99  # Real tables mark their gaps too.
    rows.assign(maize_kg_ha=yields).to_csv(folder / "yields.csv", index=False)

    mean = ((weather["tmax"] + weather["tmin"]) / 2).groupby("time.year").mean().to_numpy()
    rain_mm = rng.gamma(20, 50, mean.shape)
    growth = growth_points(mean) - 17 + 0.001 * rain_mm + shocks(rng, len(YEARS))
    panel = rows.assign(tavg=mean.ravel(), prcp_mm=rain_mm.ravel(), growth=growth.ravel())
    panel.to_csv(folder / "panel.csv", index=False, float_format="%.3f")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder that is new or empty")
    folder = parser.parse_args().folder
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        parser.error(f"{folder} exists, and was left as it is. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    write_inputs(folder)
    print(f"Wrote synthetic weather.nc, districts.gpkg, yields.csv and panel.csv in {folder}.")
