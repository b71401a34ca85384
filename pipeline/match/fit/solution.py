"""What a solver ends with."""

from dataclasses import dataclass

from .objective import Evaluation, Objective


@dataclass(frozen=True)
class Solution:
    objective: Objective
    before: Evaluation
    after: Evaluation
    """The same as `before` if there is no clear gain."""
    converged: bool
    """Whether solving again would gain nothing."""
    interrupted: bool = False
