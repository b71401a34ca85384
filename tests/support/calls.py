"""A run that only makes calls. Its agent worker's jobs are done in this process, which saves starting one."""

from design_loop.agents import roles, worker
from design_loop.pipeline.api import Host, RunRequest
from design_loop.pipeline.runtime.calls import asking, paid_calls
from design_loop.pipeline.runtime.context import Run
from design_loop.pipeline.runtime.control import request_options
from design_loop.pipeline.runtime.tasks import completed
from design_loop.schemas.calls import Picture
from design_loop.schemas.state import State
from PIL import Image


def finished(task):
    try:
        while True:
            next(task)
    except StopIteration as end:
        return end.value


class CallingRun(Run):
    def __init__(self, folder, **request):
        options = request_options.run_options(RunRequest(**request), Host(log=lambda line: None), None)
        super().__init__(folder, State(id="0" * 12, provider=options.connection.provider), options)
        self.agents.run = lambda job, _: completed(worker.ask(job, self.options.connection))
        self.picture = folder / "picture.png"
        Image.new("RGB", (8, 8), "red").save(self.picture)

    def brief(self, image_size=None):
        pictures = [
            (self.picture, Picture(file=f"{name}.png", caption=name)) for name in ("target", "render")
        ]
        return completed(paid_calls.Brief("Compare the pictures. " * 1_000, pictures, image_size))

    def call(self, role, image_size=None):
        return finished(paid_calls.call_once(self, role, role.name, [], lambda: self.brief(image_size)))

    def judge(self):
        return finished(asking.ask(self, roles.JUDGE, "judge", [], self.brief))
