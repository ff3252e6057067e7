"""Find an author's files in paper/, and check them before there are any results.

Snakemake calls this before the first job, so it imports neither pandas nor Matplotlib.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path, PurePosixPath

import jinja2
from jinja2 import meta, nodes

from heatwave_econ.core.declarations import OptionalSection
from heatwave_econ.core.errors import InputError
from heatwave_econ.report import pandoc
from heatwave_econ.report.exhibits.registry import CHARTS, MAPS, paper_parts
from heatwave_econ.report.manuscript import Links, Target, label_of, labels_in
from heatwave_econ.report.markup import check_formulas, parse
from heatwave_econ.report.prose import LINKS, MARK, Writer, faults_in, read_own, refuse_name
from heatwave_econ.report.references import Library

CONTENTS, BIBLIOGRAPHY = "contents.txt", "references.bib"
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


def check_own_text(
    folder: Path, known: Iterable[OptionalSection], present: Iterable[OptionalSection]
) -> dict[str, Path]:
    """Give the files that a paper with the `present` sections reads, by their names in `folder`.

    An `InputError` names any file that would be passed over, or has a fault that shows already.
    """
    known = list(known)
    found = {path.name: path for path in sorted(folder.glob("[!.]*")) if path.is_file()}
    files = {
        name: inside(path, folder.parent)
        for name, path in found.items()
        if path.suffix == ".md" or name in (CONTENTS, BIBLIOGRAPHY)
    }
    parts = [*dict.fromkeys([*paper_parts(known), *contents(files, known, known)])]
    for name, path in found.items():
        part, dot, suffix = name.lower().partition(".")
        if path.suffix == ".md" and path.stem not in parts:
            with faults_in(path):
                remedy = f"There are: {', '.join(parts)}. List a new one in {CONTENTS}."
                refuse_name(path.stem, parts, "section", remedy)
        is_part = part in parts and dot + suffix in _OTHER_SUFFIXES
        right = f"{part}.md" if is_part else name.lower().removesuffix(".txt")
        right = CONTENTS if right == "contents" else right
        if (is_part or right in (CONTENTS, BIBLIOGRAPHY)) and right not in files:
            raise InputError(f"{path} would not be read. Rename it {right}.")
    unread = {f"{part}.md" for part in {*parts} - {*contents(files, known, present)}}
    files = {name: path for name, path in files.items() if name not in unread}
    return files | _check_texts(folder, files, known) if files else {}


def contents(
    files: Mapping[str, Path], known: Iterable[OptionalSection], present: Iterable[OptionalSection]
) -> list[str]:
    """List the paper's parts in order: as the author's list has them, or else as usual."""
    usual, possible = paper_parts(present), paper_parts(known)
    if CONTENTS not in files:
        return usual
    own = [name.removesuffix(".md") for name in files if name.endswith(".md")]
    listed: list[str] = []
    for number, line in enumerate(read_own(files[CONTENTS]).splitlines(), 1):
        if part := line.partition("#")[0].strip().removesuffix(".md"):
            with faults_in(Path(f"{files[CONTENTS]}, line {number}")):
                if part not in possible and part not in own:
                    refuse_name(part, [*possible, *own], "section")
                if part in listed or part == "headline":
                    raise InputError(f"there is a section {part} already.")
                if not re.fullmatch(r"[\w-]+", part, re.ASCII):
                    raise InputError(f"rename {part}. Keep to a-z, digits, _ and -.")
            listed.append(part)
    if not listed:
        raise InputError(f"{files[CONTENTS]} lists no section. Add them, or delete it.")
    if "references" not in listed:
        listed.append("references")
    return [part for part in listed if part in usual or part not in possible]


def inside(path: Path, study: Path) -> Path:
    """Pass a path on unless a link leads it out of the study."""
    if not path.resolve().is_relative_to(study.resolve()):
        raise InputError(f"{path} links to a file outside the study. Put a copy in its place.")
    return path


def _check_texts(
    folder: Path, files: Mapping[str, Path], sections: list[OptionalSection]
) -> dict[str, Path]:
    """Read each text with all of its branches and a digit for each result, and find its images."""
    writer, library = Writer({}, {}, sections), Library(files.get(BIBLIOGRAPHY))
    paths = {name: path for name, path in files.items() if name.endswith(".md")}
    drafts, branching = {}, {}
    for name, path in paths.items():
        with faults_in(path):
            tree = writer.jinja.parse(source := read_own(path))
            _check_names(tree, writer.jinja, sections)
            drafts[name] = _draft(tree, writer)
        if not all(isinstance(one, nodes.Output) for one in tree.body):
            branching[name] = " ".join(source.split())
    texts = parse(drafts, writer, paths)

    def whole_formulas(name: str) -> list[pandoc.Node]:
        """One that a condition runs through can be checked only once it is filled."""
        found = pandoc.nodes(texts[name], "Math")
        return [one for one in found if name not in branching or one["c"][1] in branching[name]]

    check_formulas({path: whole_formulas(name) for name, path in paths.items()})
    exhibits = [*MAPS, *CHARTS, *(one for section in sections for one in section.exhibits)]
    taken = [*map(label_of, exhibits)]
    parts = [*paper_parts(sections), *(path.stem for path in paths.values())]
    labels = [*taken, *(f"sec:{part}" for part in parts), *labels_in(texts)]
    for part in paper_parts(sections):
        labels += re.findall(r"\{#(\w[\w:.-]*)", _usual_source(writer.jinja, part))
    images: dict[str, Path] = {}
    links = Links({label: Target(label, "", "1") for label in labels}, library, images)
    for name, text in texts.items():
        with faults_in(paths[name]):
            if name == "abstract.md" and {block["t"] for block in text} - {"Header", "Para"}:
                raise InputError("an abstract can hold only paragraphs.")
            for label in dict.fromkeys(labels_in(text)) if name in branching else labels_in(text):
                if label in taken:
                    raise InputError(f"the label {label} is taken. Choose another.")
                taken.append(label)
            for image in (one["c"][2][0] for one in pandoc.nodes(text, "Image")):
                images[image] = _image(folder, image)
            pandoc.changed(text, links.resolved)
    library.cited(links.cited)
    return images


def _image(folder: Path, name: str) -> Path:
    from heatwave_econ.report.typeset import converted

    path, parts = folder / name, PurePosixPath(name.replace("\\", "/")).parts
    if ":" in name or ".." in parts or parts[:1] == ("/",) or not path.is_file():
        shown = MARK.sub("{{ … }}", name)[:80]
        raise InputError(
            f"there is no image {shown} in {folder}/. Put its file there, and name that."
        )
    converted(inside(path, folder.parent), "pdf")
    return path


def _draft(tree: nodes.Template, writer: Writer) -> str:
    # What is set aside for later may be a piece of a formula, which means nothing alone.
    for aside in tree.find_all((nodes.AssignBlock, nodes.Macro)):
        for piece in aside.find_all(nodes.TemplateData):
            piece.data = re.sub(r"[\\$]", " ", piece.data)

    def shown(piece: nodes.Node) -> str:
        match piece:
            case nodes.TemplateData(data=typed):
                return typed
            case nodes.Call(node=nodes.Name(name=name), args=given) if name in LINKS:
                if keys := [key.value for key in given if isinstance(key, nodes.Const)]:
                    return LINKS[name](*keys)
        return writer.marked(1)

    for include in tree.find_all(nodes.Include):
        if isinstance(include.template, nodes.Const) and not include.ignore_missing:
            writer.jinja.get_template(include.template.value)
    pieces = (piece for output in tree.find_all(nodes.Output) for piece in output.nodes)
    return "".join(map(shown, pieces))


def _usual_source(jinja: jinja2.Environment, part: str) -> str:
    assert jinja.loader is not None
    return jinja.loader.get_source(jinja, f"{part}.md")[0]


@cache
def _known_names(*sections: OptionalSection) -> set[str]:
    jinja = Writer({}, {}, sections).jinja
    names = {*_NUMBERS, *_UNITS, *_LISTS, *jinja.globals}
    for section in sections:
        names |= {*section.result_classes, *section.numbers}
    for part in [*paper_parts(sections), "phrases", "closing"]:
        tree = jinja.parse(_usual_source(jinja, part))
        names |= {node.name for node in tree.find_all(nodes.Macro)}
        names |= {node.name for node in tree.find_all(nodes.Name) if part == "phrases"}
        names |= meta.find_undeclared_variables(tree)
    return names


def _check_names(
    tree: nodes.Template, jinja: jinja2.Environment, sections: list[OptionalSection]
) -> None:
    """Refuse unknown filters and names. A name that the text allows to be undefined passes."""
    optional = set()
    for node in tree.find_all((nodes.Filter, nodes.Test)):
        if isinstance(node, nodes.Filter):
            _require(node.name, jinja.filters, "filter", node)
        is_guard = node.name in ("defined", "undefined", "default", "d")
        if is_guard and isinstance(node.node, nodes.Name):
            optional.add(node.node.name)
    unknown = meta.find_undeclared_variables(tree) - {*_NUMBERS} - optional
    # Jinja also counts as undeclared a name that only one branch of a condition sets.
    unknown -= {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}
    for name in tree.find_all(nodes.Name):
        if name.name in unknown:
            _require(name.name, _known_names(*sections), "result", name, listed=_NUMBERS)


def _require(
    name: str, known: Collection[str], what: str, node: nodes.Node, listed: Iterable[str] = ()
) -> None:
    if name not in known:
        try:
            refuse_name(name, list(dict.fromkeys([*listed, *sorted(known)])), what)
        except InputError as error:
            raise jinja2.TemplateAssertionError(str(error), node.lineno) from None
