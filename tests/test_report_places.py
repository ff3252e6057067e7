"""A reader looks up a county in report.html, and reads the curve."""

import re
from dataclasses import replace

import geopandas
import numpy as np
import pytest
from playwright.sync_api import expect
from support.browser import PHONE, centre, find, showing, visit
from support.county_report import county_study, study_of
from support.small_report import png, saved

from heatwave_econ.config.inputs import Counties
from heatwave_econ.report import words
from heatwave_econ.report.explorer import explorer_of
from heatwave_econ.report.html_paper import HtmlPaper
from heatwave_econ.report.place_costs import place_costs
from heatwave_econ.sources.us.counties import read_counties

PAPER = HtmlPaper(
    "Counties",
    [],
    words.SYNTHETIC,
    body='<h2 id="sections/answer">Results</h2>'
    '<figure id="figures/response_curves"><img src="curve.png" alt="The curve" /></figure>',
    contents={"sections/answer": "Results"},
    images={"curve.png": png()},
)
STORY, USUAL = "Story County, Iowa (19169)", "cost:usual:percent"
FIRST_MATCHES = """(queries) => queries.map((query) => {
  const input = document.getElementById("search");
  input.value = query;
  input.dispatchEvent(new Event("input"));
  return document.querySelector("#matches [role=option]")?.textContent ?? "";
})"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return county_study(tmp_path_factory.mktemp("counties"))


@pytest.fixture(scope="module")
def report(results):
    return saved(PAPER, explorer_of(results), results.paths["panel"].parent)


@pytest.fixture
def page(laptop, report):
    laptop.goto(report.as_uri())
    showing(laptop, USUAL)
    return laptop


def numbers_in(text):
    found = re.findall(r"([−+])\$?([\d.,]+)(\xa0million)?", text)
    return [
        float(digits.replace(",", "")) * (-1 if sign == "−" else 1) * (1e6 if million else 1)
        for sign, digits, million in found
    ]


def test_a_county_is_found_as_people_name_it(page):
    named = {
        "19169": [
            *("Story County, Iowa", "Story, IA", "story county", "Story Co., Ia.", "STORY iowa"),
            *("Stroy County, Iowa", "Story County, Iwoa", "Story Cou", "Story Conty, Iowa"),
            *(STORY, "Story County, Iowa, USA"),
        ],
        "19095": ["Iowa", "Iowa County, Iowa"],
        "32029": ["Storey", "Story County, Nevada"],
        "22071": ["Orleans Parish", "Orleans County, Louisiana", "New Orleans"],
        "36073": ["Orleans County", "Orleans, New York", "Orleans N.Y."],
        "29189": ["Saint Louis County, Missouri", "St Louis County MO"],
        "29510": ["St. Louis city", "City of Saint Louis"],
        "27137": ["Saint Louis, Minn."],
        "29186": ["Sainte Genevieve", "St. Genevieve"],
        "13089": ["De Kalb, Georgia"],
        "17037": ["De Kalb County, IL", "dekalb illinois"],
        "35013": ["Dona Ana", "Doña Ana County, New Mexico"],
        "19141": ["Obrien", "O’Brien"],
        "24033": ["Prince Georges"],
        "36061": ["Manhattan", "New York, New York"],
        "51036": ["Charles City", "Charles City County"],
        "51901": ["Charlottesville", "Albemarle County, Virginia", "51540"],
        "51919": ["Fairfax city", "Falls Church, VA"],
        "08121": ["Washington, CO"],
        "41067": ["Washington Co., Oregon"],
        "12086": ["Miami", "Dade County", "12025"],
    }
    expected = {query: code for code, queries in named.items() for query in queries}
    found = page.evaluate(FIRST_MATCHES, [*expected])
    assert dict(zip(expected, (label[-6:-1] for label in found), strict=True)) == expected
    page.fill("#search", "Saint Louis")
    expect(page.locator("#matches li")).to_have_text(
        [
            "St. Louis County, Minnesota (27137)",
            "St. Louis County, Missouri (29189)",
            "St. Louis city, Missouri (29510)",
        ]
    )
    expect(page.locator("#matches")).not_to_contain_text("Did you mean")
    page.fill("#search", "Nantuckit")
    expect(page.locator("#matches")).to_contain_text("Did you mean:Nantucket County")
    page.fill("#search", "Story County, Texas")
    expect(page.locator("#matches")).to_have_text("No place in the study’s files has that name")


def test_a_place_that_was_left_out_or_joined_says_so_and_why(page):
    page.fill("#search", "Honolulu")
    expect(page.locator("#matches")).to_have_text("Honolulu County, Hawaii (15003) · left out")
    for typed, reason in {
        "Honolulu": "does not cover Hawaii",
        "Nantucket": "has no weather for it",
        "Cook, Illinois": "no value of income",
        "Fresno County, California": "only the counties east of 110°W",
    }.items():
        find(page, typed)
        expect(page.locator("#reason")).to_contain_text(reason)
        expect(page.locator("#costs")).to_be_empty()
    find(page, "Fairfax city")
    joined = "Fairfax County, Fairfax city and Falls Church city as one area"
    expect(page.locator("#joined")).to_contain_text(joined)
    expect(page.locator("#reason")).to_be_hidden()


def test_a_county_has_its_costs_in_percent_and_money_and_they_are_mapped(page, results):
    find(page, "Story County, Iowa")
    expect(page.locator("#place-name")).to_have_text(STORY)
    expect(page.locator("#costs")).to_contain_text("estimate applied to this county’s weather")
    expect(page.locator("#costs dt")).to_have_text(
        [
            "An average year, against a year with no degree day over 29 °C",
            "Its worst year (2012), against a year with no degree day over 29 °C",
            "Its worst year (2012), against an average year",
            "With +2 °C, against an average year of the study",
        ]
    )
    for case in place_costs(results).cases:
        percent, thousands = case.table.loc["19169"].to_numpy().reshape(2, 3)
        shown = numbers_in(
            " ".join(page.locator(f"[data-case='{case.name}'] dd").all_inner_texts())
        )
        np.testing.assert_allclose(shown, [*percent, *1e3 * thousands, *9e7 * thousands], rtol=6e-3)

    page.select_option("#definition", "cost:warming +2")
    page.select_option("#measure", label="Dollars in all")
    showing(page, "cost:warming +2:total")
    total = page.inner_text("[data-case='warming +2'] [data-unit=total]")
    expect(page.locator("#held-value")).to_contain_text(f"With +2 °C: {total}")
    fills = page.locator("#regions path").evaluate_all("s => s.map(p => p.getAttribute('fill'))")
    assert fills.count("url(#missing)") == 2 and len(set(fills)) > 5


def test_back_forward_and_reload_restore_the_place_the_layer_the_year_and_the_zoom(page):
    def seen():
        texts = page.locator("#explorer").inner_text(), page.get_attribute("#map", "data-showing")
        return (*texts, page.get_attribute("#map", "viewBox"), page.input_value("#year"))

    states = [seen()]
    for act, layer in [
        (lambda: find(page, "Story, IA"), USUAL),
        (lambda: page.click("nav >> text=Results"), USUAL),
        (lambda: page.select_option("#definition", "dd"), "dd_10_29 2011"),
        (lambda: page.select_option("#year", "2014"), "dd_10_29 2014"),
        (lambda: [page.click("#zoom-in") for _ in range(2)], "dd_10_29 2014"),
        (lambda: find(page, "Orleans Parish"), "dd_10_29 2014"),
    ]:
        act()
        showing(page, layer)
        states.append(seen())
    assert len(set(states)) == len(states) - 1
    moves = [*((page.go_back, state) for state in states[-2::-1])]
    moves += [*((page.go_forward, state) for state in states[1:-1]), (page.reload, states[-2])]
    for move, state in moves:
        move()
        showing(page, state[1])
        assert seen() == state


def test_the_curve_is_read_by_mouse_and_keys(page, results):
    points, reading = results.curve.points, page.locator("#curve-reading")

    def reads(point):
        expect(reading).to_contain_text(re.compile(rf"^At {point.x:.4g}\s°C"))
        expected = [point.estimate, *point.interval, *point.band]
        np.testing.assert_allclose(numbers_in(reading.inner_text()), expected, rtol=6e-3)

    page.locator("#curve").scroll_into_view_if_needed()
    box = page.locator("#curve .estimate").evaluate("path => path.getBoundingClientRect().toJSON()")
    share = (points[5].x - points[0].x) / (points[-1].x - points[0].x)
    page.mouse.move(box["x"] + share * box["width"], box["y"] + 20)
    reads(points[5])
    page.focus("#curve")
    for key, point in {"ArrowRight": points[6], "End": points[-1]}.items():
        page.keyboard.press(key)
        reads(point)
    page.keyboard.press("Home")
    expect(reading).to_contain_text("zero here by construction")


def test_a_phone_without_a_map_has_the_search_the_costs_and_the_curve(browser, results, tmp_path):
    bins = {"kind": "bins", "variable": "tmax", "edges": [10, 30], "omit": 20}
    unmapped = study_of(tmp_path, replace(results.regions, outlines=None), bins, by="zone")
    with visit(browser, saved(PAPER, explorer_of(unmapped), tmp_path), PHONE) as phone:
        phone.fill("#search", "story")
        phone.tap(f"#matches >> text={STORY}")
        expect(phone.locator("[data-case=usual] [data-unit=total]")).to_be_in_viewport(ratio=0.99)
        assert phone.evaluate("document.documentElement.scrollWidth") == 360
        phone.locator("#curve").scroll_into_view_if_needed()
        reading, (x, y) = phone.locator("#curve-reading"), centre(phone.locator("#curve"))
        phone.touchscreen.tap(x, y)
        expect(reading).to_contain_text("From 10 to 30 °C: 0% for one day")
        phone.select_option(".curve select", "Where zone is west")
        phone.touchscreen.tap(x - 110, y)
        expect(reading).to_contain_text("Under 10 °C")
        cold = unmapped.estimate.by.parts["west"].curve.points[0].estimate
        assert numbers_in(reading.inner_text())[0] == pytest.approx(cold, rel=6e-3)
        phone.go_back()
        expect(phone.locator("#place")).to_be_hidden()


def test_real_counties_are_named_and_found_as_the_census_bureau_names_them(real, browser, tmp_path):
    path = real / "census/cb_2018_us_county_5m.zip"
    regions = read_counties(path, Counties(path=str(path), combine_areas=False))
    explorer = explorer_of(study_of(tmp_path, replace(regions, outlines=None)))
    table = geopandas.read_file(path, ignore_geometry=True).set_index("GEOID")
    kinds = {"04": "Borough", "05": "Census Area", "06": "County", "13": "Municipio"}
    kinds |= {"15": "Parish", "25": "city"}
    names = (table["NAME"] + " " + table["LSAD"].map(kinds).fillna("")).str.strip()
    gazetteer = explorer.study.gazetteer
    assert {place.id: str(place.names[0]) for place in gazetteer.places} == names.to_dict()
    is_odd = table["NAME"].str.contains(r"[^A-Za-z ]|City") | table["LSAD"].isin(["25", "00"])
    asked = {
        f"{names[place.id]}, {gazetteer.parents[place.parent]}": place.id
        for i, place in enumerate(gazetteer.places)
        if is_odd[place.id] or i % 30 == 0
    }
    with visit(browser, saved(PAPER, explorer, tmp_path)) as page:
        found = page.evaluate(FIRST_MATCHES, [*asked])
    assert {q: label for q, label in zip(asked, found, strict=True) if asked[q] not in label} == {}
