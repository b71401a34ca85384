"""The builder's orders for generated props, turned into ordinary commands."""

from ...agents.catalog import Catalog
from ...schemas.base import Model
from ...schemas.commands import Import, Primitive
from ...schemas.replies import BuilderCommand, Order
from ..runtime.calls import mesh_generation
from ..runtime.context import Run
from ..runtime.tasks import Task

MESH_SERVICES = ["small_prop", "medium_prop", "large_prop"]
# The shares of the target's area from which a prop is worth the next dearer service.
MEDIUM_SHARE = 0.05
LARGE_SHARE = 0.25


def _purchase(run: Run, order: Order) -> mesh_generation.Purchase:
    assert run.state.target
    left, top, right, bottom = order.pixel_box
    share = abs((right - left) * (bottom - top)) / (run.state.target.width * run.state.target.height)
    if share > LARGE_SHARE:
        service = "large_prop"
    elif share >= MEDIUM_SHARE:
        service = "medium_prop"
    else:
        service = "small_prop"
    return mesh_generation.Purchase(order.description, service)


def _box(order: Order) -> Primitive:
    x, y, z = order.location
    size = [order.height / 2, order.height / 2, order.height]
    return Primitive(
        name=order.name, shape="cube", size=size, location=[x, y, z + order.height / 2], parent=order.parent
    )


def with_placeholders(commands: list[BuilderCommand]) -> list[Model]:
    """Boxes in place of the orders, so that the commands can be tried before anything is bought."""
    return [_box(command) if isinstance(command, Order) else command for command in commands]


def with_meshes(run: Run, asked: list[BuilderCommand]) -> Task[list[Model]]:
    """The commands with each order bought and imported. One that fails leaves its box for the next round."""
    wanted = {i: _purchase(run, order) for i, order in enumerate(asked) if isinstance(order, Order)}
    paths = (yield from mesh_generation.buy(run, list(wanted.values()), "assets", "assets")) if wanted else {}
    commands = with_placeholders(asked)
    for index, purchase in wanted.items():
        if purchase in paths:
            fields = asked[index].model_dump(include={"name", "location", "rotation", "parent", "height"})
            fields["rotation"][2] += Catalog(run.options.connection).mesh_service(purchase.service).turn
            commands[index] = Import(file=paths[purchase], **fields)
    return commands
