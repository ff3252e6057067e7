"""Value a change in the verdict's feature in the outcome's own units."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from heatwave_econ.core.regions import KEYS, REGION, YEAR
from heatwave_econ.io.parquet import read_table
from heatwave_econ.study.load import Study

_EFFECTS_TRIED = 201


def effects_across(interval: tuple[float, float]) -> np.ndarray:
    """Span the interval. If regions move in opposite directions, a total's extreme lies inside."""
    return np.linspace(*interval, _EFFECTS_TRIED)


class Valuation(NamedTuple):
    """Arrays go by `ids`. Levels and people are each region's means over the study."""

    ids: pd.Index
    """The verdict rests on these regions."""
    years: np.ndarray
    scale: np.ndarray
    """Each region's effect is this multiple of the verdict's. It follows the signed exposure."""
    level: np.ndarray
    people: np.ndarray | None
    """This is None unless the outcome is per person, and so has a total."""
    is_logged: bool

    @classmethod
    def of(cls, study: Study) -> "Valuation":
        view, exposures = study.verdict.view, study.roles.exposures
        rows = read_table(study.paths["panel"], [*KEYS, *exposures])
        scale = pd.Series(1.0, rows[REGION].unique())
        if view.exposure is not None:
            column = next(column for column, name in exposures.items() if name == view.exposure)
            scale = rows.groupby(REGION)[column].first().dropna() / view.exposure_at
        history, years = study.history.table, np.unique(rows[YEAR])
        means = history[history[YEAR].isin(years)].groupby(REGION)[["level", "population"]].mean()
        level, people = means.loc[scale.index].to_numpy(float).T
        has_total = study.outcome.per_person and np.isfinite(people).all()
        is_logged = study.outcome.transform.is_logged
        return cls(
            scale.index, years, scale.to_numpy(), level, people if has_total else None, is_logged
        )

    @property
    def weight(self) -> np.ndarray:
        return np.ones(len(self.ids)) if self.people is None else self.people

    def reached(self, effect: float, beyond_usual: pd.Series | float) -> np.ndarray:
        """Return each region's level with so much more of the feature than usual."""
        shift = effect * self.scale * np.asarray(beyond_usual)
        return self.level * np.exp(shift / 100) if self.is_logged else self.level + shift
