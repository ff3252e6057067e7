"""Test publishers' layouts, marks for a gap, and tables that could be misread in silence."""

import numpy as np
import pandas as pd
import pytest
from support.spreadsheets import counties, regions, values, workbook, written

from heatwave_econ.api import frames
from heatwave_econ.api.assembling import build_panel
from heatwave_econ.config.inputs import CovariatesFile, OutcomeFile
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.missing_marks import suspected_mark
from heatwave_econ.core.scope import Scope
from heatwave_econ.core.time import Time
from heatwave_econ.io import workbooks
from heatwave_econ.sources.covariates import read_covariates
from heatwave_econ.sources.outcomes import read_outcome

AB = regions("A", "B")
FOUR = [["A", 2018, 1], ["A", 2019, 2], ["B", 2018, 3], ["B", 2019, 4]]
TABLE = pd.DataFrame(FOUR, columns=["id", "year", "value"])


@pytest.fixture
def read(tmp_path):
    """Read a text, or a folder that maps names to texts, or a path."""

    def read(given, within=AB, years=range(2018, 2020), **options):
        if isinstance(given, dict):
            for name, text in given.items():
                written(tmp_path / name, text)
            given = tmp_path
        elif isinstance(given, str):
            given = written(tmp_path / "a.csv", given)
        options = OutcomeFile(path="", deflate=False, **options)
        return read_outcome(given, options, within, years, positive=False)

    return read


def series(*cells, end="\n"):
    return "id,year,v\n" + "\n".join(f"A,{2018 + i},{c}" for i, c in enumerate(cells)) + end


@pytest.mark.parametrize(
    ("north", "south"),
    [
        ("Yield (kg/ha)\nA,2018,900", "Yield (t/ha)\nB,2019,1"),
        ("rice\nA,2018,1", "wheat\nB,2019,1"),
        ("value,unit\nA,2018,900,kg", "value,unit\nB,2019,1,t"),
        ("value,crop\nA,2018,1,rice", "value,crop\nB,2019,1,wheat"),
    ],
)
def test_a_folder_does_not_pool_units_or_crops(read, north, south):
    with pytest.raises(InputError, match=r"mixes tables.*n\.csv has .*s\.csv has"):
        read({"n.csv": f"id,year,{north}\n", "s.csv": f"id,year,{south}\n"}, name="yield", unit="t")


def test_where_chooses_among_the_files_of_a_folder(read):
    files = {f"{c}.csv": f"id,crop,2018,2019\nA,{c},{len(c)},1\n" for c in ("rice", "wheat")}
    assert values(read(files, where={"crop": "wheat"})) == [["A", 2018, 5], ["A", 2019, 1]]


def test_thousands_points_are_doubted_across_the_files_of_a_folder(read):
    files = {"a.csv": "id,2018,2019\nA,995,980\n", "b.csv": "id,2018,2019\nB,1.008,1.020\n"}
    with pytest.raises(InputError, match=r"b\.csv has numbers such as 1\.008.*outcome\.decimal"):
        read(files)
    assert read(files, decimal=",").table["value"].tolist() == [995, 980, 1008, 1020]


@pytest.mark.parametrize(
    "mark", [-999, -9999999, -666666666, -99999.99, -8888, -32768, 99999, -3.4028235e38]
)
@pytest.mark.parametrize("others", [np.linspace(-10, 10, 30), np.arange(30) % 2])
def test_a_mark_is_found_beside_true_negatives_and_in_a_dummy(mark, others):
    assert suspected_mark(np.r_[others, mark, np.nan]) == mark
    assert suspected_mark(np.r_[others, np.float32(mark)]) == np.float32(mark)
    assert suspected_mark(np.r_[others, mark], accepted=[mark]) is None


def test_a_mark_within_the_range_is_found_only_if_it_is_heaped():
    losses = np.arange(-5000.0, 5000)
    assert suspected_mark(losses) is None and suspected_mark(np.repeat(losses, 20)) is None
    assert suspected_mark(np.r_[losses, np.full(8, -999)]) == -999
    assert suspected_mark(np.tile([-1.0, 0, 1], 9)) is None


def test_a_mark_is_declared_or_accepted_in_each_column_of_a_file(read, tmp_path):
    text, years = series(-2.5, -999, -888, 4), range(2018, 2022)
    with pytest.raises(InputError, match=r"line 4: region A has -888 .*outcome\.not_missing"):
        read(text, years=years, missing=-999)
    found = read(text, years=years, missing=-999, not_missing=-888)
    assert found.table["value"].tolist() == [-2.5, -888, 4]
    assert found.outcome.marks_read_as_missing == {"-999": 1}

    text = "id,year,v,population\nA,2018,1,-666666666\nA,2019,2,70\n"
    with pytest.raises(InputError, match=r"line 2: .* a population of -666666666"):
        read(text)
    assert read(text, missing=-666666666).table["population"].count() == 1

    path = written(tmp_path / "b.csv", series(0, 1, -999))
    with pytest.raises(InputError, match=r"line 4, column v: .*covariates\.missing"):
        read_covariates(path, AB, ["v"])
    for setting, last in [("missing", np.nan), ("not_missing", -999)]:
        found = read_covariates(path, AB, ["v"], CovariatesFile(path="", **{setting: -999}))
        np.testing.assert_array_equal(found["v"], [0, 1, last])


def test_a_parent_that_is_not_studied_cannot_stop_the_run(tmp_path):
    path = written(tmp_path / "a.csv", "fips,2018,2019\n19001,1,2\n20001,0,-999\n")
    given = path, OutcomeFile(path="", deflate=False), counties(19001, 20001), range(2018, 2020)
    found = read_outcome(*given, positive=True, scope=Scope(only=["IA"]))
    assert values(found) == [["19001", 2018, 1], ["19001", 2019, 2]]
    with pytest.raises(InputError, match="county 20001 has -999"):
        read_outcome(*given, positive=True)


def panel_inputs():
    keys = pd.MultiIndex.from_product([list("abcdefghijkl"), range(2000, 2010)])
    rng = np.random.default_rng(0)
    return {
        what: pd.DataFrame({name: rng.normal(size=120)}, keys).rename_axis(["region", "year"])
        for what, name in [("outcome", "value"), ("heat", "hot"), ("covariates", "price")]
    }


@pytest.mark.parametrize("what", ["outcome", "heat", "covariates"])
def test_python_refuses_the_same_marks(what):
    given, settings = panel_inputs(), {"transform": "level", "lags": 0, "controls": ["price"]}
    given[what].iloc[7] = -999
    with pytest.raises(InputError, match=rf"{what}: \w+ is -999 in 1 of its rows"):
        build_panel(**given, **settings)
    assert len(build_panel(**given, **settings, not_missing=[-999]).tidy()) == 120
    assert not given[what].attrs and given[what].iloc[7, 0] == -999


def test_the_outcomes_marks_take_nothing_from_the_weather():
    given = panel_inputs()
    given["outcome"].iloc[7], given["heat"].iloc[:9] = 0, 0
    assert len(build_panel(**given, transform="level", lags=0, missing=[0]).tidy()) == 119


def test_a_frame_can_say_that_a_mark_is_a_true_value():
    frame = TABLE.rename(columns={"id": "region"}).replace(4, -999)
    with pytest.raises(InputError, match=r"attrs\['not_missing'\] to \[-999\]"):
        frames.numbers(frames.keyed(frame, "x", AB, Time.YEAR), ["value"], "x")
    frame.attrs["not_missing"] = [-999]
    assert (
        frames.numbers(frames.keyed(frame, "x", AB, Time.YEAR), ["value"], "x")["value"][3] == -999
    )


def test_each_mark_is_counted_and_a_dash_can_be_zero(read, caplog):
    text = "id;2017;2018;2019\nA;-;-;5\nB;1;...;-\nC;-;-;-\n"
    assert read(text).outcome.marks_read_as_missing == {"-": 2, "...": 1}
    assert "2 values are '-'" in caplog.text and "outcome.zero" in caplog.text
    found = read(text, zero="-")
    assert values(found)[:3] == [["A", 2018, 0], ["A", 2019, 5], ["B", 2019, 0]]
    assert found.outcome.marks_read_as_missing == {"...": 1}
    assert found.outcome.marks_read_as_zero == {"-": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (series(995, "1.008"), r"line 3.*outcome\.decimal"),
        (series(5000, '"1,008"'), r"line 3.*outcome\.decimal"),
        (series(826, "826 2"), "line 3.*'826 2' is not a number"),
        ("geo,2018,2019\nA,800,1.2 bn\n", "line 2.*'1.2 bn' is not a number"),
        (series(826, "1826 200"), "line 3.*is not a number"),
        (series(1385, 1398, 1402, 14, end=""), "line 5.*cut off"),
        (series("1.50", "-2.25", "3.75", "2.", end=""), "line 5.*cut off"),
        ("id,2018,2019\nA,1,2\nB,3", "line 3.*cut off"),
    ],
)
def test_a_doubtful_number_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "last"),
    [
        (series(1046, 1017, 1042, 937, end=""), 937),
        (series(1385, 1398, 1402, 14), 14),
        (series("1.125", "2.250", "3.375", "1.008"), 1.008),
        (series(1, 2, 3, "$ 1 826 200"), 1826200),
    ],
)
def test_a_plain_last_number_is_read(read, text, last):
    assert values(read(text, years=range(2018, 2022)))[-1][2] == last


def test_eurostats_bulk_file_and_its_flags(read):
    text = (
        "freq,unit,geo\\TIME_PERIOD\t2019 \t2018 \nA,EUR,A\t2 p\t1 \nA,EUR,B\t4 bep\t3 \n"
        "A,EUR,C\t: c\t: \nA,PPS,A\t9 \t9 \n"
    )
    assert values(read(text, where={"unit": "EUR"})) == FOUR
    with pytest.raises(InputError, match="several values of unit"):
        read(text)


@pytest.mark.parametrize(
    ("header", "row", "where"),
    [
        (
            "REF_AREA,Reference area,MEASURE,Measure,TIME_PERIOD,Time period,OBS_VALUE",
            "{0},Land {0},{3},Real {3},{1},,{2}",
            where,
        )
        for where in ({"MEASURE": "GDP"}, {"Measure": "Real GDP"})
    ]
    + [
        (
            "REF_AREA: Reference area,MEASURE: Measure,TIME_PERIOD: Time period,OBS_VALUE",
            "{0}: Land {0},{3}: Real {3},{1},{2}",
            {"MEASURE": "GDP"},
        )
    ],
)
def test_sdmx_with_labels(read, header, row, where):
    rows = [row.format(*each, measure) for each in FOUR for measure in ("GDP", "POP")]
    assert values(read("\n".join([header, *rows, ""]), where=where)) == FOUR


@pytest.mark.parametrize(
    "text",
    [
        "id,year,v\nA,1999-00,1\nA,2000-2001,2\n",
        "id,year,v\nA,1999/00,1\nA,2000/01,2\n",
        "id,1999-00,2000/01\nA,1,2\n",
        "id,Yield 1999/2000,Yield 2000-01\nA,1,2\n",
    ],
)
def test_a_setting_says_which_year_a_crop_year_is(read, text):
    with pytest.raises(InputError, match=r"outcome\.crop_year"):
        read(text)
    for crop_year, year in [("first", 1999), ("second", 2000)]:
        found = read(text, years=range(year, year + 2), crop_year=crop_year)
        assert values(found) == [["A", year, 1], ["A", year + 1, 2]]


def test_text_in_another_code_page_needs_the_setting_only_where_it_is_used(read, tmp_path):
    path, cities = tmp_path / "a.csv", regions("北京", "天津")
    path.write_bytes("id,name,2018,2019\nA,北京,1,2\nB,天津,3,4\n".encode("gbk"))
    assert values(read(path)) == FOUR
    with pytest.raises(InputError, match=r"outcome\.encoding"):
        read(path, cities, id_column="name")
    assert values(read(path, cities, id_column="name", encoding="gbk"))[0] == ["北京", 2018, 1]


def test_a_nul_in_an_unused_name_does_not_hide_the_table(read):
    assert values(read("id,name,2018,2019\nA,North\0,1,2\nB,South,3,4\n")) == FOUR


def test_statas_labels_are_decided_column_by_column(read, tmp_path):
    table = TABLE.assign(id=[1, 1, 2, 2], soil=[1, 2, 1, 2])
    labels = {"id": {1: "2", 2: "1"}, "soil": {1: "clay", 2: "clay"}}
    table.to_stata(path := tmp_path / "a.dta", write_index=False, value_labels=labels)
    assert values(read(path, regions(1, 2)))[0] == ["1", 2018, 3]
    table.to_stata(path, write_index=False, value_labels={"id": {1: "Adams", 2: "Adams"}})
    assert values(read(path, regions(1, 2)))[0] == ["1", 2018, 1]


def test_ids_in_single_precision_match_unless_they_have_lost_digits(read, tmp_path):
    def saved(*ids):
        table = TABLE.assign(id=np.repeat(ids, 2).astype("float32"))
        table.to_stata(tmp_path / "a.dta", write_index=False)
        return tmp_path / "a.dta"

    within = regions(*np.array([3500105, 3500206], "float32"))
    assert values(read(saved(3500105, 3500206), within))[0] == ["3500105", 2018, 1]
    with pytest.raises(InputError, match="may have lost digits"):
        read(saved(3500105, 35002061), within)


def test_ids_that_change_form_are_named_as_the_cause(read):
    text = "id,year,v\nA,2018,1\nB,2018,2\nA1,2019,3\nB1,2019,4\nA,2020,1\n"
    with pytest.raises(InputError, match="the ids of 2019, such as A1, match no region"):
        read(text, years=range(2018, 2021))


@pytest.mark.parametrize(
    "text",
    [
        "Area\nid,2018,2019\nA,1,2\nOutput\nid,2018,2019\nA,3,4\n",
        "id,year,rice\nA,2018,1\nid,year,wheat\nB,2019,2\n",
        "id,2018,2019\nA,1,2\nid,2020,2021\nB,3,4\n",
    ],
)
def test_stacked_tables_are_named_as_the_cause(read, text):
    with pytest.raises(InputError, match="several tables, one under the other"):
        read(text)


def test_a_header_may_be_continued_and_repeated(read):
    header = "id,2018,2019\nid,Maize,Maize\n"
    assert values(read(f"{header}A,1,2\n{header}B,3,4\n")) == FOUR


def test_tables_that_are_small_only_on_disk_are_refused(read, tmp_path, monkeypatch):
    cells = {"A1": "id", "B1": 2018, "C1": 2019, "A2": "A", "B2": 1, "C2": 2, "Z1048576": "note"}
    with pytest.raises(InputError, match="column Z and row 1048576"):
        read(workbook(tmp_path / "a.xlsx", Rice=cells))
    monkeypatch.setattr(workbooks, "MAX_ROWS", 3)
    TABLE.to_parquet(tmp_path / "a.parquet")
    TABLE.to_stata(tmp_path / "a.dta")
    for name in ("a.parquet", "a.dta"):
        with pytest.raises(InputError, match="over the limit of 3 rows"):
            read(tmp_path / name)


def test_a_setting_that_cannot_apply_is_refused(read):
    with pytest.raises(InputError, match=r"outcome\.sheet: .* no workbook"):
        read(series(1, 2), sheet="Rice")
