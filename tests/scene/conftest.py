import pytest
from design_loop.pipeline.scene import revisions
from support.scenes import studio


@pytest.fixture
def scene():
    revisions.watch()
    yield studio()
    revisions.unwatch()
