"""Tables print as the field prints them, their CSVs agree, and figures keep their text."""

import csv
import io
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pypdf import PdfReader
from support.drawn import drawn_unrendered
from support.tables import assert_csv_is_table
from support.written_study import written_study

from heatwave_econ.core.outcome import Outcome
from heatwave_econ.io.parquet import write_safe_csv
from heatwave_econ.plots.style import PIXELS_AN_INCH, WIDTH_INCHES, house_style, new_figure
from heatwave_econ.report import words
from heatwave_econ.report.exhibits.drawn import read_drawn
from heatwave_econ.report.exhibits.registry import OF_PUBLISHED_PROCEDURE
from heatwave_econ.report.exhibits.rendering import rendered
from heatwave_econ.report.exhibits.table import Cell, Table, with_errors, with_interval

NUMBERS = st.floats(1e-6, 1e9) | st.floats(-1e9, -1e-6)
COLUMNS = {
    "label": ("Variable", str),
    "size": ("Main\nestimate", words.number),
    "interval": ("95% CI", words.interval),
    "both": ("Amount", words.number),
}


def saved(table, folder):
    write_safe_csv(table.data.assign(synthetic=False), folder / "table.csv")
    return folder / "table.csv"


@settings(max_examples=30)
@given(
    st.lists(st.tuples(NUMBERS | st.just(math.nan), NUMBERS, NUMBERS | st.just(math.inf))),
    st.none() | st.integers(1, 4),
)
def test_a_csv_has_every_row_unrounded_however_many_are_shown(tmp_path_factory, values, most):
    rows = [
        {
            "label": f"Row\n{chr(65 + i % 26)}",
            "size": with_errors(estimate, {"SE": abs(low)}),
            "interval": (low, high),
            "both": with_interval(low, (low, high)),
        }
        for i, (estimate, low, high) in enumerate(values)
    ]
    foot = [{"label": "Observations", "size": Cell.of(12_345, words.count)}]
    table = Table.of("", rows, COLUMNS, foot=foot, most=most)
    path = saved(table, tmp_path_factory.mktemp("table"))
    assert_csv_is_table(table, path)
    read = pd.read_csv(path, dtype=str)["Main estimate"].map(float)
    np.testing.assert_array_equal(read, [*(row[0] for row in values), 12_345])
    assert ",12345," in path.read_text("utf-8") and "inf" not in path.read_text("utf-8")


def test_the_check_notices_a_csv_that_lacks_an_error_or_has_another_number(tmp_path):
    def table(errors):
        return Table.of("", [{"size": with_errors(1.0, errors)}], {"size": COLUMNS["size"]})

    for other in ({"SE": 0.5}, {"SE": 0.5, "SE by year": 0.8}):
        with pytest.raises(AssertionError):
            assert_csv_is_table(
                table({"SE": 0.5, "SE by year": 0.7}), saved(table(other), tmp_path)
            )


@pytest.mark.parametrize("text", ["=1+1", "+1 °C", "-x", "@SUM(A1)", "\t=1"])
def test_a_heading_or_label_is_never_a_formula(tmp_path, text):
    table = Table.of("", [{"a": text, "b": -1.5}], {"a": (text, str), "b": ("B", words.number)})
    with saved(table, tmp_path).open(encoding="utf-8", newline="") as file:
        header, row = csv.reader(file)
    assert [header[0], *row[:2]] == [f"'{text}", f"'{text}", "-1.5"]


@pytest.fixture(scope="module")
def weighted(tmp_path_factory):
    """A named response to degree days, weighted by the outcome's own column of acres."""
    folder = tmp_path_factory.mktemp("weighted")
    config = {
        "heatwaves": None,
        "indices": {"dd": {"kind": "degree_days", "edges": [10, 29]}},
        "panel": {"transform": "log", "lags": 0},
        "model": {"response": "dd", "weights": "population", "trends": "region"},
    }
    outcome = Outcome(name="corn yield", unit="bushels an acre", population_name="acres")
    results = drawn_unrendered(written_study(folder, config, outcome=outcome, planted=1)[0], folder)
    drawn = read_drawn(results, folder).items()
    return results, {one.key: made for one, made in drawn if results.shows(one)}


def test_the_regression_table_has_errors_beneath_and_the_model_at_its_foot(weighted):
    results, made = weighted
    table, found = made["tables/coefficients"], results.estimate
    cells = {row[0].lower(): row[1] for row in table.rows}
    hot = list(found.terms.values())[-1]
    assert cells["degree days over 29 °c"].split() == [
        words.number(hot.estimate),
        f"({words.number(hot.std_error)})",
    ]
    assert [cells[key] for key in ("weights", "controls", "observations", "counties", "years")] == [
        *("Acres", "No", "480", "24", "2000–2019")
    ]
    assert cells["joint test, p"] == words.p_value(found.joint_p)
    assert sum(text == "Yes" for text in cells.values()) == 3
    assert "logarithm of corn yield, times 100" in table.note


def test_exhibits_name_the_weights_and_leave_out_the_published_procedure(weighted):
    _, made = weighted
    text = " ".join(map(str, made.values())).lower()
    assert "by acres" in text
    for phrase in ("population", "equal weights", "published", "view", "feature"):
        assert phrase not in text
    assert not OF_PUBLISHED_PROCEDURE & made.keys()


def test_a_figure_keeps_its_words_as_text_and_is_the_same_each_time():
    label = '#panic("x") <b> &amp; $y$ −5 °C, São Paulo’s †'

    def files():
        with house_style():
            figure = new_figure(1.8)
            figure.subplots().set_xlabel(f"{label}\x07")
            return rendered(figure)

    first = files()
    (page,) = PdfReader(io.BytesIO(first["pdf"])).pages
    assert "".join(label.split()) in "".join(page.extract_text().split())
    assert page.mediabox.width == pytest.approx(72 * WIDTH_INCHES)
    with Image.open(io.BytesIO(first["png"])) as image:
        assert image.size == (WIDTH_INCHES * PIXELS_AN_INCH, 2 * PIXELS_AN_INCH)
        assert image.convert("L").getextrema() == (0, 255)
    assert files() == first


@pytest.mark.filterwarnings("error")
def test_letters_that_the_usual_font_lacks_are_drawn():
    def picture(label):
        with house_style():
            figure = new_figure(0.5, lays_out=False)
            figure.text(0.1, 0.3, label)
            return rendered(figure)["png"]

    assert len({picture(f"CO{letter} in Nguyễn") for letter in "₂₃₹"}) == 3
