"""What a batch keeps between its runs, and the messages to the processes that run its items."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from .base import Model
from .jobs import WorkerJob
from .requests import RunRequest
from .state import Limits

FolderName = Annotated[str, Field(pattern=r"^[^./\\:\x00]+$")]
FILES = ("photo", "parts", "scene", "target")


@dataclass(kw_only=True)
class ItemOptions(RunRequest):
    """What a batch hands on to each item's request."""

    tier: Literal["plus", "pro"] | None = None
    meshes: Literal["procedural", "fal"] | None = None
    template: str | None = None
    """For photos that name neither parts nor a template."""


@dataclass(kw_only=True)
class BatchRequest(ItemOptions):
    source: Path
    """A folder of photos or a CSV table."""
    out: Path
    jobs: int | None = None
    """How many items run at once."""
    scheduler: str | None = None
    """The address of a Dask cluster."""
    height: float | None = None
    """In metres, for photos that name none."""
    rate: float | None = None
    """Paid calls a minute, over all items."""


class BatchItem(Model):
    """A row of the table or a photo in the folder. Its paths are absolute."""

    row: int | None = None
    title: str = ""
    """The user's name for it."""
    photo: str | None = None
    parts: str | None = None
    template: str | None = None
    height: float | None = None
    scene: str | None = None
    target: str | None = None
    problem: str = ""
    """Why it cannot run."""
    name: str = ""
    """Of its folder."""
    digest: str = ""
    """Of all that its result is made from."""

    @property
    def command(self) -> str:
        return "match" if self.scene or self.target else "asset"


class BatchSettings(Model):
    """The options that a batch remembers, so that leaving one out later redoes nothing and lifts no limit."""

    template: str | None = None
    height: float | None = Field(None, gt=0, le=100)
    meshes: str | None = None
    tier: str | None = None
    max_cost: float = Field(Limits.model_fields["max_cost"].default, ge=0)
    rate: float | None = Field(None, gt=0)
    """Calls a minute."""


class ResultFolder(Model):
    """A folder of results, and the item that last had it."""

    name: FolderName
    label: str
    """The user's name for the item, or its file's."""
    origin: str
    """The user's name for it, or its file's path."""
    digest: str


class BatchIndex(Model):
    """`batch.json`"""

    settings: BatchSettings = BatchSettings()
    """The latest. Its cap and rate hold for every source."""
    by_source: dict[str, BatchSettings] = {}
    """For each table or folder, since the next may hold quite other things."""
    places: list[ResultFolder] = []


class StartedRun(Model):
    digest: str
    label: str = Field(pattern=r"^[^./\\:\x00]+/[0-9]+$")
    """`<name>/<NNN>`"""
    id: str
    """The run's own, since numbers are reused."""


class ItemRuns(Model):
    """`items/<name>.json`: the runs that were started for one folder of results."""

    runs: list[StartedRun] = []
    """The last one's result is what the folder holds, or will."""


class BudgetLedger(Model):
    """`purse.json`"""

    cap: float = 0
    rate: float | None = None
    spent: dict[str, float] = {}
    """By run, with the most that its calls in flight can cost."""
    refused: dict[str, float] = {}
    """The total that a run asked for in vain."""
    next_call: float = 0
    """The first free slot, in seconds since 1970."""


class ItemJob(WorkerJob):
    """A message to an item worker. It may travel to a cluster, so it never holds a key."""

    base: str
    out: str
    options: ItemOptions
    online: bool


class CheckItemsJob(ItemJob):
    items: list[BatchItem]


class RunItemJob(ItemJob):
    item: BatchItem


class ItemProblems(Model):
    by_name: dict[str, str] = {}
