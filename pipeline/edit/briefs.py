"""What the builder is shown in a turn."""

import json
from pathlib import Path

from ...agents.roles import prompt
from ...schemas.base import inside
from ...schemas.calls import Picture
from ...schemas.conversation import ConversationTurn
from ...schemas.programs import ProgramTrial
from ...schemas.replies import EditReply
from ...schemas.state import State
from ..report.wording import some
from ..runtime.calls.paid_calls import Brief, bullets
from . import turns
from .worker_messages import EditBriefing

RECALLED_TURNS, RECALLED_PROGRAMS = 12, 2
"""How many of the latest turns the builder is told of, and how many of those with their programs."""
LONGEST_PROGRAM = 4_000
"""Characters of an earlier program."""
MOST_SELECTED = 40


def first(folder: Path, state: State, briefing: EditBriefing) -> Brief:
    return Brief(_context(state, briefing), _pictures(folder, state))


def mend(folder: Path, state: State, briefing: EditBriefing, reply: EditReply, trial: ProgramTrial) -> Brief:
    turn = state.edit.turns[-1]
    text = prompt(
        "editor_mend",
        context=_context(state, briefing),
        program=reply.program.strip(),
        problems=bullets(trial.errors),
        printed=f"It printed:\n\n{trial.printed}" if trial.printed else "",
        earlier=prompt("editor_earlier", changes=bullets(turn.changes)) if turn.round else "",
    )
    return Brief(text, _pictures(folder, state))


def review(folder: Path, state: State, briefing: EditBriefing) -> Brief:
    """The briefing is of the scene before the turn, which is what a corrected program runs on."""
    turn = state.edit.turns[-1]
    after = turns.picture_after(state, turn)
    assert after
    text = prompt(
        "editor_review",
        context=_context(state, briefing),
        program=turn.program.strip(),
        changes=bullets(turn.changes),
        findings=bullets(turn.findings),
    )
    shown = Picture(file="after.png", caption="The scene with your change.")
    return Brief(text, [*_pictures(folder, state), (inside(folder, after.path), shown)])


def _pictures(folder: Path, state: State) -> list[tuple[Path, Picture]]:
    """An image stays in view for one more turn, which may answer a question about it or refine its result."""
    every, caption = state.edit.turns, "The scene when the user made this request."
    assert every[-1].before
    pictures = [(inside(folder, every[-1].before.path), Picture(file="scene.png", caption=caption))]
    for number, whose in ((len(every), "this request"), (len(every) - 1, "their previous request")):
        if (image := folder / turns.turn_folder(number) / turns.IMAGE).exists():
            return [*pictures, (image, Picture(file="image.png", caption=f"The user's image, from {whose}."))]
    return pictures


def _context(state: State, briefing: EditBriefing) -> str:
    *earlier, turn = state.edit.turns
    recalled = [
        _recalled(state, one, with_program=len(earlier) - index <= RECALLED_PROGRAMS)
        for index, one in enumerate(earlier)
    ]
    names = [json.dumps(name, ensure_ascii=False) for name in turn.selection]
    return prompt(
        "editor",
        reference=briefing.reference.replace("\n## ", "\n### "),
        conversation="\n\n".join(recalled[-RECALLED_TURNS:]) or "This is the first request.",
        scene=briefing.scene,
        notes=f"The user's standing notes:\n\n{bullets(state.notes)}\n\n" if state.notes else "",
        selection=some(names, MOST_SELECTED) if names else "nothing",
        request=turn.request,
    )


def _recalled(state: State, turn: ConversationTurn, *, with_program: bool) -> str:
    selected = f" (selected: {some(turn.selection, MOST_SELECTED)})" if turn.selection else ""
    lines = [f"User{selected}: {turn.request}", f"You: {turn.reply or '(no reply)'}"]
    if turn.round and with_program:
        lines.append(f"```python\n{turn.program.strip()[:LONGEST_PROGRAM]}\n```")
    if turn.changes:
        lines.append(bullets(turn.changes))
    if turns.is_undone(state, turn, state.edit.turns[-1].parent):
        lines.append("The user has since undone this.")
    return "\n".join(lines)
