"""A builder's program while it is being written: replies are applied to it until it works."""

from dataclasses import dataclass
from functools import reduce

from ...schemas.replies import Build, TextEdit
from ..modeling.programs.merging import merge
from ..modeling.programs.source import MAX_QUOTED, ProgramError, normalized, parse

REWRITE_SHARE = 0.5
"""New code of this share of a text's length takes its place, if that text is still not valid Python."""


@dataclass(frozen=True)
class Draft:
    texts: tuple[str, ...]
    """The program. After it come the replies that cannot be merged until a syntax error is mended."""
    syntax_error: str = ""
    unapplied: tuple[str, ...] = ()
    """A sentence on each of the last reply's edits that found no single place."""

    @property
    def text(self) -> str:
        return "\n\n# New code, to be merged into the above:\n".join(self.texts)

    def after(self, reply: Build, *others: Build) -> "Draft":
        """Edits come first, since they quote the text that the builder saw. Only `reply` has any."""
        texts = list(self.texts)
        unapplied = tuple(problem for edit in reply.edits if (problem := _apply(edit, texts)))
        kept = [t for t in texts if len(reply.program) < REWRITE_SHARE * len(t) or _is_valid(t)]
        texts = [
            normalized(text) for text in (*kept, *(one.program for one in (reply, *others))) if text.strip()
        ]
        try:
            return Draft((reduce(merge, texts, ""),), unapplied=unapplied)
        except ProgramError as error:
            return Draft(tuple(texts), f"{error} Mend this with `edits`.", unapplied)


def _apply(edit: TextEdit, texts: list[str]) -> str | None:
    """To the latest text that holds the passage. Returns why not, if it cannot."""
    old, count = normalized(edit.old), 0
    for index in reversed(range(len(texts))):
        if count := texts[index].count(old):
            break
    if count == 1:
        texts[index] = texts[index].replace(old, normalized(edit.new))
        return None
    reason = f"occurs {count} times: quote more of it" if count else "is not in the program: quote it exactly"
    return f"An edit was not made, because `{old[:MAX_QUOTED]}` {reason}."


def _is_valid(text: str) -> bool:
    try:
        parse(text)
    except ProgramError:
        return False
    return True
