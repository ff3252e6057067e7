"""A folder in which a test runs the workflow, as a user would."""

import json
import re
import shutil
import subprocess
import sys
import time

import pandas as pd
import pypdf
import yaml

from heatwave_econ.config.inputs import Counties
from heatwave_econ.config.load import defaults, merged
from heatwave_econ.config.planted import planted_measures
from heatwave_econ.installation import PACKAGE, PIPELINE
from heatwave_econ.sample import climate, economy, geography
from heatwave_econ.sources.us.counties import read_counties
from heatwave_econ.workflow.runs import Runs

# Few years and definitions, past the end of Earth Engine's daily collection.
SMALL = {
    "years": {"first": 2013, "last": 2021},
    "heatwaves": {"baseline_years": 4, "percentiles": [90], "window_days": [15], "min_days": [3]},
    "inference": {"sign_flips": 199, "resamples": 50, "placebos": 49},
}


class Project:
    def __init__(self, folder, config=None, command=None, env=None):
        self.folder, self.config, self.env = folder, config or {}, env
        self.command = command or [sys.executable, "-m", "snakemake", "-s", PIPELINE / "Snakefile"]

    def start(self, *arguments, cores=2, **changes):
        (self.folder / "config.yaml").write_text(
            yaml.safe_dump(merged(self.config, changes), sort_keys=False)
        )
        return subprocess.Popen(
            [*self.command, "--cores", str(cores), *arguments],
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, fails=False, **changes):
        """Return what it printed. `changes` to the settings last for this run only."""
        process = self.start(*arguments, **changes)
        output = process.communicate(timeout=600)[0]
        assert bool(process.returncode) == fails, output[-6000:]
        assert "Traceback" not in output, output[-6000:]
        return output

    def error(self, *arguments, **changes):
        """The one message of a run that must fail."""
        (message,) = re.findall(r"^Error: (.*)", self.run(*arguments, fails=True, **changes), re.M)
        return message

    def would_run(self, *arguments, **changes):
        output = self.run("--dry-run", *arguments, **changes)
        table = output.partition("Job stats:")[2].partition("total")[0]
        return set(re.findall(r"^(\w+) +\d+$", table, re.M)) - {"all"}

    def path(self, name, dataset=None):
        return self.folder / "results" / (dataset or self.config.get("dataset", "sample")) / name

    def json(self, name, dataset=None):
        return json.loads(self.path(name, dataset).read_bytes())

    def table(self, name, dataset=None):
        return pd.read_parquet(self.path(name, dataset))

    def pages(self, dataset=None):
        return pdf_pages(self.path("paper.pdf", dataset))


def share_compiled_kernels(library):
    """Give a copy of the library numba's cache of this one, which spares compiling it again."""
    for cached in PACKAGE.rglob("*.nb[ic]"):
        source = cached.parents[1] / f"{cached.name.partition('.')[0]}.py"
        copy = library / source.relative_to(PACKAGE)
        if copy.exists() and copy.read_bytes() == source.read_bytes():
            shutil.copystat(source, copy)
            copy.with_name("__pycache__").mkdir(exist_ok=True)
            shutil.copy(cached, copy.with_name("__pycache__"))


def pdf_pages(path):
    """Each page's text on one line, with hyphenation undone."""
    pages = (page.extract_text() for page in pypdf.PdfReader(path).pages)
    return [" ".join(re.sub(r"\xad\s*", "", page).split()) for page in pages]


def says(text, phrase):
    """Whether `phrase` is in `text`, wherever lines happen to break."""
    return "".join(phrase.split()) in "".join(text.split())


def wait_for(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None, process.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)


def write_small_inputs(folder, effect=-0.3):
    """The sample's raw files for `SMALL`, and a dataset entry that reads them as a user's own."""
    paths = {
        role: str(folder / name)
        for role, name in [
            ("counties", "counties.zip"),
            ("cpi", "cpi.csv"),
            ("income", "income.csv"),
        ]
    }
    geography.write_counties(geography.invent_counties(1), paths["counties"])
    economy.write_prices(paths["cpi"])
    climate.write_weather(2009, 2021, 1, folder / "weather.nc")
    regions = read_counties(folder / "counties.zip", Counties(path="", combine_areas=True))
    planted = planted_measures(Runs(merged(defaults(), SMALL)).chosen.measures)
    heat = economy.planted_heat(folder / "weather.nc", regions, planted)
    economy.write_income(regions, economy.invent_incomes(regions, heat, effect, 1), paths["income"])
    return {"weather": {"source": "file", "path": str(folder / "weather.nc")}, **paths}
