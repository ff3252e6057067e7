"""A stand-in for Earth Engine evaluates the client's expressions on a grid of known weather."""

import io
import json
import threading
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from support.expressions import Collection, Image, Interpreter
from support.server import Refusal, Server, Stall

PROJECT, TOKEN, REFRESH_TOKEN = "heat-project", "access-token-3141", "refresh-token-2718"
DAILY_DAYS = pd.date_range("1979-01-02", "2020-07-09")
HOTTEST_HOUR, COLDEST_HOUR = 21, 10
BANDS = {
    "ECMWF/ERA5/DAILY": {
        "maximum_2m_air_temperature": "tmax",
        "minimum_2m_air_temperature": "tmin",
        "dewpoint_2m_temperature": "dew_point",
        "total_precipitation": "rain",
    },
    "ECMWF/ERA5_LAND/DAILY_AGGR": {
        "temperature_2m_max": "tmax",
        "temperature_2m_min": "tmin",
        "dewpoint_temperature_2m": "dew_point",
        "total_precipitation_sum": "rain",
    },
    "ECMWF/ERA5/HOURLY": {
        "temperature_2m": "temperature",
        "dewpoint_temperature_2m": "dew_point",
        "total_precipitation": "rain",
    },
    "ECMWF/ERA5_LAND/HOURLY": {
        "temperature_2m": "temperature",
        "dewpoint_temperature_2m": "dew_point",
        "total_precipitation": "rain_since_midnight",
        "total_precipitation_hourly": "rain",
    },
}
# The refusals are worded as users report them.
REFUSALS = {
    "memory": ("User memory limit exceeded.", 400),
    "time": ("Computation timed out.", 400),
    "capacity": ("Earth Engine memory capacity exceeded.", 503),
    "aggregations": ("Too many concurrent aggregations.", 429),
    "size": (
        "Total request size (50502150 bytes) must be less than or equal to 50331648 bytes.",
        400,
    ),
    "restricted": (
        "Exceeded Earth Engine concurrency limit. Your project is in Restricted Mode.",
        429,
    ),
    "crowded": ("Too many concurrent requests.", 429),
}


def daily_weather(high, low):
    """Derive every variable, in kelvin or metres, from the day's extremes."""
    return {"tmax": high, "tmin": low, "dew_point": low - 8, "rain": abs(high - low - 12) / 500}


@cache
def _private_key():
    encoding = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    key = rsa.generate_private_key(65537, 2048)
    return key.private_bytes(*encoding, serialization.NoEncryption()).decode()


class EarthEngine(Interpreter, Server):
    """`grid` holds the daily extremes at true points; beyond its edge, the edge's values go on.

    As the real service is reported to, it draws each daily value half a cell south-east of its
    point, and its hourly temperatures are off the daily ones by about `disagreement` kelvin.
    A request that reads over `max_values` values, each hour's counted, meets `when_heavy`: a
    refusal or, if None, silence.
    """

    def __init__(self, grid):
        super().__init__()
        self.extremes = [grid[band].to_numpy() for band in list(BANDS["ECMWF/ERA5/DAILY"])[:2]]
        self.days = grid.indexes["time"]
        self.step = float(grid.longitude[1] - grid.longitude[0])
        self.first_cell = (
            round((90 - grid.latitude.item(0)) / self.step),
            round((grid.longitude.item(0) + 180) / self.step),
        )
        self.true_corner = (-180 - self.step / 2, 90 + self.step / 2)
        self.daily_corner = (-180, 90)
        self.missing, self.masked, self.sea = [], {}, None
        self.masked_hours = {}
        # Like ERA5's own, the first hours have no band of rain.
        self.without_rain = {*pd.date_range(self.days[0], periods=7, freq="h")}
        self.disagreement, self.error_in_means = 0.05, 0
        self.max_values, self.when_heavy, self.refused = np.inf, REFUSALS["memory"], 0
        self.slots, self.when_crowded = threading.Semaphore(40), REFUSALS["crowded"]
        self.delay = 0  # A request for many days takes this many seconds.
        self.pixel_requests, self.widths = [], []
        self.faulty = "computePixels"

    def write_key(self, path):
        account = {"type": "service_account", "client_email": "robot@example.org"}
        path.write_text(
            json.dumps({**account, "private_key": _private_key(), "token_uri": f"{self.url}/token"})
        )
        return str(path)

    def sign_in_user(self, home):
        """Write what `earthengine authenticate` leaves, and return the environment that uses it."""
        (home / ".config/earthengine").mkdir(parents=True)
        (home / ".config/earthengine/credentials").write_text(
            json.dumps({"refresh_token": REFRESH_TOKEN})
        )
        return {"HOME": str(home), "STAND_IN_TOKEN_URI": f"{self.url}/token"}

    def answer(self, path, headers, body):
        if path == "/token":
            return {"access_token": TOKEN, "expires_in": 3600}
        if "$discovery" in path:
            return self._discovery()
        if headers.get("Authorization") != f"Bearer {TOKEN}":
            raise Refusal("Request had invalid authentication credentials.", 401)
        if f"/projects/{PROJECT}/" not in path:
            raise Refusal("Caller does not have required permission to use project.", 403)
        if path.endswith("algorithms"):
            return (
                Path(find_spec("ee").origin)
                .with_name("tests")
                .joinpath("algorithms.json")
                .read_bytes()
            )
        if len(body) > 10 * 2**20:
            raise Refusal("Request payload size exceeds the limit.")
        if not self.slots.acquire(blocking=False):
            self.refused += 1
            raise Refusal(*self.when_crowded)
        try:
            request = json.loads(body)
            value = self.evaluate(request["expression"])
            if path.endswith("computePixels"):
                return self._pixels(value, request)
            return {"features": value} if path.endswith("computeFeatures") else {"result": value}
        finally:
            self.slots.release()

    def _discovery(self):
        def method(name, verb, path, parameter):
            spec = {
                "id": name,
                "httpMethod": verb,
                "path": f"v1/{{+{parameter}}}/{path}",
                "parameters": {parameter: {"location": "path", "required": True, "type": "string"}},
                "response": {"$ref": "Json"},
            }
            return {
                "methods": {name: spec | ({"request": {"$ref": "Json"}} if verb == "POST" else {})}
            }

        posts = {"value": "compute", "image": "computePixels", "table": "computeFeatures"}
        resources = {
            kind: method(name, "POST", f"{kind}:{name}", "project") for kind, name in posts.items()
        }
        resources["algorithms"] = method("list", "GET", "algorithms", "parent")
        return {
            "name": "earthengine",
            "version": "v1",
            "rootUrl": f"{self.url}/",
            "servicePath": "",
            "parameters": {"prettyPrint": {"location": "query", "type": "boolean"}},
            "schemas": {"Json": {"id": "Json", "type": "object", "properties": {}}},
            "resources": {"projects": {"resources": resources}},
        }

    def load(self, name):
        is_hourly, is_land = "HOURLY" in name, "LAND" in name
        if is_hourly:
            times = pd.date_range(self.days[0], self.days[-1] + pd.Timedelta(hours=23), freq="h")
        else:
            times = self.days if is_land else self.days.intersection(DAILY_DAYS)
        if missing := [stamp for what, stamp in self.missing if what == name]:
            times = times.difference(pd.DatetimeIndex(missing))

        def read(variable, stamp, rows, columns):
            whole = (self._hour if is_hourly else self._day)(variable, stamp)
            if is_hourly and stamp in self.masked_hours:
                whole = whole.copy()
                whole[self.masked_hours[stamp]] = np.nan
            if is_land and self.sea is not None:
                whole = np.where(self.sea, np.nan, whole)
            (height, width), around = whole.shape, round(360 / self.step)
            beyond = (around - width) // 2
            columns = (columns - self.first_cell[1] + beyond) % around - beyond
            return whole[
                (rows - self.first_cell[0]).clip(0, height - 1), columns.clip(0, width - 1)
            ]

        def image(stamp):
            bands = {band: partial(read, variable, stamp) for band, variable in BANDS[name].items()}
            if stamp in self.without_rain:
                bands = {band: bands[band] for band in bands if "precipitation" not in band}
            corner = self.true_corner if is_hourly or is_land else self.daily_corner
            return Image(bands, corner, f"{stamp.year}{stamp.month:02}{stamp.day:02}")

        return Collection(times, image)

    def _weather(self, stamp):
        day = (stamp - self.days[0]).days
        return daily_weather(*(values[day] for values in self.extremes))

    def _day(self, variable, stamp):
        whole = self._weather(stamp)[variable].copy()
        whole[self.masked.get(stamp, slice(0))] = np.nan
        return whole

    def _hour(self, variable, stamp):
        """Rain falls in a day's first and last hours, and is stamped with the hour's end."""
        if variable.startswith("rain"):
            shares = [1, *[1 / 3] * 23] if "since" in variable else [2 / 3, 1 / 3, *[0] * 22]
            return shares[stamp.hour] * self._weather(stamp - pd.Timedelta(hours=1))["rain"]
        day = self._weather(stamp)
        if variable == "dew_point":
            return day[variable] + (stamp.hour - 11.5) / 4
        high, low = day["tmax"], day["tmin"]
        whole = {HOTTEST_HOUR: high, COLDEST_HOUR: low}.get(stamp.hour, (high + low) / 2)
        return whole + self.disagreement * (np.sin(whole * 1000) - 0.5)

    def _sample(self, image, read, longitude, latitude):
        """Take the nearest neighbour, as the service does. Nothing lies past the map's edge."""
        rows = np.floor((image.corner[1] - latitude) / self.step).astype(int)
        values = read(rows, np.floor((longitude - image.corner[0]) / self.step).astype(int))
        return np.where(np.abs(longitude) > 180, np.nan, values)

    def reduce(self, image, outline, properties, reducer, scale):
        west, south, east, north = outline.bounds
        pixel = scale / 111_320
        if (east - west) * (north - south) / pixel**2 > 1e6:
            raise Refusal(*REFUSALS["time"])
        x, y = np.mgrid[west:east:pixel, south:north:pixel]
        inside, (read,) = shapely.contains_xy(outline, x, y), image.bands.values()
        values = self._sample(image, read, x[inside], y[inside])
        if np.isnan(values).all():
            return {"geometry": None, "properties": properties}
        mean = float(reducer(values)) + self.error_in_means
        return {"geometry": None, "properties": {**properties, "mean": mean}}

    def _pixels(self, image, request):
        size, affine = request["grid"]["dimensions"], request["grid"]["affineTransform"]
        width, height = size["width"], size["height"]
        if request["fileFormat"] != "NPY" or max(width, height) > 32768 or len(image.bands) > 1024:
            raise Refusal("Unsupported format, dimensions or number of bands.")
        values = width * height * len(image.bands)
        if 5 * values > 48 * 2**20:
            raise Refusal(*REFUSALS["size"])
        if values * (24 if "HOURLY" in json.dumps(request) else 1) > self.max_values:
            self.refused += 1
            raise Refusal(*self.when_heavy) if self.when_heavy else Stall
        self.closing.wait(self.delay * (len(image.bands) > 1))
        longitude = affine["translateX"] + affine["scaleX"] * (np.arange(width) + 0.5)
        latitude = affine["translateY"] + affine["scaleY"] * (np.arange(height) + 0.5)[:, None]
        pixels = np.empty((height, width), [(band, "<f4") for band in image.bands])
        for band, read in image.bands.items():
            pixels[band] = np.nan_to_num(self._sample(image, read, longitude, latitude))
        self.pixel_requests.append(list(image.bands))
        self.widths.append(width)
        reply = io.BytesIO()
        np.save(reply, pixels)
        return reply.getvalue()
