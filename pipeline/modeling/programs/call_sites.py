"""Numbering a program's calls, so that the host knows the line of each and the variable that it goes into.

A call reaches the library even where a variable has the function's name, as after `wood = wood()`. Only the
program's own functions and parameters hide it.
"""

import ast
from collections.abc import Collection
from dataclasses import dataclass

from ..registry import entries
from . import loops
from .source import Replacement, called_name, parse, refuse_endless_loops

BLOCKS = ("section", "prototype", "frame")
_Scope = ast.FunctionDef | ast.Lambda


@dataclass(frozen=True)
class CallSite:
    function: str
    line: int | None = None
    last_line: int | None = None
    """Of the statement that holds it."""
    variable: str | None = None
    in_function: bool = False
    computed: bool = False
    """Its first argument is not written out."""
    ignored: bool = False
    """It is a statement of its own, so nothing reads its result."""


@dataclass(frozen=True)
class NumberedProgram:
    preamble: str
    text: str
    """Line for line as it was written."""
    sites: list[CallSite]


def numbered(text: str, functions: Collection[str]) -> NumberedProgram:
    sites = [CallSite(name) for name in functions]
    pixels_site = list(functions).index("pixels")
    preamble = [
        f"{site.function} = {_stand_in(site, number, pixels_site)}" for number, site in enumerate(sites)
    ]
    module = parse(text)
    refuse_endless_loops(module, text)
    lines = [line.encode(errors="replace") for line in text.split("\n")]
    calls = _calls(module, functions)
    edits = list(loops.marks(module, {name for name, site in calls if not _is_surface(site)}))
    for name, site in calls:
        start, end = name.col_offset, name.end_col_offset or 0
        # Python 3.11 can misplace what is in an f-string.
        if lines[name.lineno - 1][start:end] == site.function.encode():
            edits.append(Replacement(name.lineno, start, end, _stand_in(site, len(sites), pixels_site)))
            sites.append(site)
    for line, start, end, new in sorted(edits, reverse=True):
        lines[line - 1] = lines[line - 1][:start] + new.encode() + lines[line - 1][end:]
    return NumberedProgram("\n".join(preamble), b"\n".join(lines).decode(), sites)


def _stand_in(site: CallSite, number: int, pixels_site: int) -> str:
    if site.function == "pixel":
        return f"_prelude.pixel_at({number}, {pixels_site})"
    if site.function in BLOCKS:
        return f"_prelude.block_at({number})"
    return f"_prelude.surface_at({number})" if _is_surface(site) else f"_prelude.function_at({number})"


def _is_surface(site: CallSite) -> bool:
    return site.function in entries() and entries()[site.function].kind == "surface"


def _calls(module: ast.Module, functions: Collection[str]) -> list[tuple[ast.expr, CallSite]]:
    found = []
    unhidden = set(functions) - _own_functions(module)
    pending: list[tuple[ast.AST, ast.AST, set[str], bool]] = [
        (node, node, unhidden, False) for node in module.body
    ]
    while pending:
        node, statement, visible, in_function = pending.pop()
        if isinstance(node, ast.stmt):
            statement = node
        if isinstance(node, _Scope):
            parameters = {arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg)}
            visible, in_function = visible - parameters, True
        if isinstance(node, ast.Call) and (name := called_name(node)) in visible:
            variable = _variable(statement) if getattr(statement, "value", None) is node else None
            last_line = getattr(statement, "end_lineno", None)
            computed = bool(node.args) and not isinstance(node.args[0], ast.Constant)
            ignored = isinstance(statement, ast.Expr) and statement.value is node
            site = CallSite(str(name), node.lineno, last_line, variable, in_function, computed, ignored)
            found.append((node.func, site))
        pending += [(child, statement, visible, in_function) for child in ast.iter_child_nodes(node)]
    return found


def _variable(statement: ast.AST) -> str | None:
    target = statement.targets[0] if isinstance(statement, ast.Assign) else None
    return target.id if isinstance(target, ast.Name) else None


def _own_functions(module: ast.Module) -> set[str | None]:
    names: set[str | None] = set()
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
            names.add(_variable(node))
    return names
