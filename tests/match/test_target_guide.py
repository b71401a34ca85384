import re

import numpy as np
from design_loop.pipeline.match.evidence.target_guide import write_guide
from PIL import Image, ImageDraw
from support.photos import photo_camera, street


def test_it_gives_the_colours_and_where_the_edges_meet(tmp_path):
    large = Image.new("RGB", (1280, 960), "#c08040")
    point = np.array([2000, 200])
    for y in range(300, 900, 150):
        corners = np.array([[40, y], [40, y + 70]])
        stripe = np.vstack([corners, (corners + 0.4 * (point - corners))[::-1]])
        ImageDraw.Draw(large).polygon(stripe.ravel().tolist(), "#102030")
    guide = write_guide(large.reduce(4), tmp_path)
    found = [float(value) for value in re.search(r"8 edges .* meet at \((\d+), (\d+)\)", guide.text).groups()]
    assert np.allclose(found, point / 4, atol=4)
    assert "c08040 c08040" in guide.text
    assert [(tmp_path / picture.file).is_file() for picture in guide.pictures] == [True] * 5


def test_a_blank_sliver_has_only_colours(tmp_path):
    guide = write_guide(Image.new("RGB", (300, 1), "white"), tmp_path)
    assert "ffffff" in guide.text and "edges" not in guide.text


def test_it_gives_the_camera_as_a_call(tmp_path):
    text = write_guide(street(photo_camera(-12, 25, 0, 24)), tmp_path).text
    call = re.search(r"camera\(\(.*\), pitch=(\S+), yaw=(\S+), roll=(\S+), lens=(\S+)\)`\s+It is sure", text)
    assert np.allclose([float(value) for value in call.groups()], [-12, 25, 0, 24], atol=0.3)
