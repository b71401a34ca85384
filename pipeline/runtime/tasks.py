"""Cooperative tasks: generators that yield whenever they wait, stepped by the driver on one thread."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from typing import Any, TypeVar

T = TypeVar("T")
Task = Generator[None, None, T]


def completed(value: Any) -> Task[Any]:
    """A task that has nothing to wait for."""
    yield from ()
    return value


def gather(tasks: list[Task[T]]) -> Task[list[T]]:
    """Step all at once. If one raises, the others still finish first, since they may have been paid for."""
    results: dict[int, T] = {}
    errors: list[Exception] = []
    with ExitStack() as stack:
        running = {index: stack.enter_context(closing(task)) for index, task in enumerate(tasks)}
        while running:
            for index, task in list(running.items()):
                try:
                    next(task)
                except StopIteration as end:
                    results[index] = end.value
                    del running[index]
                except Exception as error:
                    errors.append(error)
                    del running[index]
            yield
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(tasks))]


def shared(make: Callable[[], Task[T]]) -> Callable[[], Task[T]]:
    """For tasks that run at once and may need the same work: the first to ask does it, and the rest wait."""
    results: list[T] = []
    busy = False

    def get() -> Task[T]:
        nonlocal busy
        while busy:
            yield
        if not results:
            busy = True
            try:
                results.append((yield from make()))
            finally:
                busy = False
        return results[0]

    return get
