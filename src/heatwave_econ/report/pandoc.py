"""Run pandoc, and build and walk the tree in which it holds a document."""

import json
import os
import subprocess
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from heatwave_econ.core.errors import InputError
from heatwave_econ.report.exhibits.registry import TEMPLATES

type Node = dict[str, Any]
"""A node is in pandoc's JSON, with its type under `t` and its content under `c`."""

_MAX_SECONDS = 120
_SMALL_HEAP = ("+RTS", "-H4m", "-A4m", "-RTS")  # Its usual heap takes longer to fill than a paper.
_API_VERSION = [1, 23]


def read(sources: Iterable[tuple[str, str]]) -> list[Node]:
    """Parse each `(format, text)` by itself, in one process. A fault gives `{"error": …}`."""
    return json.loads(_run(["lua", str(TEMPLATES / "read.lua")], list(sources)))


def write(meta: Node, blocks: list[Node], to: str, *options: str) -> bytes:
    """Convert a document. Pandoc can read only those files that the options name."""
    document = {"pandoc-api-version": _API_VERSION, "meta": meta, "blocks": blocks}
    plainly = ["--sandbox", "--wrap=none", "--eol=lf", "--syntax-highlighting=none"]
    return _run([*plainly, "--from=json", f"--to={to}", "--output=-", *options], document)


def _run(arguments: list[str], given: object) -> bytes:
    # The package's own lookup would prefer any other pandoc that is installed.
    package = find_spec("pypandoc")
    assert package is not None and package.origin is not None
    try:
        done = subprocess.run(
            [Path(package.origin).parent / "files" / "pandoc", *_SMALL_HEAP, *arguments],
            input=json.dumps(given).encode(),
            capture_output=True,
            timeout=_MAX_SECONDS,
            env=os.environ | {"SOURCE_DATE_EPOCH": "946684800"},  # The same text, the same bytes.
        )
    except subprocess.TimeoutExpired:
        raise InputError("pandoc did not finish. Look for unclosed brackets in paper/.") from None
    if done.returncode:
        raise RuntimeError(f"pandoc failed: {done.stderr.decode(errors='replace')}")
    return done.stdout


def node(kind: str, *content: Any) -> Node:
    return {"t": kind, "c": content[0] if len(content) == 1 else [*content]}


def attributes(label: str = "", *classes: str, **values: str) -> list[Any]:
    return [label, [*classes], [[*pair] for pair in values.items()]]


def text(words: str) -> list[Node]:
    """Make inline nodes that hold no markup, whatever the words are, but for their line breaks."""
    lines = (part for line in words.split("\n") for part in (node("LineBreak"), node("Str", line)))
    return [*lines][1:] if words else []


def changed(tree: Any, change: Callable[[Node], Node | list[Node] | None]) -> Any:
    """Copy a tree, from its leaves up, with each node replaced unless `change` returns None."""
    if isinstance(tree, dict):
        copy = {key: changed(value, change) for key, value in tree.items()}
        return copy if "t" not in copy or (new := change(copy)) is None else new
    if not isinstance(tree, list):
        return tree
    items: list[Any] = []
    for item in tree:
        new = changed(item, change)
        items += new if isinstance(item, dict) and isinstance(new, list) else [new]
    return items


def nodes(tree: Any, *kinds: str) -> Iterator[Node]:
    """List the nodes of these kinds in the order in which they are read."""
    if isinstance(tree, dict) and tree.get("t") in kinds:
        yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from nodes(child, *kinds)


def plain_text(tree: Any) -> str:
    found = nodes(tree, "Str", "Space", "SoftBreak", "LineBreak")
    return "".join(one["c"] if one["t"] == "Str" else " " for one in found).replace("\u00a0", " ")
