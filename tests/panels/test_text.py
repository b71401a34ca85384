import random

import bpy  # noqa: F401  # isort: skip  # It makes blf importable.
import blf
from design_loop.panels.text import wrapped


def test_wrapping_loses_nothing_and_never_overflows():
    words = ["a", "sofa.", "/home/someone/a_long_folder/of/scenes/room.blend", "C:\\Users\\x", "W" * 60, "→"]
    choose = random.Random(0).choices
    for room in range(60, 300, 7):
        text = " ".join(choose(words, k=12))
        lines = wrapped(text, room, 11)
        assert "".join(lines).replace(" ", "") == text.replace(" ", "")
        assert all(0 < blf.dimensions(0, line)[0] <= room for line in lines)
