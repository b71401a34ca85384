"""Times `report.html` and measures its size, for runs of noisy 1024×768 images.

python tools/benchmarks/report.py
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from design_loop.pipeline.report.page import write_report
from design_loop.schemas.base import file_hash
from design_loop.schemas.receipts import Receipt
from design_loop.schemas.state import Round, State
from PIL import Image

WIDTH, HEIGHT = 1024, 768


def main(folder: Path) -> None:
    random = np.random.default_rng(0)
    shapes = Image.fromarray(random.integers(16, 240, (24, 32, 3), np.uint8)).resize((WIDTH, HEIGHT))
    grain = random.normal(0, 2, (HEIGHT, WIDTH, 3))
    image = Image.fromarray(np.clip(np.asarray(shapes) + grain, 0, 255).astype(np.uint8))
    image.save(folder / "target.png")
    sha256 = file_hash(folder / "target.png")
    for count in (1, 12, 100):
        rounds = []
        for number in range(count + 1):
            (folder / (name := f"round-{number}.png")).write_bytes((folder / "target.png").read_bytes())
            receipt = Receipt(
                path=name, sha256=sha256, width=WIDTH, height=HEIGHT, source="render", seconds=1
            )
            rounds.append(Round(number=number, mode="build", receipt=receipt, error=0.1 / (number + 1)))
        state, seconds = State(id="0" * 12, provider="none", rounds=rounds, result=count), []
        for _ in range(3):
            started = time.process_time()
            size = write_report(folder, state).stat().st_size
            seconds.append(time.process_time() - started)
        print(f"{count} rounds: {statistics.median(seconds):.2f} s of CPU, {size / 1e6:.2f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
