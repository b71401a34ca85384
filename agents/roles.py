"""Each role is a prompt file and a reply model. Every request starts from a fresh context."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Any, Generic, TypeVar

from ..schemas.base import Model
from ..schemas.critique import Critique
from ..schemas.replies import Analysis, AskedEditReply, Build, EditReply, ProgramReply
from ..schemas.verdicts import Inspection, Verdict
from . import reply_format

PROMPTS = Path(__file__).parent / "prompts"
REASONING_TOKENS = 25_000
"""The room that OpenAI advises for a model's reasoning, which counts towards the limit on its output."""
R = TypeVar("R", bound=Model)


def prompt(name: str, **values: object) -> str:
    """A prompt file, filled in. A missing value is an error."""
    return Template((PROMPTS / f"{name}.md").read_text(encoding="utf-8")).substitute(values).strip()


@dataclass(frozen=True)
class Role(Generic[R]):
    """One kind of request to a model: the form of its reply, and its size."""

    name: str
    reply: type[R] | None
    """None if it answers with an image or a mesh."""
    max_tokens: int
    """For text, at least a typical reply and `REASONING_TOKENS`."""
    typical_tokens: tuple[int, int]
    """In and out, for the plan's estimate."""
    schema_tokens: int = 1_000
    """The reply schema is billed as input."""
    reply_name: Any = "reply.json"
    reviews: bool = False
    """Whether it judges a round. It does so even past the time limit, or the round would be wasted."""
    asked: type[Model] | None = None
    """The form that a request asks for, if it is a plainer one than all that `reply` accepts."""
    played_by: str = ""
    """The role whose model it gets, if it has no setting of its own."""

    @cached_property
    def schema(self) -> dict[str, Any]:
        form = self.asked or self.reply
        return form.model_json_schema() if form else {}

    @property
    def service_schema(self) -> dict[str, Any]:
        """The schema as a service is sent it."""
        strict: dict[str, Any] = reply_format.strict(self.schema)
        return reply_format.plain(strict, strict.get("$defs", {})) if self.asked else strict

    def format_text(self) -> str:
        """The reply's form in words, since not every server shows the schema to its model."""
        types = {"The reply": self.schema, **self.schema.get("$defs", {})}
        return prompt("reply", format=reply_format.describe(types)) if self.reply else ""


DREAM: Role[Model] = Role(
    "dream", None, max_tokens=8_000, typical_tokens=(1_500, 2_000), schema_tokens=0, reply_name="reply.png"
)
BUILDER = Role("builder", Build, max_tokens=40_000, typical_tokens=(28_000, 9_000), asked=ProgramReply)
EDITOR = Role(
    "editor",
    EditReply,
    max_tokens=30_000,
    typical_tokens=(12_000, 1_500),
    asked=AskedEditReply,
    played_by="builder",
)
INSPECTOR = Role("inspector", Inspection, max_tokens=26_000, typical_tokens=(10_000, 1_000), reviews=True)
JUDGE = Role("judge", Verdict, max_tokens=27_000, typical_tokens=(12_000, 1_800), reviews=True)
ANALYZE = Role("analyze", Analysis, max_tokens=30_000, typical_tokens=(9_000, 5_000), schema_tokens=6_000)
CRITIC = Role(
    "critic", Critique, max_tokens=28_000, typical_tokens=(11_000, 2_500), schema_tokens=6_000, reviews=True
)
ISOLATE: Role[Model] = Role(
    "isolate", None, max_tokens=3_000, typical_tokens=(1_500, 1_200), schema_tokens=0, reply_name="reply.png"
)
# One for each mesh service of the catalog.
MESHES: dict[str, Role[Model]] = {
    name: Role(name, None, max_tokens=0, typical_tokens=(0, 0), schema_tokens=0, reply_name="reply.glb")
    for name in ("part", "large_prop", "medium_prop", "small_prop")
}
_AGENTS: tuple[Role[Any], ...] = (DREAM, BUILDER, EDITOR, INSPECTOR, JUDGE, ANALYZE, CRITIC, ISOLATE)
ROLES: dict[str, Role[Any]] = {role.name: role for role in _AGENTS} | MESHES
