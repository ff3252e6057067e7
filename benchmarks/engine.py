"""Time heatwave features through `heatwave_econ.heatwaves`, beside xclim and HDP."""

import tempfile
import warnings
from functools import partial
from itertools import product

import numpy as np
import xarray as xr
from common import header, row, run_peer, timed
from xclim.compute.run_length import rle
from xclim.core.calendar import percentile_doy

import heatwave_econ
from heatwave_econ.config.load import with_defaults
from heatwave_econ.config.measures import Heatwaves
from heatwave_econ.core.days import Days
from heatwave_econ.io.store import BLOCK, open_store

PLACES, FEW_PLACES = 3108, 512
XCLIM_CHUNK = 259  # places at once: as fast as any, and small enough for memory
FIRST, LAST = 2000, 2019


def stored_weather(study, places):
    with open_store(study.file("daily")) as store:
        days = Days(FIRST - 20, LAST)
        blocks = np.resize(np.arange(len(store.places) // BLOCK), -(-places // BLOCK))
        read = {
            v: np.hstack([store.read_block(v, b, days) for b in blocks]) for v in ("tmax", "tmin")
        }
    time = xr.date_range(str(FIRST - 20), f"{LAST}-12-31")
    return xr.Dataset(
        {v: (("time", "place"), x[:, :places].copy(), {"units": "degC"}) for v, x in read.items()},
        {"time": time},
    )


def simulated_weather(like):
    """Independent places, so that no two lanes of a tile behave alike."""
    rng, daily = np.random.default_rng(0), like.copy(deep=True)
    for values in (daily[v].values for v in daily):
        values[:] = rng.normal(size=values.shape)
        for day in range(1, len(values)):
            values[day] += 0.7 * values[day - 1]
    daily["tmax"] += 12
    return daily


def xclim_thresholds(temperature, settings, first):
    """{(window, year that the baseline precedes): thresholds}. The fixed one is computed once."""
    time = temperature.indexes["time"]
    ordinary = temperature[(time.month != 2) | (time.day != 29)]
    # Relabelled with common years, it has 365 calendar days without the cost of cftime's dates.
    common = xr.date_range("1801", "2050")
    ordinary = ordinary.assign_coords(time=common[~common.is_leap_year][: len(ordinary)])
    start = {year: 365 * (year - time.year[0]) for year in range(time.year[0], LAST + 1)}
    years = range(first, LAST + 1) if "moving" in settings.baselines else [first]
    return {
        (window, year): percentile_doy(
            ordinary[start[year - settings.baseline_years] : start[year]],
            window,
            settings.percentiles,
            alpha=1,
            beta=1,
        ).transpose("percentiles", "dayofyear", ...)
        for window in settings.window_days
        for year in years
    }


def xclim_features(temperature, thresholds, settings, first, time="year"):
    """Find run lengths by xclim, and the year's or the months' measures by plain NumPy."""
    features = {}
    for year, window, baseline in product(
        range(first, LAST + 1), settings.window_days, settings.baselines
    ):
        days = temperature.sel(time=str(year))
        calendar_day = np.arange(365) if len(days) == 365 else np.insert(np.arange(365), 59, 58)
        threshold = thresholds[window, year if baseline == "moving" else first].values[
            :, calendar_day
        ]
        is_hot = xr.DataArray(days.values > threshold, {"time": days.time}, ("p", "time", "place"))
        lengths = rle(is_hot, index="first").transpose(*is_hot.dims)
        at_start, on_each_day = lengths.fillna(0).values, lengths.ffill("time").values
        quarter = days.time.dt.quarter.values
        months = np.flatnonzero(days.time.dt.day.values == 1)
        for min_days in settings.min_days:
            starts, inside = at_start >= min_days, on_each_day >= min_days
            daily = {"days": inside, "longest": at_start * starts, "count": starts}
            measures = {}
            for name, values in daily.items():
                combine = np.maximum if name == "longest" else np.add
                if time == "month":
                    measures[name] = combine.reduceat(values, months, axis=1)
                    continue
                measures[name] = combine.reduce(values, axis=1)
                if name != "longest":
                    measures |= {f"{name}_q{q}": values[:, quarter == q].sum(1) for q in (1, 2, 3)}
            for (p, percentile), name in product(enumerate(settings.percentiles), measures):
                key = f"{temperature.name}_p{percentile:g}_w{window}_d{min_days}_{baseline}_{name}"
                features.setdefault(key, []).append(measures[name][p])
    return features


def compare(label, daily, first=FIRST, time="year", **changes):
    """xclim works through chunks of places, so its time on the first chunk is scaled up."""
    settings, n_places = with_defaults(Heatwaves, changes), daily.sizes["place"]
    work = partial(heatwave_econ.heatwaves, daily, years=(first, LAST), time=time, threads=1)
    ours = timed(partial(work, **changes), 3)
    scale, thresholds_cpu, total, agreement = n_places / min(n_places, XCLIM_CHUNK), 0, 0, []
    for variable in daily:
        part = daily[variable][:, :XCLIM_CHUNK].copy(deep=True)
        thresholds = timed(partial(xclim_thresholds, part, settings, first))
        features = timed(partial(xclim_features, part, thresholds.result, settings, first, time))
        thresholds_cpu += scale * thresholds.cpu
        total += scale * (thresholds.cpu + features.cpu)
        # xclim's windows do not wrap at the ends of a baseline, so compare away from New Year.
        for name, values in features.result.items():
            is_equal = ours.result[name].values[..., :XCLIM_CHUNK] == values
            if time == "month" or name.endswith(("q2", "q3")):
                agreement.append(np.mean(is_equal[:, 3:9] if time == "month" else is_equal))
    ratios = (f"{seconds / ours.cpu:.0f}×" for seconds in (total, thresholds_cpu))
    row(label, n_places, ours.cpu, total, *ratios, f"{np.mean(agreement):.4%}")
    return ours.cpu, thresholds_cpu


def main(study):
    warnings.simplefilter("ignore")
    daily = stored_weather(study, PLACES)
    for warm_up in (daily["tmax"][:, :2], daily["tmax"][:, :2].astype(float)):
        settings = with_defaults(Heatwaves, {})
        xclim_features(warm_up, xclim_thresholds(warm_up, settings, LAST), settings, LAST)

    columns = ("Case", "Places", "CPU s", "xclim CPU s", "Ratio", "To its thresholds alone")
    header("Heatwave features", *columns, "Equal, April-September")
    ours, thresholds = compare("the paper's settings", daily)
    compare("by month", daily, time="month")
    study.xclim_seconds_per_cell = thresholds / PLACES
    is_kept = np.random.default_rng(0).random(daily["tmax"].shape, np.float32) > 0.02
    compare("2% gaps", daily.where(is_kept), max_missing_days=60)
    compare("float64", daily.astype(float))
    compare("simulated weather", simulated_weather(daily))
    compare("99th percentile", daily, percentiles=[99])
    compare("31-day window", daily, window_days=[31])
    compare("30-year baseline", daily, first=2010, baseline_years=30)
    compare("one place", daily.isel(place=[0]))

    few = daily.isel(place=slice(FEW_PLACES)).copy(deep=True)
    header("More work, and more cores", "Case", "CPU s", "Seconds")
    for label, changes in {
        "the paper's settings": {},
        "two threads": {"threads": 2},
        "ten times the definitions": {"percentiles": range(80, 100)},
        "excess degrees": {"measures": "excess"},
    }.items():
        timing = timed(partial(heatwave_econ.heatwaves, few, **{"threads": 1, **changes}), 2)
        row(label, timing.cpu, timing.wall)

    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file, daily["tmax"][:, :200].convert_calendar("noleap").values)
        file.flush()
        hdp = float(run_peer("peer_hdp.py", file.name)) * 2 * PLACES / 200
    print(
        f"\nHDP's thresholds alone, scaled up from 200 places: {hdp:.0f} CPU s, {hdp / ours:.0f}×"
    )
