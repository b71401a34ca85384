"""`report` and `blind`. They do not load Blender."""

import webbrowser
from argparse import Namespace
from pathlib import Path

from ...schemas.errors import InputError
from .. import api
from ..api import Host
from ..report import wording
from ..report.calibration import calibration, comparison
from ..report.delivery import delivery
from ..report.page import write_report
from ..report.scorecard import scorecard
from ..runtime.storage import folder
from ..runtime.workers.page_jobs import every_run
from .main import Result
from .run_output import opening, summary


def report(args: Namespace, host: Host) -> Result:
    if args.all:
        if args.run:
            raise InputError("Name a run or give --all, not both.")
        return _compare(args.dir or Path())
    run = api.status(api.StatusRequest.from_options(vars(args)))
    path, state = run.folder, run.state
    result = delivery(path, state)
    page, card = write_report(path, state), scorecard(path, state)
    lines = opening(path, state, result)
    lines += wording.plain(wording.scorecard_lines(card) + wording.prediction_lines(card))
    lines += [f"  Failed check: {failure}" for failure in card.correctness.failures]
    lines += wording.plain([wording.ruling_line(ruling) for ruling in card.correctness.rulings])
    data = summary(path, state, result) | {"report": str(page), "scorecard": card.model_dump(mode="json")}
    if data["out"]:
        lines.append(f"Result: {data['out']}")
    return Result("\n".join([*lines, f"Report: {page}"]), data)


def _compare(base: Path) -> Result:
    cards, unread = {}, []
    for path in sorted(every_run(base)):
        try:
            cards[folder.label(path)] = scorecard(path, api.status(api.StatusRequest(run=path)).state)
        except InputError as error:
            unread.append(f"{folder.label(path)} is left out: {error}")
    overall = calibration(list(cards.values()))
    data = {
        "runs": {name: card.model_dump(mode="json") for name, card in cards.items()},
        "calibration": overall.model_dump(mode="json"),
        "warnings": unread,
    }
    return Result("\n".join(comparison(cards, overall) + unread), data)


def blind(args: Namespace, host: Host) -> Result:
    from ..runtime.rating import rate  # Only this needs NumPy.

    def show(address: str) -> None:
        host.log(f"Rate at {address} (Ctrl+C stops)")
        if not args.no_browser:
            webbrowser.open(address)

    base = args.dir or Path()
    runs = [folder.find(base, run) for run in args.runs] or every_run(base)
    sitting = rate(runs, args.references, args.port, host.log, show)
    return Result(
        "\n".join(["Blind rating", *wording.plain(wording.sitting_lines(sitting))]), sitting.model_dump()
    )
