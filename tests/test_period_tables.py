"""Read outcomes, covariates and prices by month and quarter, in the forms that people have."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.spreadsheets import regions, save

from heatwave_econ.config.inputs import CovariatesFile, OutcomeFile
from heatwave_econ.config.load import defaults, merged
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.time import Time
from heatwave_econ.sources.columns import read_columns
from heatwave_econ.sources.covariates import read_covariates
from heatwave_econ.sources.outcomes import read_outcome
from heatwave_econ.sources.us.cpi import deflated
from heatwave_econ.workflow import needs
from heatwave_econ.workflow.runs import Runs

AB = regions("a", "b")
MONTHS = ["%Y-%m", "%YM%m", "%Ym%m", "%Y/%m", "%b %Y", "%B %Y", "%b-%y", "%Y%m", "%m/%Y"]
DATES = ["%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%Y-%m-%d 00:00:00"]
WHOLE = {
    Time.MONTH: [*MONTHS, *DATES],
    Time.QUARTER: ["%YQ%q", "%Y:Q%q", "%Y-Q%q", "%Y q%q", "Q%q %Y", "%qQ%Y", "%Y-%m", "%d/%m/%Y"],
}
PARTS = {
    Time.MONTH: ["%m", "%m.0", "%b", "%B", "%b.", "M%m"],
    Time.QUARTER: ["%q", "Q%q", "Qtr %q"],
}
FORMS = [
    *((time, form, "date") for time in WHOLE for form in WHOLE[time]),
    *((time, form, "wide") for time in WHOLE for form in WHOLE[time][::2]),
    *((time, form, "beside") for time in WHOLE for form in WHOLE[time][:1]),
    *((time, form, "year") for time in WHOLE for form in WHOLE[time][:1]),
    *((time, form, "parts") for time in PARTS for form in PARTS[time]),
    *(
        (Time.MONTH, "%b", "by part"),
        (Time.MONTH, "%B", "by part"),
        (Time.QUARTER, "Q%q", "by part"),
    ),
]


def table(time=Time.MONTH):
    keys = time.key_table(AB.ids, time.periods(2018, 2019))
    return keys.assign(value=np.arange(len(keys)) + 0.5)


def spelt(time, form):
    rows = table(time)
    fields = {"year": rows["year"], str(time): rows[time]}
    return pd.PeriodIndex.from_fields(**fields, freq=time[0].upper()).strftime(form)


def saved(folder, frame):
    frame.to_csv(folder / "a.csv", index=False)
    return folder / "a.csv"


def outcome(path, time=Time.MONTH, weight=None, **options):
    options = OutcomeFile(path="", deflate=False, **options)
    given = path, options, AB, range(2018, 2020)
    return read_outcome(*given, positive=False, time=time, weight=weight)


def laid_out(time, form, layout):
    rows, text = table(time), spelt(time, form)
    if layout in ("wide", "by part"):
        index = ["region"] if layout == "wide" else ["region", "year"]
        wide = rows.assign(at=text).pivot(index=index, columns="at", values="value")
        return wide.reset_index()
    if layout in ("date", "year"):
        return rows.drop(columns=time.columns).assign(**{layout: text})
    return rows.assign(**{str(time): text})


@pytest.mark.parametrize(("time", "form", "layout"), FORMS)
def test_every_spelling_of_a_period_gives_the_same_table(tmp_path, time, form, layout):
    path = saved(tmp_path, laid_out(time, form, layout).sample(frac=1, random_state=0))
    found = outcome(path, time).table.drop(columns="population")
    assert found.to_numpy().tolist() == table(time).to_numpy().tolist()


@settings(max_examples=8)
@given(st.sampled_from(FORMS), st.sampled_from(Time))
def test_a_table_of_another_period_is_refused_by_the_name_of_time(tmp_path_factory, form, time):
    if time is form[0]:
        time = Time.YEAR
    with pytest.raises(InputError, match="`time`"):
        outcome(saved(tmp_path_factory.mktemp("t"), laid_out(*form)), time)


def test_a_yearly_table_is_refused_as_a_monthly_outcome_but_serves_as_covariates(tmp_path):
    path = saved(tmp_path, table(Time.YEAR))
    with pytest.raises(InputError, match="by year, but `time` is month"):
        outcome(path)
    assert list(read_covariates(path, AB, [], time=Time.MONTH)) == ["region", "year", "value"]
    with pytest.raises(InputError, match="by month, but `time` is year"):
        read_covariates(saved(tmp_path, table()), AB, ["value"])


@pytest.mark.parametrize("extra", [{"date": "2020-05-01"}, {"month": [4, 6]}])
def test_a_date_or_a_month_beside_fixed_traits_or_yearly_columns_dates_nothing(tmp_path, extra):
    path = saved(tmp_path, pd.DataFrame({"id": AB.ids, "2018": [1, 2], "2019": [3, 4], **extra}))
    assert outcome(path, Time.YEAR).table["value"].tolist() == [1, 3, 2, 4]
    traits = read_covariates(path, AB, ["2018"])
    assert "year" not in traits and traits["2018"].tolist() == [1, 2]


def test_a_spreadsheets_serial_numbers_are_dates(tmp_path):
    days = pd.to_datetime(spelt(Time.MONTH, "%Y-%m")) - pd.Timestamp("1899-12-30")
    path = saved(tmp_path, table()[["region", "value"]].assign(date=days.days))
    assert outcome(path).table["month"].tolist() == table()["month"].tolist()


def test_a_yearly_study_may_choose_one_month_of_a_table(tmp_path):
    found = outcome(saved(tmp_path, table()), Time.YEAR, where={"month": [7]}).table
    assert found["value"].tolist() == [6.5, 18.5, 30.5, 42.5]


def test_months_in_headers_are_not_taken_for_crop_years(tmp_path):
    path = saved(
        tmp_path,
        laid_out(Time.MONTH, "%Y-%m", "wide").rename(columns=lambda c: c.replace("2018", "2001")),
    )
    with pytest.raises(InputError, match="`time` is year"):
        outcome(path, Time.YEAR, crop_year="first")


@pytest.mark.parametrize(
    ("column", "cells", "setting", "expected"),
    [
        ("date", ["03/04/2018", "05/06/2019"], {"date_format": "%d/%m/%Y"}, [4, 6]),
        ("period", ["3", "4"], {"month_column": "period"}, [3, 4]),
    ],
)
def test_what_is_ambiguous_is_refused_until_a_setting_says(
    tmp_path, column, cells, setting, expected
):
    rows = {"id": "a", "year": [2018, 2019], column: cells, "value": 1}
    path = saved(tmp_path, pd.DataFrame(rows))
    with pytest.raises(InputError, match=next(iter(setting))):
        outcome(path)
    assert outcome(path, **setting).table["month"].tolist() == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.replace({"month": {12: 13}}), "line 13, column month: '13' is no month"),
        (lambda t: t.drop(columns="year"), "needs a column of years"),
        (lambda t: t.assign(month=spelt(Time.MONTH, "%Y-%m"), year=2019), "not in the row's year"),
        (lambda t: t.assign(month=t["year"] + t["month"] / 10), "may be a month or a quarter"),
        (lambda t: pd.concat([t, t[5:6]]), "duplicate rows for a 2018-06"),
    ],
)
def test_a_faulty_period_is_named(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        outcome(saved(tmp_path, change(table())))


def test_numbered_quarters_are_not_taken_for_the_first_four_months(tmp_path):
    path = saved(tmp_path, laid_out(Time.QUARTER, "%Y-%q", "date"))
    with pytest.raises(InputError, match="quarter_column"):
        outcome(path)
    found = outcome(path, Time.QUARTER, quarter_column="date").table
    assert found["quarter"].tolist() == table(Time.QUARTER)["quarter"].tolist()


def test_rows_for_the_whole_year_are_set_aside_and_counted(tmp_path):
    totals = pd.DataFrame({"region": "a", "year": [2018, 2019], "month": ["M13", "Total"]})
    found = outcome(saved(tmp_path, pd.concat([table(), totals.assign(value=7)])))
    assert (len(found.table), found.outcome.rows_set_aside) == (48, 2)


def test_a_population_and_a_weight_serve_all_the_periods_of_their_row(tmp_path):
    rows = laid_out(Time.MONTH, "%b", "by part").assign(
        population=[10, 20, 30, 40], beds=[1, 2, 3, 4]
    )
    found = outcome(saved(tmp_path, rows), weight="Beds")
    assert found.weight_source == "Beds"
    assert found.table["weight"].tolist() == np.repeat([1, 2, 3, 4], 12).tolist()
    assert found.table["population"].equals(10 * found.table["weight"])
    assert (
        outcome(saved(tmp_path, rows), population_column="beds").outcome.population_name == "beds"
    )


def test_a_header_of_several_rows_is_joined_only_if_each_column_is_covered(tmp_path):
    body = [[*row, 0, 1, 2] for row in table().to_numpy().tolist()]
    names = ["State", "Year", "Month", "MWh", "Count", "MWh", "Count"]
    top = ["", "", "", "HOMES", "", "SHOPS", ""]
    path = save(tmp_path / "a.csv", [["Sales"], top, names, *body])
    assert outcome(path, value_column="homes mwh").table["value"].equals(table()["value"])
    centred = save(tmp_path / "b.csv", [["", *top[:-1]], names, *body])
    with pytest.raises(InputError, match="twice"):
        outcome(centred, value_column="homes mwh")


@pytest.mark.parametrize("time", [Time.MONTH, Time.QUARTER])
def test_each_period_is_deflated_by_its_own_prices(tmp_path, time):
    index = 100 * 1.01 ** np.arange(24)
    prices = pd.DataFrame({"date": pd.date_range("2018", periods=24, freq="MS"), "cpi": index})
    prices.to_csv(tmp_path / "cpi.csv", index=False)
    nominal = outcome(saved(tmp_path, table(time)), time)
    ratio = deflated(nominal, tmp_path / "cpi.csv", 2018).table["value"] / table(time)["value"]
    expected = index[:12].mean() / index.reshape(-1, time.n_months).mean(axis=1)
    np.testing.assert_allclose(ratio, np.tile(expected, 2))
    prices.drop(17).to_csv(tmp_path / "cpi.csv", index=False)
    with pytest.raises(InputError, match=r"2019-06|2019Q2"):
        deflated(nominal, tmp_path / "cpi.csv", 2018)


def test_labels_are_text_and_a_name_that_may_be_a_gap_needs_a_setting(tmp_path):
    rows = table(Time.YEAR).assign(area=["EU", "NA", "n/a", ""], poor=[1.0, 0.0, 1.0, None])
    path = saved(tmp_path, rows)

    def read(**options):
        options = CovariatesFile(path="", **options)
        return read_covariates(path, AB, [], options, labels=["area", "poor"], only_named=True)

    with pytest.raises(InputError, match=r"'NA' may be a name.*not_missing"):
        read()
    assert read(not_missing=["NA"])["area"].fillna("?").tolist() == ["EU", "NA", "?", "?"]
    found = read(missing=["NA"]).fillna("?")
    assert found.drop(columns=["region", "year"]).to_dict("list") == {
        "area": ["EU", "?", "?", "?"],
        "poor": ["1", "0", "1", "?"],
    }


def test_covariates_can_be_means_over_some_years(tmp_path):
    path = saved(tmp_path, table())
    options = CovariatesFile(path="", average_years=[2018, 2018])
    found = read_covariates(path, AB, ["value"], options, Time.MONTH)
    assert found.to_dict("list") == {"region": ["a", "b"], "value": [6, 30]}
    with pytest.raises(InputError, match="no row in 1978-1982"):
        read_covariates(path, AB, [], options.changed(average_years=(1978, 1982)), Time.MONTH)


def test_named_columns_may_have_a_column_a_period_beside_fixed_traits(tmp_path):
    wide = laid_out(Time.MONTH, "temp_%Ym%m", "wide").assign(zone=["north", "south"])
    options = CovariatesFile(path="")
    found = read_columns(saved(tmp_path, wide), options, None, Time.MONTH, ["temp"], ["zone"])
    assert found.time is Time.MONTH
    assert found.table.iloc[:, :4].to_numpy().tolist() == table().to_numpy().tolist()
    assert found.table["zone"].tolist() == np.repeat(["north", "south"], 24).tolist()


@pytest.mark.parametrize(("covariates", "is_shared"), [("./y.csv", True), ("x.csv", False)])
def test_the_outcomes_own_file_gives_only_the_covariates_that_are_named(covariates, is_shared):
    dataset = {"outcome": "y.csv", "covariates": covariates}
    model = {"weights": "Acres", "cluster": ["zone*year"]}
    config = {"dataset": "era5", "datasets": {"era5": dataset}, "model": model}
    run = Runs(merged(defaults(), config))["era5"]
    assert needs.covariates_named(run) == {"labels": ["zone"], "optional": ["acres"]}
    assert needs.has_shared_covariates(run) is is_shared
    assert needs.weight_beside_outcome(run) == (None if is_shared else "Acres")
