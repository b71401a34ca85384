"""Details in the photo land where they belong on the asset, and nothing else does."""

import io

import numpy as np
import pytest
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.export.meshes import texture_file, write_meshes
from design_loop.pipeline.asset.photo_fit.details import find_details
from design_loop.pipeline.asset.photo_fit.texture_projection import project_photo
from design_loop.pipeline.vision.imaging import blur
from design_loop.schemas.parts import Shape
from PIL import Image
from snapshots import LABEL, VIEW, cupboard, snapshot


@pytest.fixture(scope="module")
def asset():
    parts = cupboard(20, 25)
    parts.root.shape = Shape(color="#cdbea0")
    return build_asset(parts)


def textured(asset):
    return [
        (name, visual)
        for name, link in asset.links.items()
        for visual in link.visuals
        if visual.material.texture
    ]


def test_a_label_lands_on_its_spot_and_is_exported(asset, tmp_path):
    result = project_photo(asset, VIEW, snapshot(asset.parts, tmp_path / "photo.png", label=True))
    [(name, visual)] = textured(result)
    assert name == "body" and textured(asset) == []
    texture = Image.open(io.BytesIO(visual.material.texture))
    known = np.c_[visual.points[visual.triangles].reshape(-1, 3)[:, 1:], np.ones(visual.triangles.size)]
    mapping = np.linalg.lstsq(known, visual.uvs.reshape(-1, 2), rcond=None)[0]

    def color_at(y, z):
        u, v = [y, z, 1] @ mapping
        return texture.getpixel((int(u * texture.width), int((1 - v) * texture.height)))

    for spot in ((0.045, 0.435), (0.155, 0.565)):
        assert color_at(*spot) == pytest.approx(LABEL, abs=15)
    for spot in ((0.015, 0.5), (0.185, 0.5), (0.1, 0.405), (0.1, 0.595), (-0.1, 0.1)):
        assert color_at(*spot) == pytest.approx((0xCD, 0xBE, 0xA0), abs=2)
    write_meshes(result, tmp_path)
    assert (
        tmp_path / texture_file(result.materials[visual.material], visual.material.texture)
    ).read_bytes() == visual.material.texture


def test_bare_faces_get_no_texture_whatever_is_behind_them(asset, tmp_path):
    assert (
        textured(project_photo(asset, VIEW, snapshot(asset.parts, tmp_path / "photo.png", clutter=True)))
        == []
    )


def test_shadows_and_handles_are_not_details():
    rows, columns = np.mgrid[:200, :160]
    shadow = 0.35 * np.exp(-((rows - 150) ** 2 + (columns - 50) ** 2) / 500)
    face = np.repeat((0.8 - rows / 1000 - shadow)[..., None], 3, -1)
    face[30:60, 25:85] = face[50:150, 125:135] = 0.1
    everywhere = np.ones((200, 160), bool)
    mask = find_details(face, everywhere, ~everywhere, has_handle=True).mask
    assert [round(mask[spot]) for spot in ((45, 55), (150, 50), (100, 130))] == [1, 0, 0]


def test_backdrop_at_the_edge_of_a_face_is_not_trim():
    face, everywhere = np.full((200, 160, 3), 0.5), np.ones((200, 160), bool)
    face[:, :16] = face[80:110, 60:100] = 1
    face[:150, :16] = 0.25  # the body, behind the door
    face = blur(face.astype(np.float32), 1)
    for backdrop, expected in ((np.zeros(3), [1, 1]), (np.ones(3), [0, 1])):
        mask = find_details(face, everywhere, ~everywhere, has_handle=True, backdrop=backdrop).mask
        assert [round(mask[spot]) for spot in ((180, 8), (95, 80))] == expected
