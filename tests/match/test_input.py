"""Bad input gets one clear sentence and changes nothing; untidy input works."""

import json

import bpy
import numpy as np
import pytest
from design_loop.pipeline.run import images
from design_loop.pipeline.scene import files
from PIL import Image, ImageCms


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


def rotated(image, path):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Camera maker"
    image.transpose(Image.Transpose.ROTATE_90).save(path, "JPEG", exif=exif, quality=98)


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SAVES = {
    "a JPEG named .png": lambda image, path: image.save(path, "JPEG", quality=98),
    "EXIF rotation": rotated,
    "WebP": lambda image, path: image.save(path, "WEBP", lossless=True),
    "CMYK": lambda image, path: image.convert("CMYK").save(path, "TIFF"),
    "grey": lambda image, path: image.convert("L").save(path, "PNG"),
    "16 bits": lambda image, path: Image.fromarray(np.array(image)[..., 0].astype(np.uint16) * 257).save(
        path, "PNG"
    ),
    "alpha": lambda image, path: image.convert("RGBA").save(path, "PNG"),
    "a profile": lambda image, path: image.save(path, "PNG", icc_profile=SRGB),
    "grey with an RGB profile": lambda image, path: image.convert("L").save(path, "PNG", icc_profile=SRGB),
}


@pytest.mark.parametrize("form", SAVES)
def test_images_as_users_save_them(tmp_path, form):
    clean = Image.linear_gradient("L").resize((64, 32)).convert("RGB")
    SAVES[form](clean, source := tmp_path / "目標 image.PNG")
    images.import_image(source, tmp_path / "target.png")
    with Image.open(tmp_path / "target.png") as imported:
        assert np.abs(np.array(imported, int) - np.array(clean)).max() <= 3
        assert not imported.info
