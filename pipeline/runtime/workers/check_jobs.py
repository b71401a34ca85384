"""What the render worker does for the Check buttons."""

from collections.abc import Callable
from pathlib import Path

from ....schemas import jobs
from ....schemas.checks import Checks
from ...blender.audit.documents import check_file


def handle(job: jobs.CheckJob, report: Callable[[jobs.Progress], None]) -> Checks:
    def stage(name: str) -> None:
        report(jobs.Progress(stage=name))

    return Checks(checks=check_file(Path(job.file), job.spec, None, mirror=job.mirror, stage=stage))
