"""A whole study on made-up values, run through the library and saved as a run would save it."""

import datetime
from dataclasses import replace

import numpy as np
import pandas as pd

from heatwave_econ.config.load import defaults, merged, parse_settings
from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.origin import AboutDay, AboutHotDays, WeatherOrigin
from heatwave_econ.core.outcome import PUBLISHED_OUTCOME, Observed, Outcome
from heatwave_econ.core.regions import Naming
from heatwave_econ.core.scope import Scope
from heatwave_econ.io import stored
from heatwave_econ.io.files import write_record
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.stored import write_panel
from heatwave_econ.io.stored_levels import write_levels
from heatwave_econ.report.results import Results
from heatwave_econ.sections.registry import SECTIONS, FullSettings
from heatwave_econ.study.assess import assess
from heatwave_econ.study.candidates import find_candidates
from heatwave_econ.study.design import build_design
from heatwave_econ.study.estimate.checks import lead_placebo
from heatwave_econ.study.estimate.forms import rank_forms
from heatwave_econ.study.estimation_sample import build_panel, unmatched
from heatwave_econ.study.procedure import correlations, follow_procedure
from heatwave_econ.study.transforms import outcome_years, transformed
from heatwave_econ.study.verdict.decide import decide
from support.mapped_study import squares

INCOME = Outcome(name=PUBLISHED_OUTCOME, unit="dollars", per_person=True, base_year=2015)
COUNTIES = Naming(
    id_column="fips", unit="county", units="counties", parent="state", parents="states"
)
ZONES = ("hills", "low_land & $x$ #1")
SMALL = {
    "heatwaves": {
        "window_days": [15],
        "min_days": [6],
        "baselines": ["moving"],
        "measures": ["days", "count"],
    },
    "inference": {"sign_flips": 199, "resamples": 40, "placebos": 39, "conley_km": [250]},
    "selection": {"path_penalties": 10},
}


def written_study(
    folder,
    config=None,
    *,
    outcome=INCOME,
    naming=COUNTIES,
    parents=True,
    effect=-2.0,
    planted=3,
    label=None,
    shares=(0, 1),
    ready=(),
):
    """Feature number `planted` moves the outcome by `effect`, for that period alone.

    With an exposure, which is a region's `farm_share`, the effect is in proportion to it. It runs
    from the first of `shares` to the second. So it is under `model.by`, for which the regions have
    a `zone`. `ready` lists features that come without daily weather or outlines.
    """
    settings = parse_settings(merged(merged(defaults(), SMALL), config or {}), schema=FullSettings)
    regions, rng = replace(squares(parents=parents), naming=naming), np.random.default_rng(1)
    years = np.arange(settings.years.first, settings.years.last + 1)
    time, catalogue = settings.time, settings.catalogue
    if ready:
        regions = replace(regions, outlines=None, latitude=None, longitude=None)
        catalogue = Catalogue(features=ready)
    shape = len(catalogue.features), len(regions), len(years) * time.per_year
    weather = (rng.poisson(1, shape) + rng.poisson(1, shape[1:])).astype(float)
    origin = WeatherOrigin(synthetic=True, places=99, cell_degrees=(1, 1))
    if ready:
        origin = WeatherOrigin(source="features", synthetic=True)
    for position, feature in enumerate(catalogue.features):
        if ready and feature.power > 1:
            weather[position] = weather[position - feature.power + 1] ** feature.power
    levels = Levels(catalogue, regions.ids, years, weather, origin, time=time)

    share = np.linspace(*shares, len(regions))
    every_year = outcome_years(years[0], years[-1], settings.panel, time)
    periods = time.periods(every_year[0], every_year[-1])
    moves = rng.normal(size=(len(regions), len(periods))).cumsum(axis=1)
    is_uneven = settings.model.exposures or settings.model.by
    moves[:, -shape[2] :] += effect * weather[planted] * (share[:, None] if is_uneven else 1)
    values = 40_000 * np.exp(moves / 100) if settings.panel.transform.is_logged else moves
    if settings.model.family == "poisson":
        values = rng.poisson(2000 * np.exp(moves / 100))
    table = time.key_table(regions.ids, periods).assign(value=values.ravel(), population=1000.0)
    observed = Observed(outcome, table, time=time)
    history = transformed(observed, regions, every_year, settings.panel)
    covariates = pd.DataFrame({"region": regions.ids, "farm_share": share})
    if settings.model.label_columns or settings.model.weight_column:
        covariates["acres"] = np.linspace(10, 50, len(regions))
        covariates["zone"] = np.where(share > share.mean(), ZONES[1], ZONES[0])
    panel = build_panel(history, levels, regions, Scope(), settings.model, covariates)
    design = build_design(panel)
    summary, selected = follow_procedure(
        find_candidates(design, settings.selection), settings.selection
    )

    tables = "regions heatwaves growth panel day_map hot_days correlations penalty_path"
    paths = {stem: folder / f"{stem}.parquet" for stem in tables.split()}
    paths |= {stem: folder / f"{stem}.json" for stem in ("summary", "inference", "estimate")}
    paths["unmatched"] = folder / "unmatched.csv"
    stored.write_regions(regions, paths["regions"])
    write_levels(levels, paths["heatwaves"], naming.id_column)
    stored.write_history(history, paths["growth"], naming.id_column)
    write_panel(panel, paths["panel"])
    unmatched(history, levels, regions, Scope()).to_csv(paths["unmatched"], index=False)
    write_record(summary, paths["summary"])
    search, found = decide(panel, settings.inference)
    write_record(assess(panel, settings.selection, settings.inference, search), paths["inference"])
    placebo = lead_placebo(panel, found, settings.inference)
    write_record(found.changed(forms=rank_forms(panel), placebo=placebo), paths["estimate"])
    write_table(selected.path if selected else pd.DataFrame(), paths["penalty_path"])
    write_table(correlations(design, summary.regression.feature), paths["correlations"])
    rules = settings.hot_day_rules
    rates = pd.DataFrame({"month": range(1, 13), **dict.fromkeys(rules, 0.08)})
    write_table(rates, paths["hot_days"], AboutHotDays(rules=rules))
    day = AboutDay(
        day=datetime.date(2011, 7, 20), variable="tmax", cell_degrees=None, is_global=False
    )
    write_table(
        pd.DataFrame({"region": regions.ids, "degc": 25 + 15 * share}), paths["day_map"], day
    )
    if ready:
        del paths["hot_days"], paths["day_map"]
    return Results(paths, settings, settings.report, label, Scope(), SECTIONS.values()), panel
