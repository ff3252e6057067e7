"""Read settings: config.yaml's defaults, the user's file, then overrides. Faults get one line."""

import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from heatwave_econ.config.settings import Dataset, Settings
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.settings_group import SettingsGroup
from heatwave_econ.core.time import Time
from heatwave_econ.installation import DEFAULT_CONFIG

MAX_CONFIG_BYTES = 1_000_000
SAMPLE_FILES = {
    "income": "CAINC1__ALL_AREAS.csv",
    "outcome": "income_by_period.csv",
    "cpi": "CPIAUCSL.csv",
    "counties": "counties.zip",
    "population": "tract_centres.csv",
    "covariates": "covariates.csv",
    "channel": "invented_crop.csv",
}

_ALTERNATIVES = {
    "income": "outcome",
    "outcome": "income",
    "counties": "regions",
    "regions": "counties",
}
PATH_OR_MAPPING = (*_ALTERNATIVES, "channel", "covariates", "warming")

Mapped = dict[str, Any]


def layered(own_file: Path, overrides: Mapping[str, Any]) -> Mapped:
    """Lay the user's file, if there is one, over the defaults, and the overrides over both."""
    own = read_yaml(own_file) if own_file.is_file() else {}
    # A file that lists variants lists all of them: one deleted there must not come back.
    base = {**defaults(), "robustness": {}} if "robustness" in own else defaults()
    return merged(merged(base, own), overrides)


def parse_settings(
    config: Mapping[str, Any], where: str = "", schema: type[Settings] = Settings
) -> Settings:
    """Check a whole configuration. The schema `FullSettings` allows the sections' keys too."""
    config = deepcopy(dict(config))
    fallbacks = config.pop("dataset_defaults", None) or {}
    _check_fallbacks(fallbacks, ["weather", *PATH_OR_MAPPING], "dataset_defaults")
    _check_fallbacks(fallbacks.get("weather", {}), _weather_sources(), "dataset_defaults.weather")
    if isinstance(config.get("datasets"), dict):
        config["datasets"] = {
            name: _completed(name, entry, fallbacks, config.get("time"))
            for name, entry in config["datasets"].items()
        }
        _leave_room_for_table(config)
    return parse(schema, config, where)


def parse[GroupType: SettingsGroup](
    section: type[GroupType], values: Any, where: str = ""
) -> GroupType:
    try:
        return section.model_validate(values)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing; the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(_explain(fault, section, where)) from None


def with_defaults[GroupType: SettingsGroup](
    section: type[GroupType], changes: Mapping[str, Any]
) -> GroupType:
    """Parse one section of config.yaml, such as `Heatwaves`, with some values changed."""
    name = section.__name__.lower().removesuffix("settings")
    return parse(section, {**defaults().get(name, {}), **changes}, name)


def sections_from(keywords: Mapping[str, Any], *sections: type[SettingsGroup]) -> tuple[Any, ...]:
    """Give each section's defaults, changed by those of a function's keywords that it has."""
    known = [key for section in sections for key in section.model_fields]
    for key in keywords.keys() - set(known):
        raise InputError(f"{key}: no such setting. {_hint(key, known)}")
    return tuple(
        with_defaults(section, {k: v for k, v in keywords.items() if k in section.model_fields})
        for section in sections
    )


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Mapped:
    """Mappings merge at every depth, unless a weather `source` changes; all else is replaced."""
    same_source = changes.get("source", base.get("source")) == base.get("source")
    result = dict(base) if same_source else {}
    if isinstance(weather := base.get("weather"), Mapping) and "source" in weather:
        # A dataset has one of each pair.
        for given in _ALTERNATIVES.keys() & {key for key, value in changes.items() if value}:
            result.pop(_ALTERNATIVES[given], None)
    for key, value in changes.items():
        old = result.get(key)
        if key in PATH_OR_MAPPING and isinstance(old, str | list) and isinstance(value, Mapping):
            old = {"path": old}
        both = isinstance(value, Mapping) and isinstance(old, Mapping)
        if key == "weights" and both and "path" in value:
            old = None  # What was said of one raster does not hold for another.
        result[key] = merged(old, value) if both and old is not None else value
    return result


@cache
def defaults() -> Mapped:
    return read_yaml(DEFAULT_CONFIG)


def read_yaml(path: Path) -> Mapped:
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise InputError(f"{path} is over {MAX_CONFIG_BYTES:,} bytes: too large to be settings.")
    try:
        values = yaml.load(path.read_bytes(), _StrictLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{path}, line {line}: {error.problem}. Write `key: value`, indented with spaces."
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not Unicode text. Save it as UTF-8.") from None
    if not isinstance(values, dict | None):
        raise InputError(f"{path} must hold `key: value` lines, as `dataset: sample` is.")
    return values or {}


class _StrictLoader(yaml.CSafeLoader):
    """YAML keeps the last of two equal keys silently, which would hide an edit."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"{key.value} is set twice; keep one"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


# Dates stay text, so that an impossible one is reported with its key.
_StrictLoader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def _as_written(loader: _StrictLoader, node: yaml.ScalarNode) -> Any:
    """Keep as text a code that YAML 1.1 would misread: 017 as 15, NO as false, or 1:30 as 90.

    A setting that is a number or a switch still converts such text.
    """
    if node.value.lower() in ("true", "false"):
        return loader.construct_yaml_bool(node)
    return int(node.value) if re.fullmatch(r"[-+]?(0|[1-9]\d*)", node.value) else node.value


_StrictLoader.add_constructor("tag:yaml.org,2002:int", _as_written)
_StrictLoader.add_constructor("tag:yaml.org,2002:bool", _as_written)


def _check_fallbacks(given: Any, known: list[str], where: str) -> None:
    """Refuse an entry of `dataset_defaults` that no dataset would take."""
    if not isinstance(given, dict):
        raise InputError(f"{where} must hold `key: value` lines, not {given!r}.")
    for key, value in given.items():
        if key not in known:
            raise InputError(f"{where}.{key}: no such setting. {_hint(str(key), known)}")
        if not isinstance(value, dict):
            raise InputError(f"{where}.{key} must hold `key: value` lines, not {value!r}.")


def _leave_room_for_table(config: Mapped) -> None:
    """Let a study of ready features set one end of its years, however far from the usual other.

    The other end only stands in, until a job has read the table's own.
    """
    try:
        is_ready = config["datasets"][config["dataset"]]["weather"]["features"]
        (end, year), *others = ((k, int(v)) for k, v in config["years"].items() if v != "auto")
    except AttributeError, KeyError, TypeError, ValueError:
        return  # Any fault is reported when the settings are parsed.
    if is_ready and not others and not config.get("compare"):
        config["years"] |= {"last": year + 19} if end == "first" else {"first": year - 19}


def _completed(name: str, entry: Any, fallbacks: Mapped, time: Any) -> Any:
    """Expand a dataset's short forms and fill in `dataset_defaults`."""
    if not isinstance(entry, dict) or not isinstance(entry.get("weather"), dict):
        return entry
    source = str(entry["weather"].get("source"))
    weather = {**fallbacks.get("weather", {}).get(source, {}), **entry["weather"]}
    if source == "package":  # The packages of earlier releases say this.
        weather["source"] = "features"
    if source == "synthetic":
        entry = merged({**_sample_files(name, entry, time), "weather": weather}, entry)
    entry = {**entry, "weather": weather}
    for key in PATH_OR_MAPPING:
        given = entry.get(key)
        if isinstance(given, str | list):
            given = {"path": given}
        if isinstance(given, dict):
            entry[key] = {**fallbacks.get(key, {}), **given}
    return entry


def _sample_files(name: str, entry: Mapped, time: Any) -> Mapped:
    """Name the sample's files. BEA's layout is yearly, so shorter rows take a plain table."""
    files: Mapped = {role: f"data/{name}/raw/{file}" for role, file in SAMPLE_FILES.items()}
    path = files.pop("outcome")
    if time in (Time.QUARTER, Time.MONTH) and not (entry.get("income") or entry.get("outcome")):
        del files["income"]
        words = {"name": "personal income per capita", "unit": "dollars", "per_person": True}
        files["outcome"] = {"path": path, "deflate": True, **words}
    return files


def _explain(fault: ErrorDetails, section: type[SettingsGroup], where: str) -> str:
    parts = [part for part in fault["loc"] if isinstance(part, str) and "[" not in part]
    parts, known = _located(parts, section)
    key = ".".join(filter(None, [where, *parts]))
    if fault["type"] == "extra_forbidden":
        return f"{key}: no such setting. {_hint(parts[-1], known)}"
    if fault["type"] == "missing":
        return f"{key} is missing. Add it."
    if fault["type"] == "value_error":
        return f"{key}: {fault['ctx']['error']}.".removeprefix(": ")
    if fault["type"] == "model_type" and fault["input"] is None:
        return f"{key} is empty. Indent its settings under it, or delete the line."
    if fault["type"].startswith("date_"):
        return f"{key}: write a date as 2019-06-21, not {fault['input']!r}."
    if parts and parts[-1].endswith("penalty"):
        return f"{key}: use auto or a number above 0, not {fault['input']!r}."
    given = "" if isinstance(fault["input"], dict | list) else f", not {fault['input']!r}"
    return f"{key}: {fault['msg'][0].lower()}{fault['msg'][1:]}{given}."


def _located(parts: list[str], section: type[SettingsGroup]) -> tuple[list[str], list[str]]:
    """Give a fault's keys without pydantic's union tags, and the last key's siblings."""
    keys, sections = [], [section]
    for part in parts[:-1]:
        if tagged := [s for s in sections if len(sections) > 1 and part in _tags(s)]:
            sections = tagged
            continue
        keys.append(part)
        if part in sections[0].model_fields:  # Any other part is a user's own name.
            sections = _sections_in(sections[0].model_fields[part].annotation) or sections
    return [*keys, *parts[-1:]], list(sections[0].model_fields)


def _weather_sources() -> list[str]:
    kinds = _sections_in(Dataset.model_fields["weather"].annotation)
    return [name for kind in kinds for name in get_args(kind.model_fields["source"].annotation)]


def _sections_in(annotation: Any) -> list[type[SettingsGroup]]:
    if isinstance(annotation, type) and issubclass(annotation, SettingsGroup):
        return [annotation]
    return [section for part in get_args(annotation) for section in _sections_in(part)]


def _tags(section: type[SettingsGroup]) -> list[Any]:
    return [tag for field in section.model_fields.values() for tag in get_args(field.annotation)]


def _hint(key: str, known: Iterable[str]) -> str:
    close = get_close_matches(key.lower(), list(known), n=1)
    return f"Did you mean {close[0]}?" if close else f"There are: {', '.join(known)}."
