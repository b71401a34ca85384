"""Input past each limit of docs/limits.md is refused, in a process with little memory and CPU time."""

import json
import os
import struct
import subprocess
import sys
import zlib

import pytest
from design_loop.pipeline.blender import files
from support.glb import TRIANGLE, write_glb
from support.scenes import done, studio

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

CAPPED = """
import io, json, os, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1_500 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from design_loop.pipeline.api import Host
from design_loop.pipeline.cli.main import main, private_stdout
report = private_stdout()
for name, words in json.load(sys.stdin).items():
    code = main([*words, "--json"], out := io.StringIO(), Host())
    print(json.dumps([name, [code, out.getvalue()]]), file=report, flush=True)
os._exit(0)
"""


def settings(**values):
    return [
        {"name": name.replace("_", " ") if name[0].isupper() else name, "value": value}
        for name, value in values.items()
    ]


def modifier(kind, name=None, on="Ball", **values):
    return {"op": "modifier", "object": on, "type": kind, "name": name, "settings": settings(**values)}


def chain(*nodes, links=(), **fields):
    """Geometry Nodes, each feeding the next. A node is its type, its input's name or None, and settings."""
    graph = {"op": "geometry_nodes", "object": "Ball", "name": "Nodes", "nodes": [], **fields}
    ends, source = list(links), "input.Geometry"
    for index, (kind, socket, values) in enumerate(nodes):
        graph["nodes"].append(
            {"id": f"n{index}", "type": f"GeometryNode{kind}", "settings": settings(**values)}
        )
        ends += [(source, f"n{index}.{socket}")] * bool(socket)
        source = f"n{index}.0"
    return graph | {"links": [{"source": a, "to": b} for a, b in [*ends, (source, "output.Geometry")]]}


def split(level):
    return "SubdivideMesh", "Mesh", {"Level": level}


def copies(count, of="Ball"):
    return {"op": "array", "object": of, "count": count}


GRID = "MeshGrid", None, {"Vertices_X": 500, "Vertices_Y": 500}
INSTANCES = ("InstanceOnPoints", "Points", {})
BALLS = [("input.Geometry", "n1.Instance")]
FACES = "the limit is 8,000,000"
COMMANDS = {
    "commands": ([{"op": "world"}] * 10_001, "at most 10000 items"),
    "a million copies": ([copies(1_000_000)], "less than or equal to 2000"),
    "copies of copies": ([{"op": "parent", "object": name, "to": "Ball"} for name in ("Box", "Floor", "Key", "Camera")] + [copies(2_000)], "at most 10,000 objects"),
    "vertices": ([{"op": "mesh", "name": "A", "vertices": [[0, 0, 0]] * 200_001, "faces": [[0, 1, 2]]}], "at most 200000 items"),
    "level 12": ([modifier("SUBSURF", levels=12)], "from 0 to 5"),
    "stacked levels": ([modifier("SUBSURF", name, levels=5) for name in "abc"], FACES),
    "an array that fills a length": ([modifier("ARRAY", fit_type="FIT_LENGTH", fit_length=1e8)], FACES),
    "stacked mirrors": ([modifier("MIRROR", str(n), use_axis=[1, 1, 1]) for n in range(9)], FACES),
    "stacked bevels": ([modifier("BEVEL", str(n), segments=16, limit_method="NONE") for n in range(3)], FACES),
    "copies of a heavy stack": ([modifier("SUBSURF", levels=5), copies(2_000)], FACES),
    "stacks on many objects": ([copies(200)] + [modifier("SUBSURF", on=f"Ball_{n}", levels=5) for n in range(2, 201)], FACES),
    "much lettering": ([{"op": "text", "name": str(n), "body": "g" * 1_000, "bevel": 0.01} for n in range(99)], FACES),
    "chained subdivision nodes": ([chain(*[split(5)] * 3)], FACES),
    "a level from an input": ([chain(split(1), inputs=settings(N=1), links=[("input.N", "n0.Level")]), {"op": "set", "name": "Ball", "property": "modifier.Nodes.N", "value": 11}], FACES),
    "a computed level": ([chain(("InputID", None, {}), split(1), links=[("n0.0", "n1.Level")])], "give it a number"),
    "realized instances": ([chain(GRID, INSTANCES, ("RealizeInstances", "Geometry", {}), links=BALLS)], FACES),
    "duplicated duplicates": ([chain(*[("DuplicateElements", "Geometry", {"Amount": 999})] * 3)], FACES),
    "dense points": ([chain(("MeshGrid", None, {"Size_X": 999, "Size_Y": 999}), ("DistributePointsOnFaces", "Mesh", {"Density": 9_999}))], FACES),
    "voxels": ([chain(("MeshToVolume", "Mesh", {}))], "not allowed"),
    "graph nodes": ([chain(*[split(0)] * 201)], "at most 200 items"),
}  # fmt: skip
OTHERS = {
    "pixels": "175 megapixels",
    "JSON bytes": "64 MB",
    "parts": "at most 64",
    "GLB bytes": "256 MB",
    "GLB faces": "8,000,000 faces",
    "GLB objects": "10,000 objects",
}


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    files.save_copy(studio(), folder / "scene.blend")

    def applying(name, commands):
        (folder / f"{name}.json").write_text(json.dumps({"commands": commands}))
        return ["apply", "scene.blend", f"{name}.json", "--out", "out.blend"]

    cases = {name: applying(name, commands) for name, (commands, _) in COMMANDS.items()}
    empty = {"componentType": 5126, "count": 2_000_000_000, "type": "VEC3"}
    for name, fields in {
        "bytes": {},
        "faces": {"accessors": [empty]},
        "objects": {"nodes": TRIANGLE["nodes"] * 10_001},
    }.items():
        write_glb(folder / f"{name}.glb", **fields)
        cases[f"GLB {name}"] = applying(name, [{"op": "import", "name": "A", "file": f"{name}.glb"}])
    cases["JSON bytes"] = applying("huge", [])
    for name in ("bytes.glb", "huge.json"):
        os.truncate(folder / name, 4 * 2**30)  # Sparse, so it takes no room.
    header = b"IHDR" + struct.pack(">2I5B", 13_500, 13_000, 8, 2, 0, 0, 0)
    (folder / "huge.png").write_bytes(
        b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"
    )
    cases["pixels"] = ["match", "scene.blend", "--target", "huge.png", "--out", "out.blend"]
    part = {"parent": "0", "joint_type": "fixed", "world_size": [1] * 3, "world_center": [0] * 3}
    parts = [part | {"name": str(n)} | ({} if n else {"parent": None}) for n in range(65)]
    (folder / "parts.json").write_text(json.dumps({"object": "Shelf", "parts": parts}))
    cases["parts"] = ["asset", "--parts", "parts.json", "--out", "out"]
    process = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input=json.dumps(cases),
        cwd=folder,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert not (folder / "out.blend").exists() and not (folder / ".blender-loop").exists()
    return dict(map(json.loads, process.stdout.splitlines()))


@pytest.mark.parametrize("name", [*COMMANDS, *OTHERS])
def test_past_a_limit(answers, name):
    code, text = answers[name]
    assert code == 2 and (OTHERS.get(name) or COMMANDS[name][1]) in text


@pytest.mark.parametrize(
    "commands",
    [
        [chain(("MeshGrid", None, {"Vertices_X": 200, "Vertices_Y": 200}), INSTANCES, links=BALLS)],
        [chain(("DistributePointsOnFaces", "Mesh", {"Density": 500}), INSTANCES, ("RealizeInstances", "Geometry", {}), links=BALLS)],
        [modifier("BEVEL", segments=3), modifier("SUBSURF", levels=2), modifier("ARRAY", fit_type="FIT_LENGTH", fit_length=9), copies(3)],
    ],
)  # fmt: skip
def test_ordinary_heavy_work_is_not_refused(commands):
    assert done(studio(), commands).diff.changed
