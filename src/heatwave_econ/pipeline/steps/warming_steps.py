"""The verdict's feature in warmer weather, and what follows for the outcome."""

from heatwave_econ.pipeline.step import Step, always, is_main, results, sections
from heatwave_econ.pipeline.steps.weather_steps import has_weather, restoring, weights
from heatwave_econ.sections.registry import SECTIONS

STEPS = (
    Step(
        "measure_warming",
        "measure the verdict's feature in warmer years",
        writes=results("warmed.parquet"),
        reads=lambda run: ["regions", "daily", weights(run), "inference"],
        roles=lambda run: ["warming"] if run.dataset.warming else [],
        settings=lambda run: {
            "measures": run.measures,
            "level": run.settings.aggregation.level,
            "degrees": SECTIONS["warming"].settings_in(run.settings).degrees,
            "scope": run.scope,
        },
        applies=lambda run: is_main(run) and has_weather(run),
        threads=8,
        mem_mb=2000,
        minutes=60,
    ),
    restoring("restore_warmed", "warmed"),
    Step(
        "estimate_warming",
        "carry the effect over to warmer years",
        writes=results("warming.json", "warming_by_region.parquet"),
        reads=always("regions", "heatwaves", "growth", "panel", "inference", "warmed"),
        settings=sections("warming"),
        applies=is_main,
        copies=1,
    ),
)
