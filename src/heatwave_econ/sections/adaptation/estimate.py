"""Look for adaptation in three ways. One that the data cannot support gives its reason instead."""

from collections.abc import Callable

import pandas as pd

from heatwave_econ.config.analysis import Inference
from heatwave_econ.core.errors import Unavailable
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.variables import TMAX, TMEAN, TMIN, VARIABLES
from heatwave_econ.io.parquet import read_table
from heatwave_econ.report.words import unit_of_effects
from heatwave_econ.sections.adaptation.long_difference import long_difference
from heatwave_econ.sections.adaptation.result import (
    AdaptationResult,
    ClimateSplit,
    Design,
    Part,
    years_label,
)
from heatwave_econ.sections.adaptation.settings import Adaptation
from heatwave_econ.sections.adaptation.splits import by_climate, by_period
from heatwave_econ.study.estimation_sample import untrimmed
from heatwave_econ.study.load import Study
from heatwave_econ.study.results.estimate import MainEstimate


def estimate_adaptation(
    study: Study, settings: Adaptation, inference: Inference
) -> AdaptationResult:
    """`study` needs the panel, the outcome, the estimate and, with daily weather, `normals`."""
    normals = read_table(study.paths["normals"]).set_index(REGION) if study.has("normals") else None
    return adaptation(study.panel, study.estimate, normals, settings, inference)


def adaptation(
    panel: Panel,
    main: MainEstimate,
    normals: pd.DataFrame | None,
    settings: Adaptation,
    inference: Inference,
) -> AdaptationResult:
    """`normals` are those of `monthly_normals`, indexed by region.

    Without them, a region's climate is its mean of the headline's feature.
    """
    panel = untrimmed(panel)

    def climates() -> ClimateSplit:
        usual, words, unit = (
            _usual_feature(panel, main) if normals is None else _usual_climate(normals)
        )
        split = by_climate(panel, main, usual, settings.climates, inference, unit)
        return ClimateSplit(**split, climate=words, unit=unit)

    designs: dict[Design, Callable[[], object]] = {
        "by_period": lambda: by_period(panel, main, settings.periods, inference),
        "by_climate": climates,
        "long_difference": lambda: long_difference(
            panel, main, settings.long_difference, settings.east_of
        ),
    }
    found, left_out = dict.fromkeys(designs), {}
    for name, design in designs.items():
        try:
            found[name] = design()
        except Unavailable as error:
            left_out[name] = str(error)
    span = main.years[0], main.years[-1]
    overall = Part(
        label=years_label(*span),
        span=span,
        **{key: main[key] for key in ("headline", "terms", "n_obs", "n_regions")},
    )
    return AdaptationResult(
        words=main.headline.words,
        unit=unit_of_effects(panel.outcome, panel.model.family),
        time=panel.time,
        overall=overall,
        left_out=left_out,
        **found,
    )


def _usual_feature(panel: Panel, main: MainEstimate) -> tuple[pd.Series, str, str]:
    assert panel.levels
    feature = panel.feature(main.headline.feature)
    return panel.levels.of(feature.name).mean(axis=1), feature.measure_words, feature.group.unit


def _usual_climate(normals: pd.DataFrame) -> tuple[pd.Series, str, str]:
    """Give each region's mean over the months, with its name and unit.

    That is of the mean temperature or, if the study does not measure it, of the first variable.
    """
    months = {name: [f"{name}_{month:02d}" for month in range(1, 13)] for name in VARIABLES}
    means = {
        name: normals[columns].mean(axis=1, skipna=False)
        for name, columns in months.items()
        if columns[0] in normals
    }
    if TMAX.name in means and TMIN.name in means:
        means.setdefault(TMEAN.name, (means[TMAX.name] + means[TMIN.name]) / 2)
    variable = TMEAN if TMEAN.name in means else VARIABLES[next(iter(means))]
    return means[variable.name], f"daily {variable.words}", variable.unit
