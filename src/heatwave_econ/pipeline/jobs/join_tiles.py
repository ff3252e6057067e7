import shutil

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.weather_tables import AboutHotDays
from heatwave_econ.io.files import atomically
from heatwave_econ.io.parquet import read_table, write_table
from heatwave_econ.io.stored import read_levels, read_naming, write_levels
from heatwave_econ.measures.tiles import join_levels, mean_rates
from heatwave_econ.pipeline.job import Job


def run(job: Job, measures: Measures, tiles: int) -> None:
    features, rates = (
        [job.inputs[f"{s}_{t}"] for t in range(tiles)] for s in ("features", "rates")
    )
    if tiles == 1:
        with atomically(job.outputs[0]) as scratch:
            shutil.copyfile(features[0], scratch)
    else:
        id_column = read_naming(job.inputs["regions"]).id_column
        write_levels(join_levels(list(map(read_levels, features))), job.outputs[0], id_column)
    about = AboutHotDays(rules=measures.hot_day_rules)
    write_table(mean_rates(list(map(read_table, rates))), job.outputs[1], about)
