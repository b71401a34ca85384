"""Solving on a post-processed stage, whose renders are corrected to the finished image in one state only.

Away from that state the correction is off, and moving things would seem to help. So a solution is corrected
and solved again until it stands, and each move must also hold in a finished image of its own.
"""

from collections.abc import Callable

from ...geometry.arrays import Array
from .gauss_newton import LEAST_PENALTY, GaussNewton
from .objective import CAREFUL, Evaluation, Level, Objective
from .unknowns import TONE_ROLES, Term, without

MOST_ROUNDS = 8
# Another round follows only if the last one left less than this share of the cost.
PROGRESS = 0.8
STEPS = 3
# Each test of a move costs a finished image.
MOST_TESTED = 6
# A move is needed if the cost without it is higher by this factor.
NEEDED = 1.2


def anchored(
    objective: Objective, current: Evaluation, terms: Callable[[Evaluation], list[Term]]
) -> Evaluation:
    """The best state from here on, with the objective calibrated in it. Other stages need none of this."""
    if not objective.stage.post_processed:
        return current
    current = _corrected(objective, current.x, current.level)
    for _ in range(MOST_ROUNDS):
        proposal = GaussNewton(objective, terms(current)).run(current, STEPS)
        if proposal is current:
            break
        before, current = current, _corrected(objective, proposal.x, current.level)
        if current.cost > before.cost:
            return _corrected(objective, before.x, current.level)
        if current.cost > PROGRESS * before.cost:
            break
    return current


def without_needless_moves(objective: Objective, current: Evaluation) -> Evaluation:
    """Undo the changes, other than of tones, that finished images show no need for."""
    if not objective.stage.post_processed:
        return current
    moves = [term for term in objective.unknowns.active(current.x) if term.role not in TONE_ROLES]
    subjects = list(dict.fromkeys(term.subject for term in moves))[:MOST_TESTED]
    # All at once first, since needless moves often make up for one another.
    for undone in [moves, *([term for term in moves if term.subject == name] for name in subjects)]:
        x = without(current.x, undone)
        if (x != current.x).any():
            trial = _corrected(objective, x, current.level)
            if trial.cost < NEEDED * current.cost + LEAST_PENALTY:
                current = trial
    return _corrected(objective, current.x, current.level)


def _corrected(objective: Objective, x: Array, level: Level) -> Evaluation:
    objective.calibrate(x, CAREFUL)
    return objective.evaluate(x, level)
