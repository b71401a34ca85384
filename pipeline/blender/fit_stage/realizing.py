"""Makes dense scatters into plain meshes for the length of a fit.

After any change Cycles goes through every instance again, but it keeps a mesh.
"""

from typing import Any

from ..render import visibility
from ..scatters import scatter_of
from ..transactions.scatter_limits import ScatterSizes
from .overrides import Overrides

FEW_INSTANCES = 500
"""A scatter with fewer costs a frame too little to matter."""
MOST_FACES_EACH = 24
"""Past this an instance is cheaper than its faces, which Cycles packs afresh when a shader changes."""
MOST_FACES = 3_000_000
"""In all."""


def realize_scatters(scene: Any, overrides: Overrides) -> None:
    """Those with the fewest faces for each instance come first, since they save the most."""
    measure, room = ScatterSizes(), float(MOST_FACES)
    scatters = filter(None, map(scatter_of, visibility.rendered(scene)))
    sizes = [(scatter, measure.of_object(scatter.obj)) for scatter in scatters]
    dense = [(scatter, size) for scatter, size in sizes if size.instances >= FEW_INSTANCES]
    for scatter, size in sorted(dense, key=lambda pair: pair[1].faces / pair[1].instances):
        if size.faces <= min(room, MOST_FACES_EACH * size.instances):
            room -= size.faces
            scatter.put("Realize", True)
            overrides.callback(scatter.put, "Realize", False)
