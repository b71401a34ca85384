import bpy
import design_loop
import pytest
from design_loop.pipeline.asset.parts.corrections import differing
from design_loop.pipeline.asset.parts.templates import template
from design_loop.pipeline.asset.review import parts_file, proxies, review_scene, tags
from design_loop.schemas.assembly import View
from design_loop.schemas.parts import Parts
from PIL import Image

OWNER = "0123456789ab"


class Review:
    """A cabinet whose numbers single precision cannot hold, with one door open and one joint left to infer."""

    def __init__(self, folder):
        self.folder, self.given = folder, template("cabinet", 0.9137)
        self.given.named("left_door").joint.value_in_photo = 61.234567
        self.given.named("right_door").joint = None
        self.given.write(folder / "parts.json")
        Image.new("RGB", (64, 48)).save(folder / "target.png")
        View(name="photo", location=[1, -2, 1], euler_deg=[70, 0, 30]).write(folder / "photo_view.json")

    def open(self):
        review_scene.enter(bpy.context.window, parts_file.open_review(bpy.context.scene, self.folder, OWNER))

    @property
    def scene(self):
        return tags.review_of(OWNER)

    def box(self, name):
        return tags.box_of(self.scene, name)

    def axis(self, name):
        return next((obj for obj in self.scene.objects if obj.get(tags.JOINT) == name), None)

    def fields(self, name):
        return self.box(name).design_loop_part

    def select(self, *objects):
        bpy.ops.object.select_all(action="DESELECT")
        for obj in objects:
            obj.select_set(True)
        bpy.context.view_layer.objects.active = objects[-1]

    def synced(self):
        """What the timer does after each edit."""
        proxies.sync(self.scene)
        bpy.context.view_layer.update()
        return proxies.current(self.scene)[0]

    def approved(self):
        parts_file.save_and_close(self.folder, OWNER)
        return Parts.read(self.folder / "parts.json")

    def typed(self):
        return differing(self.given, self.approved())


@pytest.fixture
def closed(tmp_path):
    bpy.ops.wm.read_homefile(use_empty=True)
    design_loop.register()
    yield Review(tmp_path)
    design_loop.unregister()


@pytest.fixture
def review(closed):
    closed.open()
    return closed
