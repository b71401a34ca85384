"""An image that is open in Blender becomes a file that a run can read."""

import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender.render import capture
from design_loop.pipeline.runtime.storage.open_images import as_file
from design_loop.schemas.errors import InputError
from PIL import Image
from support import scenes


def pixels(path):
    return np.array(Image.open(path).convert("RGB"), int)


def test_an_open_image_is_used_as_blender_shows_it_and_stays_as_it_is(tmp_path):
    scene, file, copies = scenes.studio(), tmp_path / "my photo.png", tmp_path / "copies"
    drawn = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    Image.fromarray(drawn).save(file)
    image = bpy.data.images.load(str(file))
    assert as_file(image, scene, copies) == str(file)
    image.pack()
    file.unlink()
    assert (pixels(as_file(image, scene, copies)) == drawn).all()
    image.pixels[:3], drawn[-1, 0] = (1, 0, 0), (255, 0, 0)
    assert (pixels(as_file(image, scene, copies)) == drawn).all() and image.is_dirty

    rendered = np.array(capture.render(scene, (32, 24)), int)
    scene.render.image_settings.file_format = "OPEN_EXR"
    assert np.abs(pixels(as_file(bpy.data.images["Render Result"], scene, copies)) - rendered).max() <= 2
    assert scene.render.image_settings.file_format == "OPEN_EXR"


def test_an_image_whose_file_is_missing_is_named(tmp_path):
    image = bpy.data.images.new("Lost", 4, 4)
    image.source, image.filepath = "FILE", str(tmp_path / "lost.png")
    with pytest.raises(InputError, match='"Lost" is empty'):
        as_file(image, bpy.context.scene, tmp_path)
