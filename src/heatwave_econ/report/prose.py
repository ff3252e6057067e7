"""Fill a template of Markdown with results.

A value never passes through Markdown. It leaves a numbered mark in the text, and takes the mark's
place once the text is parsed, so nothing in a label or a name can become markup.
"""

import re
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

import jinja2
from charset_normalizer import from_bytes
from jinja2.bccache import Bucket
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup
from pydantic import BaseModel

from heatwave_econ.core.declarations import OptionalSection
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.sentences import capital
from heatwave_econ.report import words
from heatwave_econ.report.exhibits.registry import TEMPLATES

MAX_BYTES = 1_000_000
MARK = re.compile("\ue000(\\d+)\ue001")
CODE = r"^(?:```|~~~)(?s:.*?)^(?:```|~~~)|`[^`\n]+`"
BRACE = "\ue002"
"""This stands, while Jinja reads a text, for a brace that is not Jinja's."""
_NOT_JINJA = re.compile(
    r"""\{(?= \#\w[\w:.-]*(?:\ [^{}\n\#]*)?\} | \#\d  # It opens a label or a macro's argument,
      | \{[{\\] | \{[^\s{}"'][^{}"']*\}[^}] )       # or a group in TeX that starts with another,
    | (?<=[\w^}])\{(?=\{(?!\s|-\s|[a-z_]{3})[^{}"']*\}\})  # or a doubled one around a symbol.
    """,
    re.VERBOSE,
)
_COMMENT = re.compile(
    rf"{CODE}|\{{#(?s:.*?)#\}}|(?P<alone>^[ \t]*)?(?P<comment><!--(?s:.*?)(?:-->|\Z))", re.MULTILINE
)
_FILTERS = (
    *(words.number, words.count, words.percent, words.p_is, words.p_value, words.interval),
    *(words.plain, words.ordinal, words.listed, words.several, words.how_many),
    *(words.quoted, words.spelt, capital),
)


def refuse_name(name: object, known: Sequence[str], what: str, remedy: str = "") -> NoReturn:
    close = get_close_matches(str(name), known, 3 if what == "reference" else 1)
    hint = f" Did you mean {words.listed(close, 'or')}?" if close else ""
    if remedy:
        raise InputError(f"there is no {what} {name}.{hint} {remedy}")
    raise InputError(f"there is no {what} {name}.{hint} There are: {some(known, 80)}.")


def _link(command: str, prefix: str = "") -> Callable[..., Markup]:
    """Make a function that links as TeX does, which means the same whatever stands beside it."""

    def link(*names: str) -> Markup:
        for name in names:
            require_key(name)
        return Markup(f"`\\{command}{{{prefix}{','.join(names)}}}`{{=latex}}")

    return link


def require_key(name: str) -> None:
    if not re.fullmatch(r"[\w:./+-]+", str(name), re.ASCII):
        raise InputError(f"“{name}” cannot be a label or a key. Keep to a-z, digits and _:./+-")


LINKS = {
    "figure": _link("autoref", "fig:"),
    "table": _link("autoref", "tab:"),
    "section": _link("autoref", "sec:"),
    "cite": _link("citet"),
    "citep": _link("citep"),
}


class _Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """Show a typed result's values, and none of the methods that read or write files."""
        if isinstance(obj, BaseModel) and attr not in ("keys", "values", "items", "get"):
            return not callable(value) and not attr.startswith(("_", "model_"))
        return super().is_safe_attribute(obj, attr, value)

    def preprocess(self, source: str, name: str | None = None, filename: str | None = None) -> str:
        """Hide from Jinja the braces that are Markdown's or TeX's, and empty the comments."""

        def emptied(found: re.Match[str]) -> str:
            if not found["comment"]:
                return found[0]
            if not found["comment"].endswith("-->"):
                line = source.count("\n", 0, found.start()) + 1
                raise jinja2.TemplateSyntaxError("this comment lacks its -->.", line)
            # Only a comment that starts its line takes the line's end with it.
            return (
                "{#" + "\n" * found[0].count("\n") + (" +#}" if found["alone"] is None else " #}")
            )

        return _COMMENT.sub(emptied, _NOT_JINJA.sub(BRACE, source))


class _Compiled(jinja2.BytecodeCache):
    """Writers share their compiled templates, since compiling takes longer than filling."""

    _code: dict[tuple[str, str], Any] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key, bucket.checksum] = bucket.code


class Writer:
    """A template can reach only the `facts`, the live `numbers` and the usual texts."""

    def __init__(
        self,
        facts: Mapping[str, Any],
        numbers: Mapping[str, str],
        sections: Iterable[OptionalSection] = (),
    ) -> None:
        self.values: list[str] = []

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
            bytecode_cache=_Compiled(),
            autoescape=True,  # This marks what a macro returns as Markdown.
            finalize=jinja2.pass_context(lambda _, value: self.marked(value)),
            undefined=Unknown,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        self.jinja.filters.update({function.__name__: function for function in _FILTERS})
        self.jinja.globals.update({**LINKS, **facts, **numbers})
        if facts:  # Without results, a writer only checks texts.
            phrases = vars(self.jinja.get_template("phrases.md").module)
            self.jinja.globals.update({k: v for k, v in phrases.items() if not k.startswith("_")})

    def usual(self, name: str) -> str:
        """Fill one of the package's templates, and give Markdown with marks."""
        return self.jinja.get_template(f"{name}.md").render()

    def own(self, path: Path) -> str:
        """Fill an author's template. A fault in it is an `InputError` that names the file."""
        source = read_own(path)
        with faults_in(path):
            return self.jinja.from_string(source).render()

    def phrase(self, name: str) -> str:
        """Give one of the phrases in phrases.md as Markdown with marks."""
        return str(self.jinja.globals[name])

    def plain(self, name: str) -> str:
        """Fill a template without pandoc. Each paragraph or entry of a list takes one line."""
        pieces = re.split(r"\n\s*\n|\n(?=- )", re.sub(r"(?<=\S)'", "’", self.usual(name)))
        lines = (" ".join(self.filled(piece).split()) for piece in pieces)
        return "\n".join(filter(None, lines))

    def filled(self, text: str) -> str:
        """Put the values in their marks' places."""
        return MARK.sub(lambda mark: self.values[int(mark[1])], text).replace(BRACE, "{")

    def marked(self, value: Any) -> Markup:
        """Give the mark that stands for a value."""
        if isinstance(value, Markup):
            return value
        if isinstance(value, Mapping):
            raise InputError(f"that name holds several results. Add one of: {some(value, 40)}.")
        if value is None or isinstance(value, float):
            value = words.number(value)
        elif isinstance(value, tuple):
            value = words.interval(value)
        elif isinstance(value, list):
            value = words.listed(value or ["none"])
        if not (text := one_line(str(value))):
            return Markup()
        self.values.append(text)
        return Markup(f"\ue000{len(self.values) - 1}\ue001")


def without_comments(source: str) -> str:
    """Empty the comments of an author's text, which then makes the same paper."""
    hidden = _NOT_JINJA.sub(BRACE, source)
    return _COMMENT.sub(
        lambda m: f"{m['alone'] or ''}<!-- -->" if m["comment"] else m[0], hidden
    ).replace(BRACE, "{")


def one_line(text: str) -> str:
    return re.sub(r"(?:[^\S\u00a0]|[\x00-\x1f\x7f-\x9f])+", " ", text)


@contextmanager
def faults_in(path: Path) -> Iterator[None]:
    """Turn whatever an author's template raises into an `InputError` with its file and line."""
    try:
        yield
    except jinja2.TemplateNotFound as error:
        raise InputError(
            f"{path}: only a usual text can be included, not {error.name}. "
            "List your own sections in contents.txt."
        ) from None
    except Exception as error:
        if str(error).startswith(str(path)):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f.lineno for f in frames if f.filename in ("<template>", "<unknown>")]
        line = lines[0] if lines else getattr(error, "lineno", None)
        place = f"{path}, line {line}" if line else str(path)
        raise InputError(f"{place}: {getattr(error, 'message', None) or error}") from error


def read_own(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB. Keep only what the paper needs.")
    found = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    best = min(found, key=lambda match: match.encoding != "utf_8", default=None)
    if best is None:
        raise InputError(f"{path} is not text. Save it as UTF-8.")
    return re.sub("\r\n?", "\n", re.sub("[\ufeff\ue000-\ue002]", "", str(best)))
