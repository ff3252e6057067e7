"""Every year's hottest day, and why it strikes regions together."""

from heatwave_econ.pipeline.step import Step, is_main, results
from heatwave_econ.pipeline.steps.weather_steps import has_weather, restoring, weights
from heatwave_econ.sections.registry import SECTIONS

STEPS = (
    Step(
        "measure_maxima",
        "find each region's hottest day of every year",
        writes=results("maxima.parquet"),
        reads=lambda run: ["regions", "daily", weights(run)],
        settings=lambda run: {"measures": run.measures},
        applies=lambda run: is_main(run) and has_weather(run),
    ),
    restoring("restore_maxima", "maxima"),
    Step(
        "explain_joint_extremes",
        "ask why heat strikes regions together",
        writes=results("joint_extremes.json"),
        reads=lambda run: ["regions", "maxima", *["covariates"] * bool(run.dataset.covariates)],
        settings=lambda run: {
            "settings": SECTIONS["joint_extremes"].settings_in(run.settings),
            "level": run.settings.inference.level,
            "scope": run.scope,
        },
        applies=is_main,
    ),
)
