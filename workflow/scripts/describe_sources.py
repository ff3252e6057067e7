from pathlib import Path

from job import job

from heatwave_econ.sources.provenance import describe_files
from heatwave_econ.tables import read_notes, read_table, write_notes

with job(snakemake) as settings:
    origin, weather = "", list(snakemake.input.get("weather") or [])
    if weather and weather[0].endswith("/weather.json"):
        receipt = read_notes(weather[0])
        origin, weather = receipt["origin"], receipt["raw_files"]
    records = describe_files("weather", origin, list(map(Path, weather)))
    releases = {"income": read_table(snakemake.input.growth).attrs["release"]}
    for role, (origin, path) in settings.items():
        records += describe_files(role, origin, [Path(path)], releases.get(role))
    write_notes({"files": records}, snakemake.output[0])
