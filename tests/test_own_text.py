"""An author's files in paper/: what they can hold, and what a fault in one is answered with."""

import io
import re
import shutil
import subprocess
import sys
from html import unescape
from itertools import batched
from pathlib import Path
from zipfile import ZipFile

import pypdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support.drawn import drawn_unrendered
from support.manuscript import equations_of, exhibits_of, lines_of, text_of
from support.project import pdf_pages, says
from support.written_study import written_study

from heatwave_econ.core.errors import InputError
from heatwave_econ.report import fonts, formats, pandoc, typeset, words
from heatwave_econ.report.exhibits.drawn import read_drawn
from heatwave_econ.report.exhibits.registry import CHARTS, TEMPLATES, paper_parts
from heatwave_econ.report.exhibits.table import Table
from heatwave_econ.report.facts.paper import every_fact
from heatwave_econ.report.manuscript import Manuscript
from heatwave_econ.report.markup import check_formulas, parse
from heatwave_econ.report.own_text import check_own_text
from heatwave_econ.report.paper import manuscript
from heatwave_econ.report.prose import Writer, without_comments
from heatwave_econ.report.references import Library, as_bibtex
from heatwave_econ.sections.registry import SECTIONS

SECRET = "Marmalade"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    return drawn_unrendered(written_study(folder)[0], folder), folder


@pytest.fixture
def paper(tmp_path):
    """Give a study's paper/, with one image in it, and private files beside the study."""
    (folder := tmp_path / "study/paper").mkdir(parents=True)
    Image.new("RGB", (130, 65), "teal").save(folder / "my map.png")
    shutil.copy(folder / "my map.png", tmp_path / "private.png")
    (tmp_path / "private.tex").write_text(SECRET)
    return folder


def checked(folder, files, present=()):
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
    return check_own_text(folder, SECTIONS.values(), present)


def composed(source, files=None, **values):
    """Make a document of one text, without any results."""
    writer, files = Writer({}, values), files or {}
    texts = parse({"data": writer.jinja.from_string(source).render()}, writer, {})
    check_formulas({Path("data.md"): texts["data"]})
    doc = Manuscript("Title", [], words.SYNTHETIC, Library(files.get("references.bib")))
    doc.compose(texts | parse({"references": "# References"}, writer, {}), files)
    return doc


def every_format(doc, folder):
    """Write the formats in `folder`, and give the words that each shows, but LaTeX's source."""
    pngs = {}
    for stem, image in doc.images.items():
        (folder / "images").mkdir(exist_ok=True)
        made = typeset.converted(image, "pdf", "png")
        (folder / f"{stem}.pdf").write_bytes(made["pdf"])
        pngs[f"{stem}.png"] = made["png"]
    cited = formats.with_citations(doc)
    (folder / "paper.pdf").write_bytes(typeset.as_pdf(formats.as_typst(cited), folder))
    (folder / "paper.tex").write_text(tex := formats.as_latex(doc), encoding="utf-8")
    (folder / "paper.docx").write_bytes(docx := formats.as_docx(cited, pngs))
    (folder / "paper.html").write_text(page := formats.as_html_paper(cited, pngs).body, "utf-8")
    word = "".join(map(bytes.decode, map(ZipFile(io.BytesIO(docx)).read, WORD_PARTS)))
    shown = {"html": page, "docx": word}
    shown = {name: unescape(re.sub("<[^>]*>", "", markup)) for name, markup in shown.items()}
    return shown | {"pdf": " ".join(pdf_pages(folder / "paper.pdf"))}, tex


WORD_PARTS = ("word/header1.xml", "word/document.xml", "word/footnotes.xml")
EVERYTHING = r"""# History {#sec:past}

<!-- Marmalade {{ nothing }}

is private. -->
As @mine and \citet{dell2012} say,[^1] heat matters [@dell2014; @wp]. <!-- Marmalade -->

1990. A year at 21 °C, with CO<sub>2</sub> and ₹5. <script>alert(1)</script>

See @fig:map, Table \ref{tbl:mine}, @eq:a, \eqref{eq:b}, @Eq:a and @sec:past.
The steps are:
- $\binom{n}{k} \cap \frac{{a}}{b} \otimes x_{{it}}$
- $x^{{{ n }}} = {{effect}}$

$$y = \left\| a \right\| \big\| \begin{cases} 1 & x \\ 0 & y \end{cases}$$ {#eq:a}

$$z = 1 \nonumber$$

\begin{align}
a &= b \label{eq:b} \\
  &= c
\end{align}

![My *map*](my%20map.png){#fig:map width=40% onclick="alert(1)" typst:alt='read("/a")'}

| Crop | Effect |
|------|-------:|
| Rice | {{ effect }} |

: My table {#tbl:mine}

```
\end{verbatim}\input{../private.tex}
```

[^1]: A footnote with {{ effect }}.
"""
BIBTEX = r"""
@article{mine, author={M{\"u}ller, A. and others}, title={Heat}, journal={J}, year=2020,
  doi={10.1/a\input{../private.tex}}, file={C:\Users\Marmalade}}
@techreport{wp, author={{A \textbackslash input Bureau}}, title={Cold}, institution={NBER}}
@article{unused, title={Marmalade \input{../private.tex}}}
"""


def test_all_of_markdown_is_in_every_format(paper, tmp_path):
    source = "{% set n = 12 %}" + EVERYTHING
    files = checked(paper, {"data.md": source, "references.bib": BIBTEX, "notes.docx": ""})
    assert sorted(files) == ["data.md", "my map.png", "references.bib"]
    doc = composed(source, files, effect="−2.5")
    assert equations_of(doc)[1:] == ["z = 1", r"\begin{aligned} a &= b   \\ &= c \end{aligned}"]
    assert [one["c"][1] for one in pandoc.nodes(doc.blocks, "Math")][:2] == [
        r"\binom{n}{k} \cap \frac{{a}}{b} \otimes x_{{it}}",
        "x^{ 12} = -2.5",
    ]
    shown, tex = every_format(doc, out := tmp_path / "study")
    for name, words_shown in shown.items():
        for phrase in (
            *("As Müller et al. (2020) and Dell et al. (2012) say", "A footnote with −2.5."),
            *("1990. A year at 21 °C, with CO2", "<script>alert(1)</script>", "Rice −2.5"),
            "See Figure 1, Table 1, equation (1), (2), Equation (1) and Section 1.",
            *("Figure 1. My map", "Table 1. My table", "Cold. NBER"),
        ):
            assert says(words_shown, phrase), (name, phrase)
        assert SECRET not in words_shown and (name == "html" or words.SYNTHETIC in words_shown)
    page, bibtex = (out / "paper.html").read_text("utf-8"), as_bibtex([*doc.references.values()])
    assert "21\u00a0°C" in page and page.count("<li>") == 2 and not re.search("<script|click", page)
    assert r"\citet{mine}" in tex and r"Figure~\ref{fig:map}" in tex and "21~°C" in tex
    with ZipFile(out / "paper.docx") as word:
        (image,) = (word.open(name) for name in word.namelist() if name.endswith(".png"))
        assert Image.open(image).convert("RGB").getpixel((9, 9)) == (0, 128, 128)
    assert "∥" not in shown["pdf"] and "\\left" not in shown["pdf"]
    assert "institution = {NBER}" in bibtex and "Müller, A. and others" in bibtex
    assert not re.search(rf"{SECRET}|\\input\b", tex + bibtex)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("notes.md", "To do.", r"notes\.md: there is no section notes.*contents\.txt"),
        ("data.md.txt", "Fine.", r"Rename it data\.md"),
        ("References.bib.txt", "", r"Rename it references\.bib"),
        ("contents.txt", "data\nmetod", "line 2: there is no section metod. Did you mean method"),
        ("contents.txt", "data\ndata.md", "line 2: there is a section data already"),
        ("contents.txt", "# To do", "lists no section"),
        ("references.bib", "@article{a,\n title={b}\n year=1}", r"references\.bib, line 3"),
        ("abstract.md", "- A list", "only paragraphs"),
        ("data.md", "a\n{% if effect %}", "line 2: Unexpected end of template"),
        ("data.md", "<!--\n-->\n{{ efect }}", "line 3: there is no result efect. Did you mean eff"),
        ("data.md", "a\n<!-- a note", "line 2: this comment lacks its -->"),
        ("data.md", "{% if p %}{{ p | numbr }}{% endif %}", "no filter numbr. Did you mean number"),
        ("data.md", '{{ figure("verdit") }}', r"data\.md: there is no figure verdit. Did you mean"),
        ("data.md", '{{ citep("dell2012", "nobody") }}', "no reference nobody"),
        (
            "data.md",
            "[@del2012]",
            r"data\.md: .* no reference del2012. Did you mean dell2012",
        ),
        ("data.md", "![a](my%20map.png){#fig:verdict}", "the label fig:verdict is taken"),
        ("data.md", r"$\frac{a$ {{ effect }}", "cannot"),
        ("data.md", "$5%$", "cannot typeset %"),
        # None of these may reach the files beside the study.
        ("data.md", '{% include "../../private.tex" %}', "only a usual text can be included"),
        ("data.md", r"\input{../../private.tex}", "cannot be written in every format"),
        ("data.md", '`#read("/private.tex")`{=typst}', "cannot be written in every format"),
        ("data.md", r"$\color{\input{../../private.tex}}{a}$", r"cannot typeset \\input"),
        ("data.md", r"$\color{^^5cinput ../../private}{a}$", r"cannot typeset \^\^"),
        ("data.md", r"$\color{\begin{input}{private}}{a}$", r"cannot typeset \\begin"),
        ("data.md", r"\newcommand{\a}{\input{private}}" "\n\n$\\a$", r"cannot typeset \\input"),
        ("data.md", "---\nbibliography: ../../private.bib\n---\n\na", "remove the metadata"),
        ("data.md", "![a](../../private.png)", "there is no image ../../private.png in"),
        ("data.md", "![a](http://127.0.0.1:9/a.png)", "there is no image http"),
        ("data.md", "![a](data.md)", "an image is a .png"),
    ],
    ids=lambda value: value[:24],
)
def test_a_fault_is_found_before_there_are_results(paper, name, text, message):
    with pytest.raises(InputError, match=message) as raised:
        checked(paper, {name: text})
    assert len(str(raised.value)) < 1500 and SECRET not in str(raised.value)


def test_no_field_of_an_entry_becomes_a_command(paper):
    names = "author editor title journal booktitle year month volume number pages note publisher"
    names += " type series edition chapter address language isbn url doi eprint howpublished"
    fields = "".join(
        rf"{name} = {{\textbackslash input\{{a\}} \^{{}}\^{{}}5c}}," for name in names.split()
    )
    (paper / "a.bib").write_text(f"@book{{a, {fields}}} @article{{b, {fields}}}")
    bibtex = as_bibtex([*Library(paper / "a.bib").cited(["a", "b"]).values()])
    assert "textbackslash" in bibtex and not re.search(r"(?i)\\input|\^\^", bibtex)


def test_a_text_makes_the_same_paper_without_its_comments():
    public, jinja = without_comments(EVERYTHING), Writer({}, {"n": "1", "effect": "2"}).jinja
    ours, theirs = (re.sub(r"\d", "", jinja.from_string(t).render()) for t in (EVERYTHING, public))
    assert SECRET not in public and ours == theirs


def test_a_cited_entry_is_held_to_the_rules_of_the_text(paper):
    with pytest.raises(InputError, match=r"references\.bib, unused: \\input"):
        checked(paper, {"data.md": "@unused", "references.bib": BIBTEX})


@pytest.mark.parametrize("name", ["data.md", "references.bib", "contents.txt", "linked.png"])
def test_no_link_leads_out_of_the_study(paper, tmp_path, name):
    (paper / name).symlink_to(tmp_path / f"private.{'png' if 'png' in name else 'tex'}")
    with pytest.raises(InputError, match=f"{name} links to a file outside the study"):
        checked(paper, {"method.md": "![a](linked.png)"})


def test_a_drawing_cannot_show_a_file_that_it_links_to(paper, tmp_path):
    for address in (tmp_path / "private.png", "../../private.png"):
        (paper / "a.svg").write_text(
            '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">'
            f'<image href="{address}" width="9" height="9"/></svg>'
        )
        with pytest.raises(InputError, match=r"a\.svg cannot be read"):
            checked(paper, {"data.md": "![a](a.svg)"})


_VALUE = st.text("ab1 \\#*_`$<>@[]()~/\"'{}%&=+-.:;!|?^", min_size=1, max_size=12).map(str.strip)
_ODD = ["- a", "= a", "1. a", "a -- b...", "// a", "/ a: b", "(a)", r"\input{a}", "<b>", "^^5c"]
_ODD += [".a", "+ a", "1990. a", "-1", "a -? ~"]


@settings(max_examples=2, deadline=None, derandomize=True, database=None)
@given(st.lists(_VALUE.filter(bool), min_size=25, max_size=25, unique=True))
def test_any_value_stays_text_in_every_format(tmp_path_factory, drawn):
    values = {f"v{i}": value for i, value in enumerate([*drawn, *_ODD])}
    doc = composed("\n\n".join("{{ V }}*{{ V }}*{{ V }}".replace("V", v) for v in values), **values)
    doc.tables["tab:a"] = Table(
        "", [*"abcde"], [*map(list, batched(values.values(), 5, strict=True))], ["left"] * 5
    )
    table = pandoc.node("Figure", pandoc.attributes("tab:a", "table"), [None, []], [])
    doc.compose({"more": [table]}, {})
    shown, tex = every_format(doc, tmp_path_factory.mktemp("values"))
    body = tex.partition(r"\maketitle")[2].replace(r"\/", "{}")
    body = body.replace(r"\textbar", "|")  # Pandoc writes this command, but does not read it.
    (read_back,) = pandoc.read([("latex-smart", body.partition(r"\references")[0])])
    assert not any(pandoc.nodes(read_back, "Math"))
    for name, words_shown in (shown | {"tex": pandoc.plain_text(read_back)}).items():
        assert [value for value in values.values() if not says(words_shown, value * 3)] == [], name
    assert [name for name in shown if not says(shown[name], "".join(values.values()))] == []


@pytest.mark.parametrize("n_paragraphs", [1, 18])
def test_no_float_rises_above_the_title_or_among_the_references(paper, n_paragraphs):
    sources = {
        "data": "![First](a)\n\n" + "As @dell2012 say.\n\n" * n_paragraphs,
        "references": "# References",
        "more": "# More\n\n![Second](a)\n\nThe end.",
    }
    doc = Manuscript("Title", [], "")
    doc.compose(parse(sources, Writer({}, {}), {}), {"a": paper / "my map.png"})
    every_format(doc, paper)
    pages = pypdf.PdfReader(paper / "paper.pdf").pages
    downwards = " ".join(page.extract_text(extraction_mode="layout") for page in pages)
    marks = ["Title", "First", "References", "Macroeconomics", "Second"]
    assert re.findall("|".join(marks), downwards) == marks


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_in_latex_no_float_overruns_the_page_that_an_authors_table_shares_with_another(paper):
    table, figure = "| a |\n|---|\n| b |\n\n: Mine\n\n", "![Map](a){width=70%}\n\n"
    source = "Words.\n\n" * 30 + figure + "Words.\n\n" * 20 + table + "Words.\n\n" * 12 + figure
    every_format(composed(source, {"a": paper / "my map.png"}), paper)
    subprocess.run(["pdflatex", "-interaction=batchmode", "paper.tex"], cwd=paper, check=True)
    assert "Overfull \\vbox" not in (paper / "paper.log").read_text(errors="replace")


def test_a_value_stays_text_in_a_formula():
    doc = composed(r"$a = {{ v }} \text{ in {{ v }}} \{{ w }}$", v=r"}\input{a}$", w="b")
    (formula,) = pandoc.nodes(doc.blocks, "Math")
    shown = r"\}\textbackslash{}input\{a\}\$"
    assert formula["c"][1] == rf"a = \text{{{shown}}} \text{{ in {shown}}} \ b"


LETTERS = "हिंदी 中文 ภาษาไทย ₹ CO₂ Nguyễn"


@pytest.mark.skipif(bool(fonts.unprintable(LETTERS)), reason="needs the Noto fonts")
def test_other_alphabets_are_printed(tmp_path):
    shown, _ = every_format(composed(LETTERS), tmp_path)
    assert all(says(shown["pdf"], word) for word in ("中文", "ภาษาไทย", "₹", "CO₂", "Nguyễn"))
    if shutil.which("xelatex"):  # Its layout makes a letter without a font an error.
        command = ["xelatex", "-no-pdf", "-interaction=batchmode", "paper.tex"]
        assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


def test_a_letter_that_no_font_has_is_named():
    assert fonts.unprintable("₹\U000e0fff ễ") == ["\U000e0fff (U+E0FFF)"]


def test_own_text_replaces_a_section_and_keeps_its_heading_and_exhibits(study, paper):
    results, folder = study
    own = {
        "answer.md": "We find {{ effect }} and {{ inference.tests.year.std_error }}; see "
        '{{ figure("verdict") }} and {{ section("answer") }}.',
        "conclusion.md": '{% include "conclusion.md" %}\n\nOne more thought.',
        "introduction.md": "# Why\n\nBecause.",
    }
    doc, usual = (manuscript(results, folder, files) for files in (checked(paper, own), {}))
    lines, before = lines_of(doc.blocks), lines_of(usual.blocks)
    found = results.estimate.headline.estimate, results.inference.std_errors["year"]
    (name, caption), number = exhibits_of(doc)["fig:verdict"], doc.targets["sec:answer"].number
    at = lines.index(
        "We find {} and {}; see {} and Section {}.".format(*map(words.number, found), name, number)
    )
    assert lines[at - 1] in before and lines[at + 1] == caption
    assert number == usual.targets["sec:answer"].number
    assert set(exhibits_of(doc)) == set(exhibits_of(usual))
    assert lines[:2] == ["Why", "Because."]
    assert lines[lines.index("One more thought.") - 1] == before[before.index("References") - 1]


def test_without_a_search_the_published_regression_is_shown_only_on_mention(paper, tmp_path):
    named = {"model": {"feature": "tmax_p95_w15_d6_moving_count"}}
    results = drawn_unrendered(written_study(tmp_path, named)[0], tmp_path)
    assert "By the published" not in (usual := text_of(manuscript(results, tmp_path, {})))
    files = checked(paper, {"results.md": 'See {{ table("regression") }}.'})
    caption = read_drawn(results, tmp_path)[
        next(c for c in CHARTS if c.name == "regression")
    ].caption
    assert caption not in usual
    assert caption in text_of(manuscript(results, tmp_path, files))


def test_the_contents_add_move_and_leave_out_sections(study, paper):
    own = {
        "contents.txt": "conclusion\n# A note\nhistory.md\nwarming\nreferences\nmore  # last\n",
        "history.md": "# History\n\n![Mine](my%20map.png)\n\nSee @fig:verdict and @sec:more.",
        "more.md": "# More\n\n![Mine again](my%20map.png)",
        "data.md": "Left out, and so {{ never_read }}.",
    }
    files = checked(paper, own)
    doc = manuscript(*study, files)
    assert "data.md" not in files and not doc.abstract
    headings = [pandoc.plain_text(one) for one in pandoc.nodes(doc.blocks, "Header")]
    assert headings == ["Conclusion", "History", "References", "More"]
    assert [name for name, _ in exhibits_of(doc).values()] == ["Figure 1", "Figure 2", "Figure A1"]
    assert "See Figure 2 and Appendix A." in text_of(doc)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{{ inference.tests.yaer }}", r"no key yaer\. Did you mean year\? There are: county"),
        ("{{ inference.tests.year }}", "holds several results. Add one of: coefficient"),
        ("{{ effect.__class__.__mro__ }}", "unsafe"),
        ("{{ inference.parse_file('summary.json') }}", "there is no key parse_file"),
        ("a\n{{ 1 / 0 }}", "line 2: division by zero"),
        ("x" * 1_000_001, "over 1 MB"),
    ],
    ids=lambda value: value[:24],
)
def test_a_fault_in_filling_gets_a_short_message_with_its_place(study, tmp_path, text, message):
    (path := tmp_path / "data.md").write_text(text)
    with pytest.raises(InputError, match=message) as raised:
        Writer({}, {"inference": study[0].inference, "effect": "1"}).own(path)
    assert str(raised.value).startswith(str(path)) and len(str(raised.value)) < 1500


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    text = "# Café\n\nAbove 35 °C – “hot”\n<!-- a\nnote -->\nit is so.\n"
    (path := tmp_path / "data.md").write_bytes(text.replace("\n", newline).encode(encoding))
    assert Writer({}, {}).own(path) == "# Café\n\nAbove 35 °C – “hot”\nit is so.\n"


def test_the_early_check_passes_every_name_and_a_copy_of_every_usual_text(study, paper):
    usual = {path.name: path.read_text(encoding="utf-8") for path in TEMPLATES.glob("*.md")}
    for section in SECTIONS.values():
        usual |= section.templates
    copies = {f"{part}.md": usual[f"{part}.md"] for part in paper_parts(SECTIONS.values())}
    facts, numbers = every_fact(study[0])
    every = " ".join(f"{{{{ {name} }}}}" for name in [*facts, *numbers, "warming_models"])
    copies["conclusion.md"] += every + r" {{ mine | default(1) }} $\beta = {{ effect }}$"
    files = checked(paper, copies | {"data.md~": "An editor's backup."}, SECTIONS.values())
    assert sorted(files) == sorted(copies)


def test_the_registry_and_the_early_check_import_no_slow_library(tmp_path):
    (tmp_path / "data.md").write_text("It is $x = {{ effect }}$.")
    script = (
        "import sys, pathlib\n"
        "from heatwave_econ.report.own_text import check_own_text\n"
        "from heatwave_econ.sections.registry import SECTIONS\n"
        "assert check_own_text(pathlib.Path(), SECTIONS.values(), [])\n"
        "print({'pandas', 'numba', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"set()"
