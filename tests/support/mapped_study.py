"""A small finished study with made-up values, for the maps and the report."""

import datetime

import numpy as np
import pandas as pd
import shapely

from heatwave_econ.config.load import defaults, parse_settings
from heatwave_econ.core.features import Catalogue, Feature, Group
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.origin import AboutDay, WeatherOrigin
from heatwave_econ.core.outcome import History, Outcome
from heatwave_econ.core.regions import Naming, Regions
from heatwave_econ.core.scope import Scope
from heatwave_econ.io import stored
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.stored_levels import write_levels
from heatwave_econ.report.results import Results
from heatwave_econ.study.results.estimates import Regression
from heatwave_econ.study.results.published_procedure import Summary
from heatwave_econ.study.results.verdict import Verdict

YEARS = np.arange(2008, 2016)
RICE = Outcome(name="rice yield", unit="kg per ha")


def squares(west=70, south=15, columns=6, rows=4, size=1.0, parents=True, names=()):
    """Numbered along rows from the south-west, with a parent for every two columns."""
    row, column = np.divmod(np.arange(rows * columns), columns)
    x, y = (west + column * size + 180) % 360 - 180, south + row * size
    ids = pd.Index([f"{i:05d}" for i in range(len(row))])
    return Regions(
        ids,
        np.array([*names, *(f"Place {i}" for i in range(len(names), len(ids)))], object),
        np.array([f"Province {c // 2}" for c in column], object) if parents else None,
        y + size / 2,
        x + size / 2,
        shapely.box(x, y, x + size, y + size),
        Naming(unit="district", units="districts"),
    )


def feature(group, measure, words, unit, **about):
    of = Group(**{"name": group, "kind": "own", "label": group, "words": group, **about})
    return Feature(
        name=f"{group}_{measure}", group=of, measure=measure, measure_words=words, unit=unit
    )


def study(folder, regions, features, values, *, outcome=RICE, level=None, scope=None, day=None):
    """`values` are `[feature, region, year]`, and the verdict's feature is the first."""
    years = YEARS[0] + np.arange(values.shape[2])
    weather = WeatherOrigin(synthetic=True)
    levels = Levels(Catalogue(features=features), regions.ids, years, values, weather)
    if level is None:
        level = np.random.default_rng(1).uniform(900, 1100, values.shape[1:])
    modelled = 100 * np.log(level) if outcome.transform.is_logged else level
    if outcome.transform.is_differenced:
        modelled = np.diff(modelled, prepend=np.nan)
    table = levels.tidy()[["region", "year"]].assign(
        level=level.ravel(), is_extreme=False, lag_is_extreme=False
    )
    history = History(outcome, table.assign(**{outcome.transform.column: modelled.ravel()}), [])
    if day is None:
        day = pd.DataFrame({"region": regions.ids, "degc": np.linspace(25, 40, len(regions))}), None
    about = AboutDay(
        day=datetime.date(2011, 7, 20), variable="tmax", cell_degrees=day[1], is_global=False
    )
    paths = {n: folder / f"{n}.parquet" for n in ("regions", "heatwaves", "growth", "day_map")}
    stored.write_regions(regions, paths["regions"])
    write_levels(levels, paths["heatwaves"])
    stored.write_history(history, paths["growth"], "region")
    write_table(day[0], paths["day_map"], about)

    config = {**defaults(), "years": {"first": int(years[0]), "last": int(years[-1])}}
    settings = parse_settings(config)
    report = settings.report.model_copy(update={"map_year": 2011, "hot_degc": 35})

    class MadeUp(Results):
        verdict = Verdict.model_construct(feature=features[0].name)
        summary = Summary.model_construct(
            regression=Regression.model_construct(feature=features[0].name)
        )

    return MadeUp(paths, settings, report, None, scope or Scope())
