import pytest
from design_loop.pipeline.blender.transactions import revisions
from support.scenes import studio


@pytest.fixture
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # Where the records go of a test that names no run folder.
    revisions.watch()
    yield studio()
    revisions.unwatch()
