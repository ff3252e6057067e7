"""Weather is read from a table by region and day."""

import gzip
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.weather_inputs import regions_of, staged, weather

from heatwave_econ.core.errors import InputError

GRID = weather()
CELLS = {"20001": (0, 1), "20003": (1, 1), "51003": (2, 3), "51540": (2, 2), "20999": (0, 0)}
BOX = (0, 0, 1, 1)
COUNTIES = replace(
    regions_of("fips", **dict.fromkeys(["20001", "20003", "51901"], BOX)),
    parts={"51901": {"51003": 200.0, "51540": 100.0}},
)
TABLE = (
    pd.concat(
        GRID.isel(latitude=row, longitude=column, drop=True).to_dataframe().assign(fips=fips)
        for fips, (row, column) in CELLS.items()
    )
    .astype(dict.fromkeys(GRID, float))
    .round(2)
    .reset_index(names="date")[["fips", "date", "rain", "dew_point", "tmax", "tmin"]]
)


def series(fips, variable="tmax"):
    return TABLE[variable][TABLE["fips"] == fips].to_numpy()


def test_tables_read_the_same_however_they_are_saved(tmp_path):
    TABLE.to_parquet(tmp_path / "in.parquet")
    clean = staged(tmp_path, COUNTIES, list(GRID))
    assert clean.mean("51901") == pytest.approx(
        (2 * series("51003") + series("51540")) / 3, abs=1e-5
    )
    assert clean.mean("20003", "rain") == pytest.approx(series("20003", "rain"))
    assert (clean.origin.counties_without_outline, clean.origin.places) == (["20999"], 4)

    shuffled = TABLE.sample(frac=1, random_state=0).rename(columns=str.upper)
    american = TABLE.assign(tmax=TABLE.tmax * 1.8 + 32, rain=TABLE.rain / 25.4)
    american = american.rename(columns={"tmax": "Tmax (°F)", "rain": "PRCP (in)"})
    dates, fips = TABLE["date"].dt, TABLE["fips"].str
    split = TABLE.drop(columns=["date", "fips"]).assign(
        statefp=fips[:2],
        countyfp=fips[2:].astype(int),
        year=dates.year,
        month=dates.month,
        day=dates.day,
    )
    german = shuffled.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y")
    for name, text in {
        "plain.csv": TABLE.to_csv().rstrip(),
        "german.csv": f"Wetter\r\n\r\n{german}Quelle: eigene Messung",
        "us.tsv": american.to_csv(sep="\t", date_format="%m/%d/%y", index=False),
        "dated.csv": TABLE.set_index("date").to_csv() + "Source: our own, 2020\n",
        "total.csv": TABLE.to_csv(index=False) + "Total,,1,2,3,4\n",
        "split.csv": split.to_csv(index=False),
    }.items():
        (tmp_path / name).write_text(text, "cp1252")
        found = staged(tmp_path, COUNTIES, list(GRID), path=str(tmp_path / name))
        for variable, values in clean.values.items():
            np.testing.assert_allclose(found.values[variable], values, atol=1e-4)


@pytest.mark.parametrize(("column", "options"), [("region", {}), ("Kreis", {"id_column": "Kreis"})])
def test_any_ids_will_do(tmp_path, column, options):
    names = {"20001": "NA", "20003": "São Tomé", "51003": "007"}
    table = TABLE[TABLE["fips"].isin(names)].replace({"fips": {**names, "51003": "7"}})
    table.rename(columns={"fips": column}).to_csv(tmp_path / "in.csv", index=False)
    found = staged(tmp_path, regions_of(**dict.fromkeys(names.values(), BOX)), **options)
    for fips, name in names.items():
        assert found.mean(name) == pytest.approx(series(fips))


def test_a_joined_regions_own_series_outweighs_its_parts(tmp_path):
    own = TABLE[TABLE.fips == "20001"].assign(fips="51901")
    pd.concat([TABLE, own]).to_parquet(tmp_path / "in.parquet")
    assert staged(tmp_path, COUNTIES).mean("51901") == pytest.approx(series("20001"))


@pytest.mark.parametrize(("absent", "is_kept"), [("51540", True), ("51003", False)])
def test_a_small_part_does_not_stand_for_a_joined_region(tmp_path, absent, is_kept):
    TABLE[TABLE.fips != absent].to_parquet(tmp_path / "in.parquet")
    assert ("51901" in set(staged(tmp_path, COUNTIES).shares["region"])) == is_kept


def test_an_absent_last_day_is_a_missing_day_where_allowed(tmp_path):
    TABLE[TABLE.date != "2000-12-31"].to_parquet(tmp_path / "in.parquet")
    assert np.isnan(staged(tmp_path, COUNTIES, allow=1).mean("20001")).nonzero()[0].tolist() == [
        1095
    ]
    with pytest.raises(InputError, match=r"2000-12-31.*heatwaves\.max_missing_days: 1"):
        staged(tmp_path, COUNTIES)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda t: pd.concat([t[:9], t[3:]]),
            "line 11: duplicate row for county 20001 on 1998-01-04",
        ),
        (lambda t: t.rename(columns={"tmax": "tmin", "tmin": "tmax"}), "county 20001 .*swapped"),
        (lambda t: t.assign(tmax=t.tmax * 10, tmin=t.tmin * 10), r"tenths.*weather\.units"),
        (lambda t: t.drop(columns="tmin"), "no column of tmin"),
        (lambda t: t.assign(fips="Allen"), "has the ids Allen, but the counties have 20001"),
        (lambda t: t.assign(fips=t.fips.mask(t.index == 5)), "line 7.*is no id"),
        (lambda t: t[:9].assign(date=t.date.dt.strftime("%m/%d/%Y")), "day or the month first"),
    ],
)
def test_a_bad_table_is_named(tmp_path, spoil, message):
    spoil(TABLE).to_csv(tmp_path / "in.csv", index=False)
    with pytest.raises(InputError, match=message):
        staged(tmp_path, COUNTIES)


def test_a_cut_off_table_is_refused(tmp_path):
    text = TABLE.to_csv(index=False).encode()
    in_a_number = text.index(b"\n", len(text) // 2) - 2
    for name, content, message in (
        ("a.csv", text[:in_a_number], "seems cut off.* 51003"),
        ("a.csv.gz", gzip.compress(text)[:-500], "cannot be read"),
        ("a.parquet", TABLE.to_parquet()[:-500], "cannot be read"),
    ):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=message):
            staged(tmp_path, COUNTIES, path=str(tmp_path / name))


def test_a_table_cut_between_lines_is_refused_but_a_station_may_close(tmp_path):
    TABLE[:1500].to_csv(tmp_path / "in.csv", index=False)
    regions = regions_of("fips", **dict.fromkeys(["20001", "20003", "51003"], BOX))
    with pytest.raises(InputError, match=r"seems cut off.* at 20003 on 1999-02-08"):
        staged(tmp_path, regions)
    TABLE[:2500].to_csv(tmp_path / "in.csv", index=False)
    assert np.isfinite(staged(tmp_path, regions).mean("51003")).sum() == 2500 - 2 * 1096


def test_a_date_may_be_a_year_and_a_day_of_it(tmp_path):
    dates = TABLE["date"].dt
    table = TABLE.drop(columns="date").assign(YEAR=dates.year, DOY=dates.day_of_year)
    table.to_csv(tmp_path / "in.csv", index=False)
    assert staged(tmp_path, COUNTIES).mean("20003") == pytest.approx(series("20003"))
    for spoilt, message in (
        (table.assign(DOY=table["DOY"] - 1), "line 2, column doy: '0' is no day of that year"),
        (table.drop(columns="DOY"), "no header row with a date"),
    ):
        spoilt.to_csv(tmp_path / "in.csv", index=False)
        with pytest.raises(InputError, match=message):
            staged(tmp_path, COUNTIES)


def test_a_table_in_a_code_page_needs_its_encoding(tmp_path):
    table = TABLE[TABLE["fips"] == "20001"].assign(region="北京").drop(columns="fips")
    table.to_csv(tmp_path / "in.csv", encoding="gbk", index=False)
    regions = regions_of(北京=BOX)
    with pytest.raises(InputError, match=r"weather\.encoding"):
        staged(tmp_path, regions)
    assert staged(tmp_path, regions, encoding="gbk").mean("北京") == pytest.approx(series("20001"))
