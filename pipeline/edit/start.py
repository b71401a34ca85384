"""Starting a turn: what its inputs must satisfy, and the conversation that it joins or begins."""

import shutil
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...agents.providers import registry
from ...agents.providers.readiness import CHOOSE_A_MODEL
from ...schemas.conversation import ConversationTurn
from ...schemas.errors import InputError
from ...schemas.requests import EditRequest
from ...schemas.scope import Scope
from ...schemas.spec import Spec
from ...schemas.state import Round, State
from ..blender import files
from ..blender.render import viewport
from ..blender.transactions import revisions
from ..report.integrity import fingerprint
from ..runtime import scene_runs
from ..runtime.calls import budget
from ..runtime.context import RunOptions
from ..runtime.control import launch, preflight, request_options, steering
from ..runtime.control.host import Host
from ..runtime.driver import Driver
from ..runtime.storage import folder, images, outputs
from . import turns

PICTURE_SIDE = 512
"""Large enough to tell things apart, and small enough to render in about a second."""
LONGEST_REQUEST = 8_000
"""Characters."""


def start_turn(scene: Any, request: EditRequest, host: Host) -> Driver:
    assert request.dir and request.name is not None
    path = _conversation(scene, request)
    if path:
        provider = request_options.resumed_provider(request, host, folder.read_state(path))
        request = replace(request, provider=provider or request.provider)
    options = request_options.run_options(request, host, request.out)
    check_edit_inputs(scene, request, options)
    spec = Spec.read(request.spec) if request.spec else None
    if path is None:
        limits = request_options.limits(request, host.defaults)
        fields = {"job": "edit", "own_spec": spec, "screenshot_side": PICTURE_SIDE}
        state = launch.new_state(options, limits, request.note, **fields)
        state.rounds.append(Round(number=0, mode="start"))
        assert request.dir and request.name is not None
        new = folder.create(request.dir, request.name)
        return launch.start(
            scene, new, None, state, options, lambda _: _add_turn(scene, new, state, request, options)
        )
    with steering.editing_state(path) as state:
        if spec not in (None, state.own_spec):
            raise InputError("A conversation keeps its spec: start a new one to use another.")
        state.limits = request_options.limits(request, state.limits.model_dump())
        state.notes += [request.note.strip()] if request.note.strip() else []
        _add_turn(scene, path, state, request, options)
    options.budget = options.budget or budget.budget_of(path, state.id)
    return launch.resume(scene, path, options, from_start=True)


def check_edit_inputs(scene: Any, request: EditRequest, options: RunOptions) -> None:
    if not request.request.strip():
        raise InputError("Say what to change, or ask a question.")
    if len(request.request) > LONGEST_REQUEST:
        raise InputError(f"A request can have at most {LONGEST_REQUEST:,} characters.")
    if not registry.lookup(options.connection.provider).has_model:
        raise InputError(f"Editing in words needs a model: {CHOOSE_A_MODEL}.")
    if request.image:
        images.check(request.image)
    scope = request_options.scope(request)
    preflight.check_scene(scene, scope)
    preflight.check_names(scene, request.selection or ())
    preflight.check_connection(None, options)


def _conversation(scene: Any, request: EditRequest) -> Path | None:
    """The folder of the one that the request goes on with."""
    if request.new:
        return None
    assert request.dir
    path = folder.find(request.dir, str(request.run)) if request.run else None
    path = path or scene_runs.recorded_run(scene, [request.dir])
    if path and folder.read_state(path).job == request.job:
        return path
    if request.run:
        raise InputError(f"The run {request.run} is not a conversation.")
    return None


def _add_turn(scene: Any, path: Path, state: State, request: EditRequest, options: RunOptions) -> None:
    """The run's copy of the scene is saved afresh, so that resuming starts from what this turn saw."""
    conversation, layer, started = state.edit, revisions.view_layer(scene), time.monotonic()
    selected = [obj.name for obj in layer.objects if obj.select_get(view_layer=layer)]
    turn = ConversationTurn(
        request=request.request.strip(),
        selection=list(selected if request.selection is None else request.selection),
        parent=scene_runs.round_in_scene(scene, state),
        first_call=len(state.calls),
    )
    if conversation.turns:
        last = conversation.turns[-1]
        if last.outcome == "open":
            last.outcome = "changed" if last.round else "dropped"
        if _is_as_last_seen(scene, state, last, turn.parent, options):
            turn.before = turns.picture_after(state, last) if last.round else last.before
    conversation.scope = _scope(request, conversation.scope)
    conversation.turns.append(turn)
    if request.image:
        (own := path / turns.turn_folder(len(conversation.turns))).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(request.image, own / turns.ORIGINAL_IMAGE)
    state.current, state.result, state.finishing, state.warnings = turn.parent, None, False, []
    state.source = "viewport" if options.window and viewport.preferred(scene) else "render"
    state.scene = scene.name
    state.scene_file = outputs.relative(path, Path(bpy.data.filepath)) if bpy.data.filepath else None
    files.save_mirror(scene, path / folder.START)
    turn.local_seconds = round(time.monotonic() - started, 2)


def _is_as_last_seen(
    scene: Any, state: State, last: ConversationTurn, scene_round: int, options: RunOptions
) -> bool:
    """Whether the last turn's latest picture still shows the scene."""
    if scene_round != (last.round or last.parent) or revisions.edited_since(scene, last.revision):
        return False
    if options.window:
        return revisions.current(scene) == last.revision
    written = state.output and state.output.fingerprint
    return bool(written and bpy.data.filepath and fingerprint(Path(bpy.data.filepath)) == written)


def _scope(request: EditRequest, earlier: Scope) -> Scope:
    """A follow-up that forgets an option must not free what an earlier turn protected."""
    given = request_options.scope(request)
    scope = (
        given
        if request.scope is not None
        else earlier.model_copy(update={"objects": given.objects or earlier.objects})
    )
    return scope.model_copy(update={"locked": list(dict.fromkeys([*earlier.locked, *given.locked]))})
