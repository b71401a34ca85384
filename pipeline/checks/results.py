"""Making `Check`s, and keeping their list short."""

from collections.abc import Collection, Iterable

import numpy as np

from ...schemas.checks import MAX_ELEMENTS, Check, Domain, Effect, Elements

# The layers of checks.
VALIDITY, SPEC, EQUIVALENCE, FITNESS = 1, 2, 3, 4
MOST_FAILURES = 40  # of one check that are listed singly


def result(
    layer: int,
    check: str,
    subject: str,
    value: float,
    fault: str | None,
    *,
    effect: Effect = "gate",
    elements: Elements | None = None,
) -> Check:
    """It passes unless there is a fault."""
    fields = {"layer": layer, "check": check, "subject": subject, "value": round(float(value), 4)}
    if fault:
        return Check.model_validate(
            fields | {"pass": False, "detail": fault, "effect": effect, "elements": elements}
        )
    return Check.model_validate(fields | {"pass": True})


def assumption(layer: int, check: str, subject: str, detail: str) -> Check:
    """Tells the user what was excused or taken for granted, and why. It neither gates nor fails."""
    fields = {"layer": layer, "check": check, "subject": subject, "value": 0, "detail": detail}
    return Check.model_validate(fields | {"pass": True, "effect": "listed"})


def marked(domain: Domain, indices: np.ndarray, among: int) -> Elements:
    return Elements(domain=domain, indices=indices[:MAX_ELEMENTS].tolist(), among=among)


def gating(checks: Iterable[Check], gated: Collection[str] | None) -> list[Check]:
    """Of other subjects than these only the faults and assumptions are kept, and they are only listed."""
    return [
        check if gated is None or check.subject in gated else check.model_copy(update={"effect": "listed"})
        for check in checks
        if gated is None or check.subject in gated or not check.passed or check.is_assumption
    ]


def folded(checks: Iterable[Check]) -> list[Check]:
    """One row for all that pass a check, so that a thousand good objects do not drown a bad one."""
    groups: dict[tuple[int, str, bool, str], list[Check]] = {}
    for check in checks:
        groups.setdefault((check.layer, check.check, check.passed, check.effect), []).append(check)
    rows = []
    for group in groups.values():
        kept = 0 if group[0].passed and not group[0].is_assumption else MOST_FAILURES
        rows += group[:kept]
        if len(rest := group[kept:]) > 1:
            alike = "are excused" if rest[0].is_assumption else "have such a fault"
            more = rest[0].detail and f"{len(rest)} more objects {alike}. One: {rest[0].detail}"
            summary = {"subject": f"{len(rest)} objects", "detail": more, "elements": None}
            rest = [max(rest, key=lambda check: check.value).model_copy(update=summary)]
        rows += rest
    return rows
