# Reads and checks the settings, and gives the rules their helpers.
#
# A `run` is a dataset, or a robustness variant of one: `era5` or `era5/robustness/no_lags`.
# Its results are under results/<run>/, and what it works from is under data/<run>/.

import fcntl
import os
import re
import shlex
import sys
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from heatwave_econ.config import files
from heatwave_econ.config.load import layered
from heatwave_econ.config.locations import is_url, local_path
from heatwave_econ.config.package import recipe
from heatwave_econ.config.runs import Plan, public
from heatwave_econ.errors import InputError, needs_extra
from heatwave_econ.installation import all_code, code_behind

# Snakemake puts this path into shell commands unquoted, which fails in a folder with spaces.
sys.executable = shlex.quote(sys.executable)

STARTED = time.time()
SCRIPTS = Path(workflow.basedir, "workflow", "scripts")
SECTIONS = ("robustness", "compare", "methods")


@contextmanager
def stopping_on_faults():
    try:
        yield
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        os._exit(1)  # any exception would get Snakemake's traceback


with stopping_on_faults():
    PLAN = Plan(layered(Path("config.yaml"), config))
SETTINGS = PLAN.settings
DATASET = SETTINGS.dataset


def targets():
    """Known only once Snakemake has read the rules and starts to plan the jobs."""
    return {str(target) for target in workflow.dag_settings.targets}


def sections_of(dataset):
    """The optional sections asked for now, and those made before, which are kept up to date."""
    return [
        section
        for section in SECTIONS
        if (section in targets() and dataset == DATASET)
        or f"results/{dataset}/tables/{section}.csv" in targets()
        or Path(f"results/{dataset}/{section}.json").exists()
    ]


def compared_with(dataset):
    return list(dict.fromkeys([dataset, *SETTINGS.compare]))


def check_inputs():
    named = {Path(target).parts[1] for target in targets() if re.match("results/.", target)}
    if any(not target.startswith(("results/", "data/")) for target in targets()):
        named.add(DATASET)
    for dataset in (named & set(SETTINGS.datasets)) or [DATASET]:
        for name in compared_with(dataset) if "compare" in sections_of(dataset) else [dataset]:
            files.check_files(PLAN.runs[name])
        if "methods" in sections_of(dataset):
            needs_extra("methods", "doubleml", "econml", "causallearn")
    if "compare" in targets() and len(compared_with(DATASET)) < 2:
        raise InputError("compare: list the datasets to put beside this one, such as [nclimgrid].")


def recover_from_a_kill():
    """Redo unfinished jobs, and clear Snakemake's locks unless their owner is still running.

    Each run holds the returned lock, which the system releases however the run ends.
    """
    workflow.dag_settings.force_incomplete = True
    Path(".snakemake").mkdir(exist_ok=True)
    lock = open(".snakemake/running", "w")
    with suppress(OSError):  # another run holds it, or the file system has no locks
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for stale in Path(".snakemake/locks").glob("*.lock"):
            stale.unlink()
    with suppress(OSError):
        fcntl.flock(lock, fcntl.LOCK_SH)
    return lock


@cache
def before_any_job():
    if workflow.is_main_process:
        with stopping_on_faults():
            check_inputs()
        return recover_from_a_kill()


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    run=one_of(PLAN.runs),
    dataset=one_of(SETTINGS.datasets),
    tile=r"\d+",


def run_of(wildcards):
    before_any_job()  # every rule that is planned comes through here
    return PLAN.runs[wildcards.get("run") or wildcards.dataset]


def runs_from(*sources):
    return one_of(name for name, run in PLAN.runs.items() if run.source in sources)


def uses(stage):
    """Params: only the settings that a stage uses, so that no other edit reruns it."""
    return lambda wildcards: PLAN.params(run_of(wildcards).name, stage)


def sections(*names):
    return lambda wildcards: run_of(wildcards).sections(*names)


def shared(stage, path):
    """Input: a stage's file, from whichever run makes it for this one."""
    return lambda wildcards: path.format(run=PLAN.owner(run_of(wildcards).name, stage))


def raw(role, always=False):
    """Input: the dataset's file for one of files.ROLES, if the run uses it."""

    def path(wildcards):
        run = run_of(wildcards)
        given = files.location(run, role)
        return str(local_path(given)) if given and (always or role in files.roles_used(run)) else []

    return path


def fingerprint(*roles):
    """Params: notices when one of the user's own files is replaced, whatever its date."""

    def digest(wildcards):
        run = run_of(wildcards)
        given = [files.location(run, role) for role in roles if role != "weather"]
        paths = [local_path(place) for place in given if place and not is_url(place)]
        paths += files.own_weather(run) if "weather" in roles else []
        return files.fingerprint([path for path in paths if not files.is_generated(run, path)])

    return digest


def code(script):
    """Input: the library files that a script runs, so that editing one reruns the rule."""
    return lambda wildcards: code_behind(SCRIPTS / f"{script}.py")[0]


def versions(script):
    """Params: the versions of the packages that it imports, likewise."""
    return lambda wildcards: code_behind(SCRIPTS / f"{script}.py")[1]


def announce_results():
    from heatwave_econ.report.headline import closing_lines

    if not targets() or targets() & {"all", "replication", *SECTIONS}:
        lines = closing_lines(Path("results", DATASET), [*sections_of(DATASET), *targets()])
        print("", *lines, sep="\n", flush=True)
    else:
        for path in map(Path, sorted(targets())):
            if path.name == "summary.json":
                print("", *closing_lines(path.parent, None), sep="\n", flush=True)


def announce_faults():
    """A job leaves its message in its log, to be shown last, below Snakemake's own lines."""
    logs = [log for log in Path("results").rglob("*.log") if log.stat().st_mtime >= STARTED - 1]
    for text in dict.fromkeys(log.read_text(encoding="utf-8") for log in sorted(logs)):
        if text.startswith("Error: "):
            print("\n" + text, file=sys.stderr, flush=True)
