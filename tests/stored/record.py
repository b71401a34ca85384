"""Records the archive of runs that `test_released_runs.py` opens. An archive is never made again.

Run it with the release's own package installed, and that release's `tests` on PYTHONPATH:

    python tests/stored/record.py tests/stored/runs-of-COMMIT.tar.xz

Every input is made here or in `support`, and every reply is scripted.
"""

import json
import os
import sys
import tarfile
import tempfile
import traceback
from pathlib import Path

from PIL import Image
from support.jobs import respond
from support.project import Project
from support.service import Service, http_error

STOPS = [{"position": 0, "color": [0, 0, 0]}, {"position": 1, "color": [1, 1, 1]}]
# Commands with nested models, and with most of their fields left at the defaults.
ORNAMENT = [
    {"op": "material", "name": "Glaze", "nodes": [{"id": "ramp", "type": "ShaderNodeValToRGB", "ramp": STOPS}], "links": [{"source": "ramp.Color", "to": "surface.Base Color"}]},
    {"op": "primitive", "name": "Block", "shape": "cube", "size": [0.1, 0.1, 0.1], "location": [0, -1, 0.05], "material": "Glaze"},
    {"op": "modifier", "object": "Block", "type": "BEVEL", "settings": [{"name": "width", "value": 0.01}]},
]  # fmt: skip
BADGE = {"make": {"op": "primitive", "name": "badge", "shape": "cube", "size": [0.05, 0.004, 0.02], "location": [0, -0.011, 0.2]}, "solid": False}  # fmt: skip
LITTER = ("*.log", "report.html", "reply.schema.json", "calls/*/*.png", "match_*/**/crops.png")
"""Large files that no later step reads."""


def answer(role, prompt):
    reply = respond(role, prompt)
    if role == "builder" and "marker two" not in prompt:
        reply["commands"] += ORNAMENT
    return reply


def answer_mail(folder):
    folder = Path(folder)
    role = json.loads((folder / "request.json").read_text())["role"]
    (folder / "reply.json").write_text(json.dumps(answer(role, (folder / "prompt.md").read_text("utf-8"))))


def photo(project):
    Image.new("RGB", (64, 48), "white").save(project.root / "cupboard.png")
    return project.root / "cupboard.png"


def match_finished(project, service, online):
    service.respond = lambda role, prompt: answer(role, prompt) | ({"fit": True} if role == "builder" and "marker two" in prompt else {})  # fmt: skip
    assert project.match("--tier", "pro", "--note", "plain", "--yes", *online)["status"] == "done"


def match_at_mailbox(project, service, online):
    """It waits for its second build."""
    ending = project.match("--tier", "pro", "--note", "plain", "--provider", "mailbox")
    for _ in range(3):
        answer_mail(ending["request"])
        ending = project.cli("resume")
    assert ending["request"].endswith("004-builder")


def asset_at_parts(project, service, online):
    project.scene.unlink()
    assert project.cli("asset", photo(project), "--out", project.root / "export", *online)["exit_reason"] == "plan"  # fmt: skip
    assert project.cli("approve", *online)["exit_reason"] == "parts"


def asset_at_layout(project, service, online):
    """The user has edited its parts."""
    asset_at_parts(project, service, online)
    parts = json.loads((project.run / "parts.json").read_text())
    parts["parts"][1]["shape"] = {"pieces": [BADGE]}
    (project.run / "parts.json").write_text(json.dumps(parts))
    assert project.cli("approve", *online)["exit_reason"] == "layout"


def batch(project, service, online):
    """Its asset is exported, and its match stopped at a refused call."""
    table = project.root / "table.csv"
    table.write_text(f"name,photo,scene,target\ncupboard,{photo(project).name},,\nstudio,,scene.blend,target.png\n")  # fmt: skip
    service.respond = lambda role, prompt: http_error(400) if "marker two" in prompt else answer(role, prompt)
    options = ["--out", project.root / "out", "--tier", "pro", "--note", "plain", "--jobs", 1, "--yes"]
    ending = project.cli("batch", table, *options, *online)
    assert [item["status"] for item in ending["items"]] == ["done", "failed"]


def anonymous(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def record(archive):
    with tempfile.TemporaryDirectory(prefix="design-loop-") as root, Service() as service:
        for scenario in (match_finished, match_at_mailbox, asset_at_parts, asset_at_layout, batch):
            (folder := Path(root, scenario.__name__)).mkdir()
            service.respond = answer
            scenario(Project(folder), service, ["--provider", "openai", "--base-url", service.url])
        for pattern in LITTER:
            for path in list(Path(root).rglob(pattern)):
                path.unlink()
        with tarfile.open(archive, "x:xz", preset=9) as tar:
            for folder in sorted(Path(root).iterdir()):
                tar.add(folder, folder.name, filter=anonymous)


if __name__ == "__main__":
    # The bpy module can hang while it shuts down.
    try:
        record(sys.argv[1])
    except Exception:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
