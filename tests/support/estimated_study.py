"""A study with a real estimate and no test, which is all that the report's explorer needs."""

import numpy as np
import pandas as pd

from heatwave_econ.config.load import defaults, merged, parse_settings
from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.origin import WeatherOrigin
from heatwave_econ.core.outcome import Observed
from heatwave_econ.core.scope import Scope
from heatwave_econ.io import stored
from heatwave_econ.io.files import write_record
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.stored_levels import write_levels
from heatwave_econ.report.results import Results
from heatwave_econ.sections.registry import SECTIONS, FullSettings
from heatwave_econ.sections.warming.estimate import estimate_warming
from heatwave_econ.sections.warming.result import even_climates
from heatwave_econ.sections.warming.settings import Warming
from heatwave_econ.sections.warming.warmed import AboutWarmed, departure, warmed_table
from heatwave_econ.study.estimate.declared import estimate
from heatwave_econ.study.estimation_sample import build_panel
from heatwave_econ.study.results.estimates import Regression
from heatwave_econ.study.results.published_procedure import Summary
from heatwave_econ.study.results.verdict import Verdict
from heatwave_econ.study.transforms import transformed
from support.mapped_study import RICE, YEARS

_PLAIN = {
    "panel": {"transform": "log", "lags": 0, "trim_percentiles": None},
    "inference": {"sign_flips": 19},
    "report": {"map_year": 2011},
}


def settings_with(config):
    return parse_settings(merged(merged(defaults(), _PLAIN), config), schema=FullSettings)


def estimated_study(
    folder,
    regions,
    weather,
    level,
    config,
    *,
    features=None,
    outcome=RICE,
    people=1000.0,
    covariates=None,
    histograms=None,
    excluded=(),
    significant=True,
    warmer=None,
):
    """`weather` is `[feature, region, period]`, as is `warmer`, which is that at +2 °C.

    `level` is the outcome by `[region, period]`, and `people` has one value or one for each region.
    The features are those of `config`, unless they are given. Then the first is studied.
    """
    settings, scope = settings_with(config), Scope(excluded=[*excluded])
    time = settings.time
    catalogue = Catalogue(features=features) if features else settings.catalogue
    years = YEARS[0] + np.arange(weather.shape[2] // time.per_year)
    origin = WeatherOrigin(synthetic=True)
    levels = Levels(catalogue, regions.ids, years, weather, origin, None, histograms or {}, time)
    population = np.broadcast_to(np.reshape(people, (-1, 1)), level.shape).ravel()
    table = time.key_table(regions.ids, levels.periods)
    table = table.assign(value=level.ravel(), population=population).dropna()
    observed, every_year = Observed(outcome, table, time=time), range(years[0], years[-1] + 1)
    history = transformed(observed, regions, every_year, settings.panel)
    if covariates:
        covariates = pd.DataFrame({"region": regions.ids, **covariates})
    model = settings.model.changed(feature=features[0].name) if features else settings.model
    panel = build_panel(history, levels, regions, scope, model, covariates)
    found = estimate(panel, None, settings.inference).changed(test_rejects=significant)

    paths = {n: folder / f"{n}.parquet" for n in ("regions", "heatwaves", "growth", "panel")}
    stored.write_regions(regions, paths["regions"])
    write_levels(levels, paths["heatwaves"])
    stored.write_history(history, paths["growth"], "region")
    stored.write_panel(panel, paths["panel"])

    class Estimated(Results):
        estimate = found
        verdict = Verdict.model_construct(feature=found.headline.feature, significant=significant)
        summary = Summary.model_construct(
            regression=Regression.model_construct(feature=found.headline.feature)
        )

    results = Estimated(paths, settings, settings.report, None, scope, SECTIONS.values())
    if warmer is not None:
        _add_warming(results, warmer, folder)
    return results


def _add_warming(results, warmer, folder):
    levels, names = results.levels, results.catalogue.names
    is_counted = np.ones((len(levels.ids), len(levels.years)), bool)
    departures = {("+2", ""): departure(warmer, levels.take(names), is_counted)}
    files = ("warmed.parquet", "warming.json", "warming_by_region.parquet")
    results.paths |= {file.partition(".")[0]: folder / file for file in files}
    about = AboutWarmed(features=names, climates=even_climates([2]))
    write_table(warmed_table(departures, names, levels.ids), results.paths["warmed"], about)
    found, by_region = estimate_warming(results, Warming(degrees=[2]))
    write_record(found, results.paths["warming"])
    write_table(by_region, results.paths["warming_by_region"])
