"""Whatever the commands, a failure changes nothing and a revert leaves nothing behind."""

import bpy
from design_loop.pipeline.blender import asset_libraries
from design_loop.pipeline.blender.commands import HANDLERS
from design_loop.pipeline.blender.keys import ASSET_PART
from design_loop.pipeline.blender.transactions import archive, execution
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.pipeline.runtime.storage import history
from design_loop.schemas.scope import Scope
from design_loop.schemas.transactions import Transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from support.scenes import changes, fingerprint, send, studio
from support.sections import CUBE, CUBE_UVS, ROW, write_files

NEW = st.sampled_from(["A", "B", "C", "D", "E", "F"])
MESH = st.sampled_from(["Box", "Ball", "Hat", "Floor", "A", "B"])
ANY = MESH | st.sampled_from(["Key", "Camera"])
MATERIAL = st.sampled_from(["Clay", "Stone", "Paint"])
SECTION, PROTOTYPE = st.sampled_from(["Wall", "Hedge"]), st.sampled_from(["Tree", "Twig"])
WHOLE = SECTION | PROTOTYPE
NUMBER = st.integers(1, 20).map(lambda n: n / 10)
UNIT = st.integers(0, 10).map(lambda n: n / 10)
VECTOR = st.lists(NUMBER, min_size=3, max_size=3)
COLOR = st.lists(UNIT, min_size=3, max_size=3)
LINKED = [{"source": "input.Geometry", "to": "output.Geometry"}]


def command(op, **fields):
    fields = {
        key: value if isinstance(value, st.SearchStrategy) else st.just(value)
        for key, value in fields.items()
    }
    return op, st.fixed_dictionaries({"op": st.just(op), **fields})


COMMANDS = [
    command("primitive", name=NEW, shape=st.sampled_from(["cube", "torus", "empty"]), parent=st.none() | MESH, segments=8),
    command("mesh", name=NEW, vertices=[[0, 0, 0], [1, 0, 0], [0, 1, 0]], faces=[[0, 1, 2]], material=MATERIAL),
    command("lathe", name=NEW, profile=[[0, 0], [1, 0], [0, 1]], segments=6, bevel=UNIT),
    command("extrude", name=NEW, outline=[[0, 0], [1, 0], [0, 1]], depth=NUMBER),
    command("sweep", name=NEW, path=[[0, 0, 0], [1, 0, 1]], radius=NUMBER),
    command("text", name=NEW, body="Hi"),
    command("import", name=NEW, file="prop.glb", height=NUMBER),
    command("append", name=NEW, file=CUBE, parent=st.none() | WHOLE),
    command("section", name=SECTION, location=VECTOR),
    command("prototype", name=PROTOTYPE),
    command("mesh_file", name=NEW, file=CUBE, parent=WHOLE, material=st.none() | MATERIAL, bevel=UNIT, placements=st.sampled_from([None, ROW])),
    command("instances", name=NEW, prototype=PROTOTYPE, placements=ROW, parent=WHOLE),
    command("delete", object=WHOLE),
    command("material", name=MATERIAL, nodes=[{"id": "photo", "type": "ShaderNodeTexImage", "image": "photo.png"}]),
    command("world", nodes=[{"id": "sky", "type": "ShaderNodeTexEnvironment", "hdri": "night"}]),
    command("duplicate", object=ANY, name=NEW, location=VECTOR),
    command("array", object=MESH, count=3, offset=VECTOR),
    command("scatter", object=MESH, on="Floor", count=2),
    command("parent", object=ANY, to=st.none() | MESH),
    command("delete", object=ANY | NEW),
    command("collection", name="Group", objects=st.lists(NEW, max_size=1)),
    command("modifier", object=MESH, type="SUBSURF", settings=[{"name": "levels", "value": 1}]),
    command("modifier", object=MESH, type="DISPLACE", settings=[{"name": "noise_scale", "value": 0.5}]),
    command("shape_key", object=MESH, name=NEW, offset=VECTOR),
    command("material", name=MATERIAL, base_color=COLOR),
    command("tint", objects=st.lists(MESH, min_size=1, max_size=2), color=st.just([0.1, 0.6, 0.2])),
    command("assign", material=MATERIAL, objects=st.lists(MESH, min_size=1, max_size=2)),
    command("texture_hint", object=MESH, use=st.sampled_from(["picture", "none", None])),
    command("uv_map", object=st.sampled_from(["Box", "A"]), name="Target", file=CUBE_UVS),
    command("image_texture", object=MESH, slot=0, image="photo.png", uv_map=st.sampled_from(["Target", "UVMap"]), tint=st.none() | COLOR),
    command("world", color=COLOR),
    command("geometry_nodes", object=MESH, name="Nodes", links=LINKED, inputs=st.lists(st.fixed_dictionaries({"name": st.just("Size"), "value": NUMBER}), max_size=1)),
    command("light", name=NEW, type="SPOT", energy=NUMBER),
    command("camera", name=NEW, location=VECTOR, look_at=[0, 0, 0]),
    command("photo_camera", location=VECTOR, rotation=VECTOR, lens=24, photo="photo.png"),
    command("set", name=ANY, property=st.sampled_from(["location", "rotation", "scale"]), value=VECTOR, mode=st.sampled_from(["to", "add"])),
    command("set", name="Key", property="light.energy", value=NUMBER),
    command("set", kind="material", name=MATERIAL, property="base_color", value=COLOR),
    command("set", kind="world", property="strength", value=NUMBER),
    command("set", kind="scene", property="exposure", value=NUMBER),
    command("look_at", object=ANY, at=MESH),
    command("stand_on", object=MESH, on=MESH),
    command("place_at_pixel", object=MESH, pixel=[900, 800], distance=3, width_px=100),
    command("fit", properties=[{"name": "Key", "property": "light.size"}]),
]  # fmt: skip
ROOTS = [
    {"op": "prototype", "name": "Tree"},
    {"op": "prototype", "name": "Twig"},
    {"op": "section", "name": "Wall"},
]
OF_SECTIONS = ("section", "prototype", "mesh_file", "instances", "delete", "material", "duplicate")
SEQUENCE = st.lists(st.one_of([strategy for _, strategy in COMMANDS]), min_size=6, max_size=30) | st.lists(
    st.one_of([strategy for op, strategy in COMMANDS if op in OF_SECTIONS]), min_size=10, max_size=30
).map(lambda commands: ROOTS + commands)
SCOPE = st.sampled_from([{}, {"locked": ["Ball"]}])
FAIL = {"op": "delete", "object": "Nothing"}
quick = settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],  # Shrinking a failure takes minutes.
)


def fresh(folder):
    if not (folder / "prop.glb").exists():
        studio()
        bpy.ops.export_scene.gltf(filepath=str(folder / "prop.glb"))
        write_files(folder)
        bpy.data.objects["Hat"][ASSET_PART] = True
        archive.store({bpy.data.objects["Hat"]}, asset_libraries.copy_path(folder, CUBE))
    return studio()


def workable(commands, folder, scope):
    """The commands that succeed in turn, so that a failure comes late and has much to take back."""
    scene = fresh(folder)
    return [command for command in commands if not send(scene, [command], folder, scope=scope).error]


def test_the_sequences_cover_the_whole_vocabulary():
    assert {op for op, _ in COMMANDS} == set(HANDLERS)


@quick
@given(commands=SEQUENCE, scope=SCOPE, data=st.data())
def test_a_failure_at_any_point_leaves_the_scene_as_it_was(tmp_path, commands, scope, data):
    good = workable(commands, tmp_path, scope)
    split = data.draw(st.integers(0, len(good)))
    scene = fresh(tmp_path)
    assert not send(scene, good[:split], tmp_path, scope=scope).error
    before = fingerprint()
    # One fails in a command of its own; the other wherever the unfiltered commands first go wrong.
    for attempt in (good[split:], commands):
        reply = send(scene, [*attempt, FAIL], tmp_path, scope=scope)
        assert reply.error
        assert changes(before) == {}


@quick
@given(commands=SEQUENCE, scope=SCOPE)
def test_rewinding_committed_transactions_restores_each_earlier_scene(tmp_path, commands, scope):
    scene, earlier = fresh(tmp_path), {}
    for index, command in enumerate(commands):
        if index % 5 == 0:
            earlier[len(execution.applied_ids(scene, "run"))] = fingerprint()
        send(scene, [command], tmp_path, scope=scope, requestId=str(index))
    for keep in reversed(earlier):
        assert execution.rewind(scene, keep, Workspace("run", tmp_path)) == []
        assert changes(earlier[keep]) == {}


@settings(quick, max_examples=10)
@given(commands=SEQUENCE, scope=SCOPE)
def test_a_stored_transaction_replays_to_the_same_scene(tmp_path, commands, scope):
    good = Transaction(commands=workable(commands, tmp_path, scope)).commands
    scene, workspace = fresh(tmp_path), Workspace("run", tmp_path, Scope(**scope))
    transaction = history.named_transaction(1, "build", good)
    assert not execution.apply(scene, transaction, workspace).error
    history.store(scene, transaction, workspace)
    built = fingerprint()
    assert (
        history.checkout(scene, [], workspace)
        == history.checkout(scene, [transaction.request_id], workspace)
        == []
    )
    assert changes(built) == {}
