"""Give a finished run the results of its optional sections as attributes."""

from typing import Any

from heatwave_econ.sections.registry import SECTIONS
from heatwave_econ.study.load import Study

_SECTION_OF = {stem: section for section in SECTIONS.values() for stem in section.result_classes}


class FullStudy(Study):
    """Each result file of a section is an attribute, as `robustness.json` is `.robustness`."""

    def __getattr__(self, name: str) -> Any:
        if name not in _SECTION_OF:
            # This raises the usual error, or the one that a property of `Study` met.
            return object.__getattribute__(self, name)
        return self.result_of(_SECTION_OF[name], name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(self.has, _SECTION_OF)]
