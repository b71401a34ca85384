"""What a batch keeps between its runs, and the messages to the processes that run its items."""

from typing import Annotated, Any

from pydantic import Field

from .base import Model
from .jobs import WorkerJob
from .state import Limits

FolderName = Annotated[str, Field(pattern=r"^[^./\\:\x00]+$")]
FILES = ("photo", "parts", "scene", "target")


class Item(Model):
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


class Settings(Model):
    """The options that a batch remembers, so that leaving one out later redoes nothing and lifts no limit."""

    template: str | None = None
    height: float | None = Field(None, gt=0, le=100)
    meshes: str | None = None
    tier: str | None = None
    max_cost: float = Field(Limits.model_fields["max_cost"].default, ge=0)
    rate: float | None = Field(None, gt=0)
    """Calls a minute."""


class Place(Model):
    """A folder of results, and the item that last had it."""

    name: FolderName
    label: str
    """The user's name for the item, or its file's."""
    origin: str
    """The user's name for it, or its file's path."""
    digest: str


class Batch(Model):
    """`batch.json`"""

    settings: Settings = Settings()
    """The latest. Its cap and rate hold for every source."""
    by_source: dict[str, Settings] = {}
    """For each table or folder, since the next may hold quite other things."""
    places: list[Place] = []


class Started(Model):
    digest: str
    label: str = Field(pattern=r"^[^./\\:\x00]+/[0-9]+$")
    """`<name>/<NNN>`"""
    id: str
    """The run's own, since numbers are reused."""


class Record(Model):
    """`items/<name>.json`: the runs that were started for one folder of results."""

    runs: list[Started] = []
    """The last one's result is what the folder holds, or will."""


class Accounts(Model):
    """`purse.json`"""

    cap: float = 0
    rate: float | None = None
    spent: dict[str, float] = {}
    """By run, with the most that its calls in flight can cost."""
    refused: dict[str, float] = {}
    """The total that a run asked for in vain."""
    next_call: float = 0
    """The first free slot, in seconds since 1970."""


class Order(WorkerJob):
    """It may travel to a cluster, so it never holds a key."""

    base: str
    out: str
    options: dict[str, Any]
    """As the command line names them."""
    online: bool


class CheckOrder(Order):
    items: list[Item]


class RunOrder(Order):
    item: Item


class Problems(Model):
    by_name: dict[str, str] = {}
