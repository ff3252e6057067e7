import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.spreadsheets import counties, encoding_of, regions, save, styles, values, written

from heatwave_econ.config.inputs import Income
from heatwave_econ.core.errors import InputError, Unavailable
from heatwave_econ.sources.us.income import read_income

PER_CAPITA = "Per capita personal income (dollars) 2/"
HEADER = ["GeoFIPS", "GeoName", "LineCode", "Description", "Unit", "2018", "2019"]
BEA = [
    ["00000", "United States", 3, PER_CAPITA, "Dollars", 50000, 51000],
    ["01000", "Alabama", 3, PER_CAPITA, "Dollars", 40000, 41000],
    [
        "01001",
        "Autauga, AL",
        1,
        "Personal income (thousands of dollars)",
        "Thousands of dollars",
        2314018,
        2400111,
    ],
    ["01001", "Autauga, AL", 2, "Population (persons) 1/", "Number of persons", 55601, 987],
    ["01001", "Autauga, AL", 3, PER_CAPITA, "Dollars", 41618, 43250],
    ["35013", "Doña Ana, NM", 3, PER_CAPITA, "Dollars", "(NA)", 35100],
    ["46113", "Shannon, SD", 3, PER_CAPITA, "Dollars", 20100, "(D)"],
    [
        "10180",
        "Abilene, TX (Metropolitan Statistical Area)",
        3,
        PER_CAPITA,
        "Dollars",
        44000,
        45000,
    ],
]
FOOTER = [
    ["Note: See the included footnote file."],
    ["Last updated: November 16, 2022-- new statistics; revised, too."],
]
EXPECTED = [
    ["01001", 2018, 41618],
    ["01001", 2019, 43250],
    ["35013", 2019, 35100],
    ["46102", 2018, 20100],
]
COUNTIES = counties(1001, 19001, 20001, 35013, 46102)


def income(path, first=2018, last=2019, within=COUNTIES, positive=True, **options):
    options = Income(**{"path": "", "deflate": True, **options})
    return read_income(path, options, within, range(first, last + 1), positive=positive)


@given(
    style=styles,
    code=st.sampled_from([' "{}"', ' "{}" ', '"{}"', "{}", '="{}"', "number"]),
    thousands=st.sampled_from(["", ",", ".", " ", "\u00a0", "'"]),
)
def test_bea_reads_the_same_however_it_is_saved(tmp_path_factory, style, code, thousands):
    def spelt(row):
        numbers = [f"{v:,}".replace(",", thousands) if isinstance(v, int) else v for v in row[5:]]
        return [int(row[0]) if code == "number" else code.format(row[0]), *row[1:5], *numbers]

    found = income(
        save(
            tmp_path_factory.mktemp("bea") / "a.csv", [HEADER, *map(spelt, BEA), *FOOTER], **style
        ),
        **(encoding_of(style) if thousands == "\u00a0" else {}),
    )
    assert values(found) == EXPECTED
    assert found.table["population"][:2].tolist() == [55601, 987]
    assert (found.outcome.release, found.outcome.rows_set_aside) == ("November 16, 2022", 3)
    assert (found.outcome.unit, found.parents["46102"]) == ("dollars", "SD")


def test_a_zip_or_folder_counts_each_county_once(tmp_path):
    (tmp_path / "states").mkdir()
    for name, rows in {
        "AL": BEA[1:5],
        "NM": BEA[5:6],
        "SD": BEA[6:7],
        "MSA": [["10180", "Abilene", *BEA[7][2:]]],
    }.items():
        save(tmp_path / "states" / f"CAINC1_{name}_1969_2019.csv", [HEADER, *rows])
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for path in [
            *(tmp_path / "states").iterdir(),
            save(tmp_path / "CAINC1__ALL_AREAS_1969_2019.csv", [HEADER, *BEA]),
        ]:
            archive.write(path, path.name)
    assert values(income(tmp_path / "states")) == values(income(tmp_path / "all.zip")) == EXPECTED


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_plain_table_reads(tmp_path, suffix):
    table = pd.DataFrame(EXPECTED, columns=["County", "Year", "Crop yield"]).astype({"County": int})
    getattr(table, f"to_{suffix}")(tmp_path / f"a.{suffix}", index=False)
    found = income(tmp_path / f"a.{suffix}", deflate=False)
    assert values(found) == EXPECTED and found.outcome.name == "crop yield"


def test_any_line_can_be_chosen_and_real_dollars_are_not_deflated_again(tmp_path):
    assert income(save(tmp_path / "a.csv", [HEADER, *BEA]), line=1).table["value"].tolist() == [
        2314018,
        2400111,
    ]
    gdp = save(
        tmp_path / "b.csv",
        [HEADER, ["01001", "A", 1, "Real GDP (thousands)", "Chained 2012 dollars", 5, 6]],
    )
    with pytest.raises(InputError, match=r"income\.deflate"):
        income(gdp, line=1)
    assert income(gdp, line=1, deflate=False).outcome.name == "real GDP"


def test_a_table_that_does_not_say_what_it_is_must_be_named(tmp_path):
    path = save(tmp_path / "a.csv", [["GeoFIPS", "2018", "2019"], [1001, 5, 6]])
    with pytest.raises(InputError, match=r"income\.outcome"):
        income(path)
    assert income(path, outcome="total income").outcome.name == "total income"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "fips,year,value\n1001,2018,5\n1001,2019,6\n1001,2019,7",
            r"duplicate rows for 01001 2019 \(lines 3, 4\)",
        ),
        ("fips,year,value\n1001,2018,5\n1001,2019,0", "line 3: county 01001 has 0 in 2019"),
        (
            "fips,year,value\n1001,2018,5\n1001,2019,6x",
            "line 3, column value: '6x' is not a number",
        ),
        (
            "fips,year,value\n1001,2018,5\nAutauga,2019,6",
            "line 3, column fips: 'Autauga' is not a county code",
        ),
        ("fips,year,value\n1001,2018,5\n,2019,6", "line 3, column fips"),
        ("fips,year,value\n1001,2018,5\n1001,19,6", "line 3, column year"),
        ("fips,year,value\n1001,2018,41,618\n1001,2019,6", "line 2.*has no header"),
        ("fips;year;value\n1001;2018;1.234\n1001;2019;987", "decimal or a thousands mark"),
        ("fips,year,value\n1001,2018,5", "covers 2018-2018, but .* need 2018-2019"),
        ("fips,year,a,b\n1001,2018,5,6", "value_column .* one of a, b"),
        ("fips,year,value,value\n1001,2018,5,6", "the column value twice"),
        ("fips,year,value\n", "a header but no rows"),
        ("<html>Not found</html>", "no header row"),
        ("", "no header row"),
    ],
)
def test_a_bad_outcome_is_named_with_its_place(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=rf"a\.csv.*{message}"):
        income(tmp_path / "a.csv")


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx", "a.parquet", "a.dta", "a.csv", "a.csv.gz"])
def test_a_file_of_noise_gets_a_message(tmp_path, name):
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(3000))
    with pytest.raises(InputError, match=name):
        income(tmp_path / name)


def test_an_oversized_table_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(500_000_001)
    with pytest.raises(InputError, match="limit of 500 MB"):
        income(tmp_path / "a.csv")


def test_the_limit_is_on_the_text_and_not_on_its_compressed_size(tmp_path, monkeypatch):
    text = "fips,year,value\n1001,2018,5\n1001,2019,6\n"
    monkeypatch.setattr("heatwave_econ.io.sheets.MAX_TABLE_BYTES", 1000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(text.encode()))
    assert len(income(tmp_path / "a.csv.gz").table) == 2
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(text.encode() + b"\n" * 1000))
    with pytest.raises(InputError, match="over the limit"):
        income(tmp_path / "a.csv.gz")


@pytest.mark.parametrize(
    "text",
    [
        "Code,GeoFips,GeoName,TimePeriod,CL_UNIT,UNIT_MULT,DataValue\n"
        'CAINC1-3,20001,Allen,2018,Dollars,0,"32,018"\nCAINC1-3,20001,Allen,2019,Dollars,0,"32,019"',
        "Code,GeoFips,GeoName,CL_UNIT,UNIT_MULT,DataValue_2018,DataValue_2019\n"
        'CAINC1-3,20001,Allen,Dollars,0,"32,018","32,019"',
    ],
)
def test_what_beas_api_returns(tmp_path, text):
    found = income(written(tmp_path / "a.csv", text))
    assert values(found) == [["20001", 2018, 32018], ["20001", 2019, 32019]]
    assert (found.outcome.name, found.outcome.unit) == ("per capita personal income", "dollars")
    totals = text.replace("CAINC1-3", "CAINC1-1").replace("Dollars,0", "Dollars,3")
    with pytest.raises(InputError, match="it has 1 Personal income"):
        income(written(tmp_path / "a.csv", totals))
    assert income(tmp_path / "a.csv", line=1).outcome.unit == "thousands of dollars"


@pytest.mark.parametrize(
    ("header", "row", "other"),
    [
        ("State,State ANSI,County,County ANSI", "IOWA,19,ADAIR,001", "IOWA,19,OTHER COUNTIES,"),
        ("state_fips_code,county_code", "19,1", "19,998"),
        ("STATEFP,COUNTY,COUNTYFP", "19.0,Adair,1.0", "19.0,All,0.0"),
        ("GISJOIN,STATE,COUNTY", "G1900010,Iowa,Adair", "G1900000,Iowa,"),
        ("State,State Code,County,County Code", "Iowa,19,Adair,19001", "Iowa,19,,"),
        ("area_fips", "19001", "C1018"),
        ("GEO_ID", "0500000US19001", "0400000US19"),
    ],
)
def test_codes_in_one_column_or_two_and_rows_that_are_no_county(tmp_path, header, row, other):
    lines = [f"{header},Year,Value", f"{row},2018,5", f"{row},2019,6", f"{other},2019,7"]
    found = income(written(tmp_path / "a.csv", "\n".join(lines)))
    assert values(found) == [["19001", 2018, 5], ["19001", 2019, 6]]
    assert found.outcome.rows_set_aside == 1


def test_a_description_spelt_another_way_loses_no_county(tmp_path):
    rows = [BEA[4], [19001, "A", 3, "Per cap. income", "Dollars", 1, 2]]
    rows.append([20001, "B", "", PER_CAPITA.replace(" ", "\u00a0"), "Dollars", 1, 2])
    assert len(income(save(tmp_path / "a.csv", [HEADER, *rows])).table) == 6


def test_a_table_of_states_is_called_that(tmp_path):
    path = written(tmp_path / "a.csv", "GeoFips,GeoName,2018,2019\n0,US,4,5\n01000,Alabama,3,4\n")
    with pytest.raises(InputError, match="has states or other totals, but no counties"):
        income(path)
    states = income(path, within=regions("01000"), outcome="income")
    assert values(states) == [["01000", 2018, 3], ["01000", 2019, 4]] and not states.parents


def test_a_message_says_which_of_many_files(tmp_path):
    for state, code, last in [("IA", 19001, 990), ("KS", 20001, -120)]:
        row = [code, "A", 12, "Farm income", "Thousands of dollars", 900, last]
        save(tmp_path / f"CAINC4_{state}_2018_2019.csv", [HEADER, row])
    with pytest.raises(InputError, match=r"KS_2018_2019.csv, line 2: .*-120.*level or change"):
        income(tmp_path, line=12)
    assert income(tmp_path, line=12, positive=False).table["value"].min() == -120
    save(tmp_path / "CAINC4_KS_copy.csv", [HEADER, row])
    with pytest.raises(InputError, match=r"2019.csv, line 2, .*KS_copy.csv, line 2"):
        income(tmp_path, line=12)


def test_a_download_that_was_cut_off_is_refused(tmp_path):
    whole = save(tmp_path / "a.csv", [HEADER, *BEA[:6]]).read_text()
    with pytest.raises(InputError, match="cut off in line 7"):
        income(written(tmp_path / "a.csv", whole[: whole.rindex("(NA)")] + "351"))


def test_every_year_is_needed_and_the_remedy_is_exact(tmp_path):
    path = written(tmp_path / "a.csv", "fips,year,value\n1001,2016,5\n1001,2018,5")
    with pytest.raises(Unavailable, match=r"raise years.first by 2 and set years.last to 2018"):
        income(path, 2014, 2019)
    with pytest.raises(Unavailable, match="no value for 2017"):
        income(path, 2016, 2018)


def test_combined_areas_need_combined_outlines(tmp_path):
    text = "fips,year,value\n1001,2018,5\n1001,2019,5\n51901,2019,5"
    with pytest.raises(InputError, match=r"51003, 51540 only in .*combine_areas to true"):
        income(written(tmp_path / "a.csv", text), within=counties(1001, 51003, 51540))
