"""Python's garbage collector, which takes a tenth of a second for each search of a dense round's objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def with_rare_collections() -> Iterator[None]:
    """For work that makes many objects, nearly all of which outlive it."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
