"""The requests that `pipeline/api.py` takes. Their fields are named as the command line's options are.

They are plain dataclasses, so that `--help` and enabling the add-on need no pydantic. Their values are
checked when the request is carried out. A field that is None takes the host's default, or the usual one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, TypedDict


@dataclass(kw_only=True)
class ApiRequest:
    def __post_init__(self) -> None:
        """A path may be given as a string."""
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, str) and field.type in (Path, Path | None):
                setattr(self, field.name, Path(value) if value else None)

    @classmethod
    def from_options(cls, options: Mapping[str, Any], **overrides: Any) -> Self:
        """From those of the options that it has a field for, as from parsed arguments."""
        names = {field.name for field in fields(cls)}
        return cls(**{name: value for name, value in options.items() if name in names} | overrides)


@dataclass(kw_only=True)
class RunRequest(ApiRequest):
    """What every request that starts or resumes a run can say."""

    dir: Path | None = None
    """The folder that holds `.blender-loop/`."""
    provider: str | None = None
    base_url: str | None = None
    model: str | None = None
    agent: str | None = None
    """`claude`, `codex` or `gemini`. It implies the provider `mailbox`."""
    agent_command: str | None = None
    replay_from: str | None = None
    catalog: str | None = None
    max_rounds: int | None = None
    max_cost: float | None = None
    """USD."""
    max_minutes: float | None = None
    note: str = ""
    """Words for the agents."""
    yes: bool = False
    """Approve the plan, target, parts and layout."""
    export_anyway: bool = False
    """Export an asset whose checks fail."""


@dataclass(kw_only=True)
class ScopedRequest(ApiRequest):
    """What may change in a scene."""

    scope: Sequence[str] | None = None
    """Some of `choices.FAMILIES`; all of them by default."""
    only: Sequence[str] | None = None
    """Change only the objects of these names."""
    lock: Sequence[str] = ()
    """Never change the objects of these names."""


@dataclass(kw_only=True)
class MatchRequest(RunRequest, ScopedRequest):
    job: ClassVar[str] = "match"
    scene: Path | None = None
    """A .blend, which is never written. By default an empty scene."""
    target: Path | None = None
    prompt: str | None = None
    """Dream the target from these words."""
    out: Path | None = None
    """The resulting .blend. A run in the open scene needs none."""
    goal: Literal["scene", "look", "camera"] | None = None
    """What to take from the target: all that it shows, only its light, or only its camera."""
    strength: float | None = None
    """How much of the target's look to take, from 0 to 1. By default all of it."""
    textures: Literal["none", "built", "all"] | None = None
    """Which objects may get the target's pixels. By default those that the run builds."""
    marks: Path | Mapping[str, Any] | None = None
    """Lines, point pairs and a length in the target, to solve its camera from: `CameraMarks`, or its file."""
    tier: Literal["plus", "pro"] | None = None
    meshes: Literal["procedural", "fal"] | None = None
    spec: Path | None = None
    target_fps: float | None = None
    """Optimize a finished Pro scene that draws slower than this. It needs a window."""
    name: str | None = None
    """Of the folder that its runs are numbered in. By default the scene file's."""


@dataclass(kw_only=True)
class AssetRequest(RunRequest):
    job: ClassVar[str] = "asset"
    out: Path
    """The folder that it is exported to."""
    photo: Path | None = None
    parts: Path | None = None
    """A parts.json."""
    template: str | None = None
    selection: Sequence[str] | None = None
    """The objects of the open scene that are the parts."""
    height: float | None = None
    """In metres, when shut."""
    meshes: str | Path | None = None
    """Either "procedural" or "fal", or a folder of GLB files that are named after the parts."""
    base: Literal["fixed", "free"] | None = None
    spec: Path | None = None
    name: str | None = None
    """Of the folder that its runs are numbered in. By default the photo's."""


@dataclass(kw_only=True)
class EditRequest(RunRequest, ScopedRequest):
    """One turn of a conversation. It keeps the earlier turns' locks, and their scope unless it gives one."""

    job: ClassVar[str] = "edit"
    request: str
    """What to change, or a question about the scene."""
    scene: Path | None = None
    """A .blend, which is never written; or a conversation's run folder, for its latest result."""
    out: Path | None = None
    """The resulting .blend. A turn in the open scene needs none."""
    image: Path | None = None
    """A picture that the request refers to."""
    selection: Sequence[str] | None = None
    """The objects that "this" means. By default those that are selected."""
    run: Path | None = None
    """The folder of the conversation to go on with. By default the scene's latest run, if that is one."""
    new: bool = False
    """Start a new conversation."""
    spec: Path | None = None
    name: str | None = None
    """Of the folder that its runs are numbered in. By default the scene file's."""


class SettingChanges(TypedDict, total=False):
    """New values for a stopped run's limits and scope. A `max_minutes` of None lifts that limit."""

    max_rounds: int
    max_cost: float
    max_minutes: float | None
    camera: bool
    lights: bool
    materials: bool
    placement: bool
    shapes: bool


@dataclass(kw_only=True)
class ResumeRequest(RunRequest):
    run: Path | None = None
    """Its folder, `<name>/<NNN>` or `<name>`. By default the latest."""
    answer: Literal["approve", "reject", "finish", "edit"] | None = None
    """To the question that it is waiting on, or to its result."""
    out: Path | None = None
    """By default as before."""
    default_out: Path | None = None
    """Takes the place of the earlier output, but unlike `out` never replaces what the run did not write."""
    resend: bool = False
    """Send again a paid call whose outcome is unknown."""
    height: float | None = None
    """In metres: corrects a height that the run has questioned."""
    tier: Literal["plus", "pro"] | None = None
    """Only checked, since a run keeps its tier."""
    changes: SettingChanges | None = None


@dataclass(kw_only=True)
class StatusRequest(ApiRequest):
    run: Path | None = None
    dir: Path | None = None


@dataclass(kw_only=True)
class RestoreRequest(StatusRequest):
    round: int
    """0 reverts the run."""


@dataclass(kw_only=True)
class LookStrengthRequest(StatusRequest):
    strength: float
    """From 0, the scene's own light, to 1, the whole look."""


@dataclass(kw_only=True)
class RevertRequest(StatusRequest):
    kind: str
    """One of `choices.CHANGE_KINDS`."""
    reapply: bool = False
    """Bring the reverted settings of that kind back instead."""


@dataclass(kw_only=True)
class CheckRequest(ApiRequest):
    file: Path | None = None
    """A .blend, GLB or USD file. `start_check` takes the open scene without one."""
    spec: Path | None = None
    reference: Path | None = None
    """A mesh that it must equal."""


@dataclass(kw_only=True)
class ApplyRequest(ScopedRequest):
    scene: Path
    transaction: Path
    """A scene program, if its name ends in .py; else a JSON file of scene commands."""
    out: Path
    dir: Path | None = None
    """Where the commands' files are read and written. By default the transaction's folder."""
