"""Measure the estimate's features again, in warmer weather."""

from heatwave_econ.workflow.job import Job, run

from pathlib import Path

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.scope import Scope
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_overlaps
from heatwave_econ.measures.shares import stored_shares
from heatwave_econ.sections.warming.ensemble import open_ensemble
from heatwave_econ.sections.warming.measure import measure_warming
from heatwave_econ.sections.warming.warmed import observed_rows
from heatwave_econ.sections.warming.warmer_weather import WarmerWeather
from heatwave_econ.study.load import Study


def main(
    job: Job,
    files: list[Path],
    variable: str | None,
    per_degree: bool | None,
    measures: Measures,
    level: str,
    degrees: list[float],
    scope: Scope,
) -> None:
    study, overlaps = Study(job.input), read_overlaps(job.input.weights)
    features = (study.estimate.with_forced or study.estimate).names
    with open_store(job.input.daily) as store:
        shares = stored_shares(overlaps, store)
        shares = shares[shares[REGION].isin(scope.within(study.regions).ids)]
        weather = WarmerWeather(
            store, shares, measures, features, observed_rows(study), level, job.threads
        )
        ensemble = open_ensemble(files, weather.variables, variable, per_degree) if files else None
        warmed, about = measure_warming(weather, degrees, ensemble, overlaps, study.regions)
    write_table(warmed, job.output.warmed, about, study.naming.id_column)


run(main, snakemake)  # type: ignore[name-defined]
