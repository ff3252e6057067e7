"""Find the families of measures that some settings ask for."""

from collections.abc import Collection

import numpy as np

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.basis import basis_of
from heatwave_econ.core.days import Days
from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.spell_definitions import PercentileSpell
from heatwave_econ.measures.family import Family
from heatwave_econ.measures.heatwaves.percentile_spells import PercentileSpells
from heatwave_econ.measures.heatwaves.threshold_spells import ThresholdSpells
from heatwave_econ.measures.indices.day_counts import DayCounts
from heatwave_econ.measures.indices.seasonal import SeasonalIndex


def families(measures: Measures, days: Days, groups: Collection[str]) -> list[Family]:
    """Return the families that measure these groups in blocks that hold `days`."""
    alike: dict[tuple[type, str, bool], list] = {}
    for spell in measures.heatwaves.definitions if measures.heatwaves else []:
        if spell.name in groups:
            family = PercentileSpells if isinstance(spell, PercentileSpell) else ThresholdSpells
            alike.setdefault((family, spell.variable, spell.is_cold), []).append(spell)
    return [
        *(family(spells, measures, days) for (family, _, _), spells in alike.items()),
        *(SeasonalIndex(name, measures, days) for name in measures.indices if name in groups),
    ]


def day_counts(measures: Measures, days: Days, groups: Collection[str]) -> list[DayCounts]:
    """Return what counts the days beneath these groups' curves, once for a variable and season."""
    found: dict[tuple, DayCounts] = {}
    for name, index in measures.indices.items():
        season = measures.season_of(index)
        basis = basis_of(index.features(name, season))
        if name in groups and basis and basis.is_daily:
            key = index.quantities, season
            found.setdefault(key, DayCounts(*key, measures, days)).groups.append(name)
    return list(found.values())


def raise_to_powers(values: np.ndarray, catalogue: Catalogue) -> None:
    """Families give a power's base, so that it can be averaged over a region first."""
    for row, feature in zip(values, catalogue.features, strict=True):
        if feature.power > 1:
            row **= feature.power
