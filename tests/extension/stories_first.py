"""Runs inside Blender: a new user's first minutes."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import bpy
import numpy as np
from bl_ext.user_default.design_loop.operators.state import preferences
from bl_ext.user_default.design_loop.operators.state.ui_state import ui_state
from bl_ext.user_default.design_loop.panels import progress
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from window import children, click, find, folder, photograph, press, sidebar, until, view, window

KEY = "a-key-for-this-test"


def first_minutes():
    yield from a_camera()
    yield from dropping()
    yield from connecting()
    yield from the_examples()


def a_camera():
    scene, seen = bpy.context.scene, view().spaces.active.region_3d
    bpy.data.objects.remove(scene.camera)
    seen.view_perspective = "PERSP"
    yield from photograph("no-camera")
    corner = seen.perspective_matrix @ Vector((1, 1, 1, 1))
    yield from click("design_loop.camera_from_view")
    yield from until(lambda: seen.view_perspective == "CAMERA", 20)
    bpy.context.view_layer.update()
    across = world_to_camera_view(scene, scene.camera, Vector((1, 1, 1))).x
    assert np.isclose(2 * across - 1, corner.x / corner.w, atol=0.002), (across, corner)


def dropping():
    settings = bpy.context.scene.design_loop
    settings.target = ""
    place = yield from find("design_loop.example")
    yield from photograph("welcome")
    with bpy.context.temp_override(window=window(), area=view(), region=sidebar()):
        # What Blender calls when a file lands. It offers its own uses of an image too, in a menu.
        bpy.ops.wm.drop_import_file("INVOKE_DEFAULT", directory=f"{folder}/", files=[{"name": "target.png"}])
    yield from photograph("dropped")
    yield from press("U", *place)
    assert settings.target == str(folder / "target.png")
    assert not [obj for obj in bpy.data.objects if obj.type == "EMPTY"]


class Models(BaseHTTPRequestHandler):
    def do_GET(self):
        known = self.headers["Authorization"] == f"Bearer {KEY}"
        body = {"data": [{"id": "small"}, {"id": "large"}]} if known else {"error": {"message": "No."}}
        self.send_response(200 if known else 401)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def connecting():
    """The server answers from this story's own timer, so a test that blocked the window would never end."""
    chosen, server = preferences.current(), HTTPServer(("127.0.0.1", 0), Models)
    chosen.base_url, server.timeout = f"http://127.0.0.1:{server.server_port}/v1", 0

    def tested():
        server.handle_request()
        return not ui_state.connection_test.testing

    yield from click("design_loop.connect")
    yield from press("ESC")
    assert chosen.provider == "none"
    yield from click("design_loop.connect")
    yield from photograph("connect")
    yield from press("RET")
    yield from until(tested, 10)
    assert not children()
    yield from photograph("offline")
    yield from click("design_loop.allow_online")
    yield from until(tested, 90)
    assert (
        bpy.app.online_access
        and not ui_state.connection_test.works
        and "refused the API key" in ui_state.connection_test.message
    )
    yield from photograph("refused")
    chosen.api_key, chosen.model = KEY, "large"
    bpy.ops.design_loop.connect()
    yield from until(tested, 90)
    assert (
        ui_state.connection_test.works
        and ui_state.connection_test.models == ["large", "small"]
        and not children()
    )
    yield from photograph("connected")
    bpy.ops.wm.save_userpref()
    content = Path(bpy.utils.user_resource("CONFIG"), "userpref.blend").read_bytes()
    assert chosen.base_url.encode() in content and KEY.encode() not in content
    chosen.provider, chosen.base_url, chosen.model = "none", "", ""
    bpy.context.preferences.system.use_online_access = False
    bpy.ops.wm.save_userpref()  # The other tests share this profile.


def contents():
    kinds = ("scenes", "objects", "meshes", "materials", "lights", "cameras", "worlds", "collections")
    return {kind: getattr(bpy.data, kind).keys() for kind in kinds}


def the_examples():
    own, before = bpy.context.scene.name, contents()
    seen = view().spaces.active.region_3d
    seen.view_perspective, seen.view_camera_zoom = "PERSP", 7
    # As after installing the extension, when Blender has shown a status text before ours was drawn.
    header = bpy.types.STATUSBAR_HT_header
    progress.unregister()
    header._draw_orig = header.draw = header._dyn_ui_initialize()[0]
    progress.register()
    for job in ("match", "asset"):
        bpy.context.scene.design_loop.job, bpy.context.scene.design_loop.target = job, ""
        yield from click("design_loop.example")
        yield from until(lambda: ui_state.state and ui_state.state.target, 90)
        assert bpy.context.scene.name != own and (ui_state.state.job, ui_state.state.provider) == (
            job,
            "none",
        )
        assert len(bpy.data.scenes[own].objects) == len(before["objects"])
        assert progress.draw_status in header._dyn_ui_initialize()
        yield from click("design_loop.cancel", across=0.7)
        yield from click("design_loop.close_example")
        yield from press("RET")
        assert bpy.context.scene.name == own and contents() == before
        assert (seen.view_perspective, seen.view_camera_zoom) == ("PERSP", 7)
    assert not (folder / ".blender-loop").exists()
