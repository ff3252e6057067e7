"""A second outcome, through which the weather may act on the first."""

from heatwave_econ.pipeline.raw_files import channel_roles
from heatwave_econ.pipeline.step import Step, is_main, results, sections
from heatwave_econ.pipeline.steps.study_steps import PANEL

STEPS = (
    Step(
        "estimate_channel",
        "estimate the effect through the channel",
        writes=results("channel.json"),
        reads=lambda run: [
            *(*PANEL, "growth", "normals"),
            *(["covariates"] if run.dataset.covariates else []),
        ],
        roles=channel_roles,
        settings=lambda run: {
            "options": run.dataset.channel,
            **sections("panel", "inference", "methods")(run),
        },
        applies=is_main,
        copies=8,
        minutes=30,
    ),
)
