"""Read filled Markdown as pandoc's tree, with the values in place and only what is safe kept.

What passes holds no raw code, no attribute of the author's but a label or a width, and no formula
with a command that is not mathematics. So no format that is written from it can reach a file.
"""

import re
from collections.abc import Mapping
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from heatwave_econ.core.errors import InputError
from heatwave_econ.report import pandoc
from heatwave_econ.report.pandoc import Node, attributes, changed, node, nodes
from heatwave_econ.report.prose import BRACE, CODE, MARK, Writer, faults_in, require_key

_MARKDOWN = (
    "markdown-auto_identifiers-blank_before_header-blank_before_blockquote"
    "-native_divs-native_spans-pandoc_title_block"
)
_RESPELT = (
    (r"\$\$ *\{#([^\s{}]+)\}", r"\\label{\1}$$"),  # An equation takes a label as a figure does.
    (r"^(\d{4})\. ", r"\1\\. "),  # A year starts no list.
    (r"^((?![-*+] |\d+[.)] )\S.*[:.]\n)(?=[-*+] |1[.)] )", r"\1\n"),  # A list needs no blank line.
    ("(\ue001)'s\\b", r"\1’s"),
)
_UNBROKEN = re.compile(
    r"(?<=\d) (?=°|%|(?:[mck]?m|kg|ha|K|percent|[mb]illion|trillion)\b)"
    r"|(?<=\b[pt]) (?=[=<] )|(?<=\b[pt] [=<]) "
)
_IN_MATHS = str.maketrans({"−": "-", "%": r"\%", "$": r"\$", ",": "{,}", " ": r"\ "})
_IN_TEXT = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)
_DISPLAYS = {"equation": "", "align": "aligned", "eqnarray": "aligned", "gather": "gathered"}
_ENVIRONMENT = r"\{(aligned|gathered|split|cases|array|(small|[pbBvV])?matrix)\}"
# These commands of mathematics cannot stand alone, so pandoc cannot be asked about them.
_DEPENDENT = re.compile(
    r"left|right|middle|[bB]igg?[lrm]?|(no)?limits|hline|hspace|(text)?color|not"
    r"|textbackslash|textasciitilde|textasciicircum"
)


def parse(
    sources: Mapping[str, str], writer: Writer, files: Mapping[str, Path]
) -> dict[str, list[Node]]:
    """Read texts by name. A fault names the text's place in `files`, if it has one."""
    documents = pandoc.read((_MARKDOWN, _respelt(source)) for source in sources.values())
    texts = {}
    for name, document in zip(sources, documents, strict=True):
        with faults_in(files.get(name, Path(name))):
            if "error" in document:
                raise InputError(" ".join(document["error"].split())[:300])
            if document["meta"]:
                raise InputError(
                    "remove the metadata. Set report.title and authors in config.yaml."
                )
            texts[name] = cleaned(document["blocks"], writer)
    return texts


def cleaned(tree: Any, writer: Writer) -> Any:
    return changed(_joined(tree), lambda one: _clean(one, writer))


def unbroken(text: str) -> str:
    """Keep a number on the line of its unit.

    >>> unbroken("over 21 °C (p < 0.01)").replace("\u00a0", "~")
    'over 21~°C (p~<~0.01)'
    """
    return _UNBROKEN.sub("\u00a0", text)


def web_address(address: str) -> str:
    """Spell an address so that it holds none of the signs that end one in any format."""
    return quote(address, safe="%/:?#@!&+,;=()*")


def check_formulas(texts: Mapping[Path, Any]) -> None:
    """Refuse a formula unless pandoc knows it, and each of its commands, as mathematics."""
    trials: dict[str, tuple[Path, str]] = {}
    for path, tree in texts.items():
        for tex in (formula["c"][1] for formula in nodes(tree, "Math")):
            signs = re.findall(rf"\\(?:begin|end){_ENVIRONMENT}|(\\[A-Za-z]+|[%#]|\^\^)|\\.", tex)
            for *_, sign in signs:
                if sign and not _DEPENDENT.fullmatch(sign[1:]):
                    trial = f"a{sign}{{a}}{{a}}" if sign[0] == "\\" else "{"
                    trials.setdefault(trial, (path, f"{sign} in the formula ${tex[:60]}$."))
            trials.setdefault(tex, (path, f"the formula ${tex[:60]}$. Check its braces."))
    outcomes = pandoc.read(("formula", trial) for trial in trials) if trials else []
    for (path, fault), outcome in zip(trials.values(), outcomes, strict=True):
        if "error" in outcome:
            raise InputError(f"{path}: cannot typeset {fault}")


def _respelt(source: str) -> str:
    def respelt(spelling: str, found: re.Match[str]) -> str:
        return found.expand(spelling) if found[1] else found[0]

    source = source.replace(BRACE, "{")
    for pattern, spelling in _RESPELT:
        source = re.sub(f"(?m){CODE}|{pattern}", partial(respelt, spelling), source)
    return source


def _joined(tree: Any) -> Any:
    """Make one node of each run of words, so that a number and its unit are seen together."""
    if isinstance(tree, dict):
        return {key: _joined(value) for key, value in tree.items()}
    if not isinstance(tree, list):
        return tree
    items: list[Any] = []
    for is_words, group in groupby(tree, _is_words):
        run = [*map(_joined, group)]
        items += [node("Str", "".join(one.get("c", " ") for one in run))] if is_words else run
    return items


def _is_words(item: Any) -> bool:
    return isinstance(item, dict) and item.get("t") in ("Str", "Space", "SoftBreak")


def _clean(one: Node, writer: Writer) -> Node | list[Node] | None:
    kind, content = one["t"], one.get("c")
    match kind, content:
        case "Str", str(words):
            return node(kind, unbroken(re.sub(" +", " ", writer.filled(words))))
        case "RawInline" | "RawBlock", [_, code]:
            raise InputError(
                f"{' '.join(writer.filled(code).split())[:60]} cannot be written in every format. "
                r"Use Markdown, and \\ for a backslash."
            )
        case "Code" | "CodeBlock", [_, code]:
            return node(kind, attributes(), writer.filled(code))
        case "Math", [{"t": "InlineMath"} as style, tex]:
            return node(kind, style, _formula(tex, writer))
        case "Math", [style, tex]:
            return _equation(_formula(tex, writer))
        case "Link", [_, words, [address, title]]:
            address = writer.filled(re.sub("%EE%80%8[01]", lambda m: unquote(m[0]), address))
            if address.startswith("#"):
                pattern = title if title in ("{}", "({})") else ""
                return node(kind, attributes("", "mention"), words, [address, pattern])
            is_web = re.match("https?://|mailto:", address)
            return node(kind, attributes(), words, [web_address(address), ""]) if is_web else words
        case "Image", [[_, _, values], words, [address, _]]:
            width = dict(values).get("width", "")
            kept = {"width": width} if re.fullmatch(r"\d+(\.\d+)?(%|in|cm|mm|pt)", width) else {}
            return node(kind, attributes(**kept), words, [unquote(address), ""])
        case "Header", [level, [label, classes, _], words]:
            kept_classes = {"unnumbered"} & {*classes}
            return node(kind, min(level, 3), attributes(_label(label), *kept_classes), words)
        case "Figure", [[label, _, _], [_, caption], body]:
            return node(kind, attributes(_label(label), "figure"), [None, caption], body)
        case "Table", [[label, _, _], [_, caption], *rest]:
            table = node(kind, attributes(), [None, []], *_without_attributes(rest))
            if not caption and not label:
                return table
            return node("Figure", attributes(_label(label), "table"), [None, caption], [table])
        case "Div", [[label, _, _], [{"t": "Figure", "c": [[_, classes, _], *rest]}]] if label:
            return node("Figure", attributes(_label(label), *classes), *rest)
        case "Span", [[_, classes, _], inner] if "nocase" in classes:
            return node(kind, attributes("", "nocase"), inner)
        case "Div" | "Span", [_, inner]:
            return list(inner)
        case "Para", []:
            return []
    return None


def _without_attributes(parts: Any) -> Any:
    """Empty the attributes of a table's rows and cells."""
    match parts:
        case [str(), list(), list()]:
            return attributes()
        case list():
            return [*map(_without_attributes, parts)]
    return parts


def _label(label: str) -> str:
    if label:
        require_key(label)
    return label


def _formula(tex: str, writer: Writer) -> str:
    """Fill a formula, in which only a number or a lone letter is mathematics."""

    def filled(mark: re.Match[str]) -> str:
        value, before = writer.filled(mark[0]), tex[: mark.start()]
        if re.search(r"\\(text\w*|mbox)\{[^{}]*$", before):
            return value.translate(_IN_TEXT)
        if re.fullmatch(r"([\d .,+−=<>%$()-]|\b[A-Za-z]\b)*", value):
            value = value.translate(_IN_MATHS)
            return f"{{{value}}}" if before.endswith(("^", "_")) else f" {value}"
        return rf" \text{{{value.translate(_IN_TEXT)}}}"

    return " ".join(MARK.sub(filled, tex).split())


def _equation(tex: str) -> Node:
    """Give a display one number, under all of its labels, unless it asks for none."""
    labels = [*map(_label, re.findall(r"\\label\{(.*?)\}", tex))]
    outer = re.fullmatch(rf"\\begin\{{({'|'.join(_DISPLAYS)})(\*?)\}}(.*)\\end\{{\1\2\}}", tex)
    n_silent = len(re.findall(r"\\no(?:number|tag)\b", tex))
    is_numbered = labels or not ((outer and outer[2]) or n_silent > tex.count(r"\\") * bool(outer))
    if outer:
        inner = _DISPLAYS[outer[1]]
        tex = rf"\begin{{{inner}}}{outer[3]}\end{{{inner}}}" if inner else outer[3]
    tex = re.sub(r"\\label\{.*?\}|\\no(number|tag)\b", " ", tex).strip()
    classes = ["equation"] if is_numbered else ["equation", "unnumbered"]
    formula = node("Math", {"t": "DisplayMath"}, tex)
    return node("Span", attributes(" ".join(labels), *classes), [formula])
