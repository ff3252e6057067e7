"""The manuscript: what it says of each kind of study, and the formats that it is written in."""

import re
import shutil
import subprocess
from importlib import import_module

import numpy as np
import pandas as pd
import pyfixest
import pytest
import typst
from PIL import Image, PngImagePlugin
from statsmodels.formula.api import ols
from support.drawn import drawn, drawn_unrendered
from support.manuscript import exhibits_of, mentions_of, text_of
from support.project import pdf_pages, says
from support.written_study import SMALL, written_study

from heatwave_econ.config.load import defaults, merged, parse_settings
from heatwave_econ.config.settings import Settings, with_sections
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.outcome import Outcome
from heatwave_econ.core.regions import Naming
from heatwave_econ.core.scope import Scope
from heatwave_econ.io.files import write_record
from heatwave_econ.plots.response import Histogram, Response, response_plot
from heatwave_econ.report import fonts, words
from heatwave_econ.report.amounts import amounts
from heatwave_econ.report.exhibits import drawing
from heatwave_econ.report.headline import MAX_LINES, closing_lines
from heatwave_econ.report.paper import manuscript, write_paper
from heatwave_econ.report.results import Results
from heatwave_econ.sections.registry import EXHIBIT_GROUPS
from heatwave_econ.sections.side_by_side.estimate import estimate_run, summarise_run
from heatwave_econ.sections.side_by_side.result import SideBySide

MARKUP = '#panic("x") *b* $y$ \\input{z} <b> {{ 7*7 }} &amp; 50% a_b [c](d) @e -- 北'
RICE = {
    "outcome": Outcome(name="rice yield", unit="kg per ha"),
    "naming": Naming(unit="district", units="districts"),
}
DEATHS = {"outcome": Outcome(name="the death rate", unit="deaths per 100,000"), "naming": Naming()}
INDICES = {
    "dd": {"kind": "degree_days", "edges": [10, 29]},
    "wet": {"kind": "total", "degree": 2},
}
CURVES = {
    **INDICES,
    "bins": {"kind": "bins", "variable": "tmean", "edges": [10, 20, 30]},
    "spline": {"kind": "spline", "knots": [0, 10, 20]},
}
FOREIGN = r"\b(count(y|ies)|states?|per capita|dollars?|percentage points(?! of)|Departures)\b"
SEARCH = r"search over \d|Which heatwave"
PUBLISHED = r"LASSO|[Pp]ublished"


@pytest.fixture
def unrendered(monkeypatch):
    """Figures are built and captioned, and not rendered, which is what takes the time."""

    def save(chart, results, pdf, png):
        about = PngImagePlugin.PngInfo()
        about.add_text("Description", chart.caption)
        png.parent.mkdir(exist_ok=True)
        Image.new("L", (1, 1)).save(png, pnginfo=about)
        pdf.touch()

    monkeypatch.setattr(drawing, "_save_chart", save)


def prose_of(results, folder, *more):
    """The whole text, once it is checked for what no paper may hold."""
    doc = manuscript(drawn(results, folder, *more), folder, {})
    text = text_of(doc)
    assert not re.findall(
        r"\bnan\b|\binf\b|None|tm.._p|growth_lag|\b1 features?\b|\w+ [,.;]\s|\( |\.\.",
        text,
    )
    assert set(exhibits_of(doc)) <= mentions_of(doc)
    answer = closing_lines(results)
    assert len(answer) <= MAX_LINES and not any(line.endswith("[...]") for line in answer)
    return text


@pytest.mark.parametrize(
    ("config", "options", "said", "unsaid"),
    [
        pytest.param(
            {"panel": {"transform": "log", "lags": 0}, "model": {"trends": "region"}},
            {**RICE, "parents": False, "effect": 2},
            [
                "Which heatwaves matter for rice yield?",
                "raises rice yield",
                "kg per ha in the average district",
                "own linear trend",
            ],
            FOREIGN + "|resamples of parents|Growth a year",
            id="logs, trends and no parents",
        ),
        pytest.param(
            {
                "panel": {"transform": "level"},
                "heatwaves": {"percentiles": [], "cold_percentiles": [5, 10]},
            },
            {**DEATHS, "effect": 0},
            [
                "no evidence that cold affects the death rate",
                "does not show that there is no effect",
                "only the bounds",
                "rule out effects outside that interval",
                "no conclusion about its persistence",
            ],
            rf"{FOREIGN}|{PUBLISHED}|\bpercent\b|test rejects|hottest|heatwaves",
            id="cold spells, levels and no effect",
        ),
        pytest.param(
            {
                "heatwaves": None,
                "indices": INDICES,
                "model": {"feature": "dd_over_29", "controls": ["dd_10_29", "wet"]},
            },
            {**RICE, "planted": 1},
            [
                "Does heat affect rice yield?",
                "One more degree day over 29 °C lowers rice yield",
                "One more degree day from 10 to 29 °C ",
                "are total rain (with its square); those of the weather have the same lags",
                "The regression controls for total rain (with its square).",
            ],
            f"{FOREIGN}|{SEARCH}|{PUBLISHED}|heatwaves|drought",
            id="one named index, with controls",
        ),
        pytest.param(
            {"indices": INDICES, "model": {"exposures": ["farm_share"]}},
            {},
            [
                "on average over counties",
                "Where farm share is low (0.100)",
                "an exposure: a fixed characteristic of a county",
                "The main regression uses 408 county-years in 24 counties, from 2003 to 2019.",
                "6 ways to measure",
                "−0.126",
            ],
            "the same in every county",
            id="an exposure, and indices beside heatwaves",
        ),
        pytest.param(
            {"heatwaves": None, "indices": CURVES, "model": {"response": "bins"}},
            {**RICE, "planted": 6},
            [
                "Does temperature affect rice yield?",
                "modelling the weather by bins of daily mean temperature",
                "The omitted bin is that of days from 10 to 20 °C",
                "A statistic tests all the coefficients together",
                "Joint test, p",
            ],
            f"{FOREIGN}|{SEARCH}|{PUBLISHED}|heatwaves|80% power|selected measure",
            id="a response of bins",
        ),
        pytest.param(
            {"heatwaves": None, "indices": CURVES, "model": {"response": "spline"}},
            {**RICE, "planted": 7},
            ["knots are at 0, 10 and 20 °C", "One day with mean temperature of", "in place of"],
            f"{FOREIGN}|{PUBLISHED}|ne more unit|against none",
            id="a spline",
        ),
        pytest.param(
            {"years": {"first": 2015, "last": 2019}, "panel": {"transform": "change", "lags": 0}},
            DEATHS,
            ["cannot say whether heat affects", "put no bounds"],
            FOREIGN + "|Magnitudes|test rejects|no evidence that",
            id="too few years",
        ),
    ],
)
def test_the_words_follow_the_study(tmp_path, unrendered, config, options, said, unsaid):
    results, _ = written_study(tmp_path, config, **options)
    text = prose_of(results, tmp_path)
    assert [phrase for phrase in said if phrase not in text] == []
    assert [found[0] for found in re.finditer(unsaid, text)] == []


def test_unlike_outcomes_are_never_pooled_and_controls_get_a_sentence(tmp_path, unrendered):
    config = {"indices": INDICES}
    results, panel = written_study(tmp_path, config)
    spec, feature = results.spec, results.summary.regression.feature
    others = {
        "deaths": written_study(tmp_path / "a", {"panel": {"transform": "level"}}, **DEATHS)[1],
        "with_rain": written_study(tmp_path / "b", {**config, "model": {"controls": ["wet"]}})[1],
    }
    briefs = {
        n: summarise_run(p, feature, spec.selection, spec.inference)
        for n, p in {"main": panel, **others}.items()
    }
    for stem, names in {"compare": ["main", "deaths"], "robustness": ["main", "with_rain"]}.items():
        results.paths[stem] = tmp_path / f"{stem}.json"
        write_record(
            SideBySide(runs={name: briefs[name] for name in names}, skipped={}), results.paths[stem]
        )
    text = prose_of(results, tmp_path, "compare", "robustness")
    assert "Their outcomes differ" in text and "changes the death rate by" in text
    assert "Controlling for total rain, the test still rejects" in text
    labels = [axes.get_xlabel() for axes in results.record(SideBySide, "compare").plot().axes]
    assert labels == [
        f"Effect of one more heatwave ({u})" for u in ("percent", "deaths per 100,000")
    ]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Income, with markup in every name that a user gives."""
    folder = tmp_path_factory.mktemp("written")
    config = {"report": {"title": MARKUP, "authors": [MARKUP, "B. Second"]}}
    results, panel = written_study(folder, config, label=MARKUP)
    own = folder / "conclusion.md"
    own.write_text(
        "It costs $5 or $6, and *we* find $\\hat\\beta_{1} = {{ effect }}$ with "
        "**{{ weather_name }}** ({{ interval }}).\n\n"
        "1. See [this](https://example.org/a%20b#c).\n2. And `a#b`.\n"
    )
    return results, panel, folder, write_paper(drawn(results, folder), folder, {own.name: own})


def test_the_answer_is_on_the_first_page(written):
    results, _, folder, doc = written
    pages, found = pdf_pages(folder / "paper.pdf"), results.estimate.headline
    size = re.search(r"same year by ([\d.]+) percent", pages[0])[1]
    assert float(size) == pytest.approx(-found.estimate, abs=0.005) == pytest.approx(2, abs=0.1)
    assert all(says(page, words.SYNTHETIC) for page in pages)
    text = " ".join(pages)
    for name, caption in exhibits_of(doc).values():  # Typst's own numbers are those of the report.
        assert says(text, f"{name}. {caption[:12]}")
    assert says(text, "Appendix D accounts for every observation")


def test_a_paper_that_fails_late_leaves_the_last_one_whole(written, monkeypatch):
    results, _, folder, _ = written
    before = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    monkeypatch.setattr("heatwave_econ.report.paper.as_html", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_paper(results, folder, {})
    assert {path: path.read_bytes() for path in folder.iterdir() if path.is_file()} == before


def test_a_variant_that_fails_says_its_name(written):
    results, spec = written[0], written[0].spec
    with pytest.raises(InputError, match=r"^Cannot run sample/robustness/typo: .*no_such"):
        estimate_run(
            results,
            Scope(only=["no_such"]),
            spec.model,
            spec.selection,
            spec.inference,
            "sample/robustness/typo",
        )


TOY = {
    "__init__.py": """
from heatwave_econ.core.declarations import Exhibit, OptionalSection
from heatwave_econ.core.settings_group import SettingsGroup

class Toy(SettingsGroup):
    size: int = 3

SECTION = OptionalSection(
    package=__name__,
    result=f"{__name__}.result:Count",
    settings=Toy,
    shows=(Exhibit("table", "toy", always=True),),
    in_introduction="counts {{ units }}.",
    in_abstract="We count {{ toy.n }}.",
    in_terminal="Counted {{ toy.n }}.",
)
""",
    "result.py": """
from heatwave_econ.core.records import Record

class Count(Record):
    n: int
""",
    "exhibits.py": """
import pandas as pd
from heatwave_econ.report.exhibits.table import Table
from toy.result import Count

def toy_table(results):
    return Table.of("Counts", pd.DataFrame([dict(results.record(Count, "toy"))]), {"n": ("N", str)})
""",
    "text.md": "# A toy\n\nThere are {{ toy.n }}, of size {{ settings.toy.size }} "
    '({{ table("toy") }}).',
}


def test_a_new_section_needs_only_its_folder(written, tmp_path, monkeypatch):
    whole, folder = written[0], shutil.copytree(written[2], tmp_path / "results")
    (tmp_path / "toy").mkdir()
    for name, text in TOY.items():
        (tmp_path / "toy" / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    toy = import_module("toy").SECTION
    schema = with_sections(Settings, [toy], __name__)
    settings = parse_settings(merged(defaults(), {**SMALL, "toy": {"size": 5}}), schema=schema)
    write_record(import_module("toy.result").Count(n=24), folder / "toy.json")
    paths = {**whole.paths, "toy": folder / "toy.json"}
    results = Results(paths, settings, settings.report, None, whole.scope, [toy])

    assert drawing.draw_exhibits(toy.exhibits, results, folder, "toy")[0].name == "toy.csv"
    text = text_of(write_paper(results, folder, {}))
    assert "Section 6 counts counties." in text and "There are 24, of size 5 (Table " in text
    assert text.index("We count 24.") < text.index("Introduction")
    assert (folder / "answer.txt").read_text(encoding="utf-8").endswith("\nCounted 24.\n")


def test_a_users_names_stay_text(written):
    _, _, folder, _ = written
    pages = pdf_pages(folder / "paper.pdf")
    assert says(pages[0], MARKUP[:-1]) and says(" ".join(pages), "It costs $5 or $6")
    assert says(" ".join(pages), "with " + MARKUP[:-1])
    assert r"\input{z}" not in "".join(p.read_text() for p in folder.rglob("*.tex"))


def test_the_typst_source_compiles_by_itself(written, tmp_path):
    _, _, folder, _ = written
    shutil.copytree(folder / "figures", tmp_path / "figures")
    source = shutil.copy(folder / "paper.typ", tmp_path)
    assert typst.compile(source) == (folder / "paper.pdf").read_bytes()


@pytest.mark.skipif(
    not shutil.which("xelatex") or bool(fonts.unprintable(MARKUP)), reason="needs xelatex and Noto"
)
def test_the_latex_source_compiles_with_nothing_past_the_margin(written):
    results, _, folder, doc = written
    latex = ["xelatex", "-halt-on-error", "-interaction=batchmode", "-jobname=draft", "paper.tex"]
    for command in (latex, ["bibtex", "draft"], latex, latex):
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        log = (folder / "draft.log").read_text(errors="replace")
        assert done.returncode == 0, log[-2000:]
    assert not re.findall(r"Overfull \\hbox.*|.*undefined.*|Float too large.*", log)
    text = " ".join(pdf_pages(folder / "draft.pdf"))
    assert says(text, "Yuan and Lin 2006") and says(text, r"\input{z}")
    assert all(says(text, f"{name}.") for name, _ in exhibits_of(doc).values())
    assert r"\result" not in (folder / "paper.tex").read_text()
    assert r"\resultInterval}" in (folder / "numbers.tex").read_text()
    assert says(text, f"{abs(results.estimate.headline.estimate):.2f}")


def test_dollars_are_the_effect_times_heat_income_and_people(written):
    results = written[0]
    heat = results.levels.of(results.verdict.feature).loc[:, 2001:]
    rows = results.history.table.query("year >= 2001")
    income = 1000 * rows.groupby("region")["level"].mean()
    found, effect = amounts(results), results.estimate.headline.estimate / 100
    assert found.peak_period == heat.mean().idxmax()
    without = income * np.exp(-effect * heat.mean(axis=1))
    hottest = without * np.exp(effect * heat[found.peak_period])
    assert found.cases["usual"].total.estimate == pytest.approx((income - without).sum())
    assert found.cases["peak"].total.estimate == pytest.approx((hottest - without).sum())
    assert found.cases["peak"].mean.estimate == pytest.approx((hottest - without).mean() / 1000)
    low, high = found.cases["one_more"].percent.interval
    ends = np.array(results.estimate.headline.interval)
    assert [low, high] == pytest.approx(100 * np.expm1(ends / 100))


def test_a_year_is_valued_by_every_term_of_its_group(tmp_path):
    config = {"heatwaves": None, "indices": CURVES, "model": {"response": "bins"}}
    results, _ = written_study(tmp_path, config | {"panel": {"transform": "level"}}, planted=4)
    found, terms = amounts(results), results.estimate.terms
    years = results.panel_rows["year"].unique()
    days = {name: results.levels.of(name)[years].mean() for name in terms}
    by_term = [
        term.estimate * (days[n][found.peak_period] - days[n].mean()) for n, term in terms.items()
    ]
    assert found.cases["excess"].mean.estimate == pytest.approx(sum(by_term))
    assert abs(by_term[0]) > abs(by_term[-1])


def test_a_year_with_no_warm_days_has_no_hotter_ones_either(tmp_path):
    index = {"kind": "days_above", "variable": "tmax", "thresholds": [25, 30, 35]}
    config = {"heatwaves": None, "indices": {"hot": index}, "panel": {"transform": "level"}}
    results, _ = written_study(tmp_path, config, planted=1)
    years, terms = results.panel_rows["year"].unique(), results.estimate.terms
    usual = [
        terms[name].estimate * results.levels.of(name)[years].mean(axis=None) for name in terms
    ]
    assert results.estimate.headline.feature == "hot_above_30"
    assert amounts(results).cases["usual"].mean.estimate == pytest.approx(sum(usual[1:]))


def restated(results, folder, *, rejects, interval):
    """Give the same study another finding and another interval, as its files would hold them."""
    found, inference = results.estimate, results.inference
    headline = found.headline.changed(estimate=sum(interval) / 2, interval=interval)
    search = inference.search.changed(significant=rejects, persistence="lasts")
    paths = {**results.paths, **{n: folder / f"{n}.json" for n in ("estimate", "inference")}}
    write_record(found.changed(headline=headline, test_rejects=rejects), paths["estimate"])
    write_record(inference.changed(search=search), paths["inference"])
    return Results(paths, results.spec, results.report, None, results.scope)


@pytest.mark.parametrize(
    ("rejects", "interval", "said", "unsaid"),
    [
        (
            True,
            (-0.75, 0.25),
            ["the estimate is −0.250 percent (95% confidence interval −0.750 to 0.250)", "inside"],
            "is persistent:|lowers|an average year change|What the effect",
        ),
        (
            True,
            (-0.75, -0.25),
            ["by 0.500 percent (95% confidence interval 0.250 to 0.750)", "persistent:", "outside"],
            "even the sign|only the bounds",
        ),
        (
            False,
            (-0.75, -0.25),
            ["no evidence", "we do not count it as a finding"],
            "is persistent:|lowers|rule out effects",
        ),
    ],
)
def test_sizes_are_the_estimates_and_claims_need_the_test_too(
    written, tmp_path, rejects, interval, said, unsaid
):
    results = restated(written[0], tmp_path, rejects=rejects, interval=interval)
    text = text_of(manuscript(drawn_unrendered(results, tmp_path), tmp_path, {}))
    terminal = " ".join(" ".join(closing_lines(results)).split())
    assert [phrase for phrase in said if phrase not in text] == []
    assert said[0] in terminal and not re.findall(unsaid, text + terminal)


def test_an_effect_that_turns_round_is_not_said_to_vanish(written, tmp_path):
    results = restated(written[0], tmp_path, rejects=True, interval=(-0.75, -0.25))
    dynamics = results.verdict.dynamics
    steps = [dynamics.steps[0], *(step.changed(band=(0.1, 0.3)) for step in dynamics.steps[1:])]
    search = results.verdict.changed(persistence="passes", dynamics=dynamics.changed(steps=steps))
    write_record(results.inference.changed(search=search), results.paths["inference"])
    again = Results(results.paths, results.spec, results.report, None, results.scope)
    text = text_of(manuscript(drawn_unrendered(again, tmp_path), tmp_path, {}))
    assert "it has the opposite sign" in text.partition("Introduction")[0]
    assert "cannot be told from zero" not in text
    assert says(" ".join(closing_lines(again)), "it has the opposite sign")


def test_the_paper_has_the_fields_order_and_terms(written):
    text = text_of(written[3])
    headings = ["Introduction", "Data", "Method", "Results", "Robustness", "Conclusion"]
    assert [line for line in text.splitlines() if line in headings][:6] == headings
    assert not re.findall(r"(?i)\b(views?|verdict|leader|rivals?|passes|winner)\b", text)
    assert "LASSO" not in text.partition("The paper belongs")[0]


@pytest.mark.parametrize("fails", [True, False])
def test_a_failed_placebo_is_in_the_main_text(written, tmp_path, fails):
    results = restated(written[0], tmp_path, rejects=True, interval=(-0.75, -0.25))
    found, inference = results.estimate, results.inference
    write_record(
        found.changed(placebo=found.placebo.changed(fails=fails)), results.paths["estimate"]
    )
    shuffles = inference.placebo.changed(share_significant_by_county=0.9 if fails else 0.05)
    write_record(inference.changed(placebo=shuffles), results.paths["inference"])
    again = Results(results.paths, results.spec, results.report, None, results.scope)
    abstract, _, body = text_of(manuscript(again, written[2], {})).partition("\nIntroduction\n")
    body = body.partition("\nConclusion\n")[0]
    said = [
        "A placebo test fails" in abstract,
        says(" ".join(closing_lines(again)), "A placebo test fails"),
        "The placebo test fails" in body,
        "The published procedure fails this placebo test" in body,
    ]
    assert [bool(is_said) for is_said in said] == [fails for _ in said]


def test_evidence_that_needs_an_exposure_says_so_in_the_abstract(tmp_path, unrendered):
    config = {"model": {"exposures": ["farm_share"]}}
    results, _ = written_study(tmp_path, config, shares=(-1, 1))
    abstract = prose_of(results, tmp_path).partition("Introduction")[0]
    assert "detects only an effect that varies with farm share" in abstract


def test_the_table_of_coefficients_agrees_with_a_regression_on_dummies(written):
    results, _, folder, _ = written
    heat = results.levels.of(results.estimate.headline.feature)
    data = results.history.table.set_index(["region", "year"])
    for back in range(4):
        data[f"heat{back}"] = heat.shift(back, axis=1).stack()
    formula = "growth ~ heat0 + heat1 + heat2 + heat3 + growth_lag1 + growth_lag2"
    theirs = ols(
        f"{formula} + C(region) + C(year)", data.dropna(subset="heat3").reset_index()
    ).fit()
    ours = float(pd.read_csv(folder / "tables/coefficients.csv")["Coefficient"][0])
    assert ours == pytest.approx(theirs.params["heat0"], rel=1e-6)
    assert (
        f"Observations & {theirs.nobs:,.0f} &" in (folder / "tables/coefficients.tex").read_text()
    )


@pytest.mark.parametrize("edges", [None, [-np.inf, 2, 6, np.inf]], ids=["smooth", "stepped"])
def test_nothing_is_drawn_where_no_days_lie(edges):
    effect = np.array([1.0, 0.0, -3.0])
    curve = Response([0, 4, 9], effect, effect[:, None] + [-1, 1], effect[:, None] + [-2, 2], edges)
    days = Histogram(np.arange(10), [0, 5, 5, 0, 0, 5, 5, 5, 0])
    above, below = response_plot(curve, days, "Temperature", "Effect").axes
    x, y = above.lines[0].get_xydata().T
    assert set(x[np.isfinite(y)]) == {1, 2, 3, 5, 6, 7, 8}
    for band in above.collections:
        spans = [(min(p.vertices[:, 0]), max(p.vertices[:, 0])) for p in band.get_paths()]
        assert spans == [(1, 3), (5, 8)]
    assert [bar.get_x() for bar in below.patches] == [1, 2, 5, 6, 7]


@pytest.mark.parametrize(
    ("model", "formula"),
    [
        ("Model 1", "| region + year"),
        ("Model 2 †", "+ growth_lag1 + growth_lag2 | region + year"),
        ("Model 3", "+ growth_lag1 + growth_lag2 | region + parent^year"),
    ],
)
def test_the_regression_tables_columns_agree_with_pyfixest(written, model, formula):
    results, panel, folder, _ = written
    data = panel.data.assign(
        parent=panel.regions.parents[panel.region], heat=panel.column(results.inference.feature)
    )
    theirs = pyfixest.feols(f"growth ~ heat {formula}", data, vcov={"CRV1": "region"})
    ours = pd.read_csv(folder / "tables/regression.csv")
    ours = ours.filter(like=model).dropna(subset=f"{model}, SE by county").astype(float)
    assert ours[model].tolist() == pytest.approx(theirs.coef().tolist(), rel=1e-5)
    assert ours.iloc[:, 1].tolist() == pytest.approx(theirs.se().tolist(), rel=1e-5)
    by_year = theirs.vcov({"CRV1": "year"}).se()["heat"]
    assert ours[f"{model}, SE by year"].iloc[0] == pytest.approx(by_year, rel=0.05)


def test_an_exhibit_that_no_longer_applies_is_removed(written, tmp_path, unrendered):
    shutil.copytree(written[2] / "tables", tmp_path / "tables")
    assert (tmp_path / "tables/against_published.csv").exists()
    results, _ = written_study(tmp_path, **RICE)
    files = drawing.draw_exhibits(EXHIBIT_GROUPS["charts"], results, tmp_path, "charts")
    assert sorted((tmp_path / "tables").iterdir()) == sorted(
        f for f in files if f.parent.name == "tables"
    )
    assert not (tmp_path / "tables/against_published.csv").exists()


def test_a_run_that_stops_at_the_summary_gets_a_caution(written):
    whole = written[0]
    paths = {stem: whole.paths[stem] for stem in ("summary", "heatwaves", "growth", "regions")}
    lines = closing_lines(Results(paths, whole.spec, whole.report, None, whole.scope))
    assert says(" ".join(lines), "That error ignores the search and neighbours")
    assert says(" ".join(lines), words.number(whole.summary.regression.coefficient))


def test_results_plot_their_own_intervals(written):
    results = written[0]
    for result, interval in (
        (results.verdict, results.verdict.interval),
        (results.summary.regression, results.summary.regression.interval),
        (results.inference, results.inference.tests["county"].interval),
    ):
        first_bar = result.plot().axes[0].collections[0].get_segments()[0]
        assert first_bar[:, 0] == pytest.approx(interval)
    winner = results.selected.plot().axes[0].lines[0]
    assert winner.get_xydata()[-1] == pytest.approx([results.selected.group_lasso.entry_penalty, 0])
