"""One round of the match loop: build, fit, screenshot, critique."""

import itertools
import shutil
import time
from functools import partial
from pathlib import Path

from ...agents import roles
from ...schemas import jobs
from ...schemas.checks import Check, Checks, write_checks
from ...schemas.commands import Fit
from ...schemas.errors import LoopError
from ...schemas.fit import Departures, FitOptions, FitResult
from ...schemas.programs import ProgramTrial
from ...schemas.receipts import Receipt
from ...schemas.spec import match_spec
from ...schemas.state import Mode, Round
from ...schemas.textures import TextureResult
from ...schemas.verdicts import PASS_MARK
from ..runtime import specs
from ..runtime.calls import asking, paid_calls
from ..runtime.context import Run
from ..runtime.live_scene import LiveScene
from ..runtime.storage import history
from ..runtime.storage.folder import DIGEST
from ..runtime.tasks import Task, completed, shared
from . import briefs, building, exit_rules, modelers, props, round_files
from .drafts import Draft
from .textures import gate
from .textures.step import add_textures
from .worker_messages import AssessJob, Assessment, Briefing, BriefingJob, FitJob

PREVIEW_SECONDS = 1
"""The least time between two previews of a fit in the user's scene."""
MAX_ATTEMPTS = 3
"""How often a build or a fit is made for one round, if the user's edits keep making it stale."""
STALE = -1
"""In `State.builder_revisions`, marks a builder's reply that can no longer be applied."""
REBUILD_LAYER = 3
"""The `Check.layer` of the checks that compare a rebuild with the original."""
KEPT_CHANGING = "You kept changing what the run was working on; resume it when you are done."


def make_round(run: Run, live: LiveScene, mode: Mode) -> Task[bool]:
    """Make the next round. False if there was only the fit, and it changed nothing."""
    state = run.state
    base = state.base(state.current)
    transactions: list[str] = []
    summary, fit, textures = [], None, None
    options = FitOptions(scope=state.match.scope.model_copy(deep=True), owner=state.id, built=mode != "fit")
    options.departures = state.rounds[state.current].departures
    # A repair or an optimisation is meant to leave the picture as it is.
    fitting = mode not in ("repair", "optimize")
    if mode != "fit":
        built, transactions = yield from _build(run, live, mode, base)
        build = built.reply
        summary.append(build.plan)
        if all(round_.mode == "start" for round_ in state.rounds):
            state.forecast = build.forecast
        options.requested = [
            p for command in built.commands if isinstance(command, Fit) for p in command.properties
        ]
        options.departures = options.departures.joined(build.departures)
        options.scope.locked += options.departures.leave
        if built.uses_pixels:  # Later sections will be placed through the same camera.
            options.scope.camera = False
        if state.notes and not build.fit:  # Only the user's notes let the builder turn the fit off.
            fitting = False
    if fitting and (mode == "fit" or live.scene.camera):
        fit, fitted = yield from _fit(run, live, base + transactions, options)
        transactions, summary = transactions + fitted, summary + fit.findings
        for warning in fit.warnings:
            run.warn(warning)
    if mode != "fit":
        departs = "colors" in options.departures.pins or (bool(state.notes) and not build.fit)
        textures, textured = yield from add_textures(
            run, live, base + transactions, options.departures, only_pictures=departs
        )
        transactions = transactions + textured
    if transactions:
        drafts = _next_round_folder(run) / round_files.DRAFTS
        live.end_undo_step(f"Round {len(state.rounds)}")
        yield from record(
            run,
            live,
            mode,
            transactions,
            summary=" ".join(summary),
            fit=fit,
            textures=textures,
            departures=options.departures,
        )
        shutil.rmtree(drafts, ignore_errors=True)
    elif fit:
        state.rounds[state.current].quality = fit.quality
    return bool(transactions)


def _next_round_folder(run: Run) -> Path:
    return round_files.round_folder(run.folder, len(run.state.rounds))


def _build(
    run: Run, live: LiveScene, mode: Mode, base: list[str]
) -> Task[tuple[building.WorkingBuild, list[str]]]:
    """Have the builder's work tried and committed. Returns it, and the transaction's id."""
    state, number = run.state, len(run.state.rounds)
    parent = state.rounds[state.current]

    assignments = modelers.assignments(run.folder, state, mode)

    def situation() -> Task[briefs.Situation]:
        shown = state.chain(parent.number)
        yield from live.checkout(shown)
        state.builder_revisions[key] = live.revision
        receipt, measured = parent.receipt, run.folder / "rounds" / str(parent.number)
        if live.scene.camera and live.edited_since(parent.revision):
            measured = _next_round_folder(run) / "before"
            receipt = yield from live.screenshot(shown, f"rounds/{number}/before/screenshot.png")
            yield from _assess(live, shown, receipt, measured)
        return briefs.Situation((yield from briefing()), receipt.path if receipt else None, measured)

    def compose() -> Task[paid_calls.Brief]:
        return briefs.builder(run.folder, state, mode, (yield from start()), assignments)

    def compose_modeler(index: int) -> Task[paid_calls.Brief]:
        return briefs.modeler(run.folder, state, (yield from start()), index, assignments[index])

    def compose_mend(draft: Draft, trial: ProgramTrial) -> Task[paid_calls.Brief]:
        return briefs.mender(run.folder, state, (yield from briefing()), draft, trial)

    def briefing() -> Task[Briefing]:
        lens = state.target.exif_lens if state.target else None
        return live.run_on_worker_copy(
            base,
            lambda copy: BriefingJob(
                scene=copy,
                may_order=state.meshes == "fal",
                textures=state.match.textures != "none",
                exif_lens=lens,
            ),
            Briefing,
        )

    tries = 0
    for attempt in itertools.count():
        inputs = [base, mode, state.notes, parent.rejected, attempt]
        key = paid_calls.digest(inputs)
        if state.builder_revisions.get(key) == STALE:
            continue
        tries += 1
        if tries > MAX_ATTEMPTS:
            break
        run.announce(f"Round {number}: building")
        if attempt:  # The user has edited the scene, and the modelers' pictures no longer show it.
            assignments = []
        start = shared(situation) if assignments else situation
        others = [
            modelers.ask_modeler(run, index, assignment, inputs, partial(compose_modeler, index))
            for index, assignment in enumerate(assignments)
        ]
        built = yield from building.ask_builder(run, live, inputs, compose, compose_mend, others)
        commands = yield from props.with_meshes(run, built.commands)
        transaction = history.named_transaction(number, "build", commands)
        seen = state.builder_revisions.get(key, parent.revision)
        reply = yield from live.commit(base, transaction, seen, built.replaced)
        if reply and not reply.error:
            reply.write(_next_round_folder(run) / "build-reply.json")
            round_files.store_program(_next_round_folder(run), built.program, built.compiled)
            return built, [str(transaction.request_id)]
        state.builder_revisions[key] = STALE
        if reply and reply.error and not live.edited_since(seen):
            run.warn(f"Round {number} was built again. {reply.error.sentence()}")
    raise LoopError(KEPT_CHANGING)


def _fit(
    run: Run, live: LiveScene, base: list[str], options: FitOptions
) -> Task[tuple[FitResult, list[str]]]:
    """Fit on the worker's copy and commit the result. Returns it, and its transaction's id if it has one."""
    number, shown = len(run.state.rounds), 0.0

    def watch(progress: jobs.Progress) -> None:
        nonlocal shown
        run.fraction = progress.fraction
        if progress.commands and time.monotonic() - shown > PREVIEW_SECONDS:
            shown = time.monotonic()
            live.preview(base, history.named_transaction(number, "fit", progress.commands), seen)

    for _ in range(MAX_ATTEMPTS):
        run.announce(f"Round {number}: fitting")
        yield from live.checkout(base)
        seen, options.seconds = live.revision, run.seconds_left
        result = yield from live.run_on_worker_copy(
            base, lambda copy: FitJob(scene=copy, options=options), FitResult, watch=watch
        )
        result.write(_next_round_folder(run) / round_files.FIT)
        if not result.commands:
            yield from live.checkout(base)
            return result, []
        transaction = history.named_transaction(number, "fit", result.commands)
        reply = yield from live.commit(base, transaction, seen)
        if reply and not reply.error:
            reply.write(_next_round_folder(run) / "fit-reply.json")
            return result, [str(transaction.request_id)]
        if reply and reply.error and not live.edited_since(seen):
            raise LoopError(f"The fit's result was refused: {reply.error.message}")
    raise LoopError(KEPT_CHANGING)


def _assess(live: LiveScene, chain: list[str], receipt: Receipt, folder: Path | None) -> Task[Assessment]:
    into, sealed = str(folder) if folder else None, specs.sealed(live.run.state)
    judged, compares = live.run.state.match.tier == "pro", live.run.state.match.goal != "look"
    return live.run_on_worker_copy(
        chain,
        lambda copy: AssessJob(
            scene=copy, sealed=sealed, receipt=receipt, measure_into=into, for_judge=judged, compares=compares
        ),
        Assessment,
    )


def enforce_spec(run: Run, live: LiveScene) -> Task[None]:
    def check(round_: Round) -> Task[list[Check]]:
        assert round_.receipt
        assessment = yield from _assess(live, run.state.chain(round_.number), round_.receipt, None)
        return assessment.checks + [check for check in round_.checks if check.check in gate.CHECKS]

    # An older run counted every instance against its budget, and keeps what it sealed.
    older = match_spec("triangles")
    derived = older if specs.was_derived_from(run.state, older) else match_spec()
    return specs.enforce(run, derived, run.state.rounds, check)


def check_rebuild(run: Run, live: LiveScene, round_: Round) -> Task[None]:
    """Check that a fresh process makes the same meshes from the run's files alone."""
    chain, file = run.state.chain(round_.number), str(run.folder / "rounds" / str(round_.number) / DIGEST)
    if not chain or any(check.layer == REBUILD_LAYER for check in round_.checks):
        return
    run.announce(f"Round {round_.number}: rebuilding")
    yield from live.run_on_worker_copy(
        chain, lambda copy: jobs.DigestJob(scene=copy, file=file), jobs.TextResult
    )
    run.renderer.stop()
    rebuilt = yield from live.run_on_worker_copy(
        chain, lambda copy: jobs.RebuildJob(scene=copy, file=file), Checks
    )
    # The user's own edits are in none of the run's files, so what differs after them is only listed.
    edited = any(act.kind in ("scene_edit", "revert") for act in run.state.interventions)
    for check in rebuilt.checks:
        check.effect = "listed" if edited and not check.passed else "gate"
    round_.checks += rebuilt.checks


def record(
    run: Run,
    live: LiveScene,
    mode: Mode,
    transactions: list[str],
    *,
    summary: str = "",
    fit: FitResult | None = None,
    textures: TextureResult | None = None,
    departures: Departures | None = None,
) -> Task[None]:
    """Render and check the scene, and store it as the next round."""
    state, number = run.state, len(run.state.rounds)
    parent = state.current if number else None
    chain = state.base(parent) + transactions
    new = Round(number=number, mode=mode, parent=parent, transactions=transactions, summary=summary)
    if fit:
        new.converged, new.quality = fit.converged, fit.quality
    new.revision, new.departures = live.revision, departures or Departures()
    if live.scene.camera:
        run.announce(f"Round {number}: rendering")
        new.receipt = yield from live.screenshot(chain, f"round-{number}.png")
        assessment = yield from _assess(
            live, chain, new.receipt, _next_round_folder(run) if state.has_model else None
        )
        new.error, new.checks, new.spec = assessment.error, assessment.checks, specs.sealed(state).version
    if textures:
        new.textures, new.checks = textures.surfaces, new.checks + textures.checks
    if mode == "fit" and parent is not None and new.quality and new.quality.level == "good":
        before = state.rounds[parent]
        if (before.error or 0) <= (new.error or 0):  # Then the scene was a good match already.
            before.quality = new.quality
    state.rounds.append(new)
    state.current, state.result = number, None
    write_checks(new.all_checks(), run.folder)
    run.save()
    if not state.has_model:
        run.options.log(new.headline())


def criticise(run: Run, live: LiveScene) -> Task[None]:
    """Give the latest round its gaps, if it has none yet."""
    state, last = run.state, run.state.rounds[-1]
    if not state.has_model or last.receipt is None or last.gaps is not None:
        return
    if last.mode == "start":  # Its critique serves only the builder, for whom there may be no time.
        run.check_time()
    pro = state.match.tier == "pro"
    run.announce(f"Round {last.number}: {'judging' if pro else 'inspecting'}")

    def compose() -> Task[paid_calls.Brief]:
        return completed(briefs.critic(run.folder, state, last))

    step, inputs = f"round-{last.number}/critic", [last.receipt.sha256]
    if pro:
        last.verdict = verdict = yield from asking.ask(run, roles.JUDGE, step, inputs, compose)
        verdict.write(run.folder / "rounds" / str(last.number) / "verdict.json")
        if state.match.target_fps and verdict.total >= PASS_MARK:
            run.announce(f"Round {last.number}: timing the viewport")
            yield from live.checkout(state.chain(last.number))
            last.fps = yield from live.fps()
        last.gaps = verdict.gaps
    else:
        inspection = yield from asking.ask(run, roles.INSPECTOR, step, inputs, compose)
        inspection.write(run.folder / "rounds" / str(last.number) / "verdict.json")
        last.gaps = inspection.gaps
    if last.mode == "optimize" and not exit_rules.holds_up(state, last):
        state.current = last.parent or 0
    run.save()
    run.options.log(last.headline())
