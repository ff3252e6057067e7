"""Rerun the benchmarks on a finished study, and print them as Markdown tables."""

import argparse
import importlib
import os

from common import ONE_THREAD, Study
from threadpoolctl import threadpool_limits

SPEED = ["engine", "against_aggfly", "selection", "estimate", "warming", "pipeline"]
ERROR_RATES = ["calibration", "calibration_monthly", "channel_rates", "extremes", "recovery"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", nargs="?", default=".", help="where `snakemake methods` has run")
parser.add_argument(
    "--parts",
    nargs="+",
    default=SPEED,
    choices=[*SPEED, *ERROR_RATES, "differences"],
)
parser.add_argument("--long", help="for calibration: the results of examples/long_study.yaml")
parser.add_argument("--crop", help="for calibration: the results of examples/corn.yaml")
parser.add_argument("--curve", help="for calibration: the results of examples/corn_curve.yaml")
parser.add_argument("--other", help="for calibration: the results of a study elsewhere")
parser.add_argument("--daily", help="for calibration_monthly: daily weather by county, as Parquet")
arguments = parser.parse_args()
os.environ.update(ONE_THREAD)
study = Study(arguments.folder, arguments.long, arguments.crop, arguments.curve, arguments.other)
study.daily = arguments.daily
parts = [importlib.import_module(name) for name in arguments.parts]
print(f"# Benchmarks on the dataset {study.name}")
with threadpool_limits(1):
    for part in parts:
        part.main(study)
