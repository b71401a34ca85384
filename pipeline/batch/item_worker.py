"""The process in which a batch's items are checked and run, each as the request that it stands for."""

import time
from pathlib import Path

from ...agents.providers import readiness, registry
from ...schemas import batch
from ...schemas.batch import BatchItem, CheckItemsJob, ItemOptions, ItemProblems, RunItemJob
from ...schemas.errors import InputError
from ...schemas.state import State
from .. import api
from ..asset.parts.templates import template
from ..blender.render import devices
from ..report.integrity import output_changes
from ..runtime.control import request_options
from ..runtime.control.host import Defaults
from ..runtime.driver import Driver
from ..runtime.workers import serving
from .pools import GRACE_SECONDS, POLL_SECONDS
from .store import BatchStore


def serve(_kind: str) -> None:
    lines, cleanups = serving.listening()
    settings = lines.get()
    devices.use(settings["devices"])
    runner = ItemRunner(settings["defaults"])
    cleanups.append(runner.wind_down)
    while True:
        serving.work(Path(lines.get()), runner.handle, batch)


class ItemRunner:
    def __init__(self, defaults: Defaults) -> None:
        self.defaults, self.busy = defaults, False
        self.driver: Driver | None = None

    def handle(self, job: CheckItemsJob | RunItemJob, _progress: object) -> ItemProblems:
        store, host = (
            BatchStore(Path(job.base), Path(job.out)),
            api.Host(defaults=self.defaults, online=job.online),
        )
        if isinstance(job, CheckItemsJob):
            return _check(job, store, host)
        # The process that had this item before may still be collecting a reply.
        with serving.waiting(GRACE_SECONDS):
            held = store.lock(job.item).acquire(timeout=2 * GRACE_SECONDS)
        with held:
            self.busy, self.driver = True, None
            try:
                self._run(job, store, host)
            finally:
                if self.driver:
                    store.budget.settle({self.driver.run.state.id: self.driver.run.state.cost})
                self.busy = False
        return ItemProblems()

    def _run(self, job: RunItemJob, store: BatchStore, host: api.Host) -> None:
        item, replaced = job.item, store.replaced(job.item)

        def started(driver: Driver) -> None:
            self.driver, driver.beat = driver, serving.beat
            driver.run.reserve()  # It gives back what a killed process had reserved.
            store.remember(item, driver.run.folder, driver.run.state)

        host.budget, host.on_start = store.budget, started
        if replaced:
            _spare_edits(*replaced, store.out / item.name)
        earlier = store.run(item)
        if earlier is None:
            request = _request(job.options, item, store)
            if isinstance(request, api.MatchRequest):
                api.match(request, host)
            else:
                api.asset(request, host)
            return
        path, state = earlier
        if state.status == "done" and store.holds_result(item, path, state):
            return
        resuming = api.ResumeRequest.from_options(vars(job.options), run=path, tier=None)
        resuming.out = store.result(item) if replaced else None
        if not state.has_model:
            resuming.provider, resuming.agent = registry.NONE.name, None
        if resuming.note.strip() in state.notes:
            resuming.note = ""
        api.resume(resuming, host)

    def wind_down(self) -> None:
        """Runs on the listener's thread. A reply that is on its way is kept, so that it is not paid twice."""
        deadline = time.monotonic() + GRACE_SECONDS
        while self.busy and time.monotonic() < deadline:
            if run := self.driver and self.driver.run:
                under_way = any(call.outcome.status == "submitting" for call in run.state.calls)
                run.cancelling = run.cancelling or bool(run.paid_calls_in_flight) or not under_way
            time.sleep(POLL_SECONDS / 2)


def _request(options: ItemOptions, item: BatchItem, store: BatchStore) -> api.MatchRequest | api.AssetRequest:
    """The one that starts the item."""
    own = item.model_dump(include={*batch.FILES, "template", "height", "name"})
    kind = api.MatchRequest if item.command == "match" else api.AssetRequest
    return kind.from_options(vars(options) | own, dir=store.base, out=store.result(item))


def _spare_edits(run: Path, state: State, place: Path) -> None:
    if state.output and output_changes(run, state.output).edited:
        raise InputError(
            f"The item has changed, but its result in {place} was edited: move that away to have it redone."
        )


def _check(job: CheckItemsJob, store: BatchStore, host: api.Host) -> ItemProblems:
    """What is wrong with the options is an error; what is wrong with one item is only its own problem."""
    options, problems = job.options, ItemProblems()
    connection = request_options.connection(options, host)
    request_options.limits(options, {})
    readiness.check(connection, online=host.online, generated_meshes=options.meshes == "fal")
    if options.template:
        template(options.template)
    for item in job.items:
        if earlier := store.run(item):
            if request_options.resumed_provider(options, host, earlier[1]) is None:
                raise InputError(f"Name the provider again (--provider {earlier[1].provider}).")
            continue
        try:
            api.preflight(_request(options, item, store), host)
        except InputError as error:
            problems.by_name[item.name] = str(error)
    return problems
