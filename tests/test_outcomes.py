"""Test the readers of outcomes and covariates on any table of regions and years."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.spreadsheets import (
    counties,
    encoding_of,
    regions,
    save,
    styles,
    values,
    workbook,
    written,
)

from heatwave_econ.config.inputs import OutcomeFile
from heatwave_econ.config.table_files import table_files
from heatwave_econ.core.errors import InputError
from heatwave_econ.sources.covariates import read_covariates
from heatwave_econ.sources.outcomes import read_outcome

PLACES = regions("7", "NA", "São Tomé")
EXPECTED = [["7", 2018, 1.5], ["7", 2019, -2250], ["NA", 2019, 0], ["São Tomé", 2018, 4]]
LONG = pd.DataFrame(EXPECTED, columns=["code", "year", "crop"])


def outcome(path, within=PLACES, positive=False, years=range(2018, 2020), **options):
    options = OutcomeFile(**{"path": "", "deflate": False, **options})
    return read_outcome(path, options, within, years, positive=positive)


@settings(max_examples=25)
@given(
    style=styles,
    header=st.sampled_from([None, "{}", "Y{}", "{0} [YR{0}]", "crop{}", "{}_crop", "{}.0"]),
    mark=st.sampled_from(".,"),
    gap=st.sampled_from(["", "..", "NA", "Suppressed", "-9999", "n.d."]),
)
def test_long_or_wide_reads_the_same_however_it_is_saved(
    tmp_path_factory, style, header, mark, gap
):
    wide = [["007", f"1{mark}5", "-2250"], ["NA", gap, "0"], ["SÃO TOMÉ", "4", gap]]
    if header:
        rows = [["Code", header.format(2018), header.format(2019)], *wide]
    else:
        long = [[row[0], 2017 + i, row[i]] for row in wide for i in (1, 2)]
        rows = [["Code", "Year", "Crop"], *long]
    path = save(tmp_path_factory.mktemp("any") / "a.csv", [*rows, ["Source: a survey"]], **style)
    assert values(outcome(path, missing=[-9999, "n.d."], **encoding_of(style))) == EXPECTED


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("kind", ["stata", "parquet"])
def test_statas_files_and_parquet(tmp_path, kind, wide):
    table = LONG.astype({"crop": "float32"})
    if wide:
        table = table.pivot(index="code", columns="year", values="crop").add_prefix("crop")
        table = table.assign(area2018=1, area2019=2)
    path = tmp_path / ("a.dta" if kind == "stata" else "a.parquet")
    getattr(table, f"to_{kind}")(path)
    assert values(outcome(path, value_column="crop")) == EXPECTED


def test_a_labelled_column_of_statas_gives_its_labels_and_its_numbers(tmp_path):
    LONG.astype({"code": "category"}).to_stata(tmp_path / "a.dta", write_index=False)
    assert values(outcome(tmp_path / "a.dta", value_column="crop")) == EXPECTED
    numbered = outcome(
        tmp_path / "a.dta", regions(0, 1, 2), id_column="code number", value_column="crop"
    )
    assert numbered.table["region"].tolist() == ["0", "0", "1", "2"]


def test_one_sheet_of_a_workbook_can_be_named(tmp_path, caplog):
    def page(value):
        return {"A1": "id", "B1": 2018, "C1": 2019, "A2": 7, "B2": value, "C2": value}

    path = workbook(tmp_path / "a.xlsx", Rice=page(1), Wheat=page(2))
    assert values(outcome(path, sheet="Wheat"))[0][2] == 2 and not caplog.text
    assert values(outcome(path))[0][2] == 1 and "Rice, Wheat, only the first" in caplog.text
    with pytest.raises(InputError, match=r"no sheet 'Maize'. It has Rice, Wheat"):
        outcome(path, sheet="Maize")


def test_the_world_banks_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("Metadata_Country.csv", "Country Code,Region\nFRA,Europe\n")
        archive.writestr(
            "API.csv",
            '"Data Source","WDI",\n\n'
            '"Country Name","Country Code","Indicator Name","2018","2019",\n'
            '"France","FRA","GDP per capita (constant US$)","1","2",\n'
            '"Eritrea","ERI","GDP per capita (constant US$)","","",\n'
            '"World","WLD","GDP per capita (constant US$)","3","0",\n',
        )
    found = outcome(tmp_path / "a.zip", regions("FRA", "ERI"), positive=True)
    assert values(found) == [["FRA", 2018, 1], ["FRA", 2019, 2], ["WLD", 2018, 3]]
    assert (found.outcome.name, found.outcome.unit) == ("GDP per capita", "constant US$")
    assert (found.outcome.areas_without_values, found.outcome.rows_set_aside) == (["ERI"], 1)
    with pytest.raises(InputError, match=r"not in current prices. Set outcome.deflate"):
        outcome(tmp_path / "a.zip", regions("FRA"), deflate=True)


def test_wonders_export(tmp_path):
    text = (
        '"Notes"\t"County"\t"County Code"\t"Year"\t"Year Code"\tDeaths\tPopulation\tCrude Rate\n'
        '\t"Allen, KS"\t"20001"\t"2018"\t"2018"\t100\t10000\t1000.0\n'
        '\t"Allen, KS"\t"20001"\t"2019"\t"2019"\t0\t10000\t0\n'
        '"Total"\t"Allen, KS"\t"20001"\t\t\t100\t20000\t500.0\n'
        '\t"Bates, MO"\t"29013"\t"2019"\t"2019"\t12\t9000\tUnreliable\n'
        '"Total"\t\t\t\t\t112\t29000\t386.2\n"---"\n"Dataset: made up, 2018, 2019"\n'
    )
    found = outcome(written(tmp_path / "a.txt", text), counties(20001), value_column="Crude Rate")
    assert found.table.values.tolist() == [["20001", 2018, 1000, 1e4], ["20001", 2019, 0, 1e4]]
    assert (found.outcome.rows_set_aside, found.outcome.areas_without_values) == (2, ["29013"])


def test_rows_are_chosen_and_a_withheld_zero_is_missing(tmp_path):
    text = (
        "area_fips,own_code,year,disclosure_code,pay,jobs\n20001,0,2018,,5,1\n20001,0,2019,,6,1\n"
        "20001,5,2019,,9,1\n20003,0,2019,N,0,0\nC1018,0,2019,,7,1\nUS000,0,2019,,7,1\n"
    )
    path, within = written(tmp_path / "a.csv", text), counties(20001, 20003)
    found = outcome(path, within, value_column="pay", where={"own_code": 0})
    assert values(found) == [["20001", 2018, 5], ["20001", 2019, 6]]
    with pytest.raises(InputError, match=r"lines 3, 4\). They differ in own_code \(0, 5\).*where"):
        outcome(path, within, value_column="pay")


def test_a_category_called_total_does_not_hide_an_id_without_an_outline(tmp_path):
    path = written(tmp_path / "a.csv", "geo,sex,2018,2019\n7,Total,1,2\n8,Total,3,4\nTotal,,4,6")
    found = outcome(path)
    assert (set(found.table["region"]), found.outcome.rows_set_aside) == ({"7", "8"}, 1)


def test_five_digits_from_elsewhere_are_left_alone(tmp_path):
    ids = ["02000", "03999", "12025", "46113", "91000"]
    path = save(tmp_path / "a.csv", [["fips", 2018, 2019], *([int(i), 1, 2] for i in ids)])
    found = outcome(path, regions(*ids[:2], "46102", "12086"))
    assert sorted(set(found.table["region"]))[2:] == ids[2:]
    assert not found.parents and not found.outcome.rows_set_aside


@pytest.mark.parametrize("ids", [("1-2", "12-1"), ("0102", "1201")])
def test_an_id_in_two_columns(tmp_path, ids):
    path = written(tmp_path / "a.csv", "st,dt,2018,2019\n01,02,1,2\n12,1,3,4\n12,,9,9")
    found = outcome(path, regions(*ids), id_column=["st", "dt"])
    assert [row[0] for row in values(found)] == [ids[0], ids[0], ids[1], ids[1]]
    assert found.outcome.rows_set_aside == 1


def test_the_id_is_not_a_parents_code_nor_a_rows_number(tmp_path):
    keys = [(district, year) for district in (4, 3, 2, 1) for year in range(2016, 2020)]
    rows = [[row, 1, district, year, district] for row, (district, year) in enumerate(keys, 1)]
    path = save(tmp_path / "a.csv", [["id", "State Code", "Dist Code", "Year", "Rice"], *rows])
    table = outcome(path, regions(1, 2, 3, 4)).table
    assert (table["region"].astype(int) == table["value"]).all() and len(table) == 8
    path = written(tmp_path / "b.csv", "id,code,2018,2019\n1,2,5,5\n2,1,6,6")
    with pytest.raises(InputError, match=r"which column holds the ids.*outcome.id_column"):
        outcome(path, regions(1, 2))


@pytest.mark.parametrize(("mark", "times"), [(-999, 1), (-1, 3), (-99.9, 1)])
def test_a_mark_for_a_gap_is_not_taken_for_a_level(tmp_path, mark, times):
    rows = [[7, 2000 + i, mark if 0 < i <= times else i] for i in range(20)]
    path, years = save(tmp_path / "a.csv", [["id", "year", "v"], *rows]), range(2000, 2020)
    with pytest.raises(InputError, match=rf"line 3: region 7 has {mark} .*outcome.missing"):
        outcome(path, years=years)
    assert len(outcome(path, years=years, missing=mark).table) == 20 - times
    assert len(outcome(path, years=years, missing=[]).table) == 20


def test_a_typographic_minus_sign_is_read(tmp_path):
    rows = [f"01001,Autauga,{2000 + i},{'−' * (i == 2)}{1402 + i}.28,2067" for i in range(6)]
    path = written(tmp_path / "a.csv", "\n".join(["fips,name,year,rain,jobs", *rows]))
    assert read_covariates(path, counties(1001), ["rain"])["rain"][2] == -1404.28


def test_a_stated_decimal_mark_settles_what_is_ambiguous(tmp_path):
    path = written(tmp_path / "a.csv", "id;year;v\n7;2018;1,234\n7;2019;2,345")
    assert values(outcome(path, decimal=","))[0][2] == 1.234
    assert values(outcome(path, decimal="."))[0][2] == 1234
    with pytest.raises(InputError, match=r"decimal or a thousands mark.*outcome.decimal"):
        outcome(path)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,year,Rice,Wheat\n7,2018,1,2", {}, "outcome.value_column to one of Rice, Wheat"),
        ("id,year,Rice\n7,2018,1", {"value_column": "rize"}, "Did you mean 'Rice'"),
        ("id,year,v\n7,2018,1", {"id_column": "district"}, "id_column: .* It has id, year, v"),
        ("id,harvest,v\n7,2018,1", {}, "outcome.year_column"),
        ("id,harvest,v\n7,2018,1", {"year_column": "harvset"}, "Did you mean 'harvest'"),
        ("id,a2018,a2019,b2018,b2019\n7,1,2,3,4", {}, "value_column to one of a, b"),
        ("id,2018,2019\n7,1,2", {"value_column": "rice"}, "a column for each year"),
        ("id,year,v\n7,2018-19,1", {}, "line 2, column year: '2018-19' .*outcome.crop_year"),
        ("id,year,v\n7,2018,1\n7,,1", {}, "line 3, column year"),
        ("id,year,v\n7,2018,1\n,2019,1", {}, "line 3, column id: '' is no id"),
        ("id,year,v\n7,2018,1\n7,2019,n.d.", {}, "line 3.*list it in outcome.missing"),
        ("id,year,v\nA,2018,1", {}, "has the ids A, but the regions have 7, NA"),
        ("id,year,v\n7,2018,\n7,2019,", {}, "no value for any region"),
        ("id,year,v,unit\n7,2018,1,t\n7,2019,900,kg", {}, "values of unit: 't', 'kg'"),
        ("id,year,v,crop\n7,2018,1,rice", {"where": {"crop": "oats"}}, "'oats'. It has 'rice'"),
        (
            "id,year,v\n7,2018,1\n7,2019,0",
            {"positive": True},
            "line 3.*true values.*level or change",
        ),
    ],
)
def test_a_bad_table_is_named_with_its_cause(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        outcome(written(tmp_path / "a.csv", text), **options)


def test_covariates_keep_their_gaps_and_their_thousands(tmp_path):
    within = counties(1001, 1003)
    path = written(tmp_path / "a.csv", "FIPS;Year;Rain (mm)\n1001;2018;1,5\n1001;2019;")
    np.testing.assert_array_equal(
        read_covariates(path, within, ["Rain mm"])["Rain mm"], [1.5, np.nan]
    )
    thousands = save(tmp_path / "b.csv", [["fips", "rain"], [1001, "1,234"], [1003, "987"]])
    assert read_covariates(thousands, within, []).values.tolist() == [
        ["01001", 1234],
        ["01003", 987],
    ]
    with pytest.raises(InputError, match=r"has no column 'snow'\. It has FIPS, Year, Rain"):
        read_covariates(path, within, ["snow"])


def test_other_covariates_come_along_if_they_are_numbers(tmp_path, caplog):
    text = (
        "Code,State Code,Soil,Farm share,Height\n7,1,clay,0.5,12\nNA,1,sand,0.25,9\nX,2,loam,1,1o"
    )
    path = written(tmp_path / "a.csv", text)
    assert list(read_covariates(path, PLACES, [])) == ["region", "farm_share"]
    assert "line 4, column height" in caplog.text and "soil" not in caplog.text
    with pytest.raises(InputError, match="line 2, column soil"):
        read_covariates(path, PLACES, ["soil"])


def test_a_mark_for_a_gap_is_not_taken_for_a_covariate(tmp_path):
    rows = [[7, 2000 + i, -9999 if i == 3 else i] for i in range(20)]
    with pytest.raises(InputError, match=r"line 5, column rain: '-9999' .* mark for a gap"):
        read_covariates(save(tmp_path / "a.csv", [["id", "year", "rain"], *rows]), PLACES, ["rain"])


def test_every_table_of_a_folder_is_read_and_nothing_else_is_listed(tmp_path, caplog):
    LONG[:2].to_csv(tmp_path / "a.csv", index=False)
    LONG[2:3].to_parquet(tmp_path / "b.parquet")
    LONG[3:].to_csv(tmp_path / "c.csv.gz", index=False)
    (tmp_path / ".git").mkdir()
    for name in (".env", ".git/a.csv", "~$a.xlsx", "README.txt", "draft.docx", "d.sav"):
        written(tmp_path / name, "private")
    assert [file.name for file in table_files(tmp_path)] == ["a.csv", "b.parquet", "c.csv.gz"]
    assert values(outcome(tmp_path)) == EXPECTED and "are not read: d.sav." in caplog.text
    pd.DataFrame({"person": [1], "wage": [2]}).to_stata(tmp_path / "microdata.dta")
    with pytest.raises(InputError, match=r"microdata\.dta"):
        outcome(tmp_path)
