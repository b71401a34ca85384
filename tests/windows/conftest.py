"""These run on Windows itself, or under Wine through `python tools/dev.py windows`."""

import sys

import pytest


@pytest.fixture(autouse=True)
def on_windows():
    if sys.platform != "win32":
        pytest.skip("needs Windows, or its Python under Wine named in DESIGN_LOOP_WINDOWS_PYTHON")


@pytest.fixture
def home(tmp_path):
    """A folder with what trips up code pages and cmd."""
    (path := tmp_path / "Möbel 椅子 R&D (100%OS%)").mkdir()
    return path
