"""report.html, as a reader uses it in a browser."""

import csv
import io
import json
import re

import numpy as np
import pytest
import shapely
from playwright.sync_api import expect
from pypdf import PdfReader
from support.browser import PHONE, centre, find, showing, visit
from support.mapped_study import YEARS, feature, squares
from support.small_report import (
    FEATURES,
    GAP,
    MARKUP,
    MIDDLE,
    OUTLIER,
    PAULO,
    SANTA,
    UNRULY,
    made_up_values,
    png,
    saved,
    study,
    write_report,
)

from heatwave_econ.report.explorer import explorer_of
from heatwave_econ.report.html_paper import HtmlPaper


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return write_report(tmp_path_factory.mktemp("report"))


@pytest.fixture
def page(laptop, report):
    laptop.goto(report.as_uri())
    laptop.click("nav >> text=Find your district")
    showing(laptop, "hot_days 2011")
    return laptop


@pytest.fixture
def phone(browser, report):
    with visit(browser, report, PHONE) as page:
        yield page


def shape(page, region):
    position = page.evaluate("id => regions.findIndex(r => r.id === id)", f"{region:05d}")
    return page.locator("#regions path").nth(position)


def width_in_view(page):
    return page.evaluate("document.getElementById('map').viewBox.baseVal.width")


def test_the_value_at_the_pointer_follows_the_year_and_the_measure(page):
    shape(page, PAULO).hover()
    readout = page.locator("#readout")
    expect(readout).to_have_text("São Paulo, Province 0 (00000)Heatwave days, 2011: ≈ 12")
    assert np.hypot(*np.subtract(centre(readout), centre(shape(page, PAULO)))) < 80
    page.select_option("#year", "2014")
    expect(readout).to_contain_text("Heatwave days, 2014: ≈ 0.2")
    page.select_option("#measure", "longest")
    expect(readout).to_contain_text("Length of the longest heatwave (days), 2014: 106")
    expect(page.locator("#rounding")).to_be_empty()
    page.mouse.move(0, 0)
    expect(readout).to_be_hidden()


def test_controls_map_and_legend_fit_a_laptop_together(page):
    for part in ("#controls", "#map", "#legend"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)


def test_every_value_in_the_page_is_the_studys_to_the_stated_step(page):
    ids = [int(i) for i in page.evaluate("regions.map(r => r.id)")]
    for measured, one in zip(made_up_values(), FEATURES, strict=True):
        step, found = page.evaluate(
            """async (name) => {
              const layer = layers.find((layer) => layer.name === name);
              return [layer.step, Array.from(await unpack(layer))];
            }""",
            one.name,
        )
        assert step <= 1
        np.testing.assert_allclose(found, measured[ids].T.ravel(), rtol=0, atol=step * 0.5001)


def test_a_region_is_found_by_name_or_any_id_and_shows_all_its_years(page):
    held = page.locator("#held-value")
    for typed, name in [
        ("sao paulo", "São Paulo"),
        ("00007", "Place 7"),
        ("8", "Place 8"),
        ("77777", "Place 5"),
        ("place 11, province", "Place 11"),
    ]:
        find(page, typed)
        expect(held).to_contain_text(f"{name}, ")
    page.fill("#search", "nowhere")
    expect(page.locator("#matches")).to_have_text("No place in the study’s files has that name")
    page.fill("#search", "paul")
    expect(page.locator("#matches li")).to_have_count(2)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    shown = [text.split()[-1] for text in page.locator("#years b").all_text_contents()]
    assert shown == ["1", "2", "3", "12", "5", "6", "0.2", "123.46"]
    expect(page.locator("#bars rect")).to_have_count(len(YEARS))
    page.get_by_role("radio", name="2014").click()
    page.keyboard.press("ArrowRight")
    showing(page, "hot_days 2015")
    page.keyboard.press("Shift+Tab")
    expect(page.locator("#zoom-reset")).to_be_focused()
    page.select_option("#definition", "warm")
    showing(page, "warm_days 2015")
    expect(held).to_contain_text("São Paulo")


def test_one_outlier_does_not_flatten_the_scale_and_a_gap_is_no_zero(page):
    top = page.evaluate("layers.find((layer) => layer.name === 'hot_days').scale[2]")
    assert 15 < top < 200
    assert len(page.locator("#ticks span").all_text_contents()) >= 3
    expect(page.locator("#legend-title")).to_have_text("Heatwave days, 2011")
    expect(page.locator("#meaning")).to_contain_text("5,000")
    expect(shape(page, OUTLIER)).to_have_attribute("fill", "rgb(8,29,88)")
    expect(shape(page, GAP)).to_have_attribute("fill", "url(#missing)")
    expect(page.locator("#gaps")).to_be_visible()
    shape(page, GAP).hover()
    expect(page.locator("#readout")).to_contain_text("2011: no value")
    page.select_option("#year", "2012")
    expect(page.locator("#gaps")).to_be_hidden()


def test_negative_features_and_the_outcome_are_mapped(page):
    shape(page, PAULO).click()
    page.select_option("#definition", "mean")
    expect(page.locator("#held-value")).to_contain_text("temperature (°C), 2011: ≈ −12.346")
    assert page.locator("#ticks span").all_text_contents() == ["−25", "−20", "−15"]
    page.select_option("#definition", label="Outcome: rice yield")
    level = np.random.default_rng(1).uniform(900, 1100, (24, len(YEARS)))[PAULO]
    for measure, label, value in [
        ("growth", "Growth of rice yield (percent)", 100 * np.log(level[3] / level[2])),
        ("level", "Rice yield (kg per ha)", level[3]),
    ]:
        page.select_option("#measure", measure)
        expect(page.locator("#held-value")).to_contain_text(f"{label}, 2011")
        shown = page.text_content("#held-value b").split()[-1].replace("−", "-").replace(",", "")
        assert float(shown) == pytest.approx(value, abs=0.01)


def test_a_study_that_finds_no_effect_gives_and_maps_only_bounds(page):
    find(page, "sao paulo")
    expect(page.locator("#costs")).to_contain_text("The study finds no effect")
    expect(page.locator("#costs dd b")).to_have_count(0)
    page.select_option("#definition", "cost:excess")
    showing(page, "cost:excess:percent_low")
    assert all("bound" in label for label in page.locator("#measure option").all_inner_texts())


def test_back_and_reload_bring_the_map_back_as_it_was(page):
    page.select_option("#definition", "warm")
    page.select_option("#year", "2009")
    shape(page, SANTA).click()
    showing(page, "warm_days 2009")
    before = page.inner_text("#history"), shape(page, SANTA).get_attribute("fill")
    page.goto("about:blank")
    for come_back in (page.go_back, page.reload):
        come_back()
        showing(page, "warm_days 2009")
        assert (page.input_value("#definition"), page.input_value("#year")) == ("warm", "2009")
        assert (page.inner_text("#history"), shape(page, SANTA).get_attribute("fill")) == before


def test_the_mouse_zooms_and_drags_without_holding_a_region(page):
    whole = width_in_view(page)
    x, y = centre(shape(page, MIDDLE))
    page.mouse.move(x, y)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(page.locator("#map")).to_have_class("zoomed")
    assert centre(shape(page, MIDDLE)) == pytest.approx((x, y), abs=2)
    page.mouse.down()
    page.mouse.move(x + 30, y - 20, steps=2)
    page.mouse.up()
    assert centre(shape(page, MIDDLE)) == pytest.approx((x + 30, y - 20), abs=2)
    expect(page.locator("#history")).to_be_hidden()
    page.click("#zoom-reset")
    page.click("#zoom-in")
    assert width_in_view(page) == whole / 2


def test_the_keyboard_does_it_all(page):
    whole, held = width_in_view(page), page.locator("#held-value")
    find(page, "sao")
    for key, reached in [("ArrowUp", 6), ("ArrowRight", 7), ("ArrowDown", 1), ("ArrowDown", 1)]:
        page.keyboard.press(key)
        expect(held).to_contain_text(f"({reached:05d})")
    page.keyboard.press("PageDown")
    showing(page, "hot_days 2012")
    page.keyboard.press("+")
    assert width_in_view(page) == whole / 2
    page.keyboard.press("0")
    page.keyboard.press("Escape")
    assert width_in_view(page) == whole
    expect(held).to_be_hidden()


def test_mentions_are_links_and_the_contents_stay_in_reach(page):
    page.click("nav >> text=1 Data")
    mention = page.locator("main p", has_text="See Figure 1")
    assert mention.inner_text().startswith("See Figure\u00a01 (Dell et al. 2012), and ")
    mention.get_by_text("Figure 1").click()
    expect(page.locator("[id='figures/plain'] img")).to_be_in_viewport(ratio=0.99)
    expect(page.locator("nav >> text=Find your district")).to_be_in_viewport()
    expect(page.locator("nav [aria-current]")).to_contain_text("2 ")
    page.go_back()
    expect(mention).to_be_in_viewport()
    mention.get_by_text("Dell et al. 2012").click()
    expect(page.locator(".csl-entry")).to_be_in_viewport()


def test_the_answer_leads_and_is_not_repeated(page):
    expect(page.locator(".answer")).to_have_text("Heat costs 2%.")
    expect(page.locator(".answer + p")).to_have_text("We ask. So.")


def test_a_table_downloads_unrounded_and_without_formulas(page):
    with page.expect_download() as started:
        page.click("[id='tables/wide'] >> text=Download CSV")
    assert started.value.suggested_filename == "wide.csv"
    rows = list(csv.reader(io.StringIO(started.value.path().read_text())))
    assert (rows[1][0], float(rows[1][1]), rows[2][0]) == ("'=1+1", 1 / 3, MARKUP)


def test_users_text_stays_text(page):
    shape(page, UNRULY).click()
    for place in ("h1", "#readout", "#held-value", "#definition", "nav", "td >> nth=9"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    assert page.title() == MARKUP
    assert page.locator("img").count() == 1
    assert page.locator("a[href^=javascript]").count() == 0


def test_every_printed_page_says_that_it_is_synthetic(page):
    pages = PdfReader(io.BytesIO(page.pdf())).pages
    assert len(pages) > 4
    assert all("Synthetic data" in printed.extract_text() for printed in pages)


def test_a_phone_shows_every_cell_whole_enlarges_a_figure_and_has_a_menu(phone):
    assert phone.evaluate("document.documentElement.scrollWidth") == 360
    cut_off = (
        "c => c.filter(td => td.getBoundingClientRect().right > 360 || !td.offsetWidth).length"
    )
    assert phone.locator("td").evaluate_all(cut_off) == 0
    assert phone.locator("span.frame").evaluate("f => f.scrollWidth <= f.clientWidth")
    expect(phone.locator("p .signed")).to_have_text("−$282.")
    last = phone.locator("[id='tables/wide'] td").last
    assert last.evaluate("td => getComputedStyle(td, '::before').content") == '"p7"'
    expect(phone.locator("[id='tables/narrow'] th")).to_be_visible()
    phone.tap("[id='figures/plain'] img")
    assert phone.locator("#enlarged img").bounding_box()["width"] > 2 * 360
    phone.tap("#enlarged >> text=Close")
    expect(phone.locator("#enlarged")).to_be_hidden()
    phone.locator(".csl-entry").scroll_into_view_if_needed()
    expect(phone.locator("summary")).to_be_in_viewport()
    phone.tap("summary")
    phone.tap("nav >> text=Find your district")
    expect(phone.locator("nav")).to_be_hidden()
    expect(phone.locator("#explore")).to_be_in_viewport()


def test_a_finger_holds_a_region_and_two_zoom(phone):
    phone.locator("#map").evaluate("map => map.scrollIntoView({ block: 'center' })")
    before = centre(phone.locator("#map"))
    shape(phone, MIDDLE).tap()
    assert centre(phone.locator("#map")) == pytest.approx(before, abs=1)
    expect(phone.locator("#readout")).to_contain_text("Place 9")
    expect(phone.locator("#readout")).to_be_in_viewport(ratio=0.99)
    whole, (x, y) = width_in_view(phone), centre(phone.locator("#map"))
    screen = phone.context.new_cdp_session(phone)
    for kind, apart in [("touchStart", 30), ("touchMove", 60), ("touchMove", 90), ("touchEnd", 0)]:
        fingers = [{"x": x + side * apart, "y": y, "id": side + 1} for side in (-1, 1) if apart]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert width_in_view(phone) == pytest.approx(whole / 3, rel=0.05)
    expect(phone.locator("#held-value")).to_contain_text("Place 9")


def test_a_region_on_both_edges_of_the_world_is_found_at_its_larger_part(tmp_path, browser):
    regions = squares(-170, -60, columns=11, rows=3, size=30, parents=False, names=["Fiji"])
    regions.outlines[0] = shapely.box(-180, -20, -179, -19) | shapely.box(176, -20, 180, -16)
    weather = np.random.default_rng(0).uniform(size=(1, 33, len(YEARS)))
    explorer = explorer_of(study(tmp_path, regions, FEATURES[:1], weather))
    with visit(browser, saved(HtmlPaper("World", [], ""), explorer, tmp_path)) as page:
        whole = width_in_view(page)
        find(page, "fiji")
        left = page.evaluate("document.getElementById('map').viewBox.baseVal.x")
        assert left > 0
        assert left + width_in_view(page) == pytest.approx(whole)


def test_a_large_study_is_rounded_and_then_thinned_to_fit(tmp_path, browser):
    features = [feature(f"g{g}", m, m, m) for g in range(20) for m in ("days", "count", "longest")]
    features.insert(0, features.pop(1))
    values = np.random.default_rng(0).uniform(0, 30, (60, 100, 30))
    results = study(tmp_path, squares(columns=10, rows=10), features, values)
    path, paper = tmp_path / "report.html", HtmlPaper("Large", [], "")

    def layers_within(max_bytes):
        saved(paper, explorer_of(results, max_bytes - 70_000), tmp_path, max_bytes=max_bytes)
        assert path.stat().st_size <= max_bytes
        packed = re.search('id="layers"[^>]*>(.*?)</script>', path.read_text())[1]
        return {layer["name"]: layer for layer in json.loads(packed) if layer["group"]}

    roomy, tight, tiny = map(layers_within, (2_000_000, 400_000, 250_000))
    assert len(roomy) == len(tight) == 60 > len(tiny)
    assert roomy["g5_days"]["step"] < tight["g5_days"]["step"]
    assert tiny["g0_count"]["step"] == roomy["g0_count"]["step"]
    assert {"g0_days", "g0_longest", *(f"g{g}_count" for g in range(20))} <= set(tiny)
    with visit(browser, path) as page:
        expect(page.locator("#left-out")).to_contain_text(f"{len(tiny)} of the 60 weather")
        page.select_option("#measure", "longest")
        page.select_option("#definition", "g19")
        showing(page, "g19_days 2011" if "g19_days" in tiny else "g19_count 2011")
        expect(page.locator("#swapped")).to_contain_text("“Longest” was left out")
        page.goto(f"{path.as_uri()}?feature=rain&year=1900&region=atlantis")
        expect(page.locator("#swapped")).to_contain_text(re.compile("no map of “rain”.*year 1900"))
        expect(page.locator("#no-such-place")).to_contain_text("atlantis")

    noise = np.random.default_rng(0).integers(0, 255, (500, 900, 3), np.uint8)
    paper = HtmlPaper("Photos", [], "", body='<img src="a" />' * 5, images={"a": png(noise)})
    assert {"g0_count"} < set(layers_within(400_000)) < set(tight)
    assert path.read_text().count("data:image/webp") == 5
