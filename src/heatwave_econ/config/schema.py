"""Describe config.yaml as a JSON Schema, from which editors complete and check it.

The settings' classes hold a whole configuration, with the defaults filled in. A user's file holds
any part of one, and may use short forms, so the schema is looser than they are.
"""

import ast
import inspect
from itertools import pairwise
from typing import Any

from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from heatwave_econ.config.load import PATH_OR_MAPPING, defaults
from heatwave_econ.config.settings import VARIABLE, Settings
from heatwave_econ.core.settings_group import SettingsGroup

Schema = dict[str, Any]
_NULL = {"type": "null"}


def json_schema(settings: type[Settings]) -> Schema:
    """Give every key's description, the values that it takes, and its default."""
    schema = settings.model_json_schema(schema_generator=_AsWritten)
    keys, groups = schema["properties"], schema["$defs"]
    dataset = groups["Dataset"]["properties"]

    variant = _mapping({key: keys[key] for key in VARIABLE})
    keys["robustness"]["additionalProperties"] = {"anyOf": [{"$ref": "#/$defs/Variant"}, _NULL]}
    dataset["settings"] = {
        "$ref": "#/$defs/Variant",
        "description": dataset["settings"]["description"],
    }
    groups["Variant"] = variant

    by_source = dataset["weather"].pop("discriminator")["mapping"]
    fallbacks = {key: dataset[key]["anyOf"][0] for key in PATH_OR_MAPPING}
    fallbacks["weather"] = _mapping({source: {"$ref": ref} for source, ref in by_source.items()})
    keys["dataset_defaults"] = {
        "description": "A dataset gets these settings unless it has its own.",
        **_mapping(fallbacks),
    }
    for key in PATH_OR_MAPPING:
        path = group_of(dataset[key], groups)["properties"]["path"]
        dataset[key]["anyOf"].append({k: v for k, v in path.items() if k != "description"})
    for entries in (keys["seasons"], keys["indices"]):
        entries["additionalProperties"] = {"anyOf": [entries["additionalProperties"], _NULL]}
    _set_defaults(schema, defaults(), groups)
    return {"$schema": _AsWritten.schema_dialect, **schema, "title": "heatwave-econ's settings"}


def group_of(schema: Schema, groups: Schema) -> Schema:
    """Give the group of settings that a key holds, or else the key's own schema."""
    reference = schema.get("anyOf", [schema])[0].get("$ref")
    return groups[reference.rpartition("/")[2]] if reference else schema


def _mapping(keys: Schema) -> Schema:
    return {"type": "object", "properties": keys, "additionalProperties": False}


def _set_defaults(schema: Schema, values: dict[str, Any], groups: Schema) -> None:
    for key, value in values.items():
        group = group_of(schema["properties"][key], groups)
        if "properties" in group:
            _set_defaults(group, value, groups)
        elif key not in ("datasets", "robustness"):
            schema["properties"][key]["default"] = value


class _AsWritten(GenerateJsonSchema):
    """No key is required, one value stands for a list of it, and a number for its text."""

    def field_is_required(self, field: Any, total: bool) -> bool:
        return False

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: Schema, parent_key: str | None = None) -> Schema:
        return value

    def str_schema(self, schema: core_schema.StringSchema) -> Schema:
        return {**super().str_schema(schema), "type": ["string", "number"]}

    def list_schema(self, schema: core_schema.ListSchema) -> Schema:
        listed = super().list_schema(schema)
        return {"anyOf": [listed, listed["items"]]}

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> Schema:
        """A file that overrides another may leave out the key that tells the choices apart."""
        union = super().tagged_union_schema(schema)
        return {"anyOf": union.pop("oneOf"), **union}

    def model_schema(self, schema: core_schema.ModelSchema) -> Schema:
        group = super().model_schema(schema)
        for key, description in _docstrings(schema["cls"]).items():
            if key in group["properties"]:
                group["properties"][key].setdefault("description", description)
        del group["title"]
        group.pop("description", None)
        return group


def _docstrings(group: type) -> dict[str, str]:
    """Read the fields' docstrings. Pydantic could, but only as each job imports the classes."""
    found = {}
    for base in reversed(group.__mro__):
        if issubclass(base, SettingsGroup) and "__firstlineno__" in vars(base):  # It has a source.
            (definition,) = ast.parse(inspect.getsource(base)).body
            assert isinstance(definition, ast.ClassDef)
            for pair in pairwise(definition.body):
                match pair:
                    case ast.AnnAssign(ast.Name(key)), ast.Expr(ast.Constant(str(text))):
                        found[key] = " ".join(text.split())
    return found
