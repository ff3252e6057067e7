# The helpers that the rules are written with.
#
# `{dataset}` is an entry of `datasets`. `{run}` is that or one of its variants, such as
# `era5/robustness/no_lags`. Either is also a folder under results/ and data/.

import json
import os
import re
import sys
from functools import cache, reduce
from pathlib import Path

from heatwave_econ.config.load import layered, merged, read_yaml
from heatwave_econ.core.errors import InputError
from heatwave_econ.report.exhibits.registry import PAPER_FILES
from heatwave_econ.workflow import needs, raw_files, records
from heatwave_econ.workflow.code_digest import module_file
from heatwave_econ.workflow.params import memory_mb, plain
from heatwave_econ.workflow.runs import Runs, has_weather
from heatwave_econ.workflow.stamps import Stamps


def targets():
    """Snakemake knows these only once it has read the rules, and publishes no way to ask."""
    return {Path(os.path.relpath(target)).as_posix() for target in workflow.dag_settings.targets}


# Snakemake's reader of --configfile takes the code 017 for 15, so those files are read again.
CONFIG, OTHER_CONFIGS = Path("config.yaml"), [Path(file) for file in workflow.configfiles]
OVERRIDES = [*map(read_yaml, OTHER_CONFIGS), workflow.config_settings.config]
RUNS = Runs(layered(CONFIG, reduce(merged, OVERRIDES, {})), targets)
STAMPS = Stamps(RUNS, [CONFIG, *OTHER_CONFIGS])

# Snakemake writes `config` into each script, so it keeps no password or key.
config.clear()
config.update(plain(RUNS.config))


# Snakemake puts this path into shell commands as it is, so one with a space needs its quotes.
if re.search(r"[\s'()&;]", sys.executable):
    sys.executable = '"{}"'.format(sys.executable.strip('"'))

# Without this, one thread of a job could lift another's filter on warnings.
os.environ["PYTHON_CONTEXT_AWARE_WARNINGS"] = "1"


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def runs_where(condition):
    return one_of(name for name, run in RUNS.items() if condition(run))


def datasets_where(condition):
    return runs_where(lambda run: run.variant is None and condition(run))


wildcard_constraints:
    run=one_of(RUNS),
    dataset=one_of(RUNS.settings.datasets),
    tile=r"\d+",


def run_of(wildcards):
    return RUNS[wildcards.get("run") or wildcards.get("dataset")]


def of_run(function):
    """Make a param from a function of the job's run. Settings become plain values."""
    return lambda wildcards: plain(function(run_of(wildcards)))


def setting(name):
    """Make a param of one top-level key of config.yaml, as the job's run has it."""
    return of_run(lambda run: getattr(run.settings, name))


def private(function):
    """Make the param `private`. Its values may hold a password, so they reach the script through
    the environment, where they override the params of the same names."""

    def variable(wildcards):
        values = json.dumps(function(wildcards))
        name = f"HEATWAVE_ECON_{records.digest(values)}".upper()
        os.environ[name] = values
        return name

    return variable


def memory(base_mb, copies=0):
    """Declare memory for a job that holds `copies` of every feature of every region and year."""
    return lambda wildcards, attempt: attempt * memory_mb(run_of(wildcards), base_mb, copies)


def files(roles):
    """Make a param of the dataset's own files, by role. They are no inputs, since Snakemake would
    refuse one that is dated in the future; the stamp follows them instead."""
    return of_run(lambda run: raw_files.paths(run, roles(run)))


def made_first(roles):
    """Make an input of those of the dataset's files that a rule invents or downloads."""
    return lambda wildcards: raw_files.made_paths(run_of(wildcards), roles(run_of(wildcards)))


def evaluated(name, wildcards):
    """Give a rule's params and inputs for these wildcards, without its stamp."""
    declared, values = getattr(rules, name), dict(wildcards.items())
    skipped = [declared.input.get(key) for key in records.UNRECORDED_INPUTS]
    inputs = []
    for item in declared.input:
        if not any(item is other for other in skipped):
            found = item(wildcards) if callable(item) else item.format_map(values)
            found = found.values() if isinstance(found, dict) else found
            inputs += [found] if isinstance(found, str | Path) else found
    params = {key: p(wildcards) if callable(p) else p for key, p in declared.params.items()}
    return params, list(map(Path, inputs))


def stamp(name, code=(), may_write=()):
    """Make the input that tells Snakemake when the rule `name` has other settings, code or files
    than its results were made from.

    `code` lists the files that the script reads and the modules that it imports by name, beside
    that of its param `function`. `may_write` lists paths that it writes or removes only for some
    data.
    """

    def path(wildcards):
        declared, values = getattr(rules, name), dict(wildcards.items())
        script = Path(str(declared.rule.basedir), declared.rule.script)
        log, *outputs = (Path(p.format_map(values)) for p in [*declared.log, *declared.output])
        also = [*may_write, declared.benchmark] if declared.rule.benchmark else may_write
        others = [Path(p.format_map(values)) for p in also]
        params, inputs = evaluated(name, wildcards)
        named = [*code, params["function"].partition(":")[0]] if "function" in params else code
        sources = [script, *(module_file(c) if isinstance(c, str) else c for c in named)]
        file, changes = STAMPS.update(params, inputs, sources, log, outputs, others)
        # Snakemake may have listed the stamps' folder before this one was written.
        workflow.iocache.exists_local[file.as_posix()] = True
        if changes:
            logger.info(f"{outputs[0]} is outdated: {changes}")
        return file.as_posix() if changes else ancient(file.as_posix())

    return path


def shared(output):
    """Make an input of another rule's output, which runs share if they would make it alike."""
    return lambda wildcards: shared_path(output, run_of(wildcards))


# A shared file stands in `content_key` for how it is made, and not for whose folder it lies in.
CONTENT_KEYS = {}


def shared_path(output, run, tile=0):
    name, is_working_file = output.rule.name, output.rule.output[0].startswith("data/")
    path = output.format(run=owner(name, run, is_working_file).name, tile=tile)
    CONTENT_KEYS[Path(path)] = content_key(name, run), Path(path).name
    return path


@cache
def owner(name, run, between_datasets):
    """Find the first run for which a rule would do the same as for `run`.

    Working files are shared between datasets, while results stay in their own dataset's folder.
    """
    key = content_key(name, run)
    for other in RUNS.values():
        if other.main is run.main or (between_datasets and other.source == run.source):
            try:
                if content_key(name, other) == key:
                    return other
            except InputError:
                continue  # That run reports its own fault, if it is ever asked for.


@cache
def content_key(name, run):
    """Digest all that a rule would be given for a run."""
    params, inputs = evaluated(name, {"run": run.name, "tile": 0})
    params.pop(records.PRIVATE, None)
    return records.digest(name, params, [CONTENT_KEYS.get(path, path) for path in inputs])


def final_results(wildcards):
    return final_results_of(RUNS.chosen)


def final_results_of(run):
    """List what a study ends with. Once made, the Stata file is kept up to date."""
    needs.checked(run)
    names = ["summary.json", "inference.json", "sources.json", *PAPER_FILES]
    names += ["report.html", "answer.txt"]
    if run.has_stata:
        names += ["codebook.csv", "panel.dta"]
    return [f"results/{run.name}/{name}" for name in names]
