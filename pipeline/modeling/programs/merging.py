"""Merging a reply into the program so far. The units are the statements at the top level."""

import ast
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from .source import called_name, normalized, parse

_OPENERS = ("section", "prototype")
_CAMERA = "camera()"
"""Stands for the camera among the names that statements need and provide."""
_NEED_CAMERA = {"pixel", "pixels", "pixel_length", "pixel_of", "fit_pixels"}
_WORLDS = ("ambient", "sky", "daylight", "hdri")
"""A scene has only one of these, so each replaces the others."""
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)


@dataclass(eq=False)
class _Statement:
    text: str
    """With the comments above it."""
    key: tuple[str, ...]
    """A later statement with the same key takes its place."""
    provides: set[str]
    """Variables, and the names of sections and prototypes in quotes."""
    needs: set[str]


def merge(program: str, reply: str) -> str:
    """The whole program after a reply. Raises a `ProgramError` if the reply is not valid Python.

    A section, a prototype, a function or a variable replaces the one of its name. A call such as
    `camera(...)` replaces the calls of that function on the same subject. `remove("Name")` drops what has
    that name. The rest is added, and what is needed earlier than it stands moves up.
    """
    merged, new = _statements(program), _statements(reply)
    if not merged:
        return normalized(reply).strip("\n") + "\n"
    groups = defaultdict(list)
    for statement in new:
        if statement.key[:2] == ("call", "remove") and (named := _named(merged, statement.key[-1])):
            merged = [old for old in merged if old not in named]
        else:
            groups[statement.key].append(statement)
            merged = [old for old in merged if old.key != ("call", "remove", statement.key[-1])]
    replaced = {old.key for old in merged} & set(groups)
    for key in replaced:
        merged = _with_replaced(merged, key, groups[key])
    earlier = list(merged)
    for index, statement in enumerate(new):
        if statement.key not in replaced and statement in groups[statement.key]:
            merged.insert(_place_for(statement, merged, earlier, new[index + 1 :]), statement)
    return _joined(_in_working_order(merged))


def confined(program: str, reply: str, sections: Collection[str]) -> str:
    """What a reply adds to the program, and its versions of these sections. It can change no setting."""
    taken = {statement.key for statement in _statements(program)} - {("section", name) for name in sections}
    return _joined([new for new in _statements(reply) if new.key not in taken and new.key[0] != "call"])


def _named(statements: list[_Statement], name: str) -> list[_Statement]:
    return [s for s in statements if s.key[-1] == name and s.key[:2] != ("call", "remove")]


def _with_replaced(merged: list[_Statement], key: tuple[str, ...], new: list[_Statement]) -> list[_Statement]:
    """One for one, in order. The last of the old ones gives way to all that are left."""
    old = [statement for statement in merged if statement.key == key]
    successors = {statement: new[index : index + 1] for index, statement in enumerate(old)}
    successors[old[-1]] = new[len(old) - 1 :]
    return [successor for statement in merged for successor in successors.get(statement, [statement])]


def _place_for(
    statement: _Statement, merged: list[_Statement], earlier: list[_Statement], following: list[_Statement]
) -> int:
    """At the end, unless it changes one of the variables that a statement such as `a, b = 1, 2` set.

    A prototype stays above the sections that follow it in the reply, since they may compute its name.
    """
    if statement.key[0] == "prototype":
        users = [later for later in following if later.key[0] == "section" and later in merged]
        return min(map(merged.index, users), default=len(merged))
    if statement.key[0] == "definition":
        for index, old in reversed(list(enumerate(merged))):
            if old in earlier and old.key[0] == "definition" and old.provides & statement.provides:
                return index + 1
    return len(merged)


def _in_working_order(statements: list[_Statement]) -> list[_Statement]:
    providers: dict[str, _Statement] = {}
    for statement in sorted(statements, key=lambda s: s.key[0] in _OPENERS):
        for name in statement.provides:
            providers.setdefault(name, statement)
    ordered: list[_Statement] = []
    provided: set[str] = set()
    visited: set[_Statement] = set()
    pending = statements[::-1]
    while pending:
        statement = pending[-1]
        visited.add(statement)
        lacking = (providers.get(name) for name in sorted(statement.needs - provided))
        if provider := next((p for p in lacking if p and p not in visited), None):
            pending.append(provider)
        elif pending.pop() not in ordered:
            ordered.append(statement)
            provided |= statement.provides
    return ordered


def _joined(statements: list[_Statement]) -> str:
    """With an empty line round each that has several lines."""
    lines = [statement.text for statement in statements[:1]]
    for previous, statement in pairwise(statements):
        if "\n" in previous.text + statement.text:
            lines.append("")
        lines.append(statement.text)
    return "\n".join(lines) + "\n"


def _statements(text: str) -> list[_Statement]:
    text = normalized(text)
    lines, found, start = text.split("\n"), [], 0
    body = parse(text).body
    for index, node in enumerate(body):
        end = node.end_lineno or node.lineno
        shares_line = node.lineno <= start or (index + 1 < len(body) and body[index + 1].lineno == end)
        own = ast.unparse(node) if shares_line else "\n".join(lines[start:end]).strip("\n")
        found.append(_Statement(own, _key(node), *_names(node)))
        start = end
    return found


def _subject(call: ast.Call) -> str | None:
    """The text that a call has as its first argument, or as its `name`."""
    candidates = [*call.args[:1], *(keyword.value for keyword in call.keywords if keyword.arg == "name")]
    texts = (c.value for c in candidates if isinstance(c, ast.Constant) and isinstance(c.value, str))
    return next((text for text in texts if not text.startswith("#")), None)


def _openers(node: ast.AST) -> list[ast.Call]:
    return [call for call in ast.walk(node) if isinstance(call, ast.Call) and called_name(call) in _OPENERS]


def _key(node: ast.stmt) -> tuple[str, ...]:
    if isinstance(node, _DEFINITIONS):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            return "definition", node.name
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return "definition", *map(ast.unparse, targets)
    if openers := _openers(node):
        first = openers[0]
        return str(called_name(first)), _subject(first) or ast.unparse(first)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and (name := called_name(node.value)):
        if name in _WORLDS:
            return "call", "world", "world"
        subject = _subject(node.value) or name
        return "call", name, "world" if subject in _WORLDS else subject
    return "other", ast.unparse(node)


def _names(statement: ast.stmt) -> tuple[set[str], set[str]]:
    """What a statement provides, and what it needs from others."""
    stored: set[str] = set()
    needs: set[str] = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            (needs if isinstance(node.ctx, ast.Load) else stored).add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            stored.add(node.name)
        elif isinstance(node, ast.arg):
            stored.add(node.arg)
        elif isinstance(node, ast.alias):
            stored.add(node.asname or node.name)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            needs.add(repr(node.value))
        elif called_name(node) in _NEED_CAMERA:
            needs.add(_CAMERA)
        elif called_name(node) == "camera":
            stored.add(_CAMERA)
    stored |= {repr(_subject(call)) for call in _openers(statement)}
    provides = {statement.name} if isinstance(statement, ast.FunctionDef | ast.ClassDef) else stored
    return provides, needs - stored
