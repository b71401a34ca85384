import json

import pytest
from PIL import Image
from support.fal import Fal

PARTS = {
    "object": "cupboard",
    "parts": [
        {"name": "body", "description": "the carcass", "parent": None, "world_size": [0.5, 0.4, 0.7], "world_center": [0, 0, 0.35]},
        {"name": "door", "description": "the door", "parent": "body", "joint_type": "revolute", "world_size": [0.5, 0.02, 0.68], "world_center": [0, -0.21, 0.35]},
    ],
}  # fmt: skip


@pytest.fixture
def parts():
    return json.loads(json.dumps(PARTS))


@pytest.fixture
def make(project):
    """Starts an asset run. The photo is blank, so the fit leaves the numbers as the test gives them."""
    Image.new("RGB", (64, 48), "white").save(photo := project.root / "photo.jpg")

    def make(*words, parts=None):
        if parts:
            (project.root / "mine.json").write_text(json.dumps(parts), encoding="utf-8-sig")
            words += ("--parts", project.root / "mine.json")
        return project.cli("asset", photo, "--out", project.root / "export", *words)

    return make


@pytest.fixture
def exported(project):
    def exported(file="export/assembly.json"):
        return {part["name"]: part for part in json.loads((project.root / file).read_text())["parts"]}

    return exported


@pytest.fixture
def fal(tmp_path_factory, monkeypatch):
    with Fal(tmp_path_factory.mktemp("fal")) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server
        server.shutdown()
