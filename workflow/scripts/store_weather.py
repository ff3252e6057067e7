"""Match the weather's places to the regions, then check and store its days."""

from heatwave_econ.workflow.job import Job, run

from pathlib import Path

from heatwave_econ.config.weather import FileWeather
from heatwave_econ.core.origin import Receipt
from heatwave_econ.io.files import read_record
from heatwave_econ.io.stored import read_regions, write_overlaps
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
        weather = WeatherFiles(files, options)
    elif job.input.weather.suffix == ".json":
        weather = WeatherFiles.of_download(read_record(Receipt, job.input.weather))
    else:
        sample = {variable: [job.input.weather] for variable in variables}
        weather = WeatherFiles(sample, FileWeather(source="file", utc_offset_hours=0))
    regions = read_regions(job.input.regions)
    overlaps = find_overlaps(weather, regions)
    write_overlaps(overlaps, job.output.overlaps)
    stage_weather(weather, overlaps, regions, *years, job.output.daily, max_missing_days)


run(main, snakemake)  # type: ignore[name-defined]
