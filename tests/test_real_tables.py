"""Read real outlines and economic tables, unedited."""

import pandas as pd
import pytest
import shapely

from heatwave_econ.config.inputs import Counties, Income, OutcomeFile, RegionsFile
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.time import Time
from heatwave_econ.sources.outcomes import read_outcome
from heatwave_econ.sources.outlines import read_regions_file
from heatwave_econ.sources.us.counties import read_counties
from heatwave_econ.sources.us.cpi import read_cpi
from heatwave_econ.sources.us.income import read_income


@pytest.fixture(scope="module")
def counties(real):
    path = real / "census/cb_2018_us_county_5m.zip"
    return read_counties(path, Counties(path="", combine_areas=True))


@pytest.fixture
def income(counties):
    def read(path, first=1998, last=2019, positive=True, **options):
        options = Income(**{"path": "", "deflate": True, **options})
        return read_income(path, options, counties, range(first, last + 1), positive=positive)

    return read


def outcome(path, regions, first, last, time=Time.YEAR, **options):
    options = OutcomeFile(path="", deflate=False, **options)
    return read_outcome(path, options, regions, range(first, last + 1), positive=True, time=time)


@pytest.mark.parametrize(
    ("name", "release"),
    [("CAINC1.zip", "November 14, 2024"), ("CAINC1__ALL_AREAS_1969_2019.csv", "November 17, 2020")],
)
def test_each_release_is_read_and_named(real, income, name, release):
    found = income(real / "bea" / name)
    assert (found.outcome.release, len(found.table)) == (release, 68461)
    assert "55901" in found.outcome.areas_without_values and "46102" in set(found.table["region"])


@pytest.mark.parametrize(
    ("name", "options", "year", "autauga", "refusal"),
    [
        ("formats/excel_resaved_bom_v2022_2018_2022.csv", {}, 2018, 41076, "covers 2018-2022"),
        ("formats/itable_resaved_v2018_zeros_lost_2018.csv", {}, 2018, 41618, "covers 2018-2018"),
        (
            "formats/itable_resaved_v2024_total_income_2022_2024.csv",
            {"outcome": "income"},
            2022,
            2979576,
            "does not say what",
        ),
        (
            "bea/CAGDP1__ALL_AREAS_2001_2019.csv",
            {"line": 1, "deflate": False},
            2001,
            943367,
            "no line of per capita",
        ),
    ],
)
def test_tables_as_people_saved_them(real, income, name, options, year, autauga, refusal):
    assert income(real / name, year, year, **options).table.iloc[0].tolist()[:3] == [
        "01001",
        year,
        autauga,
    ]
    with pytest.raises(InputError, match=refusal):
        income(real / name)


def test_connecticuts_regions_do_not_continue_its_counties(real, income):
    table = income(
        real / "formats/itable_resaved_v2024_total_income_2022_2024.csv",
        2022,
        2024,
        outcome="income",
    ).table
    assert [table[table["region"] == f]["year"].tolist() for f in ("09001", "09110")] == [
        [2022, 2023],
        [2024],
    ]


def test_employment_is_read_but_not_taken_for_income(real, income):
    path = real / "formats/itable_untouched_CAEMP25N_county.csv"
    with pytest.raises(InputError, match=r"no line of per capita.*500 Manufacturing"):
        income(path)
    with pytest.raises(InputError, match="county 48301 has 0 in 2005"):
        income(path, 2005, 2005, line=2002)


def test_names_without_codes_are_refused(real, income):
    with pytest.raises(InputError, match="names alone are not enough"):
        income(real / "formats/lapi1121.xlsx")


@pytest.mark.parametrize(
    ("name", "absent"),
    [
        ("cpi/CPIAUCSL_observation_date_2026-03.csv", 2026),
        ("formats/CPIAUCSL_excel_addin_2022-04.csv", 2022),
        ("formats/CPIAUCSL_2025-12.xlsx", 2015),
        ("formats/CPIAUCSL_fredgraph_2002_2021.xls", 2001),
    ],
)
def test_price_files_as_people_saved_them(real, name, absent):
    assert read_cpi(real / name, [2016])[0][2016] == pytest.approx(240.0, abs=0.02)
    with pytest.raises(InputError, match=f"fewer for {absent}"):
        read_cpi(real / name, [2016, absent])


def test_october_2025_is_filled(real):
    assert read_cpi(real / "cpi/CPIAUCSL_observation_date_2026-03.csv", [2025])[1] == ["2025-10"]


def test_aleutians_west_lies_in_the_aleutians(counties):
    centre = counties.tidy().set_index("fips").loc["02016"]
    assert 52 < centre["latitude"] < 54 and -176 < centre["longitude"] < -170


def test_farm_income_has_losses(real, income):
    found = income(real / "bea/CAINC4_states_1969_2023.zip", 1969, 2023, positive=False, line=12)
    assert (found.outcome.name, found.outcome.unit) == ("farm income", "thousands of dollars")
    assert (found.table["value"] < 0).mean() == pytest.approx(0.1, abs=0.03)


def test_corn_and_deaths_are_as_pandas_reads_them(real, counties):
    path = real / "crops/corn_county_yield.csv"
    corn = outcome(path, counties, 1980, 2019, value_column="yield_bu_acre", missing=0)
    plain = pd.read_csv(path).query("1980 <= year <= 2019 and yield_bu_acre > 0")
    assert sorted(corn.table["value"]) == sorted(plain["yield_bu_acre"])

    path = real / "mortality/wonder_county_20to64_2009_2019.csv"
    deaths = outcome(path, counties, 2009, 2019, value_column="Crude Rate")
    rates = pd.to_numeric(pd.read_csv(path, dtype=str)["Crude Rate"], errors="coerce").dropna()
    assert sorted(deaths.table["value"]) == sorted(rates)
    assert deaths.table.iloc[0].tolist() == ["01001", 2009, 412.5, 31271]


def test_indias_districts_and_rice(real):
    options = RegionsFile(path="", id_column="dist_code", parent_column="state", unit="district")
    districts = read_regions_file(real / "india/icrisat_namesake_districts.gpkg", options)
    assert repr(districts) == "<Regions: 311 districts in 20 states>"
    path, column = real / "india/icrisat_district_crops_1966_2017.csv", "RICE YIELD (Kg per ha)"
    rice = outcome(path, districts, 1966, 2017, value_column=column, missing=[-1, 0])
    plain = pd.read_csv(path)[column]
    assert sorted(rice.table["value"]) == sorted(plain[plain > 0])
    assert (rice.outcome.name, rice.outcome.unit) == ("rice yield", "Kg per ha")


def test_the_worlds_countries_and_their_gdp(real, caplog):
    def countries(column):
        options = RegionsFile(path="", id_column=column, unit="country")
        return read_regions_file(real / "world/ne_50m_admin_0_countries.zip", options)

    assert len(countries("ISO_A3")) == 242 and "France" in caplog.text and "ADM0_A3" in caplog.text
    world = countries("ADM0_A3")
    assert shapely.is_valid(world.outlines).all()
    longitude = dict(zip(world.ids, world.longitude, strict=True))
    assert [longitude["FJI"], longitude["RUS"]] == pytest.approx([178.5, 99.5], abs=1)
    gdp = outcome(real / "world/API_NY.GDP.PCAP.KD_DS2_en_csv_v2_141.csv", world, 1990, 2019)
    assert (gdp.outcome.name, gdp.outcome.unit) == ("GDP per capita", "constant 2015 US$")
    assert (gdp.table["region"] == "FRA").sum() == 30


def states(real, id_column):
    return read_regions_file(real / "census/states.gpkg", RegionsFile(path="", id_column=id_column))


def test_eias_workbook_of_three_header_rows_agrees_with_its_table(real):
    within, workbook = states(real, "state"), real / "monthly/eia_sales_revenue_2025.xlsx"
    table = real / "monthly/eia_sales_1990_2025.csv.gz"
    plain = outcome(table, within, 2010, 2024, Time.MONTH, value_column="residential_mwh").table
    options = {"value_column": "Residential Sales Megawatthours", "sheet": "Monthly-States"}
    found = outcome(workbook, within, 2010, 2024, Time.MONTH, **options).table
    assert len(found) == 51 * 15 * 12
    pd.testing.assert_frame_equal(found, plain)
    with pytest.raises(InputError, match="by month, but `time` is year"):
        outcome(table, within, 2010, 2024, value_column="residential_mwh")


def test_beas_quarterly_income_of_states_is_read_as_an_outcome_and_as_income(real):
    path, within = real / "monthly/SQINC1__ALL_AREAS_1948_2022.csv", states(real, "state")
    options = Income(path="", deflate=True, line=1)
    as_income = read_income(
        path, options, within, range(1948, 2023), positive=True, time=Time.QUARTER
    )
    found = outcome(path, within, 1948, 2022, Time.QUARTER, where={"LineCode": [1]})
    for table in (found.table, as_income.table):
        assert table.query("region == 'AL'")["value"][:2].tolist() == [2496.0, 2595.6]
        assert table["region"].isin(within.ids).sum() == len(within) * 300
    with pytest.raises(InputError, match="by quarter, but `time` is year"):
        outcome(path, within, 1948, 2022, where={"LineCode": [1]})


def test_every_county_month_of_the_suicide_rates_is_read(real):
    path = real / "monthly/suicide_rates_1968_2004.parquet"
    outlines = real / "census/cb_2018_us_county_5m.zip"
    within = read_counties(outlines, Counties(path="", combine_areas=False))
    options = OutcomeFile(path="", deflate=False, value_column="rate")
    found = read_outcome(path, options, within, range(1968, 2005), positive=False, time=Time.MONTH)
    given = pd.read_parquet(path)
    assert len(found.table) + found.outcome.rows_set_aside == len(given)
    assert found.table["value"].sum() == pytest.approx(given["rate"].astype(float).sum())


def test_counties_east_of_the_hundredth_meridian(real, counties):
    options = Counties(path="", combine_areas=True, east_of=-100)
    east = read_counties(real / "census/cb_2018_us_county_5m.zip", options)
    assert east.ids.equals(counties.ids[counties.longitude > -100])
