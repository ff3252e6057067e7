import json
from pathlib import Path
from typing import Any

from heatwave_econ.pipeline.job import Job
from heatwave_econ.report.exhibits.registry import PAPER_FILES
from heatwave_econ.report.replication.package import build_package
from heatwave_econ.report.replication.readme import Cost
from heatwave_econ.report.results import Results
from heatwave_econ.sections.registry import SECTIONS


def run(
    job: Job,
    own_text: dict[str, Path],
    config: dict[str, Any],
    given: dict[str, Path],
    **shown: Any,
) -> None:
    made = {place: path for place, path in job.inputs.items() if place.startswith("inputs/")}
    lists = (path for name, path in job.inputs.items() if name.startswith("drawn/"))
    drawn = [name for path in lists for name in path.read_text(encoding="utf-8").splitlines()]
    stata = ["panel.dta", "codebook.csv"] if "codebook" in job.inputs else []
    estimates = [
        p.name for p in job.inputs.values() if p.parent == job.folder and p.suffix == ".json"
    ]
    outputs = [
        job.folder / name for name in [*PAPER_FILES, "report.html", *estimates, *stata, *drawn]
    ]
    costs = [
        Cost(log.stem, cost["seconds"], cost["peak_mb"])
        for log in sorted(job.log.parent.glob("*.log"))
        if (text := log.read_text(encoding="utf-8")).startswith("{") and (cost := json.loads(text))
    ]
    results = Results(job.inputs, **shown, sections=SECTIONS.values())
    build_package(results, config, made | given, outputs, own_text, costs, job.outputs[1])
