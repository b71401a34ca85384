"""The list of jobs. Shared code reaches a job only through here, and loads only the module that it needs.

A job is a folder of `pipeline/` with these modules:

- `job.py` has `JOB`, a `runtime.job.Job`: how its runs are run, answered, restored and saved.
- `description.py` has `DESCRIPTION`, a `report.job_description.JobDescription`: how its runs are shown.
  Importing it loads neither bpy nor NumPy.
- `requests.py` has `run`, `start` and `preflight`, which carry out its request to the API. They create a run
  through `start.py`, and its loop is in `workflow.py`.
- `worker_messages.py` has the models of its own requests to the render worker, if it has any.
- `worker_jobs.py` has `handle`, a `runtime.workers.render_jobs.JobHandler`, which carries those requests out.
"""

import importlib
from types import ModuleType
from typing import Literal

JOBS = (
    "match",
    "asset",
    "edit",
)
"""Each job's folder, which is also its `State.job`."""

JobModule = Literal["job", "description", "requests", "worker_messages", "worker_jobs"]


def load(job: str, module: JobModule) -> ModuleType:
    return importlib.import_module(f".{job}.{module}", __package__)


def owner_of(kind: type) -> str | None:
    """The job in whose folder a class is defined. None for a class that the jobs share."""
    return next((job for job in JOBS if kind.__module__.startswith(f"{__package__}.{job}.")), None)
