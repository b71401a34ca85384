"""Blender or either worker is killed at any moment, and the run still comes to the same result."""

import contextlib
import json
import os
import random
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import psutil
from design_loop.pipeline.runtime.storage import folder
from support.service import role_and_prompt

KILLS = 25
"""For each job."""
VICTIMS = ("driver", "agent", "driver", "render")
SEED = int(os.environ.get("DESIGN_LOOP_SEED", 7))


def written(root):
    """Moments are counted in files written, so that they spread over the run's steps on any machine."""
    found = set()
    for parent, _, names in os.walk(root):
        for name in names:
            with contextlib.suppress(OSError):
                if not name.endswith((".log", ".progress")) and "/.render/" not in parent:
                    found.add((parent, name, Path(parent, name).stat().st_mtime_ns))
    return found


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def workers_of(process):
    with contextlib.suppress(psutil.Error, IndexError):
        return {child.cmdline()[-1]: child for child in psutil.Process(process.pid).children()}
    return {}


def strike(process, root, chance, kills):
    """Kill each kind of process in turn, at random moments, until the run is down or over."""
    while process.poll() is None and len(kills) < KILLS:
        seen, wait, victim = written(root), chance.randint(1, 12), VICTIMS[len(kills) % len(VICTIMS)]
        while process.poll() is None and (wait > 0 or victim not in {"driver", *workers_of(process)}):
            now = written(root)
            wait, seen = wait - bool(now - seen), now
            time.sleep(0.01)
        time.sleep(chance.choice([0, 0, 0.01, 0.1]))
        workers = workers_of(process)
        with contextlib.suppress(KeyError, psutil.Error):
            if process.poll() is None:
                (workers | {"driver": process})[victim].kill()
                kills.append(victim)
        deadline = time.monotonic() + 60
        while victim == "driver" and (process.poll() is None or any(map(is_alive, workers.values()))):
            assert time.monotonic() < deadline, "a worker outlived its parent"
            time.sleep(0.01)


def test_a_killed_run_loses_nothing_and_pays_once(job, service, tmp_path):
    chance, kills = random.Random(f"{SEED}{job.kind}"), []
    service.respond = partial(service.respond, fit=True)
    assert job.launch(tmp_path / "calm", job.start(tmp_path / "calm")).wait() == 0
    wanted, needed = job.result(tmp_path / "calm"), len(service.requests)
    while len(kills) < KILLS:
        root, rounds, resent, ending = Path(tempfile.mkdtemp(dir=tmp_path)), [], 0, {}
        service.requests.clear()
        while ending.get("status") != "done":
            started = any(root.glob(".blender-loop/*/*/state.json"))
            resend = ["--resend"] * (ending.get("exit_reason") == "unknown_call")
            resent += len(resend)
            with job.launch(
                root, ["resume", *job.online, *resend] if started else job.start(root)
            ) as process:
                strike(process, root, chance, kills)
                ending = json.loads(process.stdout.read() or "{}")
            assert (
                ending.get("exit_reason") in (None, "score", "unknown_call")
                or "worker stopped" in ending["message"]
            ), ending
            if any(root.glob(".blender-loop/*/*/state.json")):
                now = [(r.transactions, r.receipt) for r in folder.read_state(folder.find(root, None)).rounds]
                assert now[: len(rounds)] == rounds
                rounds = now
            repeats = Counter(role_and_prompt(body) for _, _, body in service.requests if body.endswith(b"}"))
            assert repeats.total() - len(repeats) <= resent
        assert job.result(root) == wanted
        assert needed <= len(service.requests) <= min(needed + resent, ending["model_calls"])
