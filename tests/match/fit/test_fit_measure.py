import re

import bpy
from design_loop.pipeline.match.fitting import measure
from PIL import Image
from support.scenes import changes, fingerprint


def test_names_the_wrong_object_with_its_box_and_colours(bench):
    bench.size = 200, 100
    bench.aim()
    bench.do(
        {"op": "material", "name": "Ink", "base_color": [0, 0, 0.8]},
        {"op": "assign", "material": "Ink", "objects": ["Ball"]},
    )
    bench.size = 100, 50
    bench.shoot("shot.png")
    before = fingerprint()
    found = measure(bench.scene, bench.target, bench.folder / "shot.png", bench.folder / "out")
    assert changes(before) == {}
    worst = next(line for line in found.text.splitlines() if line.startswith("- "))
    assert worst.startswith('- "Ball"')
    box, wanted, shown = (
        [float(n) for n in part.split(",")] for part in re.findall(r"[(\[](.*?)[)\]]", worst)
    )
    assert 100 < box[0] < 135 < box[2] < 170
    assert wanted[0] > wanted[2]
    assert shown[2] > shown[0]
    difference, crops = (Image.open(bench.folder / "out" / picture.file) for picture in found.pictures)
    assert max(difference.getpixel((135, 50))) > 3 * max(difference.getpixel((5, 95)))
    assert crops.height > crops.width / 4
    assert '"Ball"' in found.pictures[1].caption


def test_works_with_only_a_camera(bench):
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type != "CAMERA"] + [bench.scene.world])
    Image.new("RGB", (2048, 3), "white").save(bench.target)
    Image.new("RGB", (64, 1), "black").save(bench.folder / "shot.png")
    found = measure(bench.scene, bench.target, bench.folder / "shot.png", bench.folder)
    assert "Mean squared error 1.0" in found.text
    assert "the background [0, 0, 2048, 3]: 100%" in found.text
