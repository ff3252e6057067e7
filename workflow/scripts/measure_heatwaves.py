"""Measure every feature in all regions, or in one tile of them."""

from heatwave_econ.workflow.job import Job, run

import shutil
from dataclasses import replace

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.origin import AboutHotDays, Planted
from heatwave_econ.io.files import atomically
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_naming, read_overlaps
from heatwave_econ.io.stored_levels import write_levels
from heatwave_econ.measures.aggregate import measure_regions
from heatwave_econ.measures.shares import mean_rates, stored_shares, tile_of


def main(
    job: Job, measures: Measures, level: str, tiles: int, source: str, planted: Planted | None
) -> None:
    if job.input.alike:
        for measured, own in zip(job.input.alike, job.output.values(), strict=True):
            with atomically(own) as scratch:
                shutil.copyfile(measured, scratch)
        return

    weights = read_overlaps(job.input.weights)
    with open_store(job.input.daily) as store:
        shares = tile_of(stored_shares(weights, store), int(job.wildcards.get("tile", 0)), tiles)
        levels, rates = measure_regions(store, shares, measures, level=level, threads=job.threads)
    weather = levels.weather.changed(
        source=source, counties_left_on_area_weights=list(weights.on_area_weights)
    )
    id_column = read_naming(job.input.regions).id_column
    write_levels(replace(levels, weather=weather, planted=planted), job.output.features, id_column)
    if tiles > 1:
        write_table(rates, job.output.rates)
    else:
        about = AboutHotDays(rules=measures.hot_day_rules)
        write_table(mean_rates([rates]), job.output.rates, about)


run(main, snakemake)  # type: ignore[name-defined]
