"""JSON Schemas of the files that people edit, for an editor's completion. The tool checks more."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from validation.judging.test_types import BY_PHASE, TEST_TYPES
from validation.ledger.policy import Policy
from validation.schema.change_rules import ChangeRules
from validation.schema.fields import OneOrMore
from validation.schema.system import Requirements, System
from validation.selection.study import Study
from validation.suite.protocol_file import Header
from validation.suite.schemas import schema_of

FOLDER = ".schemas"  # in a workspace
_MODELS: dict[str, type[BaseModel]] = {
    "system": System,
    "requirements": Requirements,
    "change-rules": ChangeRules,
    "policy": Policy,
    "study": Study,
}


class _AsWritten(GenerateJsonSchema):
    """Allows the short forms that the tool's reader expands."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        """To an editor 12.10 is a number; the tool reads it as text."""
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        full = self.generate_inner(schema["schema"])
        if schema["function"]["function"] is OneOrMore.func:
            return {"anyOf": [full, full.get("items", {})]}
        return {"anyOf": [full, {"type": ["string", "number"]}]}

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        json_schema = super().model_schema(schema)
        if "anyOf" in json_schema:  # unknown keys are the full form's concern
            json_schema["anyOf"][0]["additionalProperties"] = json_schema.pop("additionalProperties", False)
        return json_schema


def _protocol() -> JsonSchemaValue:
    models: list[type[BaseModel]] = [Header, *(schema_of(kind) for kind in TEST_TYPES.values())]
    references, shared = models_json_schema([(m, "validation") for m in models], schema_generator=_AsWritten)
    refs = {name: references[schema_of(kind), "validation"] for name, kind in TEST_TYPES.items()}

    def having(key: str, value: str) -> JsonSchemaValue:
        return {"properties": {key: {"const": value}}, "required": [key]}

    def tests(each: JsonSchemaValue) -> JsonSchemaValue:
        return {"properties": {"tests": {"items": each}}}

    typed = [{"if": having("type", name), "then": ref} for name, ref in refs.items()]
    usual = [
        {
            "if": having("kind", family),
            "then": tests({"if": {"required": ["type"]}, "else": refs[own[0].name]}),
        }
        for family, own in BY_PHASE.items()
    ]
    named = tests({"properties": {"type": {"enum": [*TEST_TYPES]}}, "allOf": typed})
    return shared | {"allOf": [references[Header, "validation"], named, *usual]}


def _file(name: str) -> str:
    return f"{name}-yaml.schema.json"


def schemas() -> dict[str, bytes]:
    """By file name, in the dialect that editors know best."""
    by_name = {name: model.model_json_schema(schema_generator=_AsWritten) for name, model in _MODELS.items()}
    dialect = {"$schema": "http://json-schema.org/draft-07/schema#"}
    return {
        _file(name): json.dumps(dialect | schema).encode() + b"\n"
        for name, schema in (by_name | {"protocol": _protocol()}).items()
    }


def with_schemas(files: Mapping[str, str]) -> dict[str, str]:
    """A workspace's YAML files, each with a first line that names its schema, and those schemas."""

    def pointer(path: str) -> str:
        folder, slash, _ = path.partition("/")
        name = _file("protocol" if slash else folder.removesuffix(".yaml"))
        return f"# yaml-language-server: $schema={'../' if slash else ''}{FOLDER}/{name}\n"

    own = {f"{FOLDER}/{name}": data.decode() for name, data in schemas().items()}
    return {path: pointer(path) + text for path, text in files.items()} | own
