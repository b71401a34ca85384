"""Going back and forth between rounds after the user has renamed, replaced or worked on things."""

from unittest import mock

import bpy
import pytest
from design_loop.pipeline.blender import files, keys
from design_loop.pipeline.blender.transactions import archive, execution, revisions
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.pipeline.blender.transactions.guard import pin_scope
from design_loop.pipeline.runtime.storage import history
from design_loop.schemas.commands import Set
from design_loop.schemas.errors import LoopError
from design_loop.schemas.scope import Scope
from design_loop.schemas.transactions import Transaction
from support.scenes import changes, fingerprint, send

LIFT = {"op": "set", "name": "Box", "property": "location", "value": [0, 0, 1], "mode": "add"}
ROUGH = {"op": "set", "kind": "material", "name": "Clay", "property": "roughness", "value": 1}
DIM = {"op": "set", "name": "Key", "property": "light.energy", "value": 10}
CUBE = {"op": "primitive", "shape": "cube", "name": "New"}


class Rounds:
    def __init__(self, folder):
        self.workspace, self.chain = Workspace("run", folder), []

    def play(self, *commands):
        transaction = history.named_transaction(
            len(self.chain) + 1, "build", Transaction(commands=commands).commands
        )
        assert not execution.apply(bpy.context.scene, transaction, self.workspace).error
        history.store(bpy.context.scene, transaction, self.workspace)
        self.chain.append(transaction.request_id)

    def restore(self, number):
        return history.checkout(bpy.context.scene, self.chain[:number], self.workspace)

    def restart(self):
        bpy.ops.wm.save_as_mainfile(filepath=str(self.workspace.folder / "saved.blend"))
        files.open_blend(self.workspace.folder / "saved.blend")


@pytest.fixture
def rounds(scene, tmp_path):
    return Rounds(tmp_path)


def heights(*names):
    return [bpy.data.objects[name].location.z for name in names]


def test_restoring_follows_renames_across_a_restart(rounds):
    exposure = {"op": "set", "kind": "scene", "property": "exposure", "value": 1}
    rounds.play(LIFT, ROUGH, DIM, exposure, {"op": "world"}, CUBE | {"parent": "Box"})
    rounds.play({"op": "delete", "object": "New"})
    data = bpy.data
    for block in (
        data.objects["Box"],
        data.materials["Clay"],
        data.lights["Key"],
        data.worlds[0],
        data.scenes[0],
    ):
        block.name = f"旧 {block.name}"
    rounds.restart()
    latest = fingerprint()
    assert rounds.restore(1) == []
    assert data.objects["New"].parent.name == "旧 Box" and "Box" not in data.objects
    assert rounds.restore(0) == []
    roughness = data.materials["旧 Clay"].node_tree.nodes["surface"].inputs["Roughness"].default_value
    assert (heights("旧 Box"), roughness, data.objects["Key"].data.energy) == ([0.5], 0.5, 300)
    assert (bpy.context.scene.view_settings.exposure, bpy.context.scene.world.name[0]) == (0, "旧")
    assert rounds.restore(2) == []
    assert [key for key in changes(latest) if "World" not in key and "world" not in key] == []


def test_swapped_names_and_duplicates_do_not_mislead(rounds):
    rounds.play(LIFT)
    objects = bpy.data.objects
    objects["Box"].name, objects["Ball"].name = "Crate", "Box"
    bpy.context.scene.collection.objects.link(twin := objects["Crate"].copy())
    twin.name = "Bin"
    rounds.play(LIFT | {"value": [0, 0, 5]})
    rounds.restart()
    for number, wanted in ((0, [0.5, 0.5, 1.5]), (1, [1.5, 0.5, 1.5]), (2, [1.5, 5.5, 1.5])):
        assert rounds.restore(number) == []
        assert heights("Crate", "Box", "Bin") == wanted


def test_a_replay_leaves_alone_what_has_taken_a_name_of_the_runs(rounds):
    rounds.play(CUBE, LIFT | {"name": "New"}, LIFT)
    rounds.restore(0)
    bpy.data.objects["Ball"].name = "New"
    assert "already in use" in rounds.restore(1)[0]
    assert heights("New", "Box") == [0.5, 1.5]


def test_what_cannot_be_put_back_is_named(rounds):
    rounds.play(LIFT | {"name": "Ball"}, ROUGH, DIM)
    bpy.data.objects.remove(bpy.data.objects["Ball"])
    bpy.data.materials["Clay"].node_tree.nodes["surface"].name = "Mine"
    nodes, ball = rounds.restore(0)
    assert '"Clay"' in nodes and '"Ball" has been deleted' in ball
    assert bpy.data.objects["Key"].data.energy == 300
    assert 'no object named "Ball"' in rounds.restore(1)[0]
    assert bpy.data.objects["Key"].data.energy == 10


@pytest.mark.parametrize(
    "work",
    [
        lambda obj: setattr(obj.data.vertices[0], "co", (0, 0, 9)),
        lambda obj: obj.data.uv_layers.new(),
        lambda obj: obj.keyframe_insert("location"),
        lambda obj: obj.modifiers.new("Mine", "SOLIDIFY"),
    ],
)
def test_a_new_object_that_the_user_has_worked_on_outlasts_a_revert(rounds, work):
    rounds.play({"op": "material", "name": "Paint"}, CUBE | {"material": "Paint"}, CUBE | {"name": "Moved"})
    work(bpy.data.objects["New"])
    bpy.data.objects["Moved"].location.x = 3
    assert rounds.restore(0) == ['"New" stays, because you have worked on it.']
    assert bpy.context.scene.objects["New"].active_material.name == "Paint"
    assert "Moved" not in bpy.data.objects


def test_a_new_material_that_the_user_has_wired_up_is_kept_though_nothing_shows_it(rounds):
    rounds.play(
        {"op": "material", "name": "Paint"}, {"op": "assign", "material": "Paint", "objects": ["Box"]}
    )
    bpy.data.materials["Paint"].node_tree.nodes.new("ShaderNodeTexNoise")
    assert '"Paint" stays' in rounds.restore(0)[0]
    rounds.restart()
    assert (bpy.data.objects["Box"].active_material.name, "Paint" in bpy.data.materials) == ("Clay", True)


def test_a_value_that_the_user_has_keyed_since_stays(rounds):
    rounds.play(LIFT)
    bpy.data.objects["Box"].keyframe_insert("location")
    rounds.restore(0)
    assert heights("Box") == [1.5]


def test_a_rename_counts_as_an_edit_and_changes_neither_scope_nor_locks(scene):
    scope = {"objects": ["Ball", "Key"], "locked": ["Key"]}
    pin_scope(scene, Scope(**scope), "run")
    revision, objects = revisions.current(scene), bpy.data.objects
    objects["Ball"].name, objects["Key"].name, objects["Floor"].name = "Orb", "Lamp", "Ball"
    assert {"Orb", "Lamp"} <= revisions.edited_since(scene, revision)
    replies = [send(scene, [LIFT | {"name": name}], scope=scope) for name in ("Orb", "Lamp", "Ball")]
    assert [reply.error and reply.error.code for reply in replies] == [None, "locked", "out_of_scope"]


def test_excluding_a_collection_counts_as_an_edit(scene):
    revision = revisions.current(scene)
    bpy.context.view_layer.layer_collection.children["Props"].exclude = True
    assert revisions.edited_since(scene, revision)


@pytest.mark.parametrize(
    ("pattern", "number"),
    [("journals/*", 0), ("removed/*", 1), ("rounds/3/*[0-9a-f].json", 3), ("rounds/3/*.names.json", 3)],
)
def test_a_damaged_file_is_named_before_anything_changes(rounds, tmp_path, pattern, number):
    for command in (CUBE, {"op": "delete", "object": "New"}, DIM):
        rounds.play(command)
    rounds.restore(2)
    before = fingerprint()
    for path in tmp_path.glob(pattern):
        content = path.read_bytes()
        path.write_bytes(content.replace(b"10.0", b"11.0") if b'"value"' in content else content[:-9])
    with pytest.raises(LoopError, match=pattern.partition("/")[0]):
        rounds.restore(number)
    assert changes(before) == {}


@pytest.mark.parametrize("blocked", ["journals", "removed"])
def test_a_transaction_that_cannot_be_recorded_is_rolled_back(rounds, tmp_path, blocked):
    assert not send(bpy.context.scene, [CUBE]).error
    (tmp_path / blocked).write_text("")
    before = fingerprint()
    with pytest.raises((LoopError, OSError)):
        rounds.play(LIFT, {"op": "delete", "object": "New"})
    assert changes(before) == {}


def test_fifty_rounds_leave_no_orphans_and_only_a_list_of_names_in_the_file(rounds, tmp_path):
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "prop.glb"))
    before = archive.all_blocks()
    for number in range(50):
        prop = {"op": "import", "name": "Prop", "file": "prop.glb"}
        rounds.play(
            *[{"op": "delete", "object": name} for name in ("New", "Sign", "Prop") if number],
            {"op": "material", "name": "Paint", "roughness": number / 50},
            {"op": "material", "name": "Clay", "roughness": number / 50},
            {"op": "world", "strength": number},
            CUBE | {"material": "Paint"},
            {"op": "modifier", "object": "New", "type": "DISPLACE", "settings": [{"name": "noise_scale", "value": 1}]},
            {"op": "modifier", "object": "Box", "type": "DISPLACE", "settings": [{"name": "noise_scale", "value": 1}]},
            {"op": "geometry_nodes", "object": "Ball", "name": "Nodes"},
            {"op": "text", "name": "Sign", "body": "Open"},
            prop if number % 10 == 0 else CUBE | {"name": "Prop"},
        )  # fmt: skip
        if number == 1:
            count = len(archive.all_blocks())
    assert len(archive.all_blocks()) == count
    assert [data for data in archive.all_blocks() - before if not data.users] == []
    assert len(str(bpy.context.scene[keys.LEDGER].to_dict())) < 50 * 50
    assert rounds.restore(0) == []
    assert {data.id_type for data in archive.all_blocks() - before} <= {"FONT"}  # Blender's own, never saved.


def test_a_transaction_is_refused_if_it_was_edited_but_not_if_its_command_gained_a_field(rounds, tmp_path):
    rounds.play({"op": "set", "name": "Box", "property": "location", "value": [0, 0, 7]})
    rounds.restore(0)
    [path] = tmp_path.glob("rounds/1/*[0-9a-f].json")
    stored = path.read_text()
    path.write_text(stored.replace("7.0", "8.0"))
    with pytest.raises(LoopError, match="has been edited"):
        rounds.restore(1)
    path.write_text(stored)
    # As when a command has gained a field since, and so is written differently.
    with mock.patch.object(Set, "model_dump_json", return_value="{}"):
        rounds.restore(1)
    assert heights("Box") == [7]
