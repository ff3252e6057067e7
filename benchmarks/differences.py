"""How often the forest and the climate regions find differences in an effect that is zero."""

import numpy as np
from calibration import LEVEL, panels, rate
from common import header, row
from worlds import World

from heatwave_econ.core.features import PAPER_FEATURE
from heatwave_econ.core.regions import REGION
from heatwave_econ.io.parquet import read_table
from heatwave_econ.sections.methods.heterogeneity import region_traits, who_is_hurt


def main(study):
    results = study.results
    world = World.of(results).within(features=[PAPER_FEATURE])
    normals = read_table(study.file("normals")).set_index(REGION)
    traits = region_traits(normals, results.history, None)
    quick = study.settings.methods.changed(trees=32)
    header("Differences reported where there are none", "Noise", "Draws", "Forest", "Regions")
    for noise in ("field", "mixture"):
        found = []
        for panel, _ in panels(noise, world, noise, 1.25):
            hurt = who_is_hurt(panel, PAPER_FEATURE, normals, traits, quick, LEVEL)
            found.append([hurt["forest"]["p"] <= LEVEL, hurt["regions"]["p_equal"] <= LEVEL])
        row(noise, len(found), *map(rate, np.transpose(found)))
