"""A replication package holds only those columns of a ready table that the study read."""

from pathlib import Path
from string import ascii_uppercase

import numpy as np
import pandas as pd
import pytest
from support.spreadsheets import workbook

from heatwave_econ.config.extracts import Extract
from heatwave_econ.config.load import defaults, merged
from heatwave_econ.sources.covariates import read_covariates
from heatwave_econ.sources.extracts import write_extract
from heatwave_econ.sources.outcomes import read_outcome
from heatwave_econ.sources.ready_features import read_features, read_table_regions
from heatwave_econ.workflow import packaging
from heatwave_econ.workflow.params import plain
from heatwave_econ.workflow.runs import Runs

YEARS = range(2001, 2007)
PRIVATE = {"Owner name": "Müller", "Tax paid": 31337}


def long_table():
    rng = np.random.default_rng(0)
    table = pd.MultiIndex.from_product([["01", "02", "03"], YEARS], names=["ISO", "Year"])
    table = table.to_frame(index=False).assign(Zone="Süd", unit="tonnes", keep="yes", **PRIVATE)
    for name in ("Mean temp", "Yield", "population", "Poor"):
        table[name] = rng.uniform(1, 30, len(table)).round(2)
    return table


def wide_table():
    table = long_table()
    wide = table.pivot(index="ISO", columns="Year", values=["Mean temp", "Yield", "Tax paid"])
    wide.columns = [f"{name} {year}" for name, year in wide.columns]
    fixed = table.groupby("ISO")[["Zone", "keep", "Poor", "Owner name"]].first()
    return fixed.join(wide).reset_index()


def as_workbook(table, path):
    rows = enumerate([[*table], *table.to_numpy().tolist()], start=1)
    cells = {f"{ascii_uppercase[k]}{n}": cell for n, row in rows for k, cell in enumerate(row)}
    workbook(Path(path), Notes={"A1": "Müller paid 31337"}, Data=cells)


FORMS = {
    "panel.csv": (lambda table, path: table.to_csv(path, index=False), {}),
    "panel.txt": (
        lambda table, path: table.to_csv(
            path, index=False, sep=";", decimal=",", encoding="cp1252"
        ),
        {"encoding": "cp1252"},
    ),
    "panel.zip": (
        lambda table, path: table.to_csv(
            path, index=False, compression={"method": "zip", "archive_name": "panel.csv"}
        ),
        {},
    ),
    "panel.parquet": (pd.DataFrame.to_parquet, {}),
    "panel.xlsx": (as_workbook, {"sheet": "Data"}),
}


def study(name, **options):
    table = {"path": name, "where": {"keep": "yes"}, **options}
    ready = {"source": "features", "id_column": "ISO", "features": {"temp": "Mean temp"}}
    dataset = {
        "weather": {**table, **ready},
        "outcome": {**table, "value_column": "Yield", "path": str(Path(name).resolve())},
        "covariates": table,
    }
    model = {"exposures": ["poor"], "cluster": ["zone"]}
    config = {"dataset": "mine", "datasets": {"mine": dataset}, "model": model}
    return Runs(merged(defaults(), config | {"panel": {"transform": "level"}})).chosen


def all_that_is_read(run):
    dataset, time = run.dataset, run.settings.time
    path = Path(dataset.weather.path)
    regions = read_table_regions(path, dataset.weather, time)
    observed = read_outcome(path, dataset.outcome, regions, YEARS, positive=False)
    covariates = read_covariates(
        path, regions, ["poor"], dataset.covariates, labels=["zone"], only_named=True
    )
    levels = read_features(path, dataset.weather, regions, time)
    tables = [table.to_csv() for table in (levels.tidy(), observed.table, covariates)]
    return regions, [*tables, observed.outcome, levels.weather]


def packaged(run, regions):
    ((place, extract),) = plain(packaging.extracts(run)).items()
    assert list(packaging.packaged_files(run)) == [place]
    Path(place).parent.mkdir(parents=True)
    write_extract(packaging.packaged_files(run)[place], Extract(**extract), regions, Path(place))
    return Path(place)


@pytest.mark.parametrize("table", [long_table, wide_table])
@pytest.mark.parametrize("name", FORMS)
def test_an_extract_gives_the_same_data_and_no_other(name, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write, options = FORMS[name]
    write(table(), name)
    run = study(name, **options)
    regions, expected = all_that_is_read(run)
    text = packaged(run, regions).read_text("utf-8")
    assert not [word for pair in PRIVATE.items() for word in pair if str(word) in text]
    restored = Runs(merged(defaults(), packaging.package_config(run))).chosen
    assert all_that_is_read(restored)[1] == expected


def test_a_table_of_which_all_is_read_is_packaged_as_it_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    long_table().drop(columns=[*PRIVATE]).to_csv("panel.csv", index=False, quoting=1)
    run = study("panel.csv")
    assert packaged(run, all_that_is_read(run)[0]).read_bytes() == Path("panel.csv").read_bytes()
