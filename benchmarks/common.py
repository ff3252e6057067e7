"""The finished study that benchmarks draw their data from, and how they are timed."""

import os
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import heatwave_econ
from heatwave_econ.config.load import layered
from heatwave_econ.installation import PIPELINE
from heatwave_econ.workflow.runs import Runs

SNAKEMAKE = [sys.executable, "-m", "snakemake", "-s", PIPELINE / "Snakefile", "--quiet", "all"]
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "NUMBA", "RAYON")}


class Study:
    def __init__(self, folder, long=None, crop=None, curve=None, other=None):
        self.long, self.crop, self.curve, self.other = long, crop, curve, other
        self.folder = Path(folder).resolve()
        self.config = layered(self.folder / "config.yaml", {})
        self.run = Runs(self.config).chosen
        self.settings, self.name = self.run.settings, self.run.name

    def file(self, stem):
        """Find a result, or a working file that the dataset does not share with an earlier one."""
        (path,) = self.folder.glob(f"*/{self.name}/{stem}.*")
        return path

    @cached_property
    def results(self):
        return heatwave_econ.load(self.folder / "results" / self.name)


@dataclass
class Timing:
    cpu: float
    wall: float
    result: object
    peak_mb: int = 0


def timed(work, repeats=1):
    """The quickest of some runs, counting the CPU time of child processes too."""

    def cpu():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    def once():
        started_cpu, started = cpu(), time.perf_counter()
        result = work()
        return Timing(cpu() - started_cpu, time.perf_counter() - started, result)

    return min((once() for _ in range(repeats)), key=lambda timing: timing.wall)


def run_peer(script, *arguments):
    """Run a script in the environment that its first lines ask for, and return its last line."""
    command = [sys.executable, "-m", "uv", "run", "--quiet", "--script"]
    command += [Path(__file__).with_name(script), *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | ONE_THREAD, stdout=subprocess.PIPE, check=True)
    return done.stdout.decode().splitlines()[-1]


def row(*cells):
    print(
        "| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells) + " |",
        flush=True,
    )


def header(title, *cells):
    print(f"\n## {title}\n")
    row(*cells)
    row(*["---"] * len(cells))
