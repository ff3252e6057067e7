"""Check an author's own parts of the paper."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from heatwave_econ.core.declarations import OptionalSection
from heatwave_econ.core.errors import InputError
from heatwave_econ.report.exhibits.registry import paper_parts
from heatwave_econ.report.prose import refuse_name


def require_known_parts(own_text: Mapping[str, Path], sections: Iterable[OptionalSection]) -> None:
    parts = paper_parts(sections)
    for name, path in own_text.items():
        if name not in parts:
            try:
                refuse_name(name, parts, "section")
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
