"""Store the features of the weather as a table, and read them back."""

from itertools import product
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import AfterValidator

from heatwave_econ.core.features import Catalogue, Feature
from heatwave_econ.core.histograms import PackedHistogram, packed, unpacked
from heatwave_econ.core.levels import Levels, OnDemand
from heatwave_econ.core.origin import Planted, WeatherOrigin
from heatwave_econ.core.records import Record
from heatwave_econ.core.regions import KEYS, REGION, YEAR
from heatwave_econ.core.seasons import Season
from heatwave_econ.core.time import Time
from heatwave_econ.io.files import AnyPath
from heatwave_econ.io.parquet import (
    column_reader,
    read_about,
    read_attachments,
    read_table,
    write_table,
)


def _brought_up_to_date(catalogue: Catalogue) -> Catalogue:
    """Earlier releases stored an index's season only in its words, and a threshold as a measure."""

    def completed(feature: Feature) -> Feature:
        group = feature.group
        if group.season or group.choices or group.kind in ("own", "column"):
            return feature
        seasons = (Season(*months) for months in product(range(1, 13), repeat=2))
        season = max((s for s in seasons if group.words.endswith(s.suffix)), key=lambda s: s.suffix)
        if group.kind in ("days_above", "days_below"):
            threshold = float(feature.measure.partition("_")[2].replace("minus", "-"))
            feature = feature.changed(threshold=threshold)
        return feature.changed(group=group.changed(season=season))

    return Catalogue(features=[completed(feature) for feature in catalogue.features])


class AboutLevels(Record):
    catalogue: Annotated[Catalogue, AfterValidator(_brought_up_to_date)]
    weather: WeatherOrigin
    planted: Planted | None
    time: Time = Time.YEAR


def write_levels(levels: Levels, path: AnyPath, id_column: str = REGION) -> None:
    about = AboutLevels.model_validate(levels, from_attributes=True)
    write_table(levels.tidy(), path, about, id_column, packed(levels.histograms))


def read_levels(path: AnyPath) -> Levels:
    """Read a table that has a row for every one of its regions and periods, sorted by both."""
    about, keys, read = read_about(AboutLevels, path), read_table(path, KEYS), column_reader(path)
    ids, years = pd.Index(keys[REGION].unique()), np.unique(keys[YEAR])
    shape = (len(about.catalogue.features), len(ids), len(years) * about.time.per_year)
    values = OnDemand(shape, lambda k: read(about.catalogue.features[k].name).reshape(shape[1:]))
    histograms = unpacked(read_attachments(PackedHistogram, path))
    return Levels(
        about.catalogue, ids, years, values, about.weather, about.planted, histograms, about.time
    )
