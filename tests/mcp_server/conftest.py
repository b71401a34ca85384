import time

import pytest
from design_loop.pipeline import api
from design_loop.pipeline.mcp.catalog import ToolCall
from design_loop.pipeline.mcp.on_file import OpenFile


class FileAgent(OpenFile):
    """The tools in this process, with no protocol between."""

    def __call__(self, name, **arguments):
        task = self.call(ToolCall(name=name, arguments=arguments), lambda stage: None)
        while True:
            self.step()
            try:
                next(task)
            except StopIteration as end:
                return end.value
            time.sleep(0.005)


@pytest.fixture
def open_file(project):
    opened = []

    def make(**settings):
        opened.append(FileAgent(api.MatchRequest(scene=project.scene, **settings), api.Host()))
        return opened[-1]

    yield make
    for agent in opened:
        agent.close()
