"""Find an author's own parts of the paper, and check them before there are any results.

Snakemake calls this before the first job, so it imports neither pandas nor Matplotlib.
"""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import jinja2
from jinja2 import meta, nodes

from heatwave_econ.core.declarations import OptionalSection
from heatwave_econ.core.errors import InputError
from heatwave_econ.report.document import Span
from heatwave_econ.report.exhibits.registry import CHARTS, MAPS, paper_parts
from heatwave_econ.report.prose import Writer, faults_in, read_own, refuse_name
from heatwave_econ.report.references import works

_NUMBERS = (
    *("effect", "effect_size", "interval", "size_interval", "interval_low", "interval_high"),
    *("p", "p_is", "t", "critical_t", "level", "confidence"),
    *("detectable", "remaining", "remaining_interval", "n_plausible"),
    *("coefficient", "std_error", "entry_penalty", "selection_share", "placebo_share"),
    *("n_obs", "n_regions", "n_years", "first_year", "last_year", "peak_year"),
    *("n_features", "n_searched", "n_definitions"),
    *(
        f"{case}_{amount}"
        for case in ("one_more", "usual", "peak", "excess")
        for amount in (
            *("weather", "percent", "mean", "total"),
            *("percent_interval", "mean_interval", "total_interval"),
        )
    ),
)
"""Authors can quote these live numbers, besides every name that a usual text uses."""
_UNITS = ("effect_unit", "amount_unit")
_LISTS = ("figures", "tables", "sections")
_OTHER_SUFFIXES = (".txt", ".md.txt", ".markdown", ".qmd", ".rmd", ".md")


def check_own_text(folder: Path, sections: Iterable[OptionalSection]) -> dict[str, Path]:
    """Return the author's files in `folder` by the part of the paper that each replaces.

    An `InputError` names any file that is no part, or has a fault that shows without results.
    """
    sections = list(sections)
    files = sorted(path for path in folder.glob("[!.]*") if path.is_file())
    own_text = {path.stem: path for path in files if path.suffix == ".md"}
    require_known_parts(own_text, sections)
    for path in files:
        part, dot, suffix = path.name.lower().partition(".")
        if (
            part in paper_parts(sections)
            and part not in own_text
            and dot + suffix in _OTHER_SUFFIXES
        ):
            raise InputError(f"{path} would not be read. Rename it {part}.md.")
    if own_text:
        writer = Writer({}, {}, sections)
        names, targets = _known_names(writer.jinja, sections), _known_targets(sections)
        for path in own_text.values():
            source = read_own(path)
            with faults_in(path):
                tree = writer.jinja.parse(source)
                _check_names(tree, writer.jinja, names)
                _check_targets(tree, writer.jinja, targets)
                _check_markdown(tree, writer)
    return own_text


def require_known_parts(own_text: Mapping[str, Path], sections: Iterable[OptionalSection]) -> None:
    parts = paper_parts(sections)
    for name, path in own_text.items():
        if name not in parts:
            with faults_in(path):
                refuse_name(name, parts, "section")


def _known_names(jinja: jinja2.Environment, sections: list[OptionalSection]) -> set[str]:
    names = {*_NUMBERS, *_UNITS, *_LISTS, *jinja.globals}
    for section in sections:
        names |= {*section.result_classes, *section.numbers}
    assert jinja.loader is not None
    for part in [*paper_parts(sections), "phrases", "closing"]:
        tree = jinja.parse(jinja.loader.get_source(jinja, f"{part}.md")[0])
        names |= {node.name for node in tree.find_all(nodes.Macro)}
        names |= {node.name for node in tree.find_all(nodes.Name) if part == "phrases"}
        names |= meta.find_undeclared_variables(tree)
    return names


def _known_targets(sections: list[OptionalSection]) -> dict[str, tuple[str, list[str]]]:
    """Map each function that makes a link to what it links to, and to the names that it takes."""
    exhibits = [*MAPS, *CHARTS, *(one for section in sections for one in section.exhibits)]
    return {
        "figure": ("figure", [one.name for one in exhibits if one.kind == "figure"]),
        "table": ("table", [one.name for one in exhibits if one.kind == "table"]),
        "section": ("section", paper_parts(sections)),
        "cite": ("reference", list(works())),
        "citep": ("reference", list(works())),
    }


def _check_names(tree: nodes.Template, jinja: jinja2.Environment, known: set[str]) -> None:
    """Refuse unknown filters and names. A name that the text allows to be undefined passes."""
    optional = set()
    for node in tree.find_all((nodes.Filter, nodes.Test)):
        if isinstance(node, nodes.Filter):
            _require(node.name, jinja.filters, "filter", node)
        is_guard = node.name in ("defined", "undefined", "default", "d")
        if is_guard and isinstance(node.node, nodes.Name):
            optional.add(node.node.name)
    unknown = meta.find_undeclared_variables(tree) - known - optional
    # Jinja also counts as undeclared a name that only one branch of a condition sets.
    unknown -= {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}
    for name in tree.find_all(nodes.Name):
        if name.name in unknown:
            _require(name.name, known, "result", name, listed=_NUMBERS)


def _check_targets(
    tree: nodes.Template, jinja: jinja2.Environment, targets: Mapping[str, tuple[str, list[str]]]
) -> None:
    for call in tree.find_all(nodes.Call):
        if isinstance(call.node, nodes.Name) and call.node.name in targets:
            what, known = targets[call.node.name]
            for argument in call.args:
                if isinstance(argument, nodes.Const):
                    _require(argument.value, known, what, call)
    for include in tree.find_all(nodes.Include):
        if isinstance(include.template, nodes.Const) and not include.ignore_missing:
            jinja.get_template(include.template.value)


def _check_markdown(tree: nodes.Template, writer: Writer) -> None:
    """Read a text with a digit for each result, unless the results decide what it holds."""
    if all(isinstance(node, nodes.Output) for node in tree.body):
        pieces = (piece for node in tree.body for piece in node.iter_child_nodes())
        digit = writer.mark([Span("1")])
        writer.blocks(
            "".join(p.data if isinstance(p, nodes.TemplateData) else digit for p in pieces)
        )


def _require(
    name: str, known: Collection[str], what: str, node: nodes.Node, listed: Iterable[str] = ()
) -> None:
    if name not in known:
        try:
            refuse_name(name, list(dict.fromkeys([*listed, *sorted(known)])), what)
        except InputError as error:
            raise jinja2.TemplateAssertionError(str(error), node.lineno) from None
