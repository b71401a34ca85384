"""Buying generated meshes: an image of the object alone, then image-to-3D."""

import shutil
from dataclasses import dataclass

from ....agents import roles
from ....agents.catalog import Catalog
from ....schemas.base import replace_file
from ....schemas.calls import Picture
from ....schemas.errors import CommandError
from ...blender.glb import check_glb
from ..context import Run
from ..storage.folder import TARGET
from ..tasks import Task, completed, gather
from . import asking, paid_calls

IMAGE_SIZE = [1024, 1024]
PROMPT_CHARACTERS = 500
"""An upper bound on what the image's prompt adds to the description, for its price."""


@dataclass(frozen=True)
class Purchase:
    """One mesh to buy. It depends only on this and the run's image, so no other change buys it again."""

    description: str
    service: str

    @property
    def key(self) -> str:
        return paid_calls.digest([self.description, self.service])[:10]


def price(run: Run, purchases: list[Purchase], *, at_most: bool) -> float:
    """USD for what has not been paid for yet: the typical price, or with `at_most` the highest."""
    catalog, total = Catalog(run.options.connection), 0.0
    for purchase in set(purchases):
        if not paid_calls.is_paid_for(run, f"mesh-{purchase.key}"):
            total += catalog.typical(roles.MESHES[purchase.service])
        if not paid_calls.is_paid_for(run, f"image-{purchase.key}"):
            most = catalog.ceiling(roles.ISOLATE, len(purchase.description) + PROMPT_CHARACTERS, 1)
            total += most if at_most else catalog.typical(roles.ISOLATE)
    return total


def buy(run: Run, purchases: list[Purchase], images: str, meshes: str) -> Task[dict[Purchase, str]]:
    """Each mesh's path in the run folder. One that failed is left out, and logged; it is not bought again."""
    distinct = list(dict.fromkeys(purchases))
    run.check_cost(price(run, distinct, at_most=True))
    run.announce(f"Generating {len(distinct)} {'meshes' if len(distinct) > 1 else 'mesh'}")
    paths = yield from gather([_buy(run, purchase, images, meshes) for purchase in distinct])
    return {purchase: path for purchase, path in zip(distinct, paths, strict=True) if path}


def _buy(run: Run, purchase: Purchase, images: str, meshes: str) -> Task[str | None]:
    image, mesh = run.folder / images / f"{purchase.key}.png", f"{meshes}/{purchase.key}.glb"
    if (run.folder / mesh).exists():
        return mesh
    reference = [(run.folder / TARGET, Picture(file="reference.png", caption="The reference."))]
    drawing = paid_calls.Brief(
        roles.prompt("isolate", description=purchase.description), reference, IMAGE_SIZE
    )
    yield from asking.ask_for_image(
        run, roles.ISOLATE, f"image-{purchase.key}", lambda: completed(drawing), image
    )
    role = roles.MESHES[purchase.service]
    order = paid_calls.Brief(
        purchase.description, [(image, Picture(file="image.png", caption="The object."))]
    )
    call = yield from paid_calls.call_once(run, role, f"mesh-{purchase.key}", [], lambda: completed(order))
    reply = paid_calls.reply_path(run, call, role)
    try:
        if call.outcome.problem:
            raise CommandError("not_found", call.outcome.problem)
        check_glb(reply)
    except CommandError as error:
        run.warn(f'There is no generated mesh for "{purchase.description[:60]}": {error}')
        return None
    (run.folder / meshes).mkdir(exist_ok=True)
    partial = run.folder / f"{mesh}.partial"
    shutil.copyfile(reply, partial)
    replace_file(partial, run.folder / mesh)
    return mesh
