"""A whole export: the three formats, their meshes and the files that describe them."""

import importlib.util
import json
from pathlib import Path

from ....schemas.assembly import Assembly, PlacedPart
from ....schemas.base import short_folder, write_atomic
from ....schemas.parts import Physics
from ...geometry.arrays import listed
from ..assembly.model import Asset, RigidLink
from ..shapes.materials import with_png
from .meshes import collider_file, visual_file, write_meshes
from .mjcf import write_mjcf
from .options import ExportOptions
from .urdf import write_urdf

NO_USD = "this Blender was built without USD; export with one from blender.org"
THUMBNAIL = ".thumbs/256x256/robot.usda.png"


def has_usd() -> bool:
    """Some Linux distributions build Blender without USD."""
    return importlib.util.find_spec("pxr") is not None


def export_asset(asset: Asset, folder: Path, options: ExportOptions | None = None) -> list[str]:
    """Fill a new folder with all but the thumbnail and `checks.json`. Returns what each format lacks."""
    options, asset = options or ExportOptions(), asset.restyled(with_png)
    write_assembly(asset, folder, options)
    if has_usd():
        from .usd import write_usd

        write_usd(asset, short_folder(folder) / "robot.usda", options)
    write_urdf(asset, folder / "robot.urdf", options)
    write_mjcf(asset, folder / "robot.xml", options)
    write_atomic(folder / "robot_prim_map.json", json.dumps(asset.prim_paths, indent=1).encode())
    nearest = {
        "planar": "is planar: a joint with three free axes in USD, two slides and a hinge in MJCF",
        "floating": "is floating: a free body, with no joint to its parent",
    }
    notes = [f'"{name}" {nearest[j.type]}.' for name, j in asset.joints.items() if j.type in nearest]
    return notes if has_usd() else [*notes, f"There is no robot.usda: {NO_USD}."]


def write_assembly(asset: Asset, folder: Path, options: ExportOptions | None = None) -> None:
    """Write `assembly.json` with the meshes and textures that it names."""
    options = options or ExportOptions()
    write_meshes(asset, folder)
    assembly = Assembly(
        object=asset.parts.object,
        category=asset.parts.category,
        base=options.base,
        parts=[_placed(asset.links[part.name]) for part in asset.parts.parts],
        notes=asset.notes,
        failed_checks=list(options.failed_checks),
    )
    assembly.write(folder / "assembly.json")


def _placed(link: RigidLink) -> PlacedPart:
    given, dynamics = (link.part.physics or Physics()).model_dump(exclude_none=True), link.dynamics
    final = {"mass": link.inertial.mass, "friction": dynamics.contact_friction}
    if link.motion.type not in ("fixed", "floating"):
        final |= {
            "joint_damping": dynamics.damping,
            "joint_friction": dynamics.friction,
            "joint_effort": dynamics.effort,
        }
    return PlacedPart.model_validate(
        link.part.model_dump()
        | {
            "physics": given | final,
            "estimated": [key for key in final if key not in given],
            "visual_mesh": visual_file(link),
            "collision_mesh": collider_file(link),
            "node_scale": [1, 1, 1],
            "node_origin": listed(link.origin),
        }
    )
