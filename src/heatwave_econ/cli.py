"""The `heatwave-econ` command: the same workflow as a checkout's, in any folder."""

import argparse
import json
import runpy
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from heatwave_econ.config.schema import json_schema
from heatwave_econ.installation import DEFAULT_CONFIG, PIPELINE, SNAKEFILE
from heatwave_econ.sections.registry import SECTIONS, FullSettings


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="heatwave-econ", description="Which heatwaves matter for the economy, and how surely?"
    )
    parser.add_argument("--version", action="version", version=version("heatwave-econ"))
    commands = parser.add_subparsers(dest="command", required=True)
    init = commands.add_parser("init", help="write config.yaml and its schema into a folder")
    init.add_argument("folder", type=Path, nargs="?", default=Path(), help="default: this one")
    commands.add_parser("schema", help="print the JSON Schema of config.yaml, for editors")
    commands.add_parser(
        "run",
        help="run the study in this folder; any arguments go to Snakemake",
        description="Run the study in this folder, on all cores unless --cores says otherwise. "
        f"Any arguments go to Snakemake: a target ({', '.join(SECTIONS)}, replication or a file), "
        "--dry-run, --config dataset=era5, --configfile FILE, --profile slurm.",
    )
    arguments, for_snakemake = parser.parse_known_args()
    if arguments.command == "run":
        run(for_snakemake)
    elif parser.parse_args().command == "schema":
        print(_schema())
    else:
        initialise(arguments.folder)


def initialise(folder: Path) -> None:
    config = folder / "config.yaml"
    if config.exists():
        sys.exit(f"Error: {config} exists, and was left as it is. Use another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(DEFAULT_CONFIG, config)
        if not (schema := folder / "config.schema.json").exists():
            schema.write_text(f"{_schema()}\n", encoding="utf-8")
    except OSError as error:
        sys.exit(f"Error: cannot write {config}: {error.strerror}. Use another folder.")
    print(f"Wrote {config}. Edit it if you like, then run `heatwave-econ run` in that folder.")


def _schema() -> str:
    return json.dumps(json_schema(FullSettings), indent=2)


def run(arguments: list[str]) -> None:
    if not Path("config.yaml").exists() and not any(
        a.startswith(("--conf", "-d", "--dir")) for a in arguments
    ):
        sys.exit("Error: there is no config.yaml here. Run `heatwave-econ init` first.")
    for i, argument in enumerate(arguments[:-1]):
        if (argument, arguments[i + 1]) == ("--profile", "slurm") and not Path("slurm").exists():
            arguments[i + 1] = str(PIPELINE / "workflow/profiles/slurm")
    cores = [] if "--profile" in arguments else ["--cores", "all"]
    # The profile is named, so that it holds for a user's own Snakefile that includes this one.
    ours = ["--snakefile", str(SNAKEFILE), "--workflow-profile", str(PIPELINE / "profiles/default")]
    sys.argv = ["snakemake", *ours, *cores, *arguments]
    try:
        runpy.run_module("snakemake", run_name="__main__")
    except KeyboardInterrupt:  # Snakemake handles it only once it has started.
        sys.exit(130)
