"""Run the other selectors, and estimate the debiased and the heterogeneous effects."""

from tqdm import tqdm

from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.core.regions import REGION
from heatwave_econ.io.parquet import read_table
from heatwave_econ.sections.methods.debiased import debiased_effects
from heatwave_econ.sections.methods.heterogeneity import region_traits, who_is_hurt
from heatwave_econ.sections.methods.result import OtherEffects, SelectorResults
from heatwave_econ.sections.methods.selectors import SELECTORS, Evidence
from heatwave_econ.sections.methods.settings import Methods
from heatwave_econ.study.load import Study


def try_other_selectors(
    study: Study, selection: Selection, inference: Inference, methods: Methods
) -> SelectorResults:
    panel = study.panel
    evidence = Evidence(panel, selection, inference, methods)
    names = tqdm(SELECTORS, "Other selectors", delay=2, leave=False)
    picks = {name: SELECTORS[name](evidence).summarised(panel.catalogue) for name in names}
    return SelectorResults(picks=picks, blanket=evidence.blanket.graph)


def estimate_other_effects(study: Study, methods: Methods, level: float) -> OtherEffects:
    """`study` needs the panel, the summary, the outcome and `normals`."""
    normals = read_table(study.paths["normals"]).set_index(REGION)
    panel, feature = study.panel, study.summary.regression.feature
    traits = region_traits(normals, study.history, study.covariates)
    return OtherEffects(
        **who_is_hurt(panel, feature, normals, traits, methods, level),
        debiased=debiased_effects(panel, feature, methods.folds, level),
    )
