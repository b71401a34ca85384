"""From options to a started run. The command line and the operators name their options alike."""

from pathlib import Path
from typing import Any

from ...schemas.base import full_path
from ...schemas.errors import InputError
from ...schemas.parts import Parts
from ...schemas.spec import Spec
from ...schemas.state import State
from ..asset.parts.templates import template
from ..asset.start import start_asset
from ..batch import budget
from ..match.start import start_match
from ..runtime import launch
from ..runtime.context import RunOptions
from ..runtime.driver import Driver
from . import options
from .main import Host, log

Options = dict[str, Any]


def run_options(given: Options, host: Host) -> RunOptions:
    return RunOptions(
        options.connection(given, host.preferences),
        yes=bool(given.get("yes")),
        window=host.window,
        online=host.online,
        log=log,
        budget=host.purse,
        out=full_path(given["out"]) if given.get("out") else None,
        export_anyway=bool(given.get("export_anyway")),
    )


def resume(
    scene: Any, path: Path, state: State, given: Options, host: Host, *, from_start: bool = False
) -> Driver:
    present = run_options(given, host)
    # A batch's cap binds its runs anywhere.
    present.budget = present.budget or budget.holding(path, state.id)
    return launch.resume(scene, path, present, from_start=from_start)


def _state(present: RunOptions, given: Options, host: Host, **fields: Any) -> State:
    spec = Spec.read(Path(given["spec"])) if given.get("spec") else None
    limits = options.limits(given, host.preferences)
    return launch.new_state(present, limits, given.get("note", ""), own_spec=spec, **fields)


def match(scene: Any, base: Path, name: str, given: Options, host: Host) -> Driver:
    present = run_options(given, host)
    job = {"scope": options.scope(given), **{key: given.get(key) for key in ("tier", "prompt", "target_fps")}}
    state = _state(present, given, host, match=job, meshes=given.get("meshes"))
    return start_match(scene, base, name, given.get("target"), state, present)


def asset(scene: Any, base: Path, given: Options, host: Host) -> Driver:
    present = run_options(given, host)
    source = given.get("meshes") or "procedural"
    own = None if source in ("procedural", "fal") else Path(source)
    job = {key: given.get(key) for key in ("height", "base", "selection")}
    job["from_template"] = bool(given.get("template"))
    state = _state(present, given, host, job="asset", asset=job, meshes="own" if own else source)
    if given.get("parts") and given.get("template"):
        raise InputError("Give a parts file or a template, not both.")
    parts = (
        Parts.read(given["parts"])
        if given.get("parts")
        else template(given["template"])
        if given.get("template")
        else None
    )
    return start_asset(
        scene, base, given.get("photo"), state, present, parts=parts, meshes=own, name=given.get("name")
    )
