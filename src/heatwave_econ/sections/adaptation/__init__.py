"""Ask whether the effect is smaller in later years, in hotter places, or over decades."""

from heatwave_econ.core.declarations import Exhibit, OptionalSection
from heatwave_econ.sections.adaptation.settings import Adaptation

SECTION = OptionalSection(
    package=__name__,
    result=f"{__name__}.result:AdaptationResult",
    settings=Adaptation,
    weather_tables=("normals",),
    works_without_days=True,
    shows=(Exhibit("figure", "adaptation"), Exhibit("table", "adaptation", always=True)),
    in_introduction="looks for signs of adaptation.",
)
