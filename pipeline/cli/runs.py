"""`match`, and the commands that carry a run on."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ...schemas.errors import InputError
from ...schemas.state import Answer, MatchOptions
from ..run import folder
from ..run.context import Attendance
from ..run.live import START
from ..scene import files
from ..workflows import batch, launch, plan, steering
from . import options
from .main import Host, Result, log
from .reading import report


def attendance(args: Namespace, host: Host, **overrides: str) -> Attendance:
    connection = options.connection(vars(args) | overrides, host.preferences)
    return Attendance(connection, yes=args.yes, online=host.online, log=log)


def match(args: Namespace, host: Host) -> Result:
    batch.check_output(args.out, args.scene)
    job = MatchOptions(tier=args.tier or "plus", prompt=args.prompt or "", scope=options.scope(vars(args)))
    limits, present = options.limits(vars(args), host.preferences), attendance(args, host)
    scene = files.open_blend(args.scene) if args.scene else files.empty_scene()
    source: Path = args.scene or args.out
    driver = launch.start(
        scene, args.dir or source.parent, source.stem, args.target, job, limits, present, args.note
    )
    return report(driver.run.folder, batch.complete(driver, scene, args.out), host)


def resume(args: Namespace, host: Host) -> Result:
    return _go_on(args, host, None)


def approve(args: Namespace, host: Host) -> Result:
    return _go_on(args, host, "finish" if args.finish else "approve")


def reject(args: Namespace, host: Host) -> Result:
    return _go_on(args, host, "reject")


def _go_on(args: Namespace, host: Host, answer: Answer | None) -> Result:
    path = folder.find(args.dir or Path(), args.run)
    with steering.amended(path) as state:
        if args.tier not in (None, state.match.tier):
            raise InputError(f"A run keeps its tier, and this one is {state.match.tier}.")
        if args.out:
            batch.check_output(args.out, None)
        out = args.out or batch.earlier_output(path, state)
        state.limits = options.limits(vars(args), state.limits.model_dump())
        question = state.pause and state.pause.question
        if answer is None and question == "unknown_call" and args.resend:
            answer = "approve"
        if not steering.answer(state, answer, args.note):
            return report(path, state, host)
    provider = options.resumed_provider(vars(args), host.preferences, state.provider)
    if provider is None:
        if answer is None:
            raise InputError(
                f"Name the provider again (--provider {state.provider}): a run folder never chooses it."
            )
        return replace(report(path, state, host), code=0)
    present = attendance(args, host, provider=provider)
    plan.check_connection(present)
    scene = files.open_mirror(path / START)
    driver = launch.resume(scene, path, present, from_start=True)
    return report(path, batch.complete(driver, scene, out), host)
