"""The neutral model of an asset, which feeds Blender, the checks and every exporter.

All geometry is in world space at rest. A link's frame has the world's axes, unit scale and its origin at
`Link.origin`, so no part inherits a rotation, a scale or a shear from its parent.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from ....schemas.parts import Part, Parts
from ...geometry.arrays import Array
from ...geometry.boxes import aabb
from ...geometry.convex import Convex
from ..mechanics.physics import Dynamics, Inertial
from ..parts.kinematics import Motion
from ..parts.roles import is_door
from ..shapes.materials import PbrMaterial
from ..shapes.meshing import Visual

# Devices on Windows, and names that the formats or our own files use.
_RESERVED = re.compile(r"con|prn|aux|nul|com\d|lpt\d|world|looks|joints|physics|robot", re.IGNORECASE)


@dataclass(eq=False)
class RigidLink:
    """One part as a rigid body, with its joint to its parent."""

    part: Part
    id: str
    """The name as a file name, a prim name and an XML name."""
    motion: Motion
    visuals: list[Visual]
    colliders: list[Convex]
    inertial: Inertial
    dynamics: Dynamics
    import_transform: Array | None = None
    """For an imported mesh, the transform from its own space to the world at rest."""
    socketed_in: list[str] = field(default_factory=list)
    """The parts that were hollowed to take this one."""

    @property
    def joint_id(self) -> str:
        return f"{self.id}_joint"

    @property
    def origin(self) -> Array:
        return np.zeros(3) if self.motion.parent is None else self.motion.pivot


@dataclass
class Asset:
    parts: Parts
    """Settled, with every joint and shape filled in."""
    links: dict[str, RigidLink]
    """By part name, each parent before its children."""
    notes: list[str]
    """What settling changed, one sentence each."""

    @property
    def id(self) -> str:
        return identifiers([self.parts.object])[0]

    @property
    def root(self) -> RigidLink:
        return next(iter(self.links.values()))

    @property
    def joints(self) -> dict[str, Motion]:
        return {name: link.motion for name, link in self.links.items()}

    @property
    def bounds(self) -> Array:
        return aabb(np.vstack([s.points for link in self.links.values() for s in link.visuals]))

    @property
    def materials(self) -> dict[PbrMaterial, str]:
        """Each material in use, with a safe and unique name."""
        used = list(dict.fromkeys(s.material for link in self.links.values() for s in link.visuals))
        return dict(zip(used, identifiers(material.name for material in used), strict=True))

    @property
    def prim_paths(self) -> dict[str, str]:
        """In USD, bodies lie side by side, since a rigid body may not hold another."""
        return {name: f"/{self.id}/{link.id}" for name, link in self.links.items()}

    @property
    def linkages(self) -> dict[RigidLink, tuple[RigidLink, float]]:
        """Each lid that a pedal on the same body lifts: that pedal, and the ratio of their travels."""
        found = {}
        hinged = [link for link in self.links.values() if link.motion.type == "revolute"]
        for pedal in (link for link in hinged if link.part.opens_lid):
            lids = [
                link
                for link in hinged
                if link.part.parent == pedal.part.parent
                and is_door(self.parts, link.part)
                and link not in found
            ]
            if lids and pedal.motion.opened and all(link.motion.opened for link in lids):
                lid = min(lids, key=lambda link: abs(link.part.world_center[0] - pedal.part.world_center[0]))
                found[lid] = pedal, lid.motion.opened / pedal.motion.opened
        return found

    def restyled(self, change: Callable[[PbrMaterial], PbrMaterial]) -> "Asset":
        new = {material: change(material) for material in self.materials}
        links = {
            name: replace(link, visuals=[replace(v, material=new[v.material]) for v in link.visuals])
            for name, link in self.links.items()
        }
        return replace(self, links=links)

    def parent(self, link: RigidLink) -> RigidLink:
        return self.links[str(link.motion.parent)]


def identifiers(names: Iterable[str]) -> list[str]:
    """ASCII identifiers that stay distinct on a file system that ignores case.

    None holds a double underscore, which leaves `<id>__<anything>` free for what belongs to it.
    """
    result: list[str] = []
    for name in names:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        stem = "_".join(re.findall(r"[A-Za-z0-9]+", plain))[:48].rstrip("_") or "part"
        if stem[0].isdigit() or _RESERVED.fullmatch(stem):
            stem = f"part_{stem}"
        taken = {other.lower() for other in result}
        options = (stem if n == 1 else f"{stem}_{n}" for n in range(1, len(result) + 2))
        result.append(next(option for option in options if option.lower() not in taken))
    return result
