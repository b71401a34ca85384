"""A worker that hangs is stopped with a sentence, and one that is slow, waiting or asleep is left alone."""

import math
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
from design_loop.agents.processes import Process
from design_loop.pipeline.batch import pools
from design_loop.pipeline.runtime.workers import serving, watchdog
from design_loop.pipeline.runtime.workers.process import Worker, WorkerLostError
from design_loop.schemas import jobs
from design_loop.schemas.batch import CheckItemsJob, ItemOptions
from design_loop.schemas.state import Target
from PIL import Image

BLOCKED = "import sys; sys.stdin.read()"
# One native call that never lets another thread run.
COMPUTING = "sum(range(10**15))"


@pytest.fixture
def clock(monkeypatch):
    """The watchdog's, which moves only when it is told to."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(watchdog, "time", clock)
    return clock


@pytest.fixture
def watched(clock, tmp_path):
    """Starts a process. Returns it, and a function that lets seconds pass and gives the first complaint."""
    started = []

    def start(code):
        started.append(process := Process([sys.executable, "-S", "-c", code], stdin=subprocess.PIPE))
        guard = watchdog.Watchdog(process, [tmp_path / watchdog.HEARTBEAT])

        def after(seconds, step=1):
            for _ in range(math.ceil(seconds / step)):
                clock.now += step
                if complaint := guard.symptom():
                    return complaint
            return None

        return process, after

    yield start
    for process in started:
        process.kill()
        process.communicate()


def finish(task, clock, running=lambda: True):
    """Step a job. The clock stands still while `running` says that the worker is not frozen."""
    try:
        while True:
            next(task)
            if running():
                time.sleep(0.01)
            else:
                clock.now += 1
    except StopIteration as end:
        return end.value


def test_a_long_native_call_is_left_alone_but_not_for_ever(watched):
    process, after = watched(COMPUTING)
    for _ in range(3):
        used = process.cpu_seconds()
        while process.cpu_seconds() < used + 2 * watchdog.WORKING_CPU_SECONDS:
            time.sleep(0.05)
        assert after(watchdog.SILENCE_SECONDS - 10) is None
    process.cpu_seconds = iter(range(10**6)).__next__
    assert after(watchdog.SPINNING_SECONDS) == "spent 60 minutes on one step"


def test_a_night_asleep_does_not_count_as_silence(watched):
    _, after = watched(BLOCKED)
    assert after(8 * 3600, step=8 * 3600) is None
    assert after(2 * watchdog.SILENCE_SECONDS) == "showed no sign of life for 90 seconds"


def test_a_worker_that_waits_on_purpose_beats_until_it_has_waited_too_long(watched, tmp_path, monkeypatch):
    monkeypatch.setenv("DESIGN_LOOP_SCRATCH", str(tmp_path))
    monkeypatch.setattr(watchdog, "BEAT_SECONDS", 0.02)
    _, after = watched(BLOCKED)
    heartbeat = tmp_path / watchdog.HEARTBEAT
    with serving.waiting(math.inf):
        for _ in range(3):
            beat = watchdog.written_at(heartbeat)
            while watchdog.written_at(heartbeat) == beat:
                time.sleep(0.01)
            assert after(watchdog.SILENCE_SECONDS - 10) is None
    with serving.waiting(0):
        assert "no sign of life" in after(10 * watchdog.SILENCE_SECONDS)


@pytest.mark.parametrize("kind", ["agent", "render", "pages", "item"])
def test_a_worker_that_hangs_as_it_starts_is_stopped_and_named(kind, clock, tmp_path, monkeypatch):
    monkeypatch.setattr(Worker, "_command", lambda _: [sys.executable, "-S", "-c", BLOCKED])
    worker, before = Worker(kind, tmp_path, dict), psutil.Process().children()
    with pytest.raises(WorkerLostError, match=f"The {kind} worker showed no sign of life.*{kind}.log"):
        finish(worker.run(jobs.ProbeJob(), jobs.Probe), clock, lambda: False)
    assert psutil.Process().children() == before


def test_a_render_worker_that_freezes_is_replaced_and_the_job_is_done(clock, tmp_path):
    Image.new("RGB", (32, 24)).save(tmp_path / "photo.png")
    job = jobs.ImportImageJob(source=str(tmp_path / "photo.png"), destination=str(tmp_path / "target.png"))
    worker = Worker("render", tmp_path, dict)
    try:
        finish(worker.run(job, Target), clock)
        psutil.Process((frozen := worker.start()).pid).suspend()
        target = finish(worker.run(job, Target), clock, lambda: frozen.poll() is not None)
    finally:
        worker.stop()
    assert target.width == 32 and clock.now > watchdog.SILENCE_SECONDS


def test_a_batch_neither_waits_for_a_hung_item_nor_for_its_process_to_end(clock, tmp_path, monkeypatch):
    monkeypatch.setattr(
        Worker, "_command", lambda _: [sys.executable, "-S", "-c", "import time; time.sleep(600)"]
    )
    monkeypatch.setattr(pools, "time", SimpleNamespace(sleep=lambda _: setattr(clock, "now", clock.now + 1)))
    pool = pools.LocalPool(tmp_path, 1, {}, {})
    [(_, ending)] = pool.run(
        [CheckItemsJob(items=[], base=".", out=".", options=ItemOptions(), online=False)]
    )
    assert "item worker showed no sign of life" in str(ending)
    deaf = pool._workers[0].start()
    pool.close()
    assert deaf.poll() is not None
