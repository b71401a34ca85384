"""One iteration of the asset loop: place and render, criticise, correct."""

from ...agents import roles
from ...schemas.assembly import Assembly, Layout
from ...schemas.checks import Check, Checks, write_checks
from ...schemas.critique import Critique
from ...schemas.errors import InputError
from ...schemas.parts import Parts
from ...schemas.spec import Spec
from ...schemas.state import Round
from ..runtime import specs
from ..runtime.calls import asking
from ..runtime.context import Run
from ..runtime.tasks import Task, completed
from . import briefs, exit_rules, size_questions
from .parts.corrections import corrected, only_shapes
from .run_files import ASSEMBLY, LAYOUT, iteration
from .worker_messages import Assembled, AssembleJob, RecheckJob

LARGEST_METRES = 10
"""A size in the spec beyond this is taken for a mistake of units, and the user is asked."""


def enforce_spec(run: Run, derived: Spec, inputs_hash: str) -> Task[None]:
    def check(round_: Round) -> Task[list[Check]]:
        job = RecheckJob(folder=str(run.folder), number=round_.number, sealed=specs.sealed(run.state))
        return (yield from run.renderer.run(job, Checks)).checks

    rounds = [round_ for round_ in run.state.rounds if round_.inputs == inputs_hash]
    return specs.enforce(run, derived, rounds, check, largest=LARGEST_METRES)


def assemble(
    run: Run, layout: Layout, inputs_hash: str, *, parent: int, fresh: list[str] | None = None
) -> Task[None]:
    """`fresh` names the parts that the critic has just corrected, which the fit must not take back."""
    state, number = run.state, len(run.state.rounds)
    run.announce(f"Round {number}: assembling")
    job = AssembleJob(folder=str(run.folder), number=number, sealed=specs.sealed(state), layout=layout)
    job.height, job.unfitted = state.asset.height, layout.kept + (fresh or [])
    made = yield from run.renderer.run(job, Assembled)
    new = Round(
        number=number,
        mode="build",
        parent=parent,
        inputs=inputs_hash,
        checks=made.checks,
        receipt=made.receipt,
    )
    new.summary, new.spec = " ".join(made.notes), job.sealed.version
    for warning in made.warnings:
        run.warn(warning)
    state.rounds.append(new)
    state.current, state.result = number, None
    write_checks(new.checks, run.folder)
    run.save()


def _built(run: Run, number: int) -> tuple[Layout, Parts]:
    """An iteration's layout, and its parts as they were settled and seen."""
    folder = iteration(run.folder, number)
    return Layout.read(folder / LAYOUT), Assembly.read(folder / ASSEMBLY).as_parts()


def criticise(run: Run) -> Task[None]:
    """Have the latest round judged, unless it has been."""
    state, last = run.state, run.state.rounds[-1]
    if not state.has_critic or last.critique:
        return
    run.announce(f"Round {last.number}: criticizing")
    layout, parts = _built(run, last.number)

    def check(critique: Critique) -> Task[None]:
        try:
            return completed(corrected(parts, critique, layout.kept))
        except InputError as error:
            raise asking.InvalidReplyError(str(error)) from None

    brief = briefs.critic(run.folder, state, last, parts, layout.kept)
    inputs = [last.inputs, state.notes, last.rejected]
    last.critique = yield from asking.ask(
        run, roles.CRITIC, f"round-{last.number}/critic", inputs, lambda: completed(brief), check
    )
    last.critique.write(iteration(run.folder, last.number) / "critic.json")
    run.save()
    run.options.log(last.headline())


def correct(run: Run) -> Task[bool]:
    """Make the next round from the latest critique. False if it asks for nothing."""
    last, best = run.state.rounds[-1], exit_rules.best(run.state)
    assert last.critique and last.inputs
    layout, parts = _built(run, last.number)
    critique = last.critique
    changed = corrected(parts, critique, layout.kept)
    if not size_questions.allows_correction(run, parts, changed, last.inputs):
        critique = only_shapes(critique)
        changed = corrected(parts, critique, layout.kept)
    touched = {new.name for old, new in zip(parts.parts, changed.parts, strict=True) if old != new}
    if not touched:
        return False
    locked = [entry.name for entry in critique.parts if entry.locked]
    layout.kept = list(dict.fromkeys(layout.kept + locked))
    regressed = (best.passes, best.total) > (last.passes, last.total) and not best.rejected
    if regressed:  # Back to the best layout, with only what this critique corrects or anyone has locked.
        earlier = _built(run, best.number)[1]
        changed.parts = [
            p if p.name in touched or p.name in layout.kept else earlier.named(p.name) for p in changed.parts
        ]
    layout.parts = changed
    fresh = [entry.name for entry in critique.parts if entry.moves]
    yield from assemble(run, layout, last.inputs, parent=(best if regressed else last).number, fresh=fresh)
    return True
