"""Solving on a post-processed stage, whose renders are corrected to the finished image in one state only.

Away from that state the correction is off, and moving things would seem to help. So a solution is corrected
and solved again until it stands, and each move must also hold in a finished image of its own.
"""

from collections.abc import Callable

from ...geometry.arrays import Array
from .descent import LEAST_PRICE, Descent
from .objective import CAREFUL, Level, Look, Objective
from .unknowns import TONE_ROLES, Term, without

MOST_ROUNDS = 8
# Another round follows only if the last one left less than this share of the cost.
PROGRESS = 0.8
STEPS = 3
# Each test of a move costs a finished image.
MOST_TESTED = 6
# A move is needed if the cost without it is higher by this factor.
NEEDED = 1.2


def anchored(objective: Objective, look: Look, terms: Callable[[Look], list[Term]]) -> Look:
    """The best state from here on, with the objective calibrated in it. Other stages need none of this."""
    if not objective.stage.post_processed:
        return look
    look = _corrected(objective, look.x, look.level)
    for _ in range(MOST_ROUNDS):
        proposal = Descent(objective, terms(look)).run(look, STEPS)
        if proposal is look:
            break
        before, look = look, _corrected(objective, proposal.x, look.level)
        if look.cost > before.cost:
            return _corrected(objective, before.x, look.level)
        if look.cost > PROGRESS * before.cost:
            break
    return look


def without_needless_moves(objective: Objective, look: Look) -> Look:
    """Undo the changes, other than of tones, that finished images show no need for."""
    if not objective.stage.post_processed:
        return look
    moves = [term for term in objective.unknowns.active(look.x) if term.role not in TONE_ROLES]
    subjects = list(dict.fromkeys(term.subject for term in moves))[:MOST_TESTED]
    # All at once first, since needless moves often make up for one another.
    for undone in [moves, *([term for term in moves if term.subject == name] for name in subjects)]:
        x = without(look.x, undone)
        if (x != look.x).any():
            trial = _corrected(objective, x, look.level)
            if trial.cost < NEEDED * look.cost + LEAST_PRICE:
                look = trial
    return _corrected(objective, look.x, look.level)


def _corrected(objective: Objective, x: Array, level: Level) -> Look:
    objective.calibrate(x, CAREFUL)
    return objective.look(x, level)
