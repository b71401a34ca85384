"""A whole export: the three formats, their meshes and the files that describe them."""

import json
import tempfile
from pathlib import Path

from ...schemas.assembly import Assembly, PlacedPart
from ...schemas.base import write_atomic
from ...schemas.errors import InputError
from ...schemas.parts import Physics
from ..parts.boxes import listed
from ..parts.model import Asset, Link
from .meshes import collider_file, visual_file, write_meshes
from .mjcf import write_mjcf
from .options import ExportOptions
from .urdf import write_urdf

THUMBNAIL = ".thumbs/256x256/robot.usda.png"


def export_asset(asset: Asset, folder: Path, options: ExportOptions | None = None) -> list[str]:
    """Write all but the thumbnail and `checks.json`. Returns sentences on joints that a format lacks.

    An earlier export is replaced only once every new file has been written.
    """
    # Imported here because the bpy module shows its pxr only after `expose_bundled_modules()`.
    from .usd import prim_paths, write_usd

    options = options or ExportOptions()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as temporary:
            staged = Path(temporary)
            write_assembly(asset, staged, options)
            write_usd(asset, staged / "robot.usda", options)
            write_urdf(asset, staged / "robot.urdf", options)
            write_mjcf(asset, staged / "robot.xml", options)
            write_atomic(staged / "robot_prim_map.json", json.dumps(prim_paths(asset), indent=1).encode())
            for source in sorted(staged.rglob("*")):
                target = folder / source.relative_to(staged)
                if source.is_dir():
                    target.mkdir(exist_ok=True)
                else:
                    source.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write the export to {folder}: {error.strerror}.") from None
    nearest = {
        "planar": "is planar: a joint with three free axes in USD, two slides and a hinge in MJCF",
        "floating": "is floating: a free body, with no joint to its parent",
    }
    return [
        f'"{name}" {nearest[joint.type]}.' for name, joint in asset.joints.items() if joint.type in nearest
    ]


def write_assembly(asset: Asset, folder: Path, options: ExportOptions | None = None) -> Assembly:
    """Write `assembly.json` with the meshes and textures that it names."""
    options = options or ExportOptions()
    write_meshes(asset, folder)
    assembly = Assembly(
        object=asset.parts.object,
        base=options.base,
        parts=[_placed(asset.links[part.name]) for part in asset.parts.parts],
        notes=asset.notes,
        failed_checks=list(options.failed_checks),
    )
    # The root's null parent is part of the format, which `Model.write` would leave out.
    data = assembly.model_dump(mode="json", exclude_none=True)
    for part in data["parts"]:
        part.setdefault("parent", None)
    write_atomic(folder / "assembly.json", json.dumps(data, indent=1).encode())
    return assembly


def _placed(link: Link) -> PlacedPart:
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
