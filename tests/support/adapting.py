"""A panel whose effect of degree days may differ by year and region, built as a run builds it."""

import numpy as np
import pandas as pd

from heatwave_econ.config.load import defaults, merged, parse_settings
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.outcome import Observed, Outcome
from heatwave_econ.core.scope import Scope
from heatwave_econ.sections.registry import FullSettings
from heatwave_econ.study.estimation_sample import build_panel
from heatwave_econ.study.transforms import outcome_years, transformed
from support.mapped_study import squares

CROP = {
    "years": {"first": 1991, "last": 2010},
    "heatwaves": None,
    "indices": {"dd": {"kind": "degree_days", "edges": [10, 29]}, "wet": {"kind": "total"}},
    "panel": {"transform": "log", "lags": 0},
    "model": {"response": "dd", "controls": ["wet"]},
    "inference": {"sign_flips": 199},
}


def crop(config=None, effect=-0.5, *, seed=0, noise=1.0, lost=(), **layout):
    """Return a panel and its settings. `effect` broadcasts to `[region, year]`.

    It is that of the second feature, and rises with `share` by 0.4 if that is an exposure. Every
    pair of columns of regions shares its weather and its shocks. `lost` rows have no outcome.
    """
    settings = parse_settings(merged(merged(defaults(), CROP), config or {}), schema=FullSettings)
    layout = {"columns": 12, "rows": 5, **layout}
    regions, rng = squares(**layout), np.random.default_rng(seed)
    years = outcome_years(settings.years.first, settings.years.last, settings.panel)
    shape, parent = (len(regions), len(years)), np.arange(len(regions)) % layout["columns"] // 2

    def field():
        return rng.normal(size=shape) + rng.normal(size=shape)[parent]

    shocks, share = field(), np.linspace(0, 1, len(regions))
    people, cost = rng.lognormal(size=shape), field()
    weather = np.array([50 + 5 * field() for _ in settings.catalogue.names])
    slope = effect + (0.4 * share[:, None] if settings.model.exposures else 0)
    logs = 0.1 * weather[0] + slope * weather[1] + 0.2 * weather[-1] + noise * shocks
    if "cost" in settings.model.controls:
        logs += 2 * cost
    keys = pd.MultiIndex.from_product([regions.ids, years], names=["region", "year"])
    table = pd.DataFrame({"value": np.exp(logs / 100).ravel(), "population": people.ravel()}, keys)
    observed = Observed(Outcome(name="rice yield"), table.drop(list(lost)).reset_index())
    history = transformed(observed, regions, years, settings.panel)
    lags = settings.panel.lags
    levels = Levels(settings.catalogue, regions.ids, np.array(years[lags:]), weather[..., lags:])
    covariates = pd.DataFrame({"share": share.repeat(len(years)), "cost": cost.ravel()}, keys)
    panel = build_panel(history, levels, regions, Scope(), settings.model, covariates.reset_index())
    return panel, settings
