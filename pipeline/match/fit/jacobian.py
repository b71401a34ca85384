"""How the image changes with each term: from the passes where they tell, and otherwise by rendering."""

from collections import Counter

import numpy as np

from ...geometry.arrays import Array
from ...vision.cameras import front_positions, project
from ...vision.imaging import size_of, sized, surroundings
from .objective import Evaluation, Objective
from .parameters import COLOR_FLOOR, ScalarParameter
from .protocol import Frame, PropertyKey, RenderRequest
from .unknowns import SOLID_ROLES, TONE_ROLES, Term, Unknowns

# Probes have their own noise. Sharing the comparison's would steer the fit towards scenes with less of it.
PROBE_SEED = 3
# A solid is probed in a window, with this share of a whole probe's pixels but at most this magnification.
WINDOW_EFFORT = 0.45
MAX_ZOOM = 2.2
# Materials share their renders, which can therefore be larger.
MATERIAL_ZOOM = 1.6
FIRST_MATERIAL_STEP = 0.3
CHANNELS = np.eye(3, dtype=np.float32)[:, None, None, :]
# In normalised coordinates: the step for the camera's image motion, and the move that outdates other probes.
CAMERA_DELTA, CAMERA_MOVED = 0.02, 0.3
# A rendered derivative holds for this many times its level's step, and at most for one probe step.
REACH = 3
# A lamp's channel below this share of its brightest shows nothing.
DARK_CHANNEL = 0.01
# Highlights are cut at this many times white, or their gradients would rule the camera.
HIGHLIGHT = 4
# A solid's window grows by these shares of its size and the image's, to take in the nearest of its shadow.
SHADOW_MARGIN, LEAST_MARGIN = 0.35, 0.025
# This share of the mean brightness is added to each pixel's, so that shadows are not divided by nothing.
AMBIENT = 0.3


def clip_matrices(unknowns: Unknowns, frame: Frame, x: Array, others: Array) -> Array:
    """World-to-clip matrices for other states, from a frame rendered in state `x`."""
    camera, projection = frame.camera, np.tile(frame.projection, (len(others), 1, 1))
    terms = unknowns.having("camera")
    for term in {term.parameter: term for term in terms}.values():
        parameter, before, after = term.parameter, x[term.span], others[:, term.span]
        if not isinstance(parameter, ScalarParameter):
            camera = parameter.motion(after) @ np.linalg.inv(parameter.motion(before)) @ camera
        elif "shift" not in term.aspect:
            zoom = (parameter.value(after) / parameter.value(before)) ** (
                1 if term.aspect == "camera.lens" else -1
            )
            projection[:, [0, 1], [0, 1]] *= zoom
    return projection @ np.linalg.inv(camera)


class Jacobian:
    """Keeps the rendered derivatives of one level for as long as they hold."""

    def __init__(self, objective: Objective) -> None:
        self._objective, self._unknowns, self._stage = objective, objective.unknowns, objective.stage
        self._probed: dict[Term, tuple[Array, Array, float]] = {}

    def columns(self, current: Evaluation, terms: list[Term]) -> Array:
        """[coordinate, pixel, channel], in display values."""
        stale = [term for term in terms if self._needs_probe(term) and not self.holds(term, current.x)]
        for name in dict.fromkeys(term.subject for term in stale if term.role in SOLID_ROLES):
            self._probe_solid(
                current, [term for term in stale if term.role in SOLID_ROLES and term.subject == name]
            )
        self._probe(current, [term for term in stale if term.role in ("light", "camera")], 1)
        self._probe(current, [term for term in stale if term.role == "material"], MATERIAL_ZOOM)
        flows = [term for term in terms if term.role == "camera" and not self._needs_probe(term)]
        ready = self._camera(current, flows) if flows else {}
        for term in terms:
            if term.role in TONE_ROLES:
                ready[term] = self._tone(current, term)
            elif term not in ready:
                ready[term] = self._probed[term][1] * _brightness(current.linear)
        linear = np.concatenate([ready[term] for term in terms], dtype=np.float32).reshape(
            -1, len(current.slope), 3
        )
        return np.ascontiguousarray((linear.transpose(1, 0, 2) @ current.slope).transpose(1, 0, 2))

    def _needs_probe(self, term: Term) -> bool:
        if term.role == "camera":
            return self._stage.scene_objects[term.subject].constrained or "shift" in term.aspect
        return term.role not in TONE_ROLES

    def holds(self, term: Term, x: Array) -> bool:
        """Whether a term's rendered derivative is still good."""
        if term not in self._probed:
            return False
        origin, _, reach = self._probed[term]
        moved = np.abs(x - origin)
        own = self._unknowns.having(term.role, "shape", "placement", subject=term.subject)
        own += [lamp for lamp in self._unknowns.having("lamp", subject=term.subject) if len(lamp.index) == 1]
        return all(moved[other.index].max() < reach * other.step for other in own) and all(
            moved[other.index].max() < CAMERA_MOVED for other in self._unknowns.having("camera")
        )

    def _tone(self, current: Evaluation, term: Term) -> Array:
        frame, scalar = current.frame, term.parameter
        assert isinstance(scalar, ScalarParameter)
        value = scalar.value(current.x[term.span]).astype(np.float32)
        if term.role == "exposure":
            return current.linear[None] * (np.log(2) * scalar.unit)
        if term.role == "lamp":
            share = current.reduced(frame.lamps[term.subject]) * scalar.unit
            if not scalar.setting.color:
                return share[None]
            # A channel at zero shows nothing, so the brightest stands in for it.
            shown = np.where(value > DARK_CHANNEL * value.max(), np.arange(3), value.argmax())
            return CHANNELS * (share / np.maximum(value, 1e-6))[..., shown] * (value + (scalar.floor or 0))
        # Metal and glass tint everything that they show; other surfaces only their diffuse part.
        tinting = max(self._current(current, term.subject, prop) for prop in ("metallic", "transmission"))
        light = frame.irradiance + frame.color * (tinting / np.maximum(value, COLOR_FLOOR))
        light = light - tinting * frame.irradiance
        mask = frame.materials == self._stage.material_ids[term.subject]
        return CHANNELS * current.reduced(light * mask[..., None]) * (value + COLOR_FLOOR)

    def _current(self, current: Evaluation, material: str, prop: str) -> float:
        key = PropertyKey("material", material, prop)
        if key not in self._stage.settings:
            return 0
        return float(self._unknowns.values(current.x).get(key, self._stage.settings[key].value)[0])

    def _camera(self, current: Evaluation, terms: list[Term]) -> dict[Term, Array]:
        """The position pass gives each pixel's motion, and the image's gradient the rest."""
        frame, delta = current.frame, CAMERA_DELTA
        index = np.concatenate([term.index for term in terms])
        states = np.tile(current.x, (len(index) + 1, 1))
        states[np.arange(len(index)), index] += delta
        points = frame.position[front_positions(frame.position, frame.camera)].reshape(-1, 3)
        matrices = clip_matrices(self._unknowns, frame, current.x, states)
        u, v = (
            ((place[-1] - place[:-1]) / delta).reshape(-1, *frame.objects.shape, 1)
            for place in project(matrices, points, size_of(frame.color))
        )
        down, right = np.gradient(np.minimum(frame.color, HIGHLIGHT * current.target.view.white), axis=(0, 1))
        columns = iter([current.reduced(right * du + down * dv) for du, dv in zip(u, v, strict=True)])
        return {term: np.array([next(columns) for _ in term.index]) for term in terms}

    def _probe(self, current: Evaluation, terms: list[Term], zoom: float) -> None:
        if not terms:
            return
        request = RenderRequest(
            sized(self._objective.aspect, current.level.probe * zoom), PROBE_SEED, steady=True
        )
        frame = self._objective.render(current.x, request)
        factor = current.target.unclipped(frame.color)
        changes: dict[Term, list[Array]] = {term: [] for term in terms}
        for batch in _batches(terms):
            x = current.x.copy()
            for term, index in batch:
                x[index] += self._nudge(current, term, index)
            base, origin = frame.color, current.x
            if batch[0][0].role == "light" and current.x[batch[0][0].index].any():
                # A light that is on the move needs the accuracy of a central difference.
                origin = (2 * current.x - x).clip(self._unknowns.low, self._unknowns.high)
                base = self._objective.render(origin, request).color
            change = (self._objective.render(x, request).color - base) * factor
            for term, index in batch:
                column = change / float(x[index] - origin[index])
                if len(batch) > 1:
                    column[frame.materials != self._stage.material_ids[term.subject]] = 0
                changes[term].append(column)
        for term in terms:
            self._remember(current, term, changes[term])

    def _nudge(self, current: Evaluation, term: Term, index: int) -> float:
        """A step towards the middle of the range."""
        step = term.step * current.level.step
        if term.role == "material" and not current.x[index]:
            # Near either end of roughness a small step shows nothing, although a large one may show much.
            step = FIRST_MATERIAL_STEP
        room_above = self._unknowns.high[index] - current.x[index]
        room_below = current.x[index] - self._unknowns.low[index]
        return min(step, room_above) if room_above >= room_below else -min(step, room_below)

    def _probe_solid(self, current: Evaluation, terms: list[Term]) -> None:
        """Shifts, turns and shapes look much alike, and only clean, central differences tell them apart."""
        obj = self._stage.scene_objects.get(terms[0].subject)
        box = surroundings(
            np.isin(current.frame.objects, obj.ids if obj else ()), SHADOW_MARGIN, LEAST_MARGIN
        )
        zoom = np.clip(np.sqrt(WINDOW_EFFORT / np.prod(box[2:] - box[:2])), 1, MAX_ZOOM)
        request = RenderRequest(
            sized(self._objective.aspect, current.level.probe * zoom), PROBE_SEED, steady=True
        )
        pixels = box * (request.size * 2)
        left, top, right, bottom = (int(edge) for edge in (*np.floor(pixels[:2]), *np.ceil(pixels[2:])))
        for term in terms:
            changes = []
            for index in term.index:
                states = np.tile(current.x, (2, 1))
                ends = current.x[index] + np.array([-1, 1]) * term.step * current.level.step
                states[:, index] = ends = ends.clip(self._unknowns.low[index], self._unknowns.high[index])
                less, more = (self._objective.colors(x, request, (left, top, right, bottom)) for x in states)
                changes.append(
                    (more - less) * current.target.unclipped(np.maximum(less, more)) / float(np.ptp(ends))
                )
            self._remember(current, term, changes)

    def _remember(self, current: Evaluation, term: Term, changes: list[Array]) -> None:
        # Kept relative to the image's brightness, derivatives stay good while the lights change.
        columns = np.array([current.target.blurred(change) for change in changes])
        self._probed[term] = (
            current.x,
            columns / _brightness(current.linear),
            min(1, REACH * current.level.step),
        )


def _brightness(linear: Array) -> Array:
    return linear + AMBIENT * linear.mean() + 1e-6


def _batches(terms: list[Term]) -> list[list[tuple[Term, int]]]:
    """The coordinates to nudge in each render. Materials show in different places, so they can share one."""
    alone, shared = [], list[list[tuple[Term, int]]]()
    depths = Counter[str]()
    for term in terms:
        for index in term.index:
            if term.role != "material" or "emission" in term.aspect.lower():
                alone.append([(term, index)])
                continue
            if depths[term.subject] == len(shared):
                shared.append([])
            shared[depths[term.subject]].append((term, index))
            depths[term.subject] += 1
    return alone + shared
