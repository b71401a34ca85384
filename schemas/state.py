"""`state.json`: everything that a run has done and decided."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from .assembly import Base
from .base import Model
from .calls import Call, ProviderName
from .camera import CameraMarks
from .checks import Check
from .conversation import Conversation
from .critique import PASS_SCORE, Critique
from .fit import Departures, MatchQuality
from .parts import MAX_SIZE
from .receipts import Receipt, Source
from .scope import Scope
from .spec import Spec
from .textures import TexturedSurface
from .verdicts import PASS_MARK, Forecast, Gap, Verdict

FORMAT = 1
TEXTURES = "textures"
"""The kind of the transaction that gives surfaces the target's pixels, as its id has it."""

Status = Literal["running", "waiting", "done", "checks_fail", "unmatched", "failed", "cancelled"]
Tier = Literal["plus", "pro"]
Goal = Literal["scene", "look", "camera"]
Textures = Literal["none", "built", "all"]
Mode = Literal["start", "fit", "build", "dramatic", "repair", "optimize", "textures", "edit"]
Question = Literal[
    "plan",
    "target",
    "checkpoint",
    "stalled",
    "slow",
    "cost_cap",
    "unknown_call",
    "reply",
    "result",
    "parts",
    "layout",
    "size",
    "spec",
    "edited_export",
]
Answer = Literal["approve", "reject", "finish", "edit"]
InterventionKind = Literal["note", "rejection", "scene_edit", "parts_edit", "threshold", "revert"]
TransactionId = Annotated[str, Field(pattern=r"^[0-9]+-[a-z]+-[0-9a-f]+$")]

ASSUMED_BY_YES: set[Question] = {"plan", "target", "parts", "layout"}
EXIT_CODES: dict[Status, int] = {
    "done": 0,
    "failed": 1,
    "cancelled": 1,
    "running": 1,
    "waiting": 3,
    "checks_fail": 4,
    "unmatched": 4,
}


class Limits(Model):
    max_rounds: int = Field(12, ge=1, le=1_000)
    max_cost: float = Field(2, ge=0)
    """USD."""
    max_minutes: float | None = Field(None, gt=0)
    """Working time; waiting for the user does not count."""


class MatchOptions(Model):
    goal: Goal = "scene"
    strength: float = Field(1, ge=0, le=1)
    """How much of the target's look is taken, if that is the goal."""
    textures: Textures = "none"
    """Which objects may get the target's pixels: none, those that the run built, or the user's too."""
    marks: CameraMarks | None = None
    """What the user marked in the target, if the goal is the camera."""
    tier: Tier = "plus"
    prompt: str = ""
    """What to dream, if there is no target image."""
    scope: Scope = Scope()
    target_fps: float | None = Field(None, gt=0)


class AssetOptions(Model):
    height: float | None = Field(None, gt=0, le=MAX_SIZE)
    """Metres, at rest."""
    from_template: bool = False
    base: Base = "fixed"
    selection: list[str] = []
    """The objects that the parts come from, if they do."""
    ended_by: str = ""
    """The rule that ended the critic loop."""

    @field_validator("height", mode="before")
    @classmethod
    def _is_in_metres(cls, height: Any) -> Any:
        if isinstance(height, int | float) and height > MAX_SIZE:
            raise ValueError(
                f"it is in metres, at most {MAX_SIZE:g}; {height:g} cm is {height / 100:g}, "
                f"and {height:g} mm is {height / 1000:g}"
            )
        return height


class Target(Model):
    sha256: str
    width: int
    height: int
    reduction: float = 1
    """How many times larger the user's image is."""
    exif_lens: float | None = None
    """What its metadata says, in millimetres on a 36 mm sensor across the longer side."""


class Round(Model):
    number: int
    mode: Mode
    parent: int | None = None
    """The round that it was built on."""
    transactions: list[TransactionId] = []
    revision: int = 0
    """The scene's revision in the screenshot."""
    summary: str = ""
    receipt: Receipt | None = None
    """Missing only for an empty scene."""
    error: float | None = None
    """Mean squared difference from the target, of display values from 0 to 1."""
    converged: bool = False
    """Whether fitting again would gain nothing."""
    quality: MatchQuality | None = None
    textures: list[TexturedSurface] = []
    """The materials that hold the target's pixels."""
    departures: Departures = Departures()
    """Those of earlier rounds too, so that a builder need not repeat them."""
    checks: list[Check] = []
    spec: int = 0
    """The version of the spec that it was checked against."""
    gaps: list[Gap] | None = None
    """Missing until it has been criticised."""
    verdict: Verdict | None = None
    critique: Critique | None = None
    inputs: str | None = None
    """For an asset, a hash of the approved parts and their meshes."""
    fps: float | None = None
    rejected: bool = False

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.blocks]

    @property
    def passes(self) -> bool:
        return not self.failures

    @property
    def total(self) -> float:
        """The judge's score out of 10 or the critic's out of 100; -1 if it has neither."""
        if self.verdict:
            return self.verdict.total
        return self.critique.score if self.critique else -1

    @property
    def score(self) -> str:
        """The total with its scale, such as "8/10"; empty if it has none."""
        if self.verdict:
            return f"{self.total:g}/10"
        return f"{self.total:g}/100" if self.critique else ""

    def remarks(self) -> list[str]:
        """What is still wrong, by the critic's account."""
        comments = (
            [f"{p.name}: {p.comment}" for p in self.critique.parts if p.comment] if self.critique else []
        )
        return [f"{gap.subject}: {gap.difference}" for gap in self.gaps or ()] + comments

    def all_checks(self) -> list[Check]:
        """With the critic's opinion as layer 5, which only warns."""
        if self.gaps is None and self.critique is None:
            return self.checks
        pass_mark = PASS_SCORE if self.critique else PASS_MARK
        passed = self.total >= pass_mark if self.score else not self.gaps
        opinion = {
            "layer": 5,
            "check": "appearance",
            "subject": "self",
            "pass": passed,
            "effect": "warning",
            "value": self.score or "not scored",
            "detail": "" if passed else " ".join(self.remarks()),
        }
        return [*self.checks, Check.model_validate(opinion)]

    def headline(self) -> str:
        """The round in one line, for a log."""
        facts = []
        if self.score:
            facts.append(f"{'judge' if self.verdict else 'critic'} {self.score}")
        if self.error is not None:
            facts.append(f"error {self.error:.3g}")
        if self.inputs and self.passes:
            facts.append(f"{sum(check.gates for check in self.checks)} checks pass")
        if self.fps:
            facts.append(f"{self.fps:.0f} FPS")
        if not self.passes:
            facts.append("checks fail")
        if self.rejected:
            facts.append("rejected")
        otherwise = "nothing built yet"
        if self.receipt:
            otherwise = "the camera is set" if self.receipt.source == "grid" else "rendered"
        return f"Round {self.number}: {', '.join(facts) or otherwise}"


class Pause(Model):
    question: Question
    about: str
    """Which round, call or image; a decision answers only the pause with the same question and subject."""
    message: str
    image: str | None = None
    """The hash of a dreamed target that awaits approval."""


class Decision(Model):
    question: Question
    about: str
    answer: Answer
    automatic: bool = False
    """Given by `--yes`."""
    reason: str = ""
    """For a ruling on the spec."""
    anyway: bool = False
    """Export, though checks fail."""


class Intervention(Model):
    """Something that the user did by hand, as opposed to approving."""

    kind: InterventionKind
    round: int
    """The latest round at the time."""
    text: str = ""
    delivered: bool = False
    """Whether the run had already ended with a result, so that the user found the fault and not the run."""


class Ruling(Model):
    """The user's change to an assertion of the spec."""

    assertion: str
    before: str
    after: str
    reason: str


class Seal(Model):
    """The spec that binds the run. `spec.json` is a copy, whose changes need the user's ruling."""

    spec: Spec
    sha256: str
    derived_from: str
    """A hash of the spec as the run derived it, before any ruling."""
    version: int = 1
    rulings: list[Ruling] = []

    @property
    def ruled(self) -> list[str]:
        return [ruling.assertion for ruling in self.rulings]


class Output(Model):
    path: str
    """Relative to the run folder."""
    fingerprint: str | None = None
    """Of what was there when the user named it, or when the run last wrote it."""
    pending: str | None = None
    """Of what the run was about to write there."""


class State(Model):
    format: int = FORMAT
    id: str = Field(pattern="^[0-9a-f]{12}$")
    home: int = 0
    """The inode of the run's folder. A copy, which may come from anyone, has another."""
    job: Literal["match", "asset", "edit"] = "match"
    provider: ProviderName
    """A label only: it never makes a resumed run connect."""
    status: Status = "running"
    exit_reason: str | None = None
    message: str = ""
    pause: Pause | None = None
    limits: Limits = Limits()
    seconds: float = 0
    render_seconds: float = 0
    """How long the render worker was busy."""
    notes: list[str] = []
    """The user's."""
    warnings: list[str] = []
    decisions: list[Decision] = []
    interventions: list[Intervention] = []
    forecast: Forecast | None = None
    own_spec: Spec | None = None
    """The user's assertions, which join those that the run derives."""
    seal: Seal | None = None
    calls: list[Call] = []
    finishing: bool = False
    """The user has asked for the best round so far, and for no more calls."""
    builder_revisions: dict[str, int] = Field({}, alias="looks")
    """For each request to the builder, the scene revision that it was shown; -1 once an edit overtook it."""
    scene: str = ""
    scene_file: str | None = None
    """The user's file, relative to the run folder. It is never written."""
    output: Output | None = None
    match: MatchOptions = MatchOptions()
    asset: AssetOptions = AssetOptions()
    edit: Conversation = Conversation()
    meshes: Literal["procedural", "fal", "own"] = "procedural"
    target: Target | None = None
    source: Source = "render"
    screenshot_side: int | None = Field(None, ge=64, le=4_096)
    """The longer side in pixels, if the job wants another than usual and has no target."""
    rounds: list[Round] = []
    current: int = 0
    """The round that the next one builds on."""
    result: int | None = None
    """The round that the run stopped on."""

    @model_validator(mode="before")
    @classmethod
    def _format_is_known(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
            raise ValueError(
                f"format {data['format']} comes from a newer Design Loop; update to open this run"
            )
        return data

    @model_validator(mode="before")
    @classmethod
    def _without_sidebar_settings(cls, data: Any) -> Any:
        """Version 0.1.0 kept them here. `runtime.sidebar_file` moves them to a file of their own."""
        if isinstance(data, dict):
            return {name: value for name, value in data.items() if name != "sidebar"}
        return data

    @model_validator(mode="after")
    def _rounds_add_up(self) -> Self:
        for index, round_ in enumerate(self.rounds):
            has_valid_parent = round_.parent is None or -1 <= round_.parent < index
            if round_.number != index or not has_valid_parent:
                raise ValueError(f"rounds[{index}] has the wrong number or parent")
        if any(not 0 <= number < max(len(self.rounds), 1) for number in (self.current, self.result or 0)):
            raise ValueError("current and result must name rounds that exist")
        named = (number for turn in self.edit.turns for number in (turn.parent, turn.round or 0))
        if any(not 0 <= number < len(self.rounds) for number in named):
            raise ValueError("a turn must name rounds that exist")
        return self

    @property
    def cost(self) -> float:
        return round(sum(call.outcome.cost_usd for call in self.calls), 6)

    @property
    def model_calls(self) -> int:
        return sum(call.outcome.status in ("accepted", "submitting", "unknown") for call in self.calls)

    @property
    def has_model(self) -> bool:
        return self.provider != "none"

    @property
    def has_critic(self) -> bool:
        return self.has_model and self.target is not None

    @property
    def replayed(self) -> bool:
        return self.provider == "replay" or any(call.provider == "replay" for call in self.calls)

    def intervene(self, kind: InterventionKind, text: str = "") -> None:
        latest, delivered = max(len(self.rounds) - 1, 0), self.status in ("done", "checks_fail")
        self.interventions.append(Intervention(kind=kind, round=latest, text=text, delivered=delivered))

    def decision(self, question: Question, about: object) -> Decision | None:
        found = (d for d in reversed(self.decisions) if (d.question, d.about) == (question, str(about)))
        return next(found, None)

    def chain(self, number: int | None) -> list[str]:
        """The transactions that lead from the starting scene to a round."""
        own = self.rounds[number].transactions if number is not None and self.rounds else []
        return self.base(number) + [name for name in own if f"-{TEXTURES}-" in name]

    def base(self, number: int | None) -> list[str]:
        """Those on which a later round builds: all but the textures, which each round makes afresh."""
        chain: list[str] = []
        while number is not None and self.rounds:
            chain[:0] = [name for name in self.rounds[number].transactions if f"-{TEXTURES}-" not in name]
            number = self.rounds[number].parent
        return chain
