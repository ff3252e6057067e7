from job import job

from heatwave_econ.tables import read_notes, write_notes

with job(snakemake) as settings:
    runs = dict(zip(settings["names"], map(read_notes, snakemake.input.briefs), strict=True))
    write_notes({"runs": runs, "skipped": settings["skipped"]}, snakemake.output[0])
