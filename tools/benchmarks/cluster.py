"""Runs a batch on a local Dask cluster of two worker processes, and kills one midway.

The kill comes at the worst moment: while that worker's item waits for the reply to a paid request. The
service is the tests' scripted one, on loopback. Each item is a small match, with a builder and a judge.

python tools/benchmarks/cluster.py [--items 40]
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil
from distributed import LocalCluster
from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
from support.service import Service, build, completion, verdict

KEY = "sk-only-the-workers-know-this"
SCENE = [
    {"op": "world", "color": [0.5, 0.6, 0.7], "strength": 1},
    {"op": "material", "name": "Paint", "base_color": [0.7, 0.2, 0.1]},
    {"op": "primitive", "shape": "cube", "name": "Crate", "size": [2, 2, 2], "material": "Paint"},
    {"op": "camera", "name": "Camera", "location": [0, -6, 2], "look_at": [0, 0, 0]},
]
REPLIES = {"builder": build(*SCENE), "judge": verdict(9)}


def write_catalogue(table: Path, count: int) -> None:
    """Each target has a color of its own, so no two items make the same request."""
    for number in range(count):
        Image.new("RGB", (32, 24), (number % 256, number // 256, 99)).save(table.with_name(f"{number}.png"))
    table.write_text("\n".join(["target", *(f"{number}.png" for number in range(count))]))


def reply(handler: Any) -> None:
    role = json.loads(handler.body)["response_format"]["json_schema"]["name"]
    completion(json.dumps(REPLIES[role]))(handler)


def measure(folder: Path, count: int) -> dict[str, Any]:
    write_catalogue(table := folder / "list.csv", count)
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
        reply(handler)

    with cluster, Service() as service:
        # More answers than are needed, so that a repeated request would be answered and counted.
        service.script += [reply] * count + [kill_the_caller] + [reply] * 3 * count
        command = [
            Path(sys.executable).with_name("design-loop"),
            "batch",
            table,
            "--out",
            out,
            "--tier",
            "pro",
        ]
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
        done = subprocess.run([*command, "--yes", "--max-cost", "50"], env=keyless, stdout=sys.stderr)
        seconds = time.monotonic() - started
        service.shutdown()
    with (out / "summary.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    return {
        "exit_code": done.returncode,
        "workers_killed": len(killed),
        "items_done": sum(row["status"] == "done" and (out / row["out"]).is_file() for row in rows),
        "runs": len([*out.glob(".blender-loop/*/*/state.json")]),
        "requests": len(service.requests),
        "requests_with_the_workers_key": sum(KEY in sent["Authorization"] for _, sent, _ in service.requests),
        "distinct_requests": len({body for _, _, body in service.requests}),
        "files_with_the_key": sum(KEY.encode() in p.read_bytes() for p in out.rglob("*") if p.is_file()),
        "usd": round(sum(float(row["cost_usd"]) for row in rows), 4),
        "seconds": round(seconds),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=40)
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(measure(Path(scratch), parser.parse_args().items), indent=1))
