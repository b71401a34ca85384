import json
import re

import bpy
from design_loop.pipeline.match.evidence.measuring import measure
from PIL import Image
from support.scenes import changes, fingerprint


def images(bench):
    return (Image.open(path).convert("RGB") for path in (bench.target, bench.folder / "shot.png"))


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
    found = measure(bench.scene, *images(bench), bench.folder / "out", for_judge=True)
    assert changes(before) == {}
    worst = next(line for line in found.text.splitlines() if line.startswith("- "))
    assert worst.startswith('- "Ball"')
    box = json.loads(re.search(r"\[.*?]", worst)[0])
    wanted, shown = (bytes.fromhex(color) for color in re.findall(r"#(\w{6})", worst))
    assert 100 < box[0] < 135 < box[2] < 170
    assert wanted[0] > wanted[2]
    assert shown[2] > shown[0]
    difference, crops = (Image.open(bench.folder / "out" / picture.file) for picture in found.pictures[:2])
    assert max(difference.getpixel((135, 50))) > 3 * max(difference.getpixel((5, 95)))
    assert crops.height > crops.width / 4
    assert '"Ball"' in found.pictures[1].caption
    assert [picture.file for picture in found.critic_pictures][-2:] == ["bottom-right.png", "second-view.png"]


def test_works_with_only_a_camera(bench):
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type != "CAMERA"] + [bench.scene.world])
    Image.new("RGB", (2048, 3), "white").save(bench.target)
    Image.new("RGB", (64, 1), "black").save(bench.folder / "shot.png")
    found = measure(bench.scene, *images(bench), bench.folder, for_judge=True)
    assert "Mean squared error 1.0" in found.text
    assert "the background [0, 0, 2048, 3]: 100%" in found.text
