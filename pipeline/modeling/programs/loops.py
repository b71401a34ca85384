"""Marking a program's loops, so that the prelude can stop one that never ends, and name its line."""

import ast
from collections.abc import Collection, Iterator

from .source import Replacement

MAX_CALLS = 50_000
MAX_TURNS, MAX_LOOP_CALLS = 300_000, 4_000
"""Of a `while` loop, each time that it is entered. A whole dense scene takes fewer calls."""
MAX_RANGE = 10**8
"""The sandbox cannot count this far in the time that a program has."""
_EXITS = ast.Break | ast.Return | ast.Raise


def marks(module: ast.Module, library_calls: Collection[ast.expr]) -> Iterator[Replacement]:
    """Each loop notes its line, or that of a `while` round it, since a timeout has no traceback.

    `library_calls` are the names of those calls that always leave the sandbox.
    """
    pending: list[tuple[ast.AST, int | None]] = [(module, None)]
    while pending:
        node, outer = pending.pop()
        if isinstance(node, ast.While):
            outer = node.test.lineno
            yield from _wrapped(node.test, f"in_while({outer}")
            for way_out in _ways_out(node):
                start = way_out.col_offset
                yield Replacement(way_out.lineno, start, start, f"_prelude.leave_while({outer}); ")
        elif isinstance(node, ast.For | ast.comprehension):
            longest = _longest_range(node, library_calls) if isinstance(node, ast.For) else None
            yield from _wrapped(
                node.iter, f"in_for({outer or node.iter.lineno}, {node.iter.lineno}, {longest}"
            )
        if not isinstance(node, ast.JoinedStr):
            pending += [(child, outer) for child in ast.iter_child_nodes(node)]


def _wrapped(head: ast.expr, call: str) -> Iterator[Replacement]:
    end = head.end_col_offset or 0
    yield Replacement(head.lineno, head.col_offset, head.col_offset, f" _prelude.{call}, (")
    yield Replacement(head.end_lineno or head.lineno, end, end, "))")


def _ways_out(node: ast.AST, *, nested: bool = False) -> Iterator[ast.stmt]:
    """The statements that leave a loop."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return | ast.Raise) or (isinstance(child, ast.Break) and not nested):
            yield child
        elif not isinstance(child, ast.FunctionDef | ast.expr):
            yield from _ways_out(child, nested=nested or isinstance(child, ast.For | ast.While))


def _longest_range(loop: ast.For, library_calls: Collection[ast.expr]) -> int | None:
    """Over a longer range, the loop is sure to pass a limit. None if it may end early."""
    if any(isinstance(node, _EXITS | ast.Continue) for node in ast.walk(loop)):
        return None
    values = (getattr(statement, "value", None) for statement in loop.body)
    builds = any(isinstance(value, ast.Call) and value.func in library_calls for value in values)
    return MAX_CALLS if builds else MAX_RANGE
