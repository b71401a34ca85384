"""One turn: ask the builder, commit its change at once, then render, check and let it correct itself once."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from ...agents import roles
from ...schemas.base import remove_file
from ...schemas.checks import Checks, write_checks
from ...schemas.errors import LoopError
from ...schemas.jobs import ImportImageJob
from ...schemas.programs import ProgramTrial
from ...schemas.receipts import Receipt
from ...schemas.replies import EditReply
from ...schemas.spec import match_spec
from ...schemas.state import Round, Target
from ..runtime import specs
from ..runtime.calls import asking, plan
from ..runtime.calls.paid_calls import Brief, BriefMaker
from ..runtime.context import Run, StopRun
from ..runtime.live_scene import LiveScene
from ..runtime.storage import history
from ..runtime.tasks import Task, completed, shared
from . import briefs, changes, pictures, turns
from .worker_messages import EditBriefing, EditBriefingJob, EditChecksJob, EditProgramJob, QuickPictureJob

SENT = "your requests and their images, screenshots, a summary of the scene and the names of your assets"
MAX_MENDS = 3
"""How often a program that fails goes back to the builder."""
MOST_FINDINGS = 8
UNDO_NAME_CHARACTERS = 40
OVERTAKEN = "You changed the same things meanwhile, so they stay as you left them. Ask again if you wish."


def take_turn(run: Run, live: LiveScene) -> Task[StopRun]:
    state, turn = run.state, run.state.edit.turns[-1]
    if turn.outcome == "open":
        yield from _TurnTaker(run, live).take()
    elif turn.round and not run.options.window:  # The run's copy of the scene is from before the turn.
        yield from live.checkout(state.chain(state.current))
    state.result = state.current
    if turn.outcome == "asked":
        return StopRun("waiting", "asked", turn.reply)
    fails = turn.round and not state.rounds[turn.round].passes
    return StopRun("checks_fail" if fails else "done", turn.outcome, turn.reply)


class _TurnTaker:
    """The steps of the latest turn. Each finds in the turn what an earlier process has done."""

    def __init__(self, run: Run, live: LiveScene) -> None:
        self.run, self.live, self.state = run, live, run.state
        self.turn, self.number = run.state.edit.turns[-1], len(run.state.edit.turns)
        self.base = self.state.chain(self.turn.parent)
        self.briefing = shared(self._briefing)

    def take(self) -> Task[None]:
        run, state, turn = self.run, self.state, self.turn
        if not state.finishing:
            plan.agree(run, SENT, once=[], each_round=[roles.EDITOR], mesh_services=[], on_request=True)
        yield from specs.enforce(run, match_spec(), [], completed)
        if turn.round:
            state.result = state.current = turn.round
            yield from self.live.checkout(state.chain(turn.round))
        elif state.finishing:
            turn.outcome, turn.reply = "dropped", "You chose to stop, so nothing was changed."
        else:
            yield from self._change()
        if turn.round:
            yield from self._look()
            wants_review = turn.look_again or not state.rounds[turn.round].passes
            if wants_review and not (turn.is_corrected or state.finishing):
                yield from self._review()
                yield from self._look()
            turn.outcome = "changed"
            yield from self.live.wait_until_free()
            self._end_undo_step()

    def _change(self) -> Task[None]:
        def compose() -> Task[Brief]:
            with self._local_work():
                self.run.agents.start()  # It gets ready while the picture is rendered.
                yield from self._prepare_pictures()
                briefing = yield from self.briefing()
            self.run.announce("Thinking")
            return briefs.first(self.run.folder, self.state, briefing)

        reply, trial = yield from self._working_reply("request", compose)
        if trial is None:
            self.turn.outcome, self.turn.reply = "asked" if reply.asks else "answered", reply.say
            return
        self.turn.look_again = reply.look_again
        with self._local_work():
            is_committed = yield from self._commit(reply, trial)
        if not is_committed:
            self.turn.outcome, self.turn.reply = "dropped", OVERTAKEN
        elif not (reply.look_again or self.turn.added or self.state.own_spec):  # No correction can follow.
            self._end_undo_step()

    def _end_undo_step(self) -> None:
        self.live.end_undo_step(self.turn.request[:UNDO_NAME_CHARACTERS])

    def _review(self) -> Task[None]:
        """Whatever goes wrong here, the first change stays."""

        def compose() -> Task[Brief]:
            return briefs.review(self.run.folder, self.state, (yield from self.briefing()))

        self.run.announce("Looking at the result")
        try:
            reply, trial = yield from self._working_reply("review", compose)
        except (StopRun, asking.UnusableRepliesError) as error:
            if isinstance(error, StopRun) and error.reason not in ("cost_cap", "time_limit"):
                raise
            self.run.warn(f"The builder could not look at its change again. {error}")
            return
        if trial and reply.program.split() != self.turn.program.split():
            self.turn.is_corrected = True
            if not (yield from self._commit(reply, trial)):
                self.run.warn("A correction was left out, because you changed the same things meanwhile.")
        else:
            self.turn.reply = changes.with_hidden(reply.say, self.turn)

    def _working_reply(self, stage: str, compose: BriefMaker) -> Task[tuple[EditReply, ProgramTrial | None]]:
        """A reply whose program works, with its trial; or one with no program."""
        step = f"turn-{self.number}/{stage}"
        for mend in range(MAX_MENDS + 1):
            reply = yield from asking.ask(self.run, roles.EDITOR, step, [mend], compose)
            if reply.asks or not reply.program.strip():
                return reply, None
            with self._local_work():
                trial = yield from self._try(reply.program)
            if not trial.errors:
                return reply, trial
            self.run.options.log(f"The program goes back to the builder: {' '.join(trial.errors)}")
            compose = self._mending(reply, trial)
        asking.give_up(self.run, step, [MAX_MENDS])  # Resuming asks once more.
        raise asking.UnusableRepliesError(
            f"The builder's program still fails after {MAX_MENDS} corrections. {trial.errors[0]}"
        )

    def _mending(self, reply: EditReply, trial: ProgramTrial) -> BriefMaker:
        def compose() -> Task[Brief]:
            return briefs.mend(self.run.folder, self.state, (yield from self.briefing()), reply, trial)

        return compose

    def _prepare_pictures(self) -> Task[None]:
        turn, own = self.turn, self.run.folder / turns.turn_folder(self.number)
        self.run.announce("Looking at the scene")
        if (original := own / turns.ORIGINAL_IMAGE).exists():
            job = ImportImageJob(source=str(original), destination=str(own / turns.IMAGE))
            yield from self.run.renderer.run(job, Target)
            remove_file(original)
        self.live.edited_since(0)  # So that edits which are pending count as seen.
        turn.revision = self.live.revision
        turn.before = turn.before or (yield from self._picture(self.base, "before.png"))
        self.state.rounds[0].receipt = self.state.rounds[0].receipt or turn.before

    def _briefing(self) -> Task[EditBriefing]:
        return self.live.run_on_worker_copy(
            self.base, lambda copy: EditBriefingJob(scene=copy, selection=self.turn.selection), EditBriefing
        )

    def _try(self, program: str) -> Task[ProgramTrial]:
        self.run.announce("Trying the change")
        number, selection = self._round_number, self.turn.selection
        return self.live.try_program(
            self.base,
            lambda copy: EditProgramJob(scene=copy, number=number, program=program, selection=selection),
        )

    @property
    def _round_number(self) -> int:
        return self.turn.round or len(self.state.rounds)

    def _commit(self, reply: EditReply, trial: ProgramTrial) -> Task[bool]:
        """A correction takes the place of the first change. False if the user has overtaken it."""
        state, turn, number = self.state, self.turn, self._round_number
        transaction = history.named_transaction(number, "edit", trial.commands)
        result = yield from self.live.commit(self.base, transaction, turn.revision)
        if result is None or result.error:
            yield from self.live.checkout(state.chain(turn.round or turn.parent))
            if result and result.error and not self.live.edited_since(turn.revision):
                raise LoopError(f"The change was refused: {result.error.message}")
            return False
        changes.record(turn, self.live.scene, result.diff, reply.say)
        turn.round, turn.program, turn.revision = number, reply.program, self.live.revision
        made = Round(number=number, mode="edit", parent=turn.parent, summary=turn.reply)
        made.transactions, made.revision = [str(transaction.request_id)], turn.revision
        state.rounds[number:] = [made]
        state.current = state.result = number
        self.run.save()
        return True

    def _look(self) -> Task[None]:
        """Give the turn's round its picture and its checks, if it has none."""
        state, turn = self.state, self.turn
        round_, chain, sealed = state.rounds[self._round_number], state.chain(turn.round), specs.sealed(state)
        if round_.receipt:
            return
        self.run.announce("Rendering the result")
        receipt = yield from self._picture(chain, "after.png")
        found = yield from self.live.run_on_worker_copy(
            chain, lambda copy: EditChecksJob(scene=copy, sealed=sealed, added=turn.added), Checks
        )
        round_.receipt, round_.checks, round_.spec = receipt, found.checks, sealed.version
        own = [c for c in found.checks if c.blocks or (not c.passed and c.subject in turn.touched)]
        turn.findings = [check.detail for check in sorted(own, key=lambda c: not c.blocks)[:MOST_FINDINGS]]
        write_checks(round_.checks, self.run.folder)
        self.run.save()

    def _picture(self, chain: list[str], name: str) -> Task[Receipt]:
        path = f"{turns.turn_folder(self.number)}/{name}"
        if self.state.source == "viewport" and pictures.has_camera(self.live.scene):
            return self.live.screenshot(chain, path)
        return self.live.run_on_worker_copy(
            chain, lambda copy: QuickPictureJob(scene=copy, path=path), Receipt
        )

    @contextmanager
    def _local_work(self) -> Iterator[None]:
        is_counted, started = self.turn.round is None, time.monotonic()
        yield
        if is_counted:
            self.turn.local_seconds = round(self.turn.local_seconds + time.monotonic() - started, 2)
