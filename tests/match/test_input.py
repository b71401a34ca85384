"""Bad input gets one clear sentence and changes nothing; untidy input works."""

import json

import bpy
import pytest
from design_loop.pipeline.blender import files
from PIL import ExifTags, Image


def refused(project, words, *arguments):
    before = {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}
    result = project.cli(*arguments)
    message = result.get("message") or result["error"]["message"]
    assert result["code"] == 2 and words in message and "\n" not in message
    assert {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()} == before
    assert not (project.root / ".blender-loop").exists()


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: path.unlink(), "does not exist"),
        (lambda path: path.write_text("hello"), "is not a PNG"),
        (lambda path: path.write_bytes(path.read_bytes()[:300]), "truncated"),
        (lambda path: (path.unlink(), path.mkdir()), "Cannot read the image"),
        (lambda path: Image.new("RGB", (900, 2)).save(path), "too narrow"),
    ],
)
def test_a_bad_target(project, spoil, words):
    spoil(project.target)
    refused(project, words, "match", project.scene, "--target", project.target, "--out", project.out)


def test_bad_scenes_and_options(project):
    rest = ["--target", project.target, "--out", project.out]
    refused(project, "does not exist", "match", project.root / "other.blend", *rest)
    refused(project, "not a .blend file", "match", project.target, *rest)
    refused(project, "building one needs a model", "match", *rest)
    refused(project, "needs a model", "match", project.scene, "--prompt", "a room", "--out", project.out)
    refused(
        project,
        "never saves over",
        "match",
        project.scene,
        "--target",
        project.target,
        "--out",
        project.scene,
    )
    refused(project, "max_rounds", "match", project.scene, *rest, "--max-rounds", 0)
    refused(project, 'no object named "Sofa"', "match", project.scene, *rest, "--lock", "Sofa")
    refused(project, "no API key", "match", project.scene, *rest, "--provider", "openai")
    refused(project, "required", "match", project.scene)
    refused(project, "There is no run", "resume")
    scene = files.open_blend(project.scene)
    bpy.data.objects.remove(scene.camera)
    files.save_copy(scene, project.root / "blind.blend")
    refused(project, "has no camera", "match", project.root / "blind.blend", *rest)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"commands": [', "not valid JSON"),
        ('{"commands": [{"op": "exec", "code": "1"}]}', "commands[0]"),
        ('{"commands": [{"op": "light", "name": "A", "type": "SUN", "energy": NaN}]}', "energy"),
        ('{"commands": [{"op": "world"}, {"op": "delete", "object": "Sofa"}]}', '"Sofa"'),
        ('{"expectedSceneRevision": 99, "commands": []}', "not 99"),
    ],
)
def test_an_invalid_transaction(project, text, words):
    (path := project.root / "edit.json").write_text(text)
    refused(project, words, "apply", project.scene, path, "--out", project.out)


def test_apply_repeats_nothing(project):
    lift = {"op": "set", "name": "Ball", "property": "location", "value": [0, 0, 1], "mode": "add"}
    (path := project.root / "edit.json").write_text(json.dumps({"requestId": "a", "commands": [lift]}))
    first = project.cli("apply", project.scene, path, "--out", project.root / "first.blend")
    assert first["diff"]["changed"][0]["to"] == [0.7, 0, 1.5]
    assert project.cli("apply", project.root / "first.blend", path, "--out", project.out) == first
    assert project.height_of_ball() == 1.5
    assert project.cli("validate", path)["format"] == "transaction"


def test_a_newer_format_is_named(project):
    (path := project.root / "state.json").write_text('{"id": "a", "format": 99, "unheard_of": 1}')
    assert "newer Design Loop" in project.cli("validate", path)["message"]


def test_a_scene_from_nothing_renders_the_upright_targets_frame(project):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (64, 48)).save(sideways := project.root / "sideways.jpg", exif=exif)
    refused(project, "needs a model", "match", "--target", sideways, "--out", project.out)
    render = bpy.context.scene.render
    assert (render.resolution_x, render.resolution_y) == (1440, 1920)
