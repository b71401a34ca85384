"""With no model, textures come once, in a round of their own after the fit has done what it can."""

from ...runtime.context import Run, StopRun
from ...runtime.live_scene import LiveScene
from ...runtime.tasks import Task
from .. import exit_rules, rounds
from .step import add_textures

FITTED = ("converged", "partial_match", "round_limit")
"""The reasons for which a run stops on a scene that shows what its target does."""


def texture_best_round(run: Run, live: LiveScene, stop: StopRun) -> Task[None]:
    """Adds a sentence on the outcome to the stop's message."""
    state = run.state
    if state.has_model or state.match.textures != "all" or stop.reason not in FITTED:
        return
    best = exit_rules.best(state)
    if best.quality and best.quality.level == "unrelated":
        stop.message += " The target shows something else, so the scene gets none of its pixels."
        return
    if state.rounds[-1].mode != "textures":
        run.check_time()
        textures, transactions = yield from add_textures(run, live, state.base(best.number), best.departures)
        if not transactions:
            best.checks += [check for check in textures.checks if check not in best.checks]
            stop.message += " No surface could take a texture from the target."
            return
        state.current = best.number
        live.end_undo_step(f"Round {len(state.rounds)}")
        yield from rounds.record(run, live, "textures", transactions, textures=textures)
        state.rounds[-1].converged, state.rounds[-1].quality = best.converged, best.quality
        run.save()
    if count := len(exit_rules.best(state).textures):
        stop.message += (
            f" {count} {'material holds' if count == 1 else 'materials hold'} the target's pixels."
        )
    else:
        stop.message += " Textures from the target brought the picture no nearer, so they are left out."
