"""Fill a template of Markdown with results, and read it as blocks.

A value never passes through Markdown. It leaves a numbered mark in the text, and takes the mark's
place once the text is parsed, so nothing in a label or a name can become markup.
"""

import re
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

import jinja2
from charset_normalizer import from_bytes
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pydantic import BaseModel

from heatwave_econ.core.declarations import OptionalSection
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.sentences import capital
from heatwave_econ.report import words
from heatwave_econ.report.document import (
    Block,
    Bullets,
    Commands,
    Equation,
    Heading,
    Line,
    Paragraph,
    Span,
    plain_text,
)
from heatwave_econ.report.exhibits.registry import TEMPLATES
from heatwave_econ.report.maths import parsed

MAX_BYTES = 1_000_000
_MARK = re.compile("\ue000(\\d+)\ue001")
_IN_MATHS = str.maketrans({"−": "-", "%": r"\%", "$": r"\$", ",": "{,}", " ": r"\ "})
_FILTERS = (
    *(words.number, words.count, words.percent, words.p_is, words.p_value, words.interval),
    *(
        words.plain,
        words.ordinal,
        words.listed,
        words.several,
        words.how_many,
        capital,
        words.quoted,
        words.spelt,
    ),
)


def refuse_name(name: object, known: Sequence[str], what: str) -> NoReturn:
    close = get_close_matches(str(name), known, 1)
    hint = f" Did you mean {close[0]}?" if close else ""
    raise InputError(f"there is no {what} {name}.{hint} There are: {some(known, 80)}.")


class Quoted(str):
    """A result that is quoted by name, and so is a macro in LaTeX."""

    name: str


class _Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """Show a typed result's values, and none of the methods that read or write files."""
        if isinstance(obj, BaseModel) and attr not in ("keys", "values", "items", "get"):
            return not callable(value) and not attr.startswith(("_", "model_"))
        return super().is_safe_attribute(obj, attr, value)


class Writer:
    """A template can reach only the `facts`, the live `numbers` and the usual texts."""

    def __init__(
        self,
        facts: Mapping[str, Any],
        numbers: Mapping[str, str],
        sections: Iterable[OptionalSection] = (),
    ) -> None:
        self._values: list[Line] = []
        quoted = {name: Quoted(text) for name, text in numbers.items()}
        for name, text in quoted.items():
            text.name = name

        class Unknown(jinja2.StrictUndefined):
            @property
            def _undefined_message(self) -> str:
                if isinstance(parent := self._undefined_obj, Mapping):
                    refuse_name(self._undefined_name, [str(key) for key in parent], "key")
                if parent is jinja2.utils.missing and self._undefined_hint is None:
                    refuse_name(self._undefined_name, sorted(numbers), "result")
                return str(super()._undefined_message)

        texts = {name: text for section in sections for name, text in section.templates.items()}
        self.jinja = _Sandbox(
            loader=jinja2.ChoiceLoader(
                [jinja2.DictLoader(texts), jinja2.FileSystemLoader(TEMPLATES)]
            ),
            autoescape=True,  # This marks what a macro returns as Markdown.
            finalize=jinja2.pass_context(lambda _, value: self._marked(value)),
            undefined=Unknown,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        self.jinja.filters.update({function.__name__: function for function in _FILTERS})
        self.jinja.globals.update({**facts, **quoted})
        if facts:  # Without results, a writer only checks texts.
            phrases = vars(self.jinja.get_template("phrases.md").module)
            self.jinja.globals.update({k: v for k, v in phrases.items() if not k.startswith("_")})

    def mark(self, line: Line) -> Markup:
        self._values.append(line)
        return Markup(f"\ue000{len(self._values) - 1}\ue001")

    def usual(self, name: str) -> list[Block]:
        """One of the package's templates."""
        return self.blocks(self.jinja.get_template(f"{name}.md").render())

    def sentence(self, name: str) -> Line:
        """Fill one of the package's templates that holds a single paragraph."""
        (paragraph,) = self.usual(name)
        assert isinstance(paragraph, Paragraph)
        return paragraph.spans

    def phrase(self, name: str) -> Line:
        """One of those in phrases.md."""
        (paragraph,) = self.blocks(str(self.jinja.globals[name]))
        assert isinstance(paragraph, Paragraph)
        return paragraph.spans

    def own(self, path: Path) -> list[Block]:
        """Fill an author's template. A fault in it is an `InputError` that names the file."""
        source = read_own(path)
        with faults_in(path):
            return self.blocks(self.jinja.from_string(source).render())

    def _marked(self, value: Any) -> Markup:
        if isinstance(value, Markup):
            return value
        if isinstance(value, Quoted):
            return self.mark([Span(str(value), "result", value.name)])
        if isinstance(value, list) and value and all(isinstance(item, Span) for item in value):
            return self.mark(value)
        if isinstance(value, Mapping):
            raise InputError(f"that name holds several results. Add one of: {some(value, 40)}.")
        if value is None or isinstance(value, float):
            value = words.number(value)
        elif isinstance(value, tuple):
            value = words.interval(value)
        elif isinstance(value, list):
            value = words.listed(value or ["none"])
        text = re.sub(r"\s+", " ", str(value))
        return self.mark([Span(text)]) if text else Markup()

    def blocks(self, markdown: str) -> list[Block]:
        return list(self._read(SyntaxTreeNode(_parser().parse(markdown))))

    def _read(self, parent: SyntaxTreeNode) -> Iterator[Block]:
        for node in parent.children:
            if node.type == "heading":
                yield Heading(plain_text(self._line(node)), min(int(node.tag[1]), 3))
            elif node.type == "paragraph":
                yield Paragraph(self._line(node))
            elif node.type in ("bullet_list", "ordered_list"):
                entries = [self._line(item) for item in node.children]
                yield Bullets(entries, node.type == "ordered_list")
            elif node.type == "math_block":
                yield Equation(self._formula(node.content))
            elif node.type in ("fence", "code_block"):
                yield Commands(plain_text(self._filled(node.content.rstrip())))
            elif node.type == "table":
                raise InputError("a table cannot be typed in. Add it to paper.tex or paper.typ.")
            else:
                yield from self._read(node)

    def _line(self, node: SyntaxTreeNode) -> Line:
        """Neighbouring stretches of the same plain text are joined."""
        line: Line = []
        for span in self._spans(node):
            if line and span.kind == "text" and replace(line[-1], text=span.text) == span:
                span = replace(span, text=re.sub(" +", " ", line.pop().text + span.text))
            line.append(span)
        return line

    def _spans(self, node: SyntaxTreeNode) -> Iterator[Span]:
        inner = (span for child in node.children for span in self._spans(child))
        if node.type == "text":
            yield from self._filled(node.content)
        elif node.type in ("softbreak", "hardbreak"):
            yield Span(" ")
        elif node.type == "code_inline":
            yield Span(plain_text(self._filled(node.content)), "code")
        elif node.type in ("math_inline", "math_block"):
            yield Span(self._formula(node.content), "maths")
        elif node.type == "em":
            yield from (replace(span, italic=True) for span in inner)
        elif node.type == "strong":
            yield from (replace(span, bold=True) for span in inner)
        elif node.type == "image":
            raise InputError("an image cannot be added here. Add it to paper.tex or paper.typ.")
        elif node.type == "link" and re.match("https?://", str(node.attrs["href"])):
            yield Span(plain_text(list(inner)), "url", str(node.attrs["href"]))
        else:
            if node.type in ("paragraph", "bullet_list", "ordered_list", "list_item"):
                is_first = node.parent is None or node.previous_sibling is None
                yield from [] if is_first or node.level < 2 else [Span(" ")]
            yield from inner

    def _filled(self, text: str) -> Line:
        line: Line = []
        for position, part in enumerate(_MARK.split(text)):
            line += self._values[int(part)] if position % 2 else [Span(part)] if part else []
        return line

    def _formula(self, source: str) -> str:
        tex = _MARK.sub(lambda m: plain_text(self._filled(m[0])).translate(_IN_MATHS), source)
        parsed(tex := " ".join(tex.split()))
        return tex


@contextmanager
def faults_in(path: Path) -> Iterator[None]:
    """Turn whatever an author's template raises into an `InputError` with its file and line."""
    try:
        yield
    except jinja2.TemplateNotFound as error:
        raise InputError(f"{path}: only a usual text can be included, not {error.name}.") from None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f.lineno for f in frames if f.filename in ("<template>", "<unknown>")]
        line = lines[0] if lines else getattr(error, "lineno", None)
        place = f"{path}, line {line}" if line else str(path)
        raise InputError(f"{place}: {getattr(error, 'message', None) or error}") from error


def read_own(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB. Keep one section in it.")
    found = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    best = min(found, key=lambda match: match.encoding != "utf_8", default=None)
    if best is None:
        raise InputError(f"{path} is not text. Save it as UTF-8.")
    return str(best).removeprefix("\ufeff")


@cache
def _parser() -> MarkdownIt:
    """As in Pandoc, “$5 and $6” is no formula."""
    parser = MarkdownIt("commonmark", {"html": False, "typographer": True})
    parser.enable(["smartquotes", "table"])
    return parser.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False)
