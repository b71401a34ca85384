"""The step of a round that gives surfaces the target's pixels, as a transaction of its own."""

from ....schemas.errors import LoopError
from ....schemas.fit import Departures
from ....schemas.state import TEXTURES
from ....schemas.textures import TextureOptions, TextureResult
from ...runtime.context import Run
from ...runtime.live_scene import LiveScene
from ...runtime.storage import history
from ...runtime.tasks import Task
from ..worker_messages import TextureJob

MAX_ATTEMPTS = 3
"""How often textures are made for one round, if the user's edits keep making them stale."""


def add_textures(
    run: Run, live: LiveScene, base: list[str], departures: Departures, *, only_pictures: bool = False
) -> Task[tuple[TextureResult, list[str]]]:
    """Make textures on the worker's copy and commit them. Returns them, and their transaction's id if any."""
    number, choice = len(run.state.rounds), run.state.match.textures
    if choice == "none" or not live.scene.camera:
        return TextureResult(), []
    options = TextureOptions(users_too=choice == "all", departures=departures, only_pictures=only_pictures)
    for _ in range(MAX_ATTEMPTS):
        run.announce(f"Round {number}: texturing")
        yield from live.checkout(base)
        seen = live.revision
        result = yield from live.run_on_worker_copy(
            base, lambda copy: TextureJob(scene=copy, options=options), TextureResult
        )
        if not result.commands:
            return result, []
        transaction = history.named_transaction(number, TEXTURES, result.commands)
        reply = yield from live.commit(base, transaction, seen)
        if reply and not reply.error:
            # Blender adds a number to a name that is taken.
            for surface, name in zip(result.surfaces, reply.diff.created, strict=True):
                surface.material = name
            return result, [str(transaction.request_id)]
        if reply and reply.error and not live.edited_since(seen):
            raise LoopError(f"The textures were refused: {reply.error.message}")
    run.warn(f"Round {number} has no textures from the target, because you kept changing their objects.")
    return TextureResult(), []
