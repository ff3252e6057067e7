"""Runs side by side: robustness variants of one dataset, or several datasets."""

import pandas as pd

from heatwave_econ.config.schema import Inference, Model, Selection
from heatwave_econ.definitions import PAPER_FEATURE
from heatwave_econ.study.candidates import find_candidates
from heatwave_econ.study.design import build_design
from heatwave_econ.study.inference.assess import verdict
from heatwave_econ.study.regression import reported_regression
from heatwave_econ.study.selection import choose
from heatwave_econ.tables import Notes


def brief_result(
    panel: pd.DataFrame, reference: str, model: Model, selection: Selection, inference: Inference
) -> Notes:
    """A run's winner, effect and verdict, and the effect of the main run's feature."""
    design = build_design(panel, model)
    candidates = find_candidates(design, selection)
    selected, search = choose(candidates, selection), verdict(candidates, selection, inference)
    fits = {
        feature: reported_regression(panel, feature, model)
        for feature in dict.fromkeys([selected.feature, reference, PAPER_FEATURE])
        if feature in design.features
    }
    own = fits[selected.feature]
    return {
        "synthetic": panel.attrs["synthetic"],
        "release": panel.attrs["release"],
        "n_obs": len(panel),
        "definition": selected.definition,
        "feature": selected.feature,
        "coefficient": own["coefficient"],
        "std_error": own["std_error"],
        "interval": own["interval"],
        "search_adjusted_p": search["p"],
        "search_adjusted_interval": [
            end + own["jackknife_correction"] for end in search["interval"]
        ],
        "main_feature": fits.get(reference),
        "paper_feature": fits.get(PAPER_FEATURE),
    }
