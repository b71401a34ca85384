"""What a model writes and what strangers send: nothing in it runs, escapes or hangs."""

import codecs
import json
import struct

import bpy
import pytest
from design_loop.pipeline.blender import files, glb
from design_loop.pipeline.blender.asset import delivery
from design_loop.pipeline.blender.render import capture
from design_loop.pipeline.blender.transactions import archive, execution
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.schemas.errors import InputError, LoopError
from design_loop.schemas.parts import Parts
from design_loop.schemas.transactions import Transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.glb import write_glb
from support.scenes import changes, done, fingerprint, send, studio

CUBE = {"op": "primitive", "shape": "cube", "name": "New"}


@pytest.fixture
def scene():
    return studio()


def booby_trap(scene, marker):
    """Each way in which a .blend can run Python."""
    code = f"open({str(marker)!r}, 'w').close()"
    text = bpy.data.texts.new("setup.py")
    text.write(code)
    text.use_module = True
    box = bpy.data.objects["Box"]
    box["script"] = text
    socket = box.active_material.node_tree.nodes["surface"].inputs["Roughness"]
    for curve in (box.driver_add("location", 0), socket.driver_add("default_value")):
        curve.driver.expression = f"{code} or 0"
    styles = scene.view_layers[0].freestyle_settings
    scene.render.use_freestyle, styles.mode, styles.modules.new().script = True, "SCRIPT", text


@pytest.fixture
def trusting():
    """A user who has turned Auto Run Python Scripts on."""
    paths = bpy.context.preferences.filepaths
    yield lambda: setattr(paths, "use_scripts_auto_execute", True)
    paths.use_scripts_auto_execute = False


def test_a_blend_with_scripts_is_opened_and_rendered_without_running_them(scene, tmp_path, trusting):
    booby_trap(scene, marker := tmp_path / "ran")
    files.save_copy(scene, tmp_path / "theirs.blend")
    marker.unlink(missing_ok=True)
    trusting()
    scene = files.open_blend(tmp_path / "theirs.blend")
    done(scene, [CUBE, {"op": "scene.inspect"}])
    capture.render(scene, (16, 16))
    assert not marker.exists()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "theirs.blend"), use_scripts=True)
    assert marker.exists()


def test_a_rig_from_a_strangers_run_brings_no_script_or_path_into_a_trusted_file(scene, tmp_path, trusting):
    booby_trap(scene, marker := tmp_path / "ran")
    capture.render(scene, (16, 16)).save(private := tmp_path / "private.png")
    bpy.data.materials["Clay"].node_tree.nodes.new("ShaderNodeTexImage").image = bpy.data.images.load(
        str(private)
    )
    files.save_copy(scene, tmp_path / "assembled.blend")
    scene = files.empty_scene()
    marker.unlink(missing_ok=True)
    trusting()
    delivery.show(scene, tmp_path / "assembled.blend", "run", 1)
    scene.frame_set(2)
    assert "Box" in scene.objects and not marker.exists()
    assert not bpy.data.texts and not [image for image in bpy.data.images if image.filepath]


@pytest.mark.parametrize("name", ["start.blend", "start.npz", "assembled.blend"])
def test_a_truncated_blend_is_named(scene, tmp_path, name):
    bpy.data.images.new("Painted", 4, 4).pixels[0] = 1
    files.save_mirror(scene, path := (tmp_path / name).with_suffix(".blend"))
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-300])
    with pytest.raises(LoopError, match=name):
        files.open_mirror(path) if name.startswith("start") else archive.append(path)


@pytest.mark.parametrize("name", ["../x", "CON", "//x", 'a"]\\b', "{0}%s", "目標 🙂", "x" * 63])
def test_an_odd_name_is_only_a_name(scene, tmp_path, name):
    before, folder = fingerprint(), tmp_path / "run"
    made = [{"op": "material", "name": name}, CUBE | {"name": name, "material": name}]
    made += [{"op": "array", "object": name, "count": 3}, {"op": "shape_key", "object": "Box", "name": name}]
    done(
        scene,
        [*made, {"op": "modifier", "object": "Box", "type": "BEVEL", "name": name}],
        folder,
        requestId=name,
    )
    width = {"op": "set", "name": "Box", "property": f"modifier.{name}.width", "value": 0.2}
    done(scene, [width, {"op": "delete", "object": name}], folder, requestId="2")
    assert {path.parent for path in tmp_path.rglob("*.*")} == {folder / "journals", folder / "removed"}
    assert execution.rewind(scene, 0, Workspace("run", folder)) == []
    assert changes(before) == {}


@pytest.mark.parametrize("path", ["../outside/x", "{outside}/x", "door/x", "link", "a/../../outside/x"])
def test_no_path_leaves_the_run_folder_even_by_a_link(scene, tmp_path, path):
    (folder := tmp_path / "run").mkdir()
    (outside := tmp_path / "outside").mkdir()
    write_glb(outside / "x.glb")
    (folder / "door").symlink_to(outside)
    for suffix in (".glb", ".png"):
        (folder / f"link{suffix}").symlink_to(outside / f"x{suffix}")
    path = path.format(outside=outside)
    for command in (
        {"op": "import", "name": "A", "file": f"{path}.glb"},
        {"op": "scene.screenshot", "path": f"{path}.png"},
    ):
        assert send(scene, [command], folder).error.code == "bad_path"
    assert [file.name for file in outside.iterdir()] == ["x.glb"]


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"images": [{"uri": "../private.png"}]}, "bad_path"),
        ({"buffers": [{"uri": "other.bin", "byteLength": 36}]}, "bad_path"),
        ({"images": [{"uri": 7}]}, "bad_value"),
        ({"buffers": "none"}, "bad_value"),
        ({"nodes": [{"mesh": 5}]}, "bad_value"),
        ({"nodes": [{"mesh": 0, "children": [1]}, {"children": [0]}]}, "bad_value"),
        ({"bufferViews": [{"buffer": 0, "byteLength": 4}]}, "bad_value"),
        ({"extensionsRequired": ["UNHEARD_of"], "extensionsUsed": ["UNHEARD_of"]}, "bad_value"),
        ({"nodes": [{}]}, "bad_value"),
    ],
)
def test_a_bad_glb_is_named_and_leaves_nothing(scene, tmp_path, fields, code):
    write_glb(tmp_path / "prop.glb", **fields)
    before = archive.all_blocks()
    error = send(scene, [{"op": "import", "name": "A", "file": "prop.glb"}], tmp_path).error
    assert (error.code, "prop.glb" in error.message, archive.all_blocks()) == (code, True, before)


def test_a_truncated_glb_is_refused(tmp_path):
    write_glb(path := tmp_path / "prop.glb")
    assert glb.check_glb(path) == 1
    content = path.read_bytes()
    for damaged in (content[:-4], content[:8], content[:12] + struct.pack("<I", 2**32 - 1) + content[16:]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="not a whole GLB"):
            glb.check_glb(path)


def test_a_prop_brings_only_its_shapes_and_is_converted_once(scene, tmp_path, monkeypatch):
    bpy.data.objects["Ball"].keyframe_insert("location")
    bpy.data.lights["Key"].type = "POINT"
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "prop.glb"), export_cameras=True, export_lights=True)
    before = archive.all_blocks()
    done(scene, [{"op": "import", "name": "A", "file": "prop.glb"}], tmp_path)
    assert {data.id_type for data in archive.all_blocks() - before} == {
        "OBJECT",
        "MESH",
        "MATERIAL",
        "COLLECTION",
    }
    monkeypatch.setattr(glb, "imported", None)
    assert len(done(scene, [{"op": "import", "name": "B", "file": "prop.glb"}], tmp_path).diff.created) == 5


NUMBER = st.sampled_from([0, 0, 1, -1, 1e-30, 1e9, -1e9])
POINT, PAIR = (st.lists(NUMBER, min_size=size, max_size=size) for size in (3, 2))
DEGENERATE = st.one_of(
    st.fixed_dictionaries({"op": st.just(op), **fields})
    for op, fields in {
        "lathe": {"name": st.just("A"), "profile": st.lists(PAIR, min_size=2, max_size=4), "curved": st.booleans()},
        "extrude": {"name": st.just("B"), "outline": st.lists(PAIR, min_size=3, max_size=4), "depth": st.just(1), "curved": st.booleans()},
        "sweep": {"name": st.just("C"), "path": st.lists(POINT, min_size=2, max_size=4), "radius": st.just(1), "closed": st.booleans()},
        "set": {"name": st.sampled_from(["Box", "Floor", "Camera"]), "property": st.sampled_from(["scale", "location"]), "value": POINT},
        "look_at": {"object": st.sampled_from(["Hat", "Camera"]), "at": POINT},
        "place_at_pixel": {"object": st.just("Hat"), "pixel": PAIR, "distance": st.just(1), "width_px": st.just(9)},
        "stand_on": {"object": st.just("Hat"), "on": st.just("Floor")},
        "scatter": {"object": st.just("Hat"), "on": st.just("Floor"), "count": st.just(2)},
        "parent": {"object": st.just("Hat")},
        "shape_key": {"object": st.just("Ball"), "name": st.just("K"), "scale": POINT, "center": POINT},
        "scene.inspect": {},
    }.items()
)  # fmt: skip


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@settings(
    max_examples=30, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(commands=st.lists(DEGENERATE, min_size=4, max_size=10))
def test_degenerate_numbers_get_an_answer_and_leave_no_nan(commands):
    scene = studio()
    for command in commands:
        send(scene, [command])
    values = [n for obj in scene.objects for row in obj.matrix_world for n in row]
    values += [n for mesh in bpy.data.meshes for vertex in mesh.vertices for n in vertex.co]
    assert all(abs(value) < 1e38 for value in values)


PARTS = {"object": "Kühlschrank", "parts": [{"name": "本体", "parent": None, "joint_type": "fixed", "world_size": [1, 1, 1], "world_center": [0, 0, 0.5]}]}  # fmt: skip


@pytest.mark.parametrize(
    ("model", "data"), [(Parts, PARTS), (Transaction, {"commands": [CUBE | {"name": "Würfel"}]})]
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_json_as_editors_save_it(tmp_path, model, data, encoding):
    text = json.dumps(data, indent="\t", ensure_ascii=False).replace("\n", "\r\n") + "\r\n"
    (path := tmp_path / "Datei 1.JSON").write_bytes(text.encode(encoding))
    assert model.read(path) == model.model_validate(data)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            b'{"commands": [{"op": "world"}, {"op": "world", "strenght": 1}]}',
            r"commands\[1\]\.world\.strenght",
        ),
        (b'{"commands": [{"op": "world", "color": [0, 0, Infinity]}]}', r"commands\[0\]\.world\.color\[2\]"),
        (codecs.BOM_UTF8 + b'{\r\n"commands": [],\r\n}', "line [23]"),
        (b"[" * 100_000, "not valid JSON"),
    ],
    ids=["misspelt", "infinite", "comma", "deep"],
)
def test_a_mistake_in_json_names_its_file_and_place(tmp_path, content, words):
    (path := tmp_path / "edit.json").write_bytes(content)
    with pytest.raises(InputError, match=rf"edit\.json.*{words}"):
        Transaction.read(path)
