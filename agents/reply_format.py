"""A reply's JSON Schema, reworded for services and for the prompt, and the JSON in a model's answer."""

import itertools
import json
import re
from typing import Any

_DROPPED = {"default", "title", "discriminator", "minLength", "maxLength"}
"""The keywords that strict mode rejects."""
_NOT_PLAIN = {"$defs", "minimum", "maximum"}
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems"}
_LONGEST_BOUNDED_LIST = 64
"""A higher bound breaks llama.cpp's grammar, and so that of Ollama and LM Studio."""
_OBJECTS_TRIED = 200
_LARGEST_SHOWN = 5_000
"""A range that goes beyond this is only a sanity limit, and would clutter the prompt."""


def strict(schema: Any) -> Any:
    """Every property required, with null for "not given", and only keywords that strict mode accepts."""
    if isinstance(schema, list):
        return [strict(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}
    result: dict[str, Any] = {}
    for key, value in schema.items():
        if key in ("properties", "$defs"):
            result[key] = {name: strict(inner) for name, inner in _tag_first(value)}
        elif key == "const":
            result["enum"] = [value]
        elif key in ("minItems", "maxItems") and value > _LONGEST_BOUNDED_LIST:
            continue
        elif key not in _DROPPED:
            result["anyOf" if key == "oneOf" else key] = strict(value)
    for name, inner in result.get("properties", {}).items():
        if name not in schema.get("required", ()) and "const" not in schema["properties"][name]:
            choices = inner.get("anyOf", [inner])
            result["properties"][name] = (
                inner if {"type": "null"} in choices else {"anyOf": [*choices, {"type": "null"}]}
            )
    if "properties" in result:
        result |= {"required": list(result["properties"]), "additionalProperties": False}
    return result


def plain(schema: Any, definitions: dict[str, Any]) -> Any:
    """With references written out and no ranges, since some servers accept neither."""
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return plain(definitions[_type(schema)], definitions)
    return {key: plain(value, definitions) for key, value in schema.items() if key not in _NOT_PLAIN}


def unbounded(schema: Any) -> Any:
    """With no limits on numbers or on the lengths of lists. A reply is still checked against them."""
    if isinstance(schema, list):
        return [unbounded(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    # A field may have a keyword's name, but its value is then a schema.
    kept = {key: value for key, value in schema.items() if key not in _BOUNDS or isinstance(value, dict)}
    return {key: unbounded(value) for key, value in kept.items()}


def count_unions(schema: Any) -> int:
    if isinstance(schema, dict):
        return int("anyOf" in schema) + count_unions(list(schema.values()))
    return sum(map(count_unions, schema)) if isinstance(schema, list) else 0


def unwrapped(text: str) -> str:
    """The JSON object in an answer, without the thoughts, prose or code fence around it."""
    if not text.lstrip().startswith("{"):
        text = text.rpartition("</think>")[2]
    if not -1 < text.find("{") < text.rfind("}"):
        return text
    span = text[text.find("{") : text.rfind("}") + 1]
    # The prose may have braces too. A small object is a piece of a broken reply, whose error should show.
    for start in itertools.islice(re.finditer(r'\{\s*"', span), _OBJECTS_TRIED):
        try:
            end = json.JSONDecoder().raw_decode(span, start.start())[1]
        except (ValueError, RecursionError):
            continue
        if 2 * (end - start.start()) > len(span):
            return span[start.start() : end]
    return span


def _tag_first(fields: dict[str, Any]) -> list[tuple[str, Any]]:
    """Models write fields in the schema's order, and must choose a command before they fill it in."""
    return sorted(fields.items(), key=lambda item: "const" not in item[1])


def describe(types: dict[str, Any]) -> str:
    """One paragraph per type. A field that several types share is explained once."""
    explained: set[tuple[str, str]] = set()
    return "\n".join(_paragraph(name, body, explained) for name, body in types.items())


def _paragraph(name: str, body: dict[str, Any], explained: set[tuple[str, str]]) -> str:
    fields, notes = [], []
    for field, about in _tag_first(body["properties"]):
        optional = field not in body.get("required", ()) and "const" not in about
        default = (
            f" = {_literal(about['default'])}" if optional and about.get("default") not in (None, []) else ""
        )
        label = f"{field}?" if optional else field
        fields.append(f"{label}: {_type(about)}{default}")
        note = " ".join(about.get("description", "").split())
        if note and (field, note) not in explained:
            explained.add((field, note))
            notes.append(f"\n  - {field}: {note}")
    summary = " ".join(body.get("description", "").split())
    return f"- **{name}** `{{{', '.join(fields)}}}` {summary}".rstrip() + "".join(notes)


def _literal(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _type(about: dict[str, Any]) -> str:
    if "$ref" in about:
        return str(about["$ref"].rpartition("/")[2])
    if "const" in about or "enum" in about:
        return "|".join(map(_literal, about.get("enum") or [about["const"]]))
    if choices := about.get("anyOf") or about.get("oneOf"):
        return "|".join(_type(choice) for choice in choices if choice != {"type": "null"})
    if about.get("type") == "array":
        count = about.get("minItems")
        length = f" x{count}" if count and count == about.get("maxItems") else ""
        return f"[{_type(about['items'])}{length}]"
    if "minimum" in about and "maximum" in about and about["maximum"] <= _LARGEST_SHOWN:
        return f"{about['minimum']:g}..{about['maximum']:g}"
    return str(about.get("type", "any"))
