"""What the rules hand to their scripts: the run's settings as plain values, with no secret."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from heatwave_econ.config.analysis import Inference, Report, Selection
from heatwave_econ.config.load import with_defaults
from heatwave_econ.config.locations import without_secrets
from heatwave_econ.config.planted import planted_feature
from heatwave_econ.config.weather import FetchedWeather, SyntheticWeather
from heatwave_econ.core.declarations import OptionalSection
from heatwave_econ.core.model import Model
from heatwave_econ.core.origin import Planted
from heatwave_econ.core.records import Record
from heatwave_econ.core.scope import Scope
from heatwave_econ.core.settings_group import SettingsGroup
from heatwave_econ.sections.registry import SECTIONS, FullSpecification
from heatwave_econ.workflow.raw_files import ROLES
from heatwave_econ.workflow.runs import Run

_ADDRESSES = ("path", "url", *ROLES)
_BYTES_A_ROW = 2000  # A panel's row takes this apart from its features, and again an exposure.


def plain(value: Any, key: str = "") -> Any:
    """Turn settings into what Snakemake can store and show, without passwords and keys.

    >>> plain({"cpi": "https://me:pw@example.org/cpi.csv", "key_file": "key.json"})
    {'cpi': 'https://example.org/cpi.csv'}
    """
    if isinstance(value, BaseModel):
        value = value.model_dump(mode="json")
    if isinstance(value, Mapping):
        return {name: plain(item, name) for name, item in value.items() if name != "key_file"}
    if isinstance(value, list | tuple):
        return [plain(item, key) for item in value]
    return without_secrets(value) if isinstance(value, str) and key in _ADDRESSES else value


def public_source(run: Run) -> dict[str, Any] | None:
    """Describe a download of weather without how it travels, which cannot change what arrives."""
    source = run.dataset.weather
    if not isinstance(source, FetchedWeather):
        return None
    return source.model_dump(mode="json", exclude=set(source.transport))


def fetched_scope(run: Run) -> Scope:
    scope, counties = run.scope, run.dataset.counties
    far = counties.fetched_on_request if counties and not scope.only else ()
    return scope.changed(excluded=[*scope.excluded, *far])


def planted_effect(run: Run) -> Planted | None:
    source = run.dataset.weather
    if not isinstance(source, SyntheticWeather):
        return None
    return Planted(feature=planted_feature(run.main.measures), effect=source.effect)


class Shown(Record):
    """These are the settings that exhibits and the paper show beside the results."""

    spec: FullSpecification  # type: ignore[valid-type]
    report: Report
    label: str | None
    scope: Scope


def shown_in_paper(run: Run) -> Shown:
    report = run.settings.report.changed(stata=False)
    return Shown(spec=run.specification, report=report, label=run.dataset.label, scope=run.scope)


def shown_with(run: Run, section: OptionalSection | None = None) -> Shown:
    """Leave out the title and other sections' settings, so that their edits redraw nothing."""
    shown = shown_in_paper(run)
    others = {s.name: s.settings() for s in SECTIONS.values() if s.settings and s is not section}
    report = shown.report.changed(title="", authors=[])
    return shown.changed(spec=run.specification.changed(**others), report=report)


def shown_in_maps(run: Run) -> Shown:
    """Maps come before any estimate, so no setting of one reaches them."""
    shown = shown_with(run)
    spec = SettingsGroup.changed(
        shown.spec,
        model=with_defaults(Model, {}),
        selection=with_defaults(Selection, {}),
        inference=with_defaults(Inference, {}),
    )
    return shown.changed(spec=spec)


def memory_mb(run: Run, base_mb: int, copies: int) -> int:
    """Estimate a job's memory. Snakemake asks again as it starts, when the regions are known."""
    periods = (run.measures.years.last - run.measures.years.first + 1) * run.measures.time.per_year
    each = _BYTES_A_ROW * (1 + len(run.settings.model.exposures))
    each += 8 * copies * len(run.catalogue.features)
    return (
        base_mb + _rows(Path("results", run.main.name, "regions.parquet")) * periods * each // 10**6
    )


def _rows(table: Path) -> int:
    from pyarrow import ArrowInvalid, parquet

    try:
        return int(parquet.read_metadata(table).num_rows)
    except ArrowInvalid, OSError:
        return 0  # It is yet to be made, or made again.
