from pathlib import Path

from job import job

from heatwave_econ.report.replication.package import build_package
from heatwave_econ.report.results import Results

with job(snakemake) as settings:
    results = Results(dict(snakemake.input.items()), settings)
    folder = Path(snakemake.output.folder)
    build_package(results, snakemake.params.recipe, snakemake.input.outputs, folder)
