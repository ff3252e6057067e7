"""Read the channel, and estimate its effect on the outcome."""

from pathlib import Path

import numpy as np

from heatwave_econ.config.analysis import Inference, PanelSettings
from heatwave_econ.config.inputs import ChannelFile
from heatwave_econ.config.load import SAMPLE_FILES
from heatwave_econ.core.regions import REGION
from heatwave_econ.io.parquet import read_table
from heatwave_econ.sample.economy import EFFECT_ON_YIELD
from heatwave_econ.sections.channel.result import Channel
from heatwave_econ.sections.channel.two_stage import two_stage
from heatwave_econ.sections.channel.variation import variation
from heatwave_econ.sections.methods.heterogeneity import region_traits
from heatwave_econ.sections.methods.settings import Methods
from heatwave_econ.sources.outcomes import read_outcome
from heatwave_econ.sources.us.cpi import deflated
from heatwave_econ.study.load import Study
from heatwave_econ.study.transforms import transformed


def estimate_channel(
    study: Study,
    path: Path,
    cpi_path: Path | None,
    options: ChannelFile,
    panel: PanelSettings,
    inference: Inference,
    methods: Methods,
) -> Channel:
    """`study` needs the panel, the outcome and `normals`. `path` is the channel's table."""
    # Trimming the channel would drop the very years in which the weather moved it.
    form = panel.changed(
        transform=options.transform or panel.transform, lags=0, trim_percentiles=None
    )
    span = range(study.levels.years[0] - form.transform.is_differenced, study.levels.years[-1] + 1)
    observed = read_outcome(path, options, study.regions, span, positive=form.transform.is_logged)
    if options.deflate:
        assert cpi_path is not None
        observed = deflated(observed, cpi_path, panel.base_year)
    history = transformed(observed, study.regions, span, form)
    found, rows = two_stage(study.panel, history, inference)

    if np.isfinite(found.interval).all():
        normals = read_table(study.paths["normals"]).set_index(REGION)
        traits = region_traits(normals, study.history, study.covariates)
        found = found.changed(variation=variation(rows, traits, inference, methods))
    in_percent = form.transform.is_logged and panel.transform.is_logged and not options.deflate
    if study.levels.planted and path.name == SAMPLE_FILES["channel"] and in_percent:
        found = found.changed(planted=study.levels.planted.effect / EFFECT_ON_YIELD)
    return found
