"""Runs a batch on a local Dask cluster of two worker processes, and kills one midway.

The kill comes at the worst moment: while that worker's item waits for the reply to a paid request. The
service is the tests' scripted one, on loopback. Each item is a box, a blank photo and one call to the critic.

python tools/benchmarks/cluster.py [--items 40]
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import psutil
from distributed import LocalCluster
from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
from support.service import Service, completion

KEY = "sk-only-the-workers-know-this"
PRAISE = completion(json.dumps({"reasoning": "Scripted.", "score": 90, "parts": []}))


def write_catalogue(folder: Path, count: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        Image.new("RGB", (64, 48), "white").save(folder / f"crate{number:03}.png")
        body = {"name": f"crate{number:03}", "description": "a crate", "parent": None}
        body |= {"world_size": [0.4, 0.3, 0.2], "world_center": [0, 0, 0.1]}
        (folder / f"crate{number:03}.json").write_text(json.dumps({"object": "crate", "parts": [body]}))


def asked_about(service: Service) -> Counter[str]:
    return Counter(re.findall(r"crate\d+", prompt)[0] for prompt in service.prompts("critic"))


def measure(folder: Path, count: int) -> dict[str, Any]:
    write_catalogue(folder / "photos", count)
    out, killed = folder / "out", []
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=str(folder / "dask"),
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        env={"OPENAI_API_KEY": KEY},
    )

    def kill_the_caller(handler: Any) -> None:
        for worker in [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]:
            for child in worker.children(recursive=True):
                if "agent" in child.cmdline() and handler.client_address in [
                    tuple(link.laddr) for link in child.net_connections()
                ]:
                    worker.kill()
                    killed.append(worker.pid)
                    break
        time.sleep(1)
        PRAISE(handler)

    with cluster, Service() as service:
        # More answers than items, so that a repeated request would be answered and counted.
        service.script += [PRAISE] * (count // 2) + [kill_the_caller] + [PRAISE] * 2 * count
        command = [Path(sys.executable).with_name("design-loop"), "batch", folder / "photos", "--out", out]
        command += [
            "--scheduler",
            cluster.scheduler_address,
            "--provider",
            "openai",
            "--base-url",
            service.url,
        ]
        keyless = {name: value for name, value in os.environ.items() if name != "OPENAI_API_KEY"}
        started = time.monotonic()
        done = subprocess.run([*command, "--yes", "--max-cost", "5"], env=keyless, stdout=sys.stderr)
        seconds = time.monotonic() - started
        service.shutdown()
    with (out / "summary.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    return {
        "exit_code": done.returncode,
        "workers_killed": len(killed),
        "items_done": sum(
            row["status"] == "done" and (out / row["out"] / "robot.usda").exists() for row in rows
        ),
        "runs": len([*out.glob(".blender-loop/*/*/state.json")]),
        "requests": len(service.requests),
        "requests_with_the_workers_key": sum(KEY in sent["Authorization"] for _, sent, _ in service.requests),
        "items_asked_about": len(asked_about(service)),
        "files_with_the_key": sum(KEY.encode() in p.read_bytes() for p in out.rglob("*") if p.is_file()),
        "usd": round(sum(float(row["cost_usd"]) for row in rows), 4),
        "seconds": round(seconds),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=40)
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(measure(Path(scratch), parser.parse_args().items), indent=1))
