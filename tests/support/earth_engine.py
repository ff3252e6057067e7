"""A stand-in for Earth Engine: it evaluates the client's expressions on a grid of known weather."""

import io
import json
import threading
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from support.server import Refusal, Server

PROJECT, TOKEN, REFRESH_TOKEN = "heat-project", "access-token-3141", "refresh-token-2718"
DAILY_DAYS = pd.date_range("1979-01-02", "2020-07-09")
HOTTEST_HOUR, COLDEST_HOUR = 21, 10
BANDS = {
    "ECMWF/ERA5/DAILY": ["maximum_2m_air_temperature", "minimum_2m_air_temperature"],
    "ECMWF/ERA5_LAND/DAILY_AGGR": ["temperature_2m_max", "temperature_2m_min"],
    "ECMWF/ERA5/HOURLY": ["temperature_2m"],
    "ECMWF/ERA5_LAND/HOURLY": ["temperature_2m"],
}


@dataclass
class Image:
    bands: dict
    """Functions from rows and columns of the global grid to kelvin, NaN where masked."""
    corner: tuple = (0, 0)
    id: str = ""


@dataclass
class Collection:
    times: pd.Index
    image: object
    """From one of `times` to its Image."""

    def __iter__(self):
        return map(self.image, self.times)


class EarthEngine(Server):
    """`grid` holds the daily bands at true points; beyond its edge, the edge's values go on.

    With `half_cell_offset`, the daily collection draws each value half a cell south-east of its
    point, as the real one is reported to.
    """

    def __init__(self, grid, *, half_cell_offset=True):
        super().__init__()
        self.extremes = [grid[band].to_numpy() for band in BANDS["ECMWF/ERA5/DAILY"]]
        self.days = grid.indexes["time"]
        self.step = float(grid.longitude[1] - grid.longitude[0])
        self.first_cell = (
            round((90 - grid.latitude.item(0)) / self.step),
            round((grid.longitude.item(0) + 180) / self.step),
        )
        self.true_corner = (-180 - self.step / 2, 90 + self.step / 2)
        self.daily_corner = (-180, 90) if half_cell_offset else self.true_corner
        self.missing, self.masked, self.sea = [], {}, None
        self.max_hours, self.error_in_means = 9000, 0
        self.pixel_requests, self.slots = [], threading.Semaphore(40)
        self.faulty = "computePixels"

    def write_key(self, path):
        key = rsa.generate_private_key(65537, 2048).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        account = {"type": "service_account", "client_email": "robot@example.org"}
        path.write_text(
            json.dumps({**account, "private_key": key.decode(), "token_uri": f"{self.url}/token"})
        )
        return str(path)

    def sign_in_user(self, home):
        """What `earthengine authenticate` leaves. Returns the environment that uses it."""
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
            raise Refusal("Too many concurrent requests.", 429)
        try:
            request = json.loads(body)
            value = self._evaluate(request["expression"])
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

    def _evaluate(self, expression):
        def value(node, scope):
            ((kind, content),) = node.items()
            if kind == "constantValue":
                return content
            if kind == "valueReference":
                return value(expression["values"][content], scope)
            if kind == "argumentReference":
                return scope[content]
            if kind == "arrayValue":
                return [value(item, scope) for item in content["values"]]
            if kind == "dictionaryValue":
                return {key: value(item, scope) for key, item in content["values"].items()}
            if kind == "functionDefinitionValue":
                (argument,), body = content["argumentNames"], {"valueReference": content["body"]}
                return lambda given: value(body, {**scope, argument: given})
            arguments = {key: value(item, scope) for key, item in content["arguments"].items()}
            return self._call(content["functionName"], arguments)

        return value({"valueReference": expression["result"]}, {})

    def _call(self, name, a):
        image, collection = a.get("input", a.get("image")), a.get("collection")
        match name:
            case "ImageCollection.load":
                return self._load(a["id"])
            case "ImageCollection.fromImages":
                images = [Image(one.bands, one.corner, str(i)) for i, one in enumerate(a["images"])]
                return Collection(pd.RangeIndex(len(images)), images.__getitem__)
            case "DateRange":
                return pd.Timestamp(a["start"]), pd.Timestamp(a["end"])
            case "Filter.dateRangeContains":
                return a["leftValue"]
            case "Collection.filter":
                start, end = collection.times.searchsorted(a["filter"])
                return Collection(collection.times[start:end], collection.image)
            case "Collection.map":
                return Collection(
                    collection.times, lambda t: a["baseAlgorithm"](collection.image(t))
                )
            case "Collection.first":
                return next(iter(collection))
            case "Collection.size":
                return len(collection.times)
            case "AggregateFeatureCollection.array":
                return collection.times.as_unit("ms").asi8.tolist()
            case "ImageCollection.toBands":
                images = list(collection)
                bands = {
                    f"{one.id}_{band}": read for one in images for band, read in one.bands.items()
                }
                return Image(bands, images[0].corner)
            case "reduce.max" | "reduce.min":
                images, extreme = list(collection), np.max if name == "reduce.max" else np.min
                (band,) = images[0].bands

                def reduced(*cells):
                    return extreme([one.bands[band](*cells) for one in images], axis=0)

                return Image({band: reduced}, images[0].corner)
            case "Image.select":
                if absent := set(a["bandSelectors"]) - set(image.bands):
                    raise Refusal(f"Pattern {absent} did not match any bands.")
                return Image(
                    {band: image.bands[band] for band in a["bandSelectors"]}, image.corner, image.id
                )
            case "Image.rename":
                return Image(dict(zip(a["names"], image.bands.values(), strict=True)), image.corner)
            case "Image.bandNames":
                return list(image.bands)
            case "Image.projection":
                west, north = image.corner
                return {"crs": "EPSG:4326", "transform": [self.step, 0, west, 0, -self.step, north]}
            case "Image.toFloat" | "Image.constant":
                return a["value"]
            case "Image.unmask":
                fill = lambda read: lambda *cells: np.nan_to_num(read(*cells), nan=a["value"])  # noqa: E731
                return Image({band: fill(read) for band, read in image.bands.items()}, image.corner)
            case "GeometryConstructors.Polygon" | "GeometryConstructors.MultiPolygon":
                return shapely.geometry.shape(
                    {"type": name.split(".")[1], "coordinates": a["coordinates"]}
                )
            case "Feature":
                return a["geometry"], a["metadata"]
            case "Collection":
                return a["features"]
            case "Reducer.mean":
                return np.nanmean
            case "Image.reduceRegions":
                return [
                    self._reduce(image, *feature, a["reducer"], a["scale"])
                    for feature in collection
                ]
        raise Refusal(f"Unknown algorithm {name}.")

    def _load(self, name):
        is_hourly, is_land = "HOURLY" in name, "LAND" in name
        if is_hourly:
            times = pd.date_range(self.days[0], self.days[-1] + pd.Timedelta(hours=23), freq="h")
        else:
            times = self.days if is_land else self.days.intersection(DAILY_DAYS)
        times = times.difference(
            pd.DatetimeIndex([time for what, time in self.missing if what == name])
        )

        def image(time):
            def read(band, rows, columns):
                high, low = (
                    values[self.days.get_loc(time.normalize())] for values in self.extremes
                )
                if is_hourly:
                    whole = {HOTTEST_HOUR: high, COLDEST_HOUR: low}.get(time.hour, (high + low) / 2)
                else:
                    whole = (high, low)[band].copy()
                    whole[self.masked.get(time, slice(0))] = np.nan
                if is_land and self.sea is not None:
                    whole = np.where(self.sea, np.nan, whole)
                return whole[
                    (rows - self.first_cell[0]).clip(0, high.shape[0] - 1),
                    (columns - self.first_cell[1]).clip(0, high.shape[1] - 1),
                ]

            bands = {
                band: lambda *cells, i=i: read(i, *cells) for i, band in enumerate(BANDS[name])
            }
            return Image(
                bands,
                self.true_corner if is_hourly or is_land else self.daily_corner,
                f"{time:%Y%m%d}",
            )

        return Collection(times, image)

    def _sample(self, image, read, longitude, latitude):
        """Nearest neighbour, as the service resamples."""
        rows = np.floor((image.corner[1] - latitude) / self.step).astype(int)
        return read(rows, np.floor((longitude - image.corner[0]) / self.step).astype(int))

    def _reduce(self, image, outline, properties, reducer, scale):
        west, south, east, north = outline.bounds
        x, y = np.mgrid[west : east : scale / 111_320, south : north : scale / 111_320]
        inside, (read,) = shapely.contains_xy(outline, x, y), image.bands.values()
        mean = float(reducer(self._sample(image, read, x[inside], y[inside]))) + self.error_in_means
        return {"geometry": None, "properties": {**properties, "mean": mean}}

    def _pixels(self, image, request):
        size, affine = request["grid"]["dimensions"], request["grid"]["affineTransform"]
        width, height = size["width"], size["height"]
        if request["fileFormat"] != "NPY" or max(width, height) > 32768 or len(image.bands) > 1024:
            raise Refusal("Unsupported format, dimensions or number of bands.")
        if 5 * width * height * len(image.bands) > 48 * 2**20:
            raise Refusal("Total request size must be less than or equal to 50331648 bytes.")
        if 24 * json.dumps(request).count("reduce.m") > self.max_hours:
            raise Refusal("User memory limit exceeded.")
        longitude = affine["translateX"] + affine["scaleX"] * (np.arange(width) + 0.5)
        latitude = affine["translateY"] + affine["scaleY"] * (np.arange(height) + 0.5)[:, None]
        pixels = np.empty((height, width), [(band, "<f4") for band in image.bands])
        for band, read in image.bands.items():
            pixels[band] = np.nan_to_num(self._sample(image, read, longitude, latitude))
        self.pixel_requests.append(list(image.bands))
        reply = io.BytesIO()
        np.save(reply, pixels)
        return reply.getvalue()
