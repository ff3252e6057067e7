import numpy as np
import pandas as pd

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.overlaps import Overlaps
from heatwave_econ.core.regions import REGION, Regions
from heatwave_econ.core.scope import Scope
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_overlaps
from heatwave_econ.measures.shares import region_shares
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.warming.measure import mean_change, measure_warmer, temperatures_of
from heatwave_econ.sections.warming.monthly_changes import read_changes
from heatwave_econ.sections.warming.scenarios import GRID, AboutWarmed, uniform_scenarios
from heatwave_econ.study.load import Study


def run(job: Job, measures: Measures, level: str, degrees: list[float], scope: Scope) -> None:
    study, weights = Study(job.inputs), read_overlaps(job.inputs["weights"])
    feature = measures.catalogue.by_name[study.verdict.feature]
    # A feature of rain ignores them, but a scenario still has its degrees.
    variables = temperatures_of(feature, measures) or ["tmax"]
    with open_store(job.inputs["daily"]) as store:
        shares = region_shares(weights, store.places, store.has_data())
        shares = shares[shares[REGION].isin(scope.within(study.regions).ids)]
        shape, about = (12, len(store.places)), uniform_scenarios(degrees)
        scenarios = {n: dict.fromkeys(variables, np.full(shape, d)) for n, d in about.items()}
        if path := job.files.get("warming"):
            used = shares.drop_duplicates("column")
            read = read_changes(path, variables, *_positions(used, weights, study.regions))
            scenarios[GRID] = {variable: np.zeros(shape) for variable in variables}
            for variable, changes in read.items():
                scenarios[GRID][variable][:, used["column"]] = changes
            about[GRID] = mean_change(scenarios[GRID], shares)
        warmed = measure_warmer(
            store, shares, measures, feature, scenarios, level=level, threads=job.threads
        )
    described = AboutWarmed(feature=feature.name, degrees=about)
    write_table(warmed, job.outputs[0], described, study.naming.id_column)


def _positions(
    used: pd.DataFrame, weights: Overlaps, regions: Regions
) -> tuple[np.ndarray, np.ndarray]:
    """A cell's centre or, for weather by region, that of the region."""
    if weights.grid is not None:
        return weights.grid.centres(weights.places[used["column"]])
    assert regions.latitude is not None
    assert regions.longitude is not None
    rows = regions.ids.get_indexer(used[REGION])
    return regions.latitude[rows], regions.longitude[rows]
