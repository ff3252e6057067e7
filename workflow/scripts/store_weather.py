"""Match the weather's places to the regions, then check and store its days.

The raw files' checksums are taken meanwhile, so that both readers share one pass over the disk.
"""

from heatwave_econ.workflow.job import Job, run

from itertools import chain
from pathlib import Path

from heatwave_econ.config.weather import FileWeather
from heatwave_econ.core.origin import Receipt, Sources
from heatwave_econ.core.parallel import in_background
from heatwave_econ.io.files import read_record, write_record
from heatwave_econ.io.stored import read_regions, write_overlaps
from heatwave_econ.sources.provenance import describe_files
from heatwave_econ.sources.weather.staging import find_overlaps, stage_weather
from heatwave_econ.sources.weather.weather_files import WeatherFiles


def main(
    job: Job,
    files: dict[str, list[Path]],
    options: FileWeather | None,
    variables: list[str],
    years: tuple[int, int],
    max_missing_days: int,
) -> None:
    if options:
        weather, raw = WeatherFiles(files, options), [*chain(*files.values())]
    elif job.input.weather.suffix == ".json":
        receipt = read_record(Receipt, job.input.weather)
        weather, raw = WeatherFiles.of_download(receipt), [*map(Path, receipt.raw_files)]
    else:
        raw = [job.input.weather]
        in_utc = FileWeather(source="file", utc_offset_hours=0)
        weather = WeatherFiles(dict.fromkeys(variables, raw), in_utc)
    origin = weather.origin.origin or ""
    described = in_background(lambda: describe_files("weather", origin, raw))

    regions = read_regions(job.input.regions)
    overlaps = find_overlaps(weather, regions)
    write_overlaps(overlaps, job.output.overlaps)
    stage_weather(weather, overlaps, regions, *years, job.output.daily, max_missing_days)
    write_record(Sources(files=described.result()), job.output.sources)


run(main, snakemake)  # type: ignore[name-defined]
