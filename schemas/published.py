"""The file formats that we publish as JSON Schemas, and checking a file against them."""

import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from .assembly import Assembly, Layout, RenderViews
from .base import explain, read_json
from .calls import Outcome, Request
from .checks import Check, Digest
from .critique import Critique
from .errors import InputError
from .parts import Parts
from .rating import Rating
from .replies import Analysis, Build, EditReply
from .spec import Spec
from .state import State
from .transactions import Reply, Transaction
from .verdicts import Inspection, Verdict

FOLDER = Path(__file__).parent / "json"
# Each format, and the key that tells its files from those of the formats after it.
FORMATS: dict[str, tuple[Any, str]] = {
    "state": (State, "id"),
    "build": (Build, "plan"),
    "edit_reply": (EditReply, "say"),
    "transaction": (Transaction, "commands"),
    "reply": (Reply, "sceneRevision"),
    "verdict": (Verdict, "composition"),
    "inspection": (Inspection, "gaps"),
    "request": (Request, "role"),
    "outcome": (Outcome, "status"),
    "assembly": (Assembly, "base"),
    "layout": (Layout, "kept"),
    "critique": (Critique, "score"),
    "analysis": (Analysis, "forecast"),
    "parts": (Parts, "parts"),
    "render_views": (RenderViews, "views"),
    "digest": (Digest, "meshes"),
    "rating": (Rating, "sitting"),
    "spec": (Spec, "assertions"),
    "checks": (list[Check], ""),
}


def generated() -> dict[str, str]:
    """Each schema file's name and text."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    schemas = {name: dialect | TypeAdapter(kind).json_schema() for name, (kind, _) in FORMATS.items()}
    return {f"{name}.schema.json": json.dumps(schema, indent=1) + "\n" for name, schema in schemas.items()}


def _format_of(data: Any) -> str | None:
    if isinstance(data, list):
        return "checks"  # The only format that is not an object.
    if isinstance(data, dict):
        return next((name for name, (_, key) in FORMATS.items() if key in data), None)
    return None


def validate(path: Path) -> str:
    """The name of the file's format, if the file is valid."""
    import jsonschema

    data = read_json(path)
    name = _format_of(data)
    if name is None:
        raise InputError(f"{path.name} is none of our formats ({', '.join(FORMATS)}).")
    adapter = TypeAdapter(FORMATS[name][0])
    try:
        # The models word their errors best, and know the rules that span several fields.
        plain = adapter.dump_python(adapter.validate_python(data), mode="json", exclude_unset=True)
        jsonschema.validate(plain, read_json(FOLDER / f"{name}.schema.json"))
    except ValidationError as error:
        raise InputError(f"{path.name}: {explain(error)}.") from None
    except jsonschema.ValidationError as error:
        raise InputError(f"{path.name}: {error.json_path}: {error.message[:200]}.") from None
    return name
