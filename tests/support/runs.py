"""Run folders written by hand, for what only reads them. They need no Blender."""

import numpy as np
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.export.package import write_assembly
from design_loop.schemas.base import file_hash
from design_loop.schemas.parts import Parts
from design_loop.schemas.state import State
from PIL import Image

SIZE = (96, 72)
RED, BLUE = (200, 40, 40), (40, 40, 200)


def check(subject, passed=True, **more):
    return {"layer": 1, "check": "normals", "subject": subject, "value": 0, "pass": passed} | more


def stored_run(base, rounds=({},), name="scene", colors=(), size=SIZE, **state):
    """The target is red. Round N is `colors[N]`, or else blue."""
    folder = base / ".blender-loop" / name / "001"
    folder.mkdir(parents=True)

    def flat(path, color):
        Image.new("RGB", size, color).save(folder / path)
        return {"sha256": file_hash(folder / path), "width": size[0], "height": size[1]}

    made = []
    for number, given in enumerate(rounds):
        path = f"round-{number}.png"
        receipt = flat(path, colors[number] if colors else BLUE) | {
            "path": path,
            "source": "render",
            "seconds": 1,
        }
        made.append({"number": number, "mode": "build" if number else "start", "parent": number - 1 if number else None, "receipt": receipt} | given)  # fmt: skip
    if level := {"converged": "good", "partial_match": "partial"}.get(state.get("exit_reason")):
        made[-1]["quality"] = {"level": level}
    last = {"current": len(made) - 1, "result": len(made) - 1} if made else {}
    usual = {
        "id": "0" * 12,
        "provider": "openai",
        "status": "done",
    }
    usual |= {} if "target" in state else {"target": flat("target.png", RED)}
    State.model_validate(usual | last | {"rounds": made} | state).write(folder / "state.json")
    return folder


def stored_asset(base, door="door", **state):
    """A white cupboard with a red door, hinged on its left, that carries a green knob."""
    parts = [
        {"name": "body", "world_size": [0.6, 0.5, 0.8], "world_center": [0, 0, 0.4], "shape": {"kind": "box", "color": "#eeeeee"}},
        {"name": door, "parent": "body", "joint_type": "revolute", "world_size": [0.6, 0.02, 0.8], "world_center": [0, -0.261, 0.4],
         "joint": {"axis": [0, 0, -1], "pivot": [-0.3, -0.271, 0.4], "limits": [0, 110]}, "shape": {"kind": "box", "color": "#dd1111"}},
        {"name": "knob", "parent": door, "world_size": [0.08, 0.06, 0.08], "world_center": [0.22, -0.301, 0.4], "shape": {"kind": "box", "color": "#11dd11"}},
    ]  # fmt: skip
    folder = stored_run(
        base, **{"rounds": [{"receipt": None}, {}], "name": "cupboard", "job": "asset"} | state
    )
    write_assembly(build_asset(Parts(object="cupboard", parts=parts), {}), folder / "iterations/001")
    return folder


def near(pixels, color):
    """Which pixels are about that colour."""
    return (np.abs(np.asarray(pixels, int)[..., :3] - color) < 12).all(-1)
