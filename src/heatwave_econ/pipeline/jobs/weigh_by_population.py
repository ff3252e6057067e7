from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_overlaps, read_regions, write_overlaps
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sources.weather.population import weigh_store_by_population


def run(job: Job) -> None:
    overlaps, regions = read_overlaps(job.inputs["overlaps"]), read_regions(job.inputs["regions"])
    with open_store(job.inputs["daily"]) as store:
        weights = weigh_store_by_population(overlaps, regions, store, job.files["population"])
    write_overlaps(weights, job.outputs[0])
