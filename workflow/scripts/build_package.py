"""Build the replication package from the inputs that were read and the results that were made."""

from heatwave_econ.workflow.job import Job, run

import tempfile
from pathlib import Path
from typing import Any

from heatwave_econ.config.extracts import Extract
from heatwave_econ.io.files import read_record
from heatwave_econ.io.stored import read_regions
from heatwave_econ.report.exhibits.drawn import Drawn
from heatwave_econ.report.replication.package import build_package
from heatwave_econ.report.results import Results
from heatwave_econ.sections.registry import SECTIONS
from heatwave_econ.sources.extracts import write_extract
from heatwave_econ.workflow.params import Shown


def main(
    job: Job,
    shown: Shown,
    config: dict[str, Any],
    raw: dict[str, Path],
    extracts: dict[str, Extract],
    withheld: dict[str, Path],
    table_places: list[str],
    own_text: dict[str, Path],
    authors_files: list[Path],
) -> list[Path]:
    results = Results(job.input, **dict(shown), sections=SECTIONS.values())
    drawn = [name for path in job.input.drawn for name in read_record(Drawn, path).files]
    estimates = [f for s in results.sections for f in s.result_files if f.endswith(".json")]
    originals = [*(path.name for path in job.input.originals), "estimate.json", *estimates, *drawn]
    if not shown.report.by_region:
        originals = [name for name in originals if name != "panel.dta"]

    others = dict(zip(table_places, job.input.weather_tables, strict=True))
    others |= {f"original_results/{name}": job.folder / name for name in originals}
    others |= {path.as_posix(): path for path in [*own_text.values(), *authors_files]}
    benchmarks = sorted(job.folder.glob("benchmarks/*.tsv"))
    with tempfile.TemporaryDirectory(prefix=".extracts.", dir=job.folder) as scratch:
        for number, (place, extract) in enumerate(extracts.items()):
            regions = read_regions(Path("results", extract.dataset, "regions.parquet"))
            write_extract(raw[place], extract, regions, copy := Path(scratch, str(number)))
            raw[place] = copy
        return build_package(
            results, config, raw, withheld, others, own_text, benchmarks, job.output.archive
        )


run(main, snakemake)  # type: ignore[name-defined]
