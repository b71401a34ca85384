"""Regenerates schemas/json and docs/formats.md from the models, and docs/modeling-reference.md."""

import json
from pathlib import Path

from design_loop.agents.reply_format import describe
from design_loop.pipeline.modeling.programs import reference
from design_loop.schemas import published

ROOT = Path(__file__).resolve().parents[1]
HEAD = """# File formats

Generated from the models by `python tools/dev.py schemas`. A field marked `?` may be null or left out.
Each format has an exact [JSON Schema](../schemas/json), and `design-loop validate FILE.json` names any wrong
field. A type is described under the first format that uses it.
"""
# The formats that users write or read, and the page that explains each.
DESCRIBED = {
    "transaction": "What `design-loop apply` takes. See [scene commands](scene-commands.md).",
    "parts": "`parts.json`. See [parts](parts.md).",
    "spec": "`spec.json`. See [checks](checks.md).",
    "checks": "`checks.json` is a list of these.",
    "assembly": "`assembly.json`, in an export.",
    "state": "`state.json`. See [the run folder](command-line.md#the-run-folder).",
}


def generated() -> dict[Path, str]:
    files = {published.FOLDER / name: text for name, text in published.generated().items()}
    sections, seen = [HEAD], set()
    for name, words in DESCRIBED.items():
        schema = json.loads(files[published.FOLDER / f"{name}.schema.json"])
        types = {schema["title"]: schema} if "properties" in schema else {}
        types = {
            title: body for title, body in (types | schema.get("$defs", {})).items() if title not in seen
        }
        seen |= set(types)
        sections.append(f"## {name.capitalize()}\n\n{words}\n\n{describe(types)}\n")
    files[ROOT / "docs" / "formats.md"] = "\n".join(sections).replace("<", "&lt;")
    return files | {ROOT / "docs" / "modeling-reference.md": reference.manual_page()}


if __name__ == "__main__":
    for stale in published.FOLDER.glob("*.json"):
        stale.unlink()
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8", newline="\n")
