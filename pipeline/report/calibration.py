"""What the models predicted and claimed, against how the runs turned out."""

from statistics import fmean

from ...schemas.scorecard import Bias, Calibration, Outcomes, Scorecard
from .wording import LIKENESS, count, money


def calibration(cards: list[Scorecard]) -> Calibration:
    """Replays would count a prediction twice, and a run that has not ended has no outcome yet."""
    live = [card for card in cards if not card.replay]
    rated = [(card, card.quality) for card in live if card.quality is not None]
    by_difficulty: dict[int, list[Scorecard]] = {}
    for card in live:
        if card.forecast and card.status in ("done", "checks_fail"):
            by_difficulty.setdefault(card.forecast.difficulty, []).append(card)
    return Calibration(
        self_score=_bias([c.self_score.on_rating_scale - quality for c, quality in rated if c.self_score]),
        readiness=_bias([c.forecast.readiness - quality for c, quality in rated if c.forecast]),
        by_difficulty=[_outcomes(level, by_difficulty[level]) for level in sorted(by_difficulty)],
    )


def _bias(gaps: list[float]) -> Bias | None:
    if not gaps:
        return None
    return Bias(runs=len(gaps), mean=round(fmean(gaps), 2), mean_absolute=round(fmean(map(abs, gaps)), 2))


def _outcomes(difficulty: int, cards: list[Scorecard]) -> Outcomes:
    qualities = [card.quality for card in cards if card.quality is not None]
    return Outcomes(
        difficulty=difficulty,
        runs=len(cards),
        share_done=fmean(card.status == "done" for card in cards),
        rounds=fmean(card.cost.rounds for card in cards),
        interventions=fmean(card.autonomy.interventions for card in cards),
        usd=fmean(card.cost.usd for card in cards),
        quality=fmean(qualities) if qualities else None,
    )


def comparison(cards: dict[str, Scorecard], overall: Calibration) -> list[str]:
    """The lines of `report --all`."""
    rows = [
        [
            "Run",
            "Status",
            "Likeness",
            "Difficulty",
            "Readiness",
            "Self",
            "Blind",
            "Checks",
            "Rounds",
            "By hand",
            "Cost",
        ]
    ]
    rows += [_row(name, card) for name, card in cards.items()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines += ["", "Difficulty and readiness are predictions. They, Self and Blind run from 1 to 5."]
    for title, bias in ("Self score", overall.self_score), ("Predicted readiness", overall.readiness):
        lines.append(
            f"{title} less blind rating: {bias.mean:+.2f} on average, off by {bias.mean_absolute:.2f}, "
            f"over {count(bias.runs, 'run')}."
            if bias
            else f"{title}: no run has both that and a blind rating."
        )
    for group in overall.by_difficulty:
        quality = "not rated" if group.quality is None else f"rated {group.quality:.1f}"
        lines.append(
            f"Predicted difficulty {group.difficulty}: {count(group.runs, 'run')}, "
            f"{group.share_done:.0%} done; on average {group.rounds:.1f} rounds, "
            f"{group.interventions:.1f} interventions, {money(group.usd)}, {quality}."
        )
    return lines


def _row(name: str, card: Scorecard) -> list[str]:
    return [
        f"{name} (a replay)" if card.replay else name,
        card.status.replace("_", " "),
        LIKENESS[card.likeness][0],
        str(card.forecast.difficulty) if card.forecast else "-",
        str(card.forecast.readiness) if card.forecast else "-",
        f"{card.self_score.on_rating_scale:.1f}" if card.self_score else "-",
        "not rated" if card.quality is None else f"{card.quality:.1f}",
        f"{card.correctness.passed}/{card.correctness.total}",
        str(card.cost.rounds),
        str(card.autonomy.interventions),
        money(card.cost.usd),
    ]
