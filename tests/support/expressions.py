"""Evaluate the expressions that Earth Engine's client sends, as far as the study uses them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from support.server import Refusal

# Each skips masked values, as the service's do, and is given the count of the others.
REDUCERS = {
    "reduce.max": lambda hours, _: np.fmax.reduce(hours),
    "reduce.min": lambda hours, _: np.fmin.reduce(hours),
    "reduce.sum": lambda hours, _: np.nansum(hours, axis=0),
    "reduce.mean": lambda hours, count: np.nansum(hours, axis=0) / count,
    "reduce.count": lambda _, count: count,
}


@dataclass
class Image:
    bands: dict
    """Each band maps rows and columns of the global grid to values, with NaN where masked."""
    corner: tuple = (0, 0)
    id: str = ""


@dataclass
class Collection:
    times: pd.Index
    image: object
    """This maps one of `times` to its Image."""

    def __iter__(self):
        return map(self.image, self.times)


class Interpreter:
    """A subclass gives `step`, `load(collection's name)` and `reduce(image, outline, ...)`."""

    def evaluate(self, expression):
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
                return self.load(a["id"])
            case "ImageCollection.fromImages":
                images = [Image(one.bands, one.corner, str(i)) for i, one in enumerate(a["images"])]
                return Collection(pd.RangeIndex(len(images)), images.__getitem__)
            case "DateRange":
                return pd.Timestamp(a["start"]), pd.Timestamp(a["end"])
            case "Filter.dateRangeContains":
                return a["leftValue"]
            case "Filter.listContains":
                assert a["leftField"] == "system:band_names"
                return a["rightValue"]
            case "Collection.filter" if isinstance(a["filter"], str):
                has_band = [a["filter"] in one.bands for one in collection]
                return Collection(collection.times[np.array(has_band, bool)], collection.image)
            case "Collection.filter":
                start, end = collection.times.searchsorted(a["filter"])
                return Collection(collection.times[start:end], collection.image)
            case "Collection.map":
                return Collection(
                    collection.times, lambda t: a["baseAlgorithm"](collection.image(t))
                )
            case "Collection.size":  # Earlier releases ask for this.
                return len(collection.times)
            case "Collection.first":
                return next(iter(collection))
            case "AggregateFeatureCollection.array":
                return collection.times.as_unit("ms").asi8.tolist()
            case "ImageCollection.toBands":
                images = list(collection)
                bands = {
                    f"{one.id}_{band}": read for one in images for band, read in one.bands.items()
                }
                return Image(bands, images[0].corner)
            case "reduce.max" | "reduce.min" | "reduce.mean" | "reduce.sum" | "reduce.count":
                images, of_hours = list(collection), REDUCERS[name]
                (band,) = images[0].bands

                def reduced(*cells):
                    hours = np.array([one.bands[band](*cells) for one in images])
                    count = (~np.isnan(hours)).sum(axis=0)
                    return np.where(count, of_hours(hours, np.maximum(count, 1)), np.nan)

                return Image({band: reduced}, images[0].corner)
            case "Image.eq":
                ((band, read),) = a["image1"].bands.items()
                return Image({band: lambda *cells: read(*cells) == a["image2"]}, a["image1"].corner)
            case "Image.updateMask":
                ((band, read),), (keeps,) = image.bands.items(), a["mask"].bands.values()
                masked = {band: lambda *cells: np.where(keeps(*cells), read(*cells), np.nan)}
                return Image(masked, image.corner)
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
                    self.reduce(image, *feature, a["reducer"], a["scale"]) for feature in collection
                ]
        raise Refusal(f"Unknown algorithm {name}.")
