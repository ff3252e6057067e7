"""Simulate panels with a known answer, in which neighbours share both weather and shocks."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from heatwave_econ.api.panel_frame import as_panel
from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.config.load import with_defaults
from heatwave_econ.config.measures import Heatwaves
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.model import Model, Transform
from heatwave_econ.sections.methods.settings import Methods
from heatwave_econ.sources.region_frames import as_regions
from heatwave_econ.sources.us.codes import STATE_POSTAL

HEAT = with_defaults(
    Heatwaves,
    {"window_days": [15], "baselines": ["moving"], "measures": ["days", "longest", "count"]},
)
PLANTED = "tmax_p95_w15_d6_moving_count"
CONFOUNDER = "tmin_p95_w15_d6_moving_count"
MODEL, SELECTION = with_defaults(Model, {}), with_defaults(Selection, {})
INFERENCE = with_defaults(Inference, {"sign_flips": 399, "resamples": 100, "placebos": 99})
METHODS = with_defaults(Methods, {"trees": 32, "climate_regions": 3})


@dataclass
class Simulated:
    panel: pd.DataFrame
    heat: pd.DataFrame
    areas: pd.DataFrame
    covariates: pd.DataFrame

    def typed(self, frame=None, **model):
        """Return the panel, or a frame like it, with its weather in levels and its centres."""
        regions = as_regions(self.areas)
        panel = as_panel(self.panel if frame is None else frame, None, with_defaults(Model, model))
        values = self.heat[panel.catalogue.names].to_numpy().T
        years = np.unique(self.heat["year"])
        levels = Levels(
            panel.catalogue, regions.ids, years, values.reshape(-1, len(regions), len(years))
        )
        covariates = self.covariates.set_axis(["region", "year", "rain"], axis=1)
        panel = replace(panel, outcome=panel.outcome.changed(transform=Transform.GROWTH))
        return replace(panel, regions=regions, levels=levels, covariates=covariates)


def simulate(seed, effect=-0.5, *, side=12, years=20, confounding=0.0, gradient=0.0, dropped=0.05):
    """Make a lattice of counties. The effect changes by `gradient` from south to north.

    With `confounding`, growth also responds to night heat and to rain, which go with day heat.
    """
    rng, n = np.random.default_rng(seed), side * side

    def field(smoothness=1.5):
        noise = gaussian_filter(rng.normal(size=(side, side, years)), smoothness, axes=(0, 1))
        return (noise / noise.std()).reshape(n, years)

    row, column = np.divmod(np.arange(n), side)
    states = np.array(list(STATE_POSTAL))[2 + row // 4 * (side // 4) + column // 4]
    fips = np.char.add(states, [f"{i % 997 + 1:03d}" for i in range(n)])
    shared, levels = field(), {}
    for definition in HEAT.definitions:
        own = 0.7 * shared + 0.5 * field()
        levels |= {f"{definition.name}_{m}": own + 0.5 * field() for m in HEAT.measures}
    rain = field() - 0.6 * levels[PLANTED]
    changes = {name: np.diff(level, prepend=np.nan) for name, level in levels.items()}

    slope = effect + gradient * (row / (side - 1) - 0.5)
    growth = (
        field() + rng.normal(size=(n, years)) + rng.normal(size=(n, 1)) + rng.normal(size=years)
    )
    growth += np.nan_to_num(
        slope[:, None] * changes[PLANTED] + confounding * (changes[CONFOUNDER] - rain)
    )
    growth = np.hstack([rng.normal(size=(n, 2)), growth])
    for year in range(2, years + 2):
        growth[:, year] -= 0.1 * growth[:, year - 1]

    def long(columns):
        keys = {"fips": fips.repeat(years), "year": np.tile(np.arange(2000, 2000 + years), n)}
        table = pd.DataFrame(keys | {name: values.ravel() for name, values in columns.items()})
        return table.sort_values(["fips", "year"], ignore_index=True)

    lags = {"growth": growth[:, 2:], "growth_lag1": growth[:, 1:-1], "growth_lag2": growth[:, :-2]}
    panel = long(lags | changes).dropna()
    panel = panel[rng.random(len(panel)) >= dropped].reset_index(drop=True)
    areas = pd.DataFrame(
        {"fips": fips, "latitude": 32 + row * 0.9, "longitude": -100 + column * 1.1}
    )
    return Simulated(panel, long(levels), areas.sort_values("fips"), long({"covariate_rain": rain}))


def climate(areas, seed):
    """Make monthly normals that fall with latitude, and traits of which only the first matters."""
    rng, latitude = np.random.default_rng(seed), areas.set_index("fips")["latitude"]
    normals = pd.DataFrame({month: 50 - latitude + month for month in range(12)})
    noise = {name: rng.normal(size=len(latitude)) for name in ("population", "starting_income")}
    return normals, pd.DataFrame({"usual temperature": normals.mean(axis=1), **noise})
