"""The scorecard and a sitting in words, the same on a page as in a terminal."""

from typing import NamedTuple

from ...schemas.rating import Sitting
from ...schemas.scorecard import Likeness, Scorecard
from ...schemas.state import Ruling


class ScoreLine(NamedTuple):
    """One row of a scorecard, such as "Cost", "0.42 USD", "3 rounds in 50 s"."""

    title: str
    figure: str
    detail: str


LIKENESS: dict[Likeness, tuple[str, str]] = {
    "good_match": ("good match", "measured against the target"),
    "partial_match": ("partial match", "the fit has ended, and the picture still differs"),
    "target_differs": ("target differs", "it shows something else than the scene"),
    "judged_alike": ("judged alike", "in the opinion of the run's own critic"),
    "gaps_left": ("gaps left", "the run's critic, or you, found differences"),
    "not_judged": ("not judged", "compare the two pictures yourself"),
    "no_image": ("no photo", "there is nothing to compare with"),
}


def likeness_line(likeness: Likeness) -> ScoreLine:
    return ScoreLine("Likeness", *LIKENESS[likeness])


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def some(names: list[str], most: int) -> str:
    """As in "a, b and c" or "a, b and 7 more"."""
    *first, last = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else names
    return f"{', '.join(first)} and {last}" if first else last


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.1f} min"


def money(usd: float) -> str:
    return f"{usd:.3f} USD" if 0 < usd < 0.1 else f"{usd:.2f} USD"


def scorecard_lines(card: Scorecard) -> list[ScoreLine]:
    checks, autonomy, fixes, cost = card.correctness, card.autonomy, card.self_correction, card.cost
    passed = f"{checks.passed:,} of {checks.total:,} pass" if checks.total else "none applied"
    changed = {ruling.assertion for ruling in checks.rulings if ruling.before != ruling.after}
    rulings = f"; {count(len(changed), 'threshold')} changed by you" if changed else ""
    automatic = f", and {autonomy.automatic_approvals} by --yes" if autonomy.automatic_approvals else ""
    tokens = f"; {cost.input_tokens:,} tokens in, {cost.output_tokens:,} out" if cost.input_tokens else ""
    unmetered = ""
    if cost.unmetered_calls:
        unmetered = f"; {count(cost.unmetered_calls, 'mailbox call')} of unknown cost"
    return [
        likeness_line(card.likeness),
        ScoreLine("Checks", passed, "of soundness and the spec, not of looks" + rulings),
        ScoreLine(
            "Autonomy",
            count(autonomy.interventions, "intervention"),
            f"besides {count(autonomy.approvals, 'approval')}{automatic}",
        ),
        ScoreLine(
            "Self-correction",
            f"{fixes.by_checks + fixes.by_looking} fixed",
            f"{fixes.by_checks} by checks, {fixes.by_looking} by looking; "
            f"{fixes.reported_after} reported by you after delivery",
        ),
        ScoreLine(
            "Cost",
            money(cost.usd),
            f"{count(cost.rounds, 'round')} in {duration(cost.seconds)}, "
            f"{duration(cost.render_seconds)} of it in Blender{tokens}{unmetered}",
        ),
        _quality(card),
    ]


def _quality(card: Scorecard) -> ScoreLine:
    if card.quality is None:
        return ScoreLine("Quality", "not rated", "only a blind rating counts")
    studio = sum(rating.sitting.studio_quality for rating in card.ratings) / len(card.ratings)
    return ScoreLine(
        "Quality",
        f"{card.quality:.3g}/5",
        f"{count(len(card.ratings), 'blind rating')}; your references got {studio:.1f}/5",
    )


def prediction_lines(card: Scorecard) -> list[ScoreLine]:
    """What the models said of their own work, beside the rating if there is one."""

    def against(predicted: float) -> str:
        return "" if card.quality is None else f", {predicted - card.quality:+.1f} against the blind rating"

    lines = []
    if own := card.self_score:
        detail = f"{own.on_rating_scale:.1f} on the scale of 1 to 5{against(own.on_rating_scale)}"
        lines.append(ScoreLine("Self score", f"{own.total:g}/{own.out_of}", detail))
    if forecast := card.forecast:
        lines += [
            ScoreLine("Predicted difficulty", f"{forecast.difficulty}/5", "before building"),
            ScoreLine(
                "Predicted readiness",
                f"{forecast.readiness}/5",
                f"before building{against(forecast.readiness)}",
            ),
        ]
    return lines


def ruling_line(ruling: Ruling) -> ScoreLine:
    kept = ruling.before == ruling.after
    change = f"kept at {ruling.after}" if kept else f"changed from {ruling.before} to {ruling.after}"
    return ScoreLine(ruling.assertion, change, ruling.reason)


def sitting_lines(sitting: Sitting) -> list[ScoreLine]:
    images = sitting.agent_images + sitting.studio_images
    if sitting.self_gap is None:
        gap = "none", "no run has a self score"
    else:
        gap = f"{sitting.self_gap:+.1f}", "the self score less your rating, on the scale of 1 to 5"
    return [
        ScoreLine("Agent quality", f"{sitting.agent_quality:.1f}/5", count(sitting.agent_images, "image")),
        ScoreLine("Studio quality", f"{sitting.studio_quality:.1f}/5", count(sitting.studio_images, "image")),
        ScoreLine(
            "Guess accuracy",
            f"{sitting.guess_accuracy:.0%}",
            f"{sitting.right_guesses} of {images} right; each source weighs half, so 50% is chance",
        ),
        ScoreLine("Self score gap", *gap),
    ]


def plain(lines: list[ScoreLine]) -> list[str]:
    return [f"  {line.title}: {line.figure} ({line.detail})" for line in lines]
