"""Try other ways to select a feature, debias its effect, and find where it is largest."""

from heatwave_econ.config.settings import Specification
from heatwave_econ.core.declarations import Exhibit, OptionalSection
from heatwave_econ.sections.methods.settings import Methods


def _refuses(settings: Specification) -> str | None:
    if settings.model.family != "linear":
        return "needs `model.family: linear`, since every method in it is one of least squares"
    return None


SECTION = OptionalSection(
    package=__name__,
    result=f"{__name__}.result:SelectorResults",
    other_results={"effects.json": f"{__name__}.result:OtherEffects"},
    settings=Methods,
    weather_tables=("normals",),
    refuses=_refuses,
    optional_dataset_files=("covariates",),
    extras={"methods": ("econml", "causallearn")},
    shows=(
        Exhibit("table", "methods", always=True),
        Exhibit("figure", "methods"),
        Exhibit("figure", "markov_blanket"),
        Exhibit("table", "debiased_effects"),
        Exhibit("figure", "who_is_hurt"),
        Exhibit("table", "climate_regions"),
    ),
    part_name="second_opinions",
    before="departures",
)
