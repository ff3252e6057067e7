from pathlib import Path

from job import job

from heatwave_econ.config.schema import Downloads
from heatwave_econ.sources.download import download

with job(snakemake):
    download(snakemake.params.url, Path(snakemake.output[0]), Downloads(**snakemake.params.options))
