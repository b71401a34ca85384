"""What the worker behind the sidebar's pages does. It does not load Blender."""

from collections.abc import Callable
from pathlib import Path

from ....schemas import jobs
from ....schemas.base import full_path
from ...report import wording
from ...report.page import write_report
from ..storage import folder


def handle(job: jobs.ReportJob | jobs.BlindJob, report: Callable[[jobs.Progress], None]) -> jobs.TextResult:
    """A blind rating reports its page's address as its stage."""
    if isinstance(job, jobs.ReportJob):
        return jobs.TextResult(text=str(write_report(Path(job.folder), folder.read_state(Path(job.folder)))))
    from ..rating import rate

    runs = every_run(Path(job.base))
    sitting = rate(runs, Path(job.references), 0, print, lambda address: report(jobs.Progress(stage=address)))
    return jobs.TextResult(text="\n".join(wording.plain(wording.sitting_lines(sitting))))


def every_run(base: Path) -> list[Path]:
    """The latest first."""
    folder.find(base, None)  # It says so if there is none.
    states = (full_path(base) / folder.ROOT).glob(f"*/*/{folder.STATE}")
    return [path.parent for path in sorted(states, key=lambda path: -path.stat().st_mtime_ns)]
