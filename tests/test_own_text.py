"""A user's own sections: what they can quote, and what a fault in one is answered with."""

import subprocess
import sys

import pytest
import typst
from hypothesis import given, settings
from hypothesis import strategies as st
from support.drawn import drawn_unrendered
from support.written_study import written_study

from heatwave_econ.core.errors import InputError
from heatwave_econ.report import typeset, words
from heatwave_econ.report.document import Document, Heading, Paragraph, Span, plain_text
from heatwave_econ.report.exhibits.registry import TEMPLATES, paper_parts
from heatwave_econ.report.facts.paper import every_fact
from heatwave_econ.report.own_text import check_own_text
from heatwave_econ.report.paper import manuscript
from heatwave_econ.report.prose import Writer
from heatwave_econ.sections.registry import SECTIONS


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return written_study(tmp_path_factory.mktemp("own"))[0]


@pytest.fixture(scope="module")
def writer(results):
    return Writer(*every_fact(results))


@pytest.fixture(scope="module")
def exhibits(results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exhibits")
    drawn_unrendered(results, folder)
    return folder


@pytest.fixture
def with_text(results, exhibits, tmp_path):
    def written(**sections):
        paths = {name: tmp_path / f"{name}.md" for name in sections}
        for name, text in sections.items():
            paths[name].write_text(text)
        return manuscript(results, exhibits, paths)

    return written


def section_of(doc, key):
    start = next(i for i, b in enumerate(doc.blocks) if isinstance(b, Heading) and b.key == key)
    rest = doc.blocks[start + 1 :]
    return doc.blocks[start], rest[: next(i for i, b in enumerate(rest) if isinstance(b, Heading))]


def test_own_text_replaces_a_section_and_keeps_its_heading_and_exhibits(results, with_text):
    doc = with_text(
        answer="We find {{ effect }} and {{ inference.tests.year.std_error }}; see "
        '{{ table("views") }}, {{ section("method") }} and {{ cite("hansen2011") }}.',
        conclusion='{% include "conclusion.md" %}\n\nOne more thought.',
        introduction="# Why\n\nBecause.",
    )
    heading, (paragraph, *exhibits) = section_of(doc, "answer")
    effect, error = map(
        words.number, (results.estimate.headline.estimate, results.inference.std_errors["year"])
    )
    assert heading.text == "The answer"
    assert (
        plain_text(paragraph.spans)
        == f"We find {effect} and {error}; see Table 1, Section 4 and Hansen et al. (2011)."
    )
    assert [exhibit.key for exhibit in exhibits] == [
        *("tables/views", "figures/response_curves", "figures/verdict"),
        *("tables/coefficients", "figures/dynamic_response"),
    ]
    assert section_of(doc, "introduction")[0].text == "Why"
    conclusion = [plain_text(block.spans) for block in section_of(doc, "conclusion")[1]]
    assert len(conclusion) == 3 and conclusion[-1] == "One more thought."


def test_an_unknown_section_lists_the_right_ones(with_text):
    with pytest.raises(
        InputError, match=r"intro\.md: there is no section intro\. .*abstract, introduction"
    ):
        with_text(intro="Hello.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "Fine.\n\n{{ efect }}",
            r"line 3: there is no result efect\. Did you mean effect\? .*p_is",
        ),
        (
            "{{ inference.tests.yaer }}",
            r"no key yaer\. Did you mean year\? There are: county, state",
        ),
        ("{{ inference.tests.year }}", "holds several results. Add one of: coefficient"),
        ("a\n{% if effect %}", "line 2: Unexpected end of template"),
        ("{{ effect.__class__.__mro__ }}", "unsafe"),
        ("{{ inference.parse_file('summary.json') }}", "there is no key parse_file"),
        ('{% include "../paper.py" %}', r"paper\.py"),
        ("{{ 1 / 0 }}", "line 1: division by zero"),
        (r"$\input{paper.bib}$", "cannot typeset the formula"),
        ("![a map](map.png)", "an image cannot be added"),
        ("x" * 1_000_001, "over 1 MB"),
    ],
    ids=lambda value: value[:24],
)
def test_a_fault_gets_a_short_message_with_its_place(writer, tmp_path, text, message):
    (path := tmp_path / "data.md").write_text(text)
    with pytest.raises(InputError, match=message) as raised:
        writer.own(path)
    assert str(raised.value).startswith(str(path)) and len(str(raised.value)) < 1500


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(writer, tmp_path, encoding, newline):
    text = "# Café\n\nAbove 35 °C – “hot”\nit is {{ p_is }}.\n"
    (path := tmp_path / "data.md").write_bytes(text.replace("\n", newline).encode(encoding))
    heading, paragraph = writer.own(path)
    assert (heading.text, plain_text(paragraph.spans)) == (
        "Café",
        "Above 35 °C – “hot” it is p = 0.005.",
    )


def checked(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return check_own_text(folder, SECTIONS.values())


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("notes.md", "To do.", r"notes\.md: there is no section notes"),
        ("data.md.txt", "Fine.", r"Rename it data\.md"),
        ("data.md", "a\n{% if effect %}", "line 2: Unexpected end of template"),
        ("data.md", "a\n\n{{ efect }}", "line 3: there is no result efect. Did you mean effect"),
        ("data.md", "{% if p %}{{ p | numbr }}{% endif %}", "no filter numbr. Did you mean number"),
        ("data.md", '{{ figure("verdit") }}', "line 1: there is no figure verdit"),
        ("data.md", '{{ citep("dell2012", "nobody") }}', "no reference nobody"),
        ("data.md", '{% include "mine.md" %}', "only a usual text can be included"),
        ("data.md", "![a map](map.png) {{ effect }}", "an image cannot be added"),
    ],
)
def test_a_fault_is_found_before_there_are_results(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        checked(tmp_path, name, text)


def test_the_early_check_passes_every_name_and_a_copy_of_every_usual_text(results, tmp_path):
    usual = {path.name: path.read_text(encoding="utf-8") for path in TEMPLATES.glob("*.md")}
    for section in SECTIONS.values():
        usual |= section.templates
    parts = paper_parts(SECTIONS.values())
    for part in parts:
        (tmp_path / f"{part}.md").write_text(usual[f"{part}.md"], encoding="utf-8")
    (tmp_path / "data.md~").write_text("An editor's backup.")
    facts, numbers = every_fact(results)
    every = " ".join(f"{{{{ {name} }}}}" for name in [*facts, *numbers, "warming_models"])
    text = every + r" {{ mine | default(1) }} $\beta = {{ effect }}$"
    assert sorted(checked(tmp_path, "results.md", text)) == sorted(parts)


def test_the_registry_and_the_early_check_import_no_slow_library(tmp_path):
    (tmp_path / "data.md").write_text("It is $x = {{ effect }}$.")
    script = (
        "import sys, pathlib\n"
        "from heatwave_econ.report.own_text import check_own_text\n"
        "from heatwave_econ.sections.registry import SECTIONS\n"
        "assert check_own_text(pathlib.Path(), SECTIONS.values())\n"
        "print({'pandas', 'numba', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"set()"


FLATTEN = """#let flat(c) = {
  if c.has("text") { c.text } else if c.func() == emph { flat(c.body) }
  else if c.has("children") { c.children.map(flat).join() } else if c == [ ] { " " }
  else { panic(c) }
}"""
_MARKUP = (
    st.text(alphabet='ab1 \\#*_`$<>@[]()~/"{}%&=+-.:;!|?', min_size=1, max_size=24)
    .map(lambda t: " ".join(t.split()))
    .filter(bool)
)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(_MARKUP)
def test_any_value_stays_text_in_typst(text):
    line = [Span(text), Span(text, italic=True), Span(text)]
    source = typeset.as_source(Document("", [], "", [], [Paragraph(line)])).rpartition("\n\n")[2]
    probe = f"{FLATTEN}\n#assert.eq(flat([{source.strip()}]), {typeset._string(text * 3)})"
    assert typst.compile(probe.encode(), ignore_system_fonts=True)
