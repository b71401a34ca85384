"""`match` and `asset`, and the commands that carry a run on."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ...schemas.errors import InputError
from ...schemas.parts import Parts
from ...schemas.state import Answer
from ..asset import size_questions
from ..asset.run_files import PARTS
from ..blender import files
from ..report.page import write_report
from ..runtime import folder, headless, outputs, steering
from ..runtime.driver import Driver
from . import options, starting
from .main import Host, Result
from .reading import report


def match(args: Namespace, host: Host) -> Result:
    outputs.check_blend(args.out, args.scene)
    scene = files.open_blend(args.scene) if args.scene else files.empty_scene()
    source: Path = args.scene or args.out
    driver = starting.match(
        scene, args.dir or source.parent, getattr(args, "name", source.stem), vars(args), host
    )
    return _complete(driver, scene, host)


def asset(args: Namespace, host: Host) -> Result:
    scene = files.empty_scene()
    driver = starting.asset(scene, args.dir or Path(), vars(args), host)
    return _complete(driver, scene, host)


def resume(args: Namespace, host: Host) -> Result:
    return _go_on(args, host, None)


def approve(args: Namespace, host: Host) -> Result:
    return _go_on(args, host, "finish" if args.finish else "approve")


def reject(args: Namespace, host: Host) -> Result:
    return _go_on(args, host, "reject")


def _go_on(args: Namespace, host: Host, answer: Answer | None) -> Result:
    path = folder.find(args.dir or Path(), args.run)
    with steering.editing_state(path) as state:
        if state.job == "match" and args.tier not in (None, state.match.tier):
            raise InputError(f"A run keeps its tier, and this one is {state.match.tier}.")
        out = outputs.for_resuming(path, state, args.out)
        state.limits = options.limits(vars(args), state.limits.model_dump())
        question = state.pause and state.pause.question
        if answer is None and question == "unknown_call" and args.resend:
            answer = "approve"
        if answer is None and args.new_height is not None:
            size_questions.change_height(state, args.new_height)
        if (question, answer) == ("parts", "approve"):
            Parts.read(path / PARTS)
        if not steering.answer(state, answer, args.note, export_anyway=args.export_anyway):
            write_report(path, state)
            return report(path, state, host)
        provider = options.resumed_provider(vars(args), host.preferences, state)
        if provider is None:  # Raised within the block, so that the answer is not recorded either.
            raise InputError(
                f"Name the provider again (--provider {state.provider}): a run folder never chooses it."
            )
    scene = files.open_mirror(path / folder.START) if state.job == "match" else files.empty_scene()
    given = vars(args) | {"provider": provider, "out": out}
    driver = starting.resume(scene, path, state, given, host, from_start=True)
    return _complete(driver, scene, host)


def _complete(driver: Driver, scene: Any, host: Host) -> Result:
    if host.started:
        host.started(driver)
    return report(driver.run.folder, headless.complete(driver, scene), host)
