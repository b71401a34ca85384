"""What stands behind the sidebar's lists, without a window."""

import bpy
import pytest
from design_loop.pipeline import api, examples
from design_loop.pipeline.blender.transactions import execution
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.pipeline.report.opening import opening
from design_loop.pipeline.runtime import scene_changes, scene_runs
from design_loop.pipeline.runtime.context import RunOptions
from design_loop.pipeline.runtime.control import launch
from design_loop.pipeline.runtime.storage import folder, history
from design_loop.schemas.choices import CHANGE_KINDS
from design_loop.schemas.errors import InputError
from design_loop.schemas.state import Limits, Round, Target
from design_loop.schemas.transactions import Transaction
from PIL import Image
from support import scenes
from support.service import lift


def setting(name, what, value, **more):
    return {"op": "set", "name": name, "property": what, "value": value, **more}


def played(root, *rounds):
    """A run whose rounds are these commands, stored and applied as the loop does it."""
    scene, path = bpy.context.scene, folder.create(root, "scene")
    state = launch.new_state(RunOptions(), Limits(), scene=scene.name, status="done")
    state.target, state.rounds = Target(sha256="0", width=32, height=24), [Round(number=0, mode="start")]
    workspace = Workspace(state.id, path)
    Image.new("RGB", (4, 4)).save(path / "photo.png")
    for number, commands in enumerate(rounds, 1):
        kind = "textures" if commands[0]["op"] == "image_texture" else "build"
        draft = history.named_transaction(
            number, kind, Transaction.model_validate({"commands": commands}).commands
        )
        assert execution.apply(scene, draft, workspace).error is None
        history.store(scene, draft, workspace)
        state.rounds.append(
            Round(number=number, mode="build", parent=number - 1, transactions=[draft.request_id])
        )
    state.write(path / folder.STATE)
    return path, state


def listed(path, state, only=None):
    found = scene_changes.list_changes(bpy.context.scene, path, state, only)
    return {f"{change.main.block.name}: {change.label()}": change for change in found}


def test_each_change_is_reverted_on_its_own_until_none_is_left(tmp_path):
    scene = scenes.studio()
    first = [
        setting("Key", "light.energy", 500),
        setting("Hat", "visible", False),
        setting("Ball", "rotation", [0, 0, 90]),
        setting("Stone", "base_color", [0, 0, 1], kind="material"),
        {"op": "assign", "objects": ["Box"], "material": "Stone"},
        {"op": "primitive", "shape": "cube", "name": "New"},
    ]
    path, state = played(tmp_path, first, [setting("Key", "light.energy", 800), setting("New", "scale", 2)])
    found = listed(path, state)
    assert {name: change.values() for name, change in found.items() if not change.colors()} == {
        "New: Added": "",
        "Key: Power": "300 → 800",
        "Hat: Hidden": "No → Yes",
        "Ball: Rotation": "(0°, 0°, 0°) → (0°, 0°, 90°)",
        "Box: Material": "Clay → Stone",
    }
    assert found["Stone: Base Color"].colors()[1] == [0, 0, 1, 1]
    assert list(listed(path, state, state.rounds[2])) == ["Key: Power", "New: Scale"]
    with pytest.raises(InputError, match="changed since"):
        scene_changes.toggle(scene, path, listed(path, state, state.rounds[1])["Key: Power"])

    for count, change in enumerate(found.values(), 1):
        scene_changes.toggle(scene, path, change)
        assert sum(other.status() == "applied" for other in found.values()) == len(found) - count
    objects = bpy.data.objects
    assert "New" not in objects and objects["Key"].data.energy == 300 and objects["Hat"].visible_get()
    assert [act.text for act in folder.read_state(path).interventions] == list(found)
    scene_changes.toggle(scene, path, found["Hat: Hidden"])
    assert objects["Hat"].hide_render and not objects["Hat"].visible_get()
    objects["Hat"].name = "Cap"
    assert "Cap: Hidden" in listed(path, state)


def test_changes_are_reverted_by_kind_and_settings_come_back(tmp_path):
    scene = scenes.studio()
    first = [
        setting("Key", "light.energy", 500),
        setting("Key", "location", [1, 1, 5]),
        {"op": "set", "kind": "scene", "property": "exposure", "value": 1},
        {"op": "light", "name": "Rim", "type": "POINT", "energy": 9},
        setting("Camera", "camera.lens", 80),
        setting("Ball", "rotation", [0, 0, 90]),
        setting("Box", "scale", 2),
        setting("Hat", "visible", False),
        {"op": "assign", "objects": ["Box"], "material": "Stone"},
        *({"op": "primitive", "shape": "cube", "name": name} for name in ("New", "Sculpted")),
    ]
    path, state = played(tmp_path, first, [{"op": "modifier", "object": "New", "type": "BEVEL"}])
    objects, found = bpy.data.objects, listed(path, state)
    assert {kind: sorted(n for n in found if found[n].kind == kind) for kind in CHANGE_KINDS} == {
        "camera": ["Camera: Focal Length"],
        "lights": ["Key: Location", "Key: Power", "Rim: Added", "Scene: Exposure"],
        "materials": ["Box: Material"],
        "textures": [],
        "placement": ["Ball: Rotation", "Box: Scale"],
        "shapes": ["Hat: Hidden", "New: Added", "Sculpted: Added"],
    }

    def revert(kind, **more):
        return api.revert(api.RevertRequest(run=path, kind=kind, **more), scene)

    assert revert("lights") == [] and "Rim" not in objects and objects["Key"].data.energy == 300
    assert all((change.status() == "applied") == (change.kind != "lights") for change in found.values())
    assert revert("lights", reapply=True) == [] and objects["Key"].data.energy == 500
    objects["Box"].scale.x, objects["Sculpted"].data.vertices[0].co.z = 7, 9
    assert "Box: Scale" in revert("placement")[0] and objects["Box"].scale.x == 7
    assert objects["Ball"].rotation_euler.z == 0
    assert "Sculpted" in revert("shapes")[0] and "Sculpted" in objects and "New" not in objects
    for kind, problem in (("textures", "holds no applied change"), ("weather", "is no kind of change")):
        with pytest.raises(InputError, match=problem):
            revert(kind)
    assert len(folder.read_state(path).interventions) == 3


def test_textures_go_alone_also_from_what_the_run_built_and_after_a_save(tmp_path):
    scenes.studio()
    bpy.data.objects["Box"].data.uv_layers.new(name="UVMap")
    built = [
        {"op": "material", "name": "Paint", "base_color": [0, 1, 0]},
        {"op": "duplicate", "object": "Box", "name": "New"},
        {"op": "assign", "objects": ["New"], "material": "Paint"},
        {"op": "assign", "objects": ["Box"], "material": "Stone"},
    ]
    texture = {"op": "image_texture", "slot": 0, "image": "photo.png", "uv_map": "UVMap"}
    path, _ = played(tmp_path, built, [texture | {"object": name} for name in ("New", "Box")])

    def revert(kind):
        bpy.ops.wm.save_mainfile(filepath=str(tmp_path / "scene.blend"))
        bpy.ops.wm.revert_mainfile()
        assert api.revert(api.RevertRequest(run=path, kind=kind), bpy.context.scene) == []
        return [bpy.data.objects[name].active_material.name for name in ("New", "Box")]

    assert revert("textures") == ["Paint", "Stone"]
    assert revert("materials") == ["Paint", "Clay"]


def test_a_report_opens_with_what_changed(tmp_path):
    scenes.studio()
    commands = [
        setting("Key", "light.energy", 500),
        setting("Key", "location", [1, 1, 5]),
        setting("Ball", "location", [0, 0, 2]),
        setting("Stone", "base_color", [0, 0, 1], kind="material"),
        *({"op": "primitive", "shape": "cube", "name": name} for name in "ABCDEFG"),
    ]
    path, state = played(tmp_path, commands, [setting("A", "location", [0, 0, 1])])
    state.current = 2
    assert opening(path, state).answers == {
        "What changed": [
            "Built A, B, C, D, E and 2 more.",
            "Changed the lighting: Key.",
            "Changed the surface of Stone.",
            "Moved Ball.",
        ],
        "What it took": ["2 rounds in 0.0 s, for free."],
    }


def test_reverting_an_earlier_run_loses_none_of_the_users_values(tmp_path):
    scene = scenes.studio()
    before = scenes.fingerprint()
    (old, _), (new, _) = (played(tmp_path, lift(height)["commands"]) for height in (1, 2))
    (folder.create(tmp_path, "scene") / folder.STATE).write_text("{")
    strangers = folder.create(tmp_path, "other")
    launch.new_state(RunOptions(), Limits(), scene=scene.name).write(strangers / folder.STATE)
    runs = scene_runs.list_runs(scene, [tmp_path], set())
    assert [run.path for run in runs] == [new, old] and scene_runs.later_runs(scene, runs, new) == []
    assert scene_runs.revert_runs(scene, scene_runs.later_runs(scene, runs, old)) == []
    launch.restore(scene, old, 0)
    assert scenes.changes(before) == {}
    launch.restore(scene, new, 1)
    assert bpy.data.objects["Ball"].location.z == 2


def test_an_example_comes_and_goes_beside_things_of_the_same_names():
    scenes.studio()
    bpy.data.objects["Ball"].name, bpy.data.materials["Clay"].name = "Pear", "Plaster"
    before = scenes.fingerprint()
    example = bpy.data.scenes.new("Example")
    examples.build(example, "still_life", "still_life_spoiled")
    assert (
        example.objects["Pear.001"].location.x == pytest.approx(-0.3) and example.camera.name == "Camera.001"
    )
    examples.remove(example)
    assert scenes.changes(before) == {}
