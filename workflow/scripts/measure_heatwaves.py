"""Measure every feature in one tile of regions."""

from heatwave_econ.workflow.job import Job, run

from dataclasses import replace

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.origin import Planted
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_naming, read_overlaps
from heatwave_econ.io.stored_levels import write_levels
from heatwave_econ.measures.aggregate import measure_regions
from heatwave_econ.measures.shares import stored_shares, tile_of


def main(
    job: Job, measures: Measures, level: str, tiles: int, source: str, planted: Planted | None
) -> None:
    weights = read_overlaps(job.input.weights)
    with open_store(job.input.daily) as store:
        shares = stored_shares(weights, store)
        own = tile_of(shares, int(job.wildcards["tile"]), tiles)
        levels, rates = measure_regions(store, own, measures, level=level, threads=job.threads)
    weather = levels.weather.changed(
        source=source, counties_left_on_area_weights=list(weights.on_area_weights)
    )
    id_column = read_naming(job.input.regions).id_column
    write_levels(replace(levels, weather=weather, planted=planted), job.output.features, id_column)
    write_table(rates, job.output.rates)


run(main, snakemake)  # type: ignore[name-defined]
