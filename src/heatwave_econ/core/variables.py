"""This module lists the daily variables that a source can give and the store can hold."""

from typing import Literal, NamedTuple


class Variable(NamedTuple):
    name: str
    words: str
    unit: str
    """The store holds the variable in this unit."""
    plausible: tuple[float, float]
    from_hours: Literal["max", "min", "mean", "sum"]
    usual_names: tuple[str, ...]


_AIR_DEGC = (-95.0, 65.0)

TMAX = Variable(
    "tmax",
    "maximum temperature",
    "°C",
    _AIR_DEGC,
    "max",
    (
        *("tmax", "tasmax", "tx", "t_max", "tmmx", "mx2t", "t2m_max", "t2mmax", "temp_max"),
        *("max_temp", "maximum_2m_air_temperature", "temperature_2m_max", "2m_temperature_max"),
    ),
)
TMIN = Variable(
    "tmin",
    "minimum temperature",
    "°C",
    _AIR_DEGC,
    "min",
    (
        *("tmin", "tasmin", "tn", "t_min", "tmmn", "mn2t", "t2m_min", "t2mmin", "temp_min"),
        *("min_temp", "minimum_2m_air_temperature", "temperature_2m_min", "2m_temperature_min"),
    ),
)
TMEAN = Variable(
    "tmean",
    "mean temperature",
    "°C",
    _AIR_DEGC,
    "mean",
    (
        *("tmean", "tas", "tavg", "tave", "tg", "t_mean", "t2m_mean", "t2mmean", "temp_mean"),
        *("mean_temp", "mean_2m_air_temperature", "temperature_2m_mean", "2m_temperature_mean"),
    ),
)
RAIN = Variable(
    "rain",
    "rain",
    "mm",
    (0.0, 2000.0),
    "sum",
    (
        *("rain", "prcp", "pr", "tp", "precip", "precipitation", "ppt", "total_precipitation"),
        *("rainfall", "rr", "prec", "precipitation_amount", "total_precipitation_sum"),
        *("total_precipitation_24hr", "prectotcorr"),
    ),
)
DEW_POINT = Variable(
    "dew_point",
    "dew point",
    "°C",
    (-100.0, 40.0),
    "mean",
    (
        *("dew_point", "dewpoint", "d2m", "tdps", "tdmean", "dewpoint_2m_temperature", "tdew"),
        *("2d", "dewpoint_temperature_2m", "2m_dewpoint_temperature", "dew_point_temperature"),
    ),
)

VARIABLES = {variable.name: variable for variable in (TMAX, TMIN, TMEAN, RAIN, DEW_POINT)}
