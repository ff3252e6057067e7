"""Estimate by two-stage least squares (2SLS), and test the exclusion restriction."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from heatwave_econ.config.analysis import Inference
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.outcome import History
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.regions import KEYS, REGION
from heatwave_econ.sections.channel.instrument import YEARS_TO_LEARN, first_stage_instrument
from heatwave_econ.sections.channel.result import Channel, Slope
from heatwave_econ.stats.resampling import p_of_sum, random_signs, ratio_interval
from heatwave_econ.study.design import build_design, partial_out
from heatwave_econ.study.roles import MIN_REGIONS

MIN_YEARS = YEARS_TO_LEARN + 2
_CHANNEL, _INSTRUMENT = "the channel", "the instrument"


@dataclass(frozen=True, eq=False)
class ProjectedRows:
    """Values are net of the fixed effects and controls, and times the root of the weight."""

    region: np.ndarray
    """This is each row's id."""
    year: np.ndarray
    root_weight: np.ndarray
    outcome: np.ndarray
    channel: np.ndarray
    instrument: np.ndarray
    anomaly: np.ndarray
    """This is the raw instrument. Its product with any of the others has the same sum,
    and each year's part of that holds no other year's weather."""

    def where(self, is_kept: np.ndarray) -> ProjectedRows:
        return ProjectedRows(**{name: values[is_kept] for name, values in vars(self).items()})

    def scores(self, values: np.ndarray) -> np.ndarray:
        """Sum the instrument times `values`, for each year that has an instrument."""
        return _by_year(self, self.anomaly * values)[_by_year(self, self.anomaly**2) > 0]


def two_stage(
    panel: Panel, history: History, inference: Inference
) -> tuple[Channel, ProjectedRows]:
    """`history` is the channel's. The panel needs its weather in levels."""
    assert panel.levels is not None
    values = history.values.set_axis(pd.MultiIndex.from_frame(history.table[KEYS]))
    values = values.reindex(pd.MultiIndex.from_frame(panel.data[KEYS])).to_numpy()
    present = replace(panel, data=panel.data.assign(**{_CHANNEL: values})).where(~np.isnan(values))
    name, years = history.outcome.name, np.unique(present.year)
    if not _is_enough(present):
        raise InputError(
            f"channel: {name} has values for {present.n_regions} of the study's "
            f"{panel.regions.naming.units} in {len(years)} of its years. It needs {MIN_REGIONS} "
            f"and {MIN_YEARS}. Check the ids and years of its table."
        )
    design = build_design(present, [_CHANNEL, *panel.candidates])
    if _CHANNEL in design.constant or len(design.features) < 2:
        raise InputError(
            f"channel: the fixed effects leave nothing of {name}, or of the weather where it is. "
            "Give a channel that differs by both region and year."
        )
    instrument, closest = first_stage_instrument(design, panel.levels)
    rows = _rows(present, instrument)
    outcome, channel, own = map(rows.scores, (rows.outcome, rows.channel, rows.instrument))
    effect, first_stage = slope(outcome, channel, inference), slope(channel, own, inference)
    variance = len(own) * np.var(channel - first_stage.estimate * own, ddof=1)

    # An area that the channel's table has in parts has the channel, though no value of its own.
    listed = set(history.table[REGION].unique())
    in_parts = {whole for whole, parts in panel.regions.parts.items() if listed & set(parts)}
    absent = panel.where(~panel.data[REGION].isin(listed | in_parts).to_numpy())
    found = Channel(
        channel=history.outcome,
        effect=effect.estimate,
        interval=effect.interval,
        p=effect.p,
        least_squares=slope(
            _by_year(rows, rows.channel * rows.outcome), _by_year(rows, rows.channel**2), inference
        ),
        first_stage=first_stage,
        first_stage_f=channel.sum() ** 2 / variance,
        reduced_form=slope(outcome, own, inference),
        where_absent=_reduced_form(absent, instrument, inference),
        features=len(design.features) - 1,
        closest_feature=closest,
        years=instrument.columns.tolist(),
        rows=len(rows.year),
        regions=len(set(rows.region)),
        regions_absent=absent.n_regions,
        rows_left_out=len(panel) - len(rows.year) - len(absent),
        ids_left_out=sorted(listed - set(panel.regions.ids)),
    )
    return found, rows


def slope(top: np.ndarray, bottom: np.ndarray, inference: Inference) -> Slope:
    """Estimate a ratio from yearly scores, with an Anderson–Rubin interval by sign flips."""
    signs = flips(len(top), inference)
    return Slope(
        estimate=top.sum() / bottom.sum() if bottom.sum() else np.nan,
        interval=ratio_interval(top, bottom, signs, inference.level),
        p=p_of_sum(top, signs),
    )


def flips(years: int, inference: Inference) -> np.ndarray:
    return random_signs(np.random.default_rng(inference.seed), inference.sign_flips, years)


def _reduced_form(absent: Panel, instrument: pd.DataFrame, inference: Inference) -> Slope | None:
    if not _is_enough(absent):
        return None
    rows = _rows(replace(absent, data=absent.data.assign(**{_CHANNEL: 0.0})), instrument)
    return slope(rows.scores(rows.outcome), rows.scores(rows.instrument), inference)


def _rows(panel: Panel, instrument: pd.DataFrame) -> ProjectedRows:
    years = np.arange(panel.year.min(), panel.year.max() + 1)
    table = instrument.reindex(index=panel.regions.ids, columns=years, fill_value=0.0).to_numpy()
    anomaly = table[panel.region, panel.year - years[0]]
    columns = [_CHANNEL, _INSTRUMENT]
    design = build_design(replace(panel, data=panel.data.assign(**{_INSTRUMENT: anomaly})), columns)
    net = partial_out(design.columns([design.outcome, *columns]), design.columns(design.controls))
    ids, root_weight = panel.regions.ids.to_numpy()[design.region], design.effects.root_weight
    outcome, channel, own = net.T
    return ProjectedRows(
        ids, design.year, root_weight, outcome, channel, own, anomaly[design.kept] * root_weight
    )


def _by_year(rows: ProjectedRows, values: np.ndarray) -> np.ndarray:
    return np.bincount(np.unique(rows.year, return_inverse=True)[1], values)


def _is_enough(panel: Panel) -> bool:
    return panel.n_regions >= MIN_REGIONS and len(np.unique(panel.year)) >= MIN_YEARS
