"""Transactions, their replies, and the two commands that only look at the scene."""

from typing import Annotated, Literal

from pydantic import Field

from .base import Model, Name, Pixels
from .commands import AnyCommand, TextureCommand, Value
from .journal import Entry
from .receipts import Receipt, Source

MAX_COMMANDS = 10_000

ErrorCode = Literal[
    "stale_revision", "not_found", "name_taken", "bad_property", "bad_value", "locked", "out_of_scope",
    "protected", "too_large", "bad_path", "no_camera", "capture_failed", "blender_error",
]  # fmt: skip


class Inspect(Model):
    """Summarises the scene, with pixel boxes and valid ranges."""

    op: Literal["scene.inspect"] = "scene.inspect"
    tokens: Annotated[int, Field(ge=200, le=200_000)] = 6_000


class Screenshot(Model):
    """Saves the camera's view."""

    op: Literal["scene.screenshot"] = "scene.screenshot"
    path: Name
    """Relative to the run folder, and inside it."""
    width: Pixels = 768
    height: Pixels = 576
    format: Literal["png", "jpeg"] = "png"
    overwrite: bool = False
    source: Source = "render"


class Transaction(Model):
    """Applies whole or not at all."""

    request_id: Name | None = Field(None, alias="requestId")
    """Repeating one returns the first reply and changes nothing."""
    expected_revision: int | None = Field(None, alias="expectedSceneRevision")
    """Refused unless the scene is at this revision."""
    commands: Annotated[
        list[Annotated[AnyCommand | TextureCommand | Inspect | Screenshot, Field(discriminator="op")]],
        Field(max_length=MAX_COMMANDS),
    ]


class Change(Model):
    subject: str
    property: str
    before: Value | None = Field(None, alias="from")
    after: Value | None = Field(None, alias="to")


class Diff(Model):
    created: list[str] = []
    changed: list[Change] = []
    deleted: list[str] = []


class Failure(Model):
    code: ErrorCode
    index: int | None = None
    """The command that failed, from 0."""
    message: str

    def sentence(self) -> str:
        return self.message if self.index is None else f"Command {self.index}: {self.message}"


class Reply(Model):
    revision: int = Field(alias="sceneRevision")
    diff: Diff = Diff()
    error: Failure | None = None
    summaries: list[str] = []
    receipts: list[Receipt] = []


class Applied(Model):
    """A committed transaction, as the run folder records it."""

    scene: str
    reply: Reply
    journal: list[Entry]
    known: dict[str, str] = {}
    """The stable ids of the user's data that it named or changed, by `<kind>/<name>`."""
    removed: str | None = Field(None, pattern="^[0-9a-f]+$")
    """The hash of the file that keeps what it deleted."""


class TransactionSidecar(Model):
    """`<id>.names.json`, beside a stored transaction."""

    known: dict[str, str]
    """The stable ids of what its commands named when it was first applied, by `<kind>/<name>`."""
    seal: str | None = None
    """A hash of the stored transaction, which shows whether it has been edited."""
