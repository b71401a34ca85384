"""The process in which a batch's items are checked and run, each as the command that it stands for."""

import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from ...agents.providers import registry
from ...schemas import catalogue
from ...schemas.catalogue import FILES, CheckOrder, Item, Order, Problems, RunOrder
from ...schemas.errors import InputError
from ...schemas.parts import Parts
from ...schemas.state import State
from ..asset.parts.templates import template
from ..asset.start import check_asset_inputs
from ..batch.pools import GRACE_SECONDS
from ..batch.storage import Shelf
from ..blender import files
from ..blender.render import devices
from ..match.start import check_match_inputs
from ..report.condition import condition
from ..runtime import launch, outputs, preflight, serving
from ..runtime.driver import Driver
from . import arguments, options, runs, starting
from .main import Host


def serve(_kind: str) -> None:
    lines, last_acts = serving.listening()
    settings = lines.get()
    devices.use(settings["devices"])
    runner = Runner(settings["preferences"])
    last_acts.append(runner.wind_down)
    while True:
        serving.work(Path(lines.get()), runner.handle, catalogue)


class Runner:
    def __init__(self, preferences: dict[str, Any]) -> None:
        self.preferences, self.busy = preferences, False
        self.driver: Driver | None = None

    def handle(self, order: CheckOrder | RunOrder, _progress: object) -> Problems:
        shelf, host = Shelf(Path(order.base), Path(order.out)), Host("", self.preferences, order.online)
        if isinstance(order, CheckOrder):
            return _check(order, shelf, host)
        # The process that had this item before may still be collecting a reply.
        with serving.waiting(GRACE_SECONDS):
            held = shelf.lock(order.item).acquire(timeout=2 * GRACE_SECONDS)
        with held:
            self.busy, self.driver = True, None
            try:
                self._run(order, shelf, host)
            finally:
                if self.driver:
                    shelf.purse.settle({self.driver.run.state.id: self.driver.run.state.cost})
                self.busy = False
        return Problems()

    def _run(self, order: RunOrder, shelf: Shelf, host: Host) -> None:
        item, replaced = order.item, shelf.replaced(order.item)

        def started(driver: Driver) -> None:
            self.driver, driver.beat = driver, serving.beat
            driver.run.reserve()  # It gives back what a killed process had reserved.
            shelf.remember(item, driver.run.folder, driver.run.state)

        host.purse, host.started = shelf.purse, started
        if replaced:
            _spare_edits(*replaced, shelf.out / item.name)
        if (earlier := shelf.run(item)) is None:
            command = runs.match if item.command == "match" else runs.asset
            command(_arguments(order, item, shelf), host)
        elif not (earlier[1].status == "done" and shelf.holds_result(item, *earlier)):
            path, state = earlier
            args = _arguments(order, None, shelf)
            args.run, args.tier = str(path), None
            args.out = shelf.result(item) if replaced else None
            args.provider = args.provider if state.has_model else registry.NONE.name
            args.note = "" if args.note.strip() in state.notes else args.note
            runs.resume(args, host)

    def wind_down(self) -> None:
        """Runs on the listener's thread. A reply that is on its way is kept, so that it is not paid twice."""
        deadline = time.monotonic() + GRACE_SECONDS
        while self.busy and time.monotonic() < deadline:
            if run := self.driver and self.driver.run:
                under_way = any(call.outcome.status == "submitting" for call in run.state.calls)
                run.cancelling = run.cancelling or bool(run.paying) or not under_way
            time.sleep(0.01)


def _arguments(order: Order, item: Item | None, shelf: Shelf) -> Namespace:
    """Those of the command that starts the item, or with no item, of `resume`."""
    words = [item.command, "--out=.", *["--target=."] * (item.command == "match")] if item else ["resume"]
    given = vars(arguments.parser("").parse_args(words)) | order.options | {"dir": shelf.base}
    if item:
        given |= {name: Path(getattr(item, name)) for name in FILES if getattr(item, name)}
        given |= {
            "template": item.template,
            "height": item.height,
            "name": item.name,
            "out": shelf.result(item),
        }
    return Namespace(**given)


def _spare_edits(run: Path, state: State, place: Path) -> None:
    if state.output and condition(run, state.output).edited:
        raise InputError(
            f"The item has changed, but its result in {place} was edited: move that away to have it redone."
        )


def _check(order: CheckOrder, shelf: Shelf, host: Host) -> Problems:
    """What is wrong with the options is an error; what is wrong with one item is only its own problem."""
    present, problems = starting.run_options(order.options, host), Problems()
    state = launch.new_state(present, options.limits(order.options, {}), meshes=order.options["meshes"])
    preflight.check_connection(state, present)
    if order.options["template"]:
        template(order.options["template"])
    for item in order.items:
        if earlier := shelf.run(item):
            if options.resumed_provider(order.options, host.preferences, earlier[1]) is None:
                raise InputError(f"Name the provider again (--provider {earlier[1].provider}).")
            continue
        try:
            if item.target:
                scene = files.open_blend(Path(item.scene)) if item.scene else files.empty_scene()
                check_match_inputs(scene, Path(item.target), state, present)
                outputs.check_blend(shelf.result(item), Path(item.scene) if item.scene else None)
            else:
                parts = (
                    Parts.read(Path(item.parts)) if item.parts else item.template and template(item.template)
                )
                check_asset_inputs(
                    Path(item.photo) if item.photo else None, state, present, has_parts=bool(parts)
                )
        except InputError as error:
            problems.by_name[item.name] = str(error)
    return problems
