"""How the image changes with each term: from the passes where they tell, and otherwise by rendering."""

from dataclasses import dataclass, field

import numpy as np

from .charts import COLOR_FLOOR, Dial
from .imaging import box_of, front_positions, project, size_of, sized
from .objective import Look, Objective
from .protocol import Array, Frame, Key
from .unknowns import TONE_ROLES, Term, Unknowns

# Probes have their own noise. Sharing the comparison's would steer the fit towards scenes with less of it.
PROBE_SEED = 3
CHANNELS = np.eye(3, dtype=np.float32)[:, None, None, :]


def clip_matrices(unknowns: Unknowns, frame: Frame, x: Array, others: Array) -> Array:
    """World-to-clip matrices for other states, from a frame rendered in state `x`."""
    camera, projection = frame.camera, np.tile(frame.projection, (len(others), 1, 1))
    terms = unknowns.having("camera")
    for term in {term.chart: term for term in terms}.values():
        chart, before, after = term.chart, x[term.span], others[:, term.span]
        if not isinstance(chart, Dial):
            camera = chart.motion(after) @ np.linalg.inv(chart.motion(before)) @ camera
        elif "shift" not in term.aspect:
            zoom = (chart.value(after) / chart.value(before)) ** (1 if term.aspect == "camera.lens" else -1)
            projection[:, [0, 1], [0, 1]] *= zoom
    return projection @ np.linalg.inv(camera)


@dataclass
class _Batch:
    """Nudges that share one render, because they show in different places."""

    nudges: list[tuple[Term, int]] = field(default_factory=list)
    boxes: list[Array] = field(default_factory=list)


class Jacobian:
    """Keeps the rendered derivatives of one level for as long as they hold."""

    def __init__(self, objective: Objective) -> None:
        self._objective, self._unknowns, self._stage = objective, objective.unknowns, objective.stage
        self._probed: dict[Term, tuple[Array, Array]] = {}

    def columns(self, look: Look, terms: list[Term]) -> Array:
        """[coordinate, pixel, channel], in display values."""
        self._probe(
            look, [term for term in terms if self._needs_probe(term) and not self.holds(term, look.x)]
        )
        flows = [term for term in terms if term.role == "camera" and not self._needs_probe(term)]
        ready = self._camera(look, flows) if flows else {}
        for term in terms:
            if term.role in TONE_ROLES:
                ready[term] = self._tone(look, term)
            elif term not in ready:
                ready[term] = self._probed[term][1] * _brightness(look.linear)
        linear = np.concatenate([ready[term] for term in terms], dtype=np.float32).reshape(
            -1, len(look.slope), 3
        )
        return np.ascontiguousarray((linear.transpose(1, 0, 2) @ look.slope).transpose(1, 0, 2))

    def _needs_probe(self, term: Term) -> bool:
        if term.role == "camera":
            return self._stage.things[term.subject].constrained or "shift" in term.aspect
        return term.role not in TONE_ROLES

    def holds(self, term: Term, x: Array) -> bool:
        """Whether a term's rendered derivative is still good."""
        if term not in self._probed:
            return False
        moved = np.abs(x - self._probed[term][0])
        own = self._unknowns.having(term.role, "shape", "placement", subject=term.subject)
        return all(moved[other.index].max() < 0.6 * other.step for other in own) and all(
            moved[other.index].max() < 0.3 for other in self._unknowns.having("camera")
        )

    def _tone(self, look: Look, term: Term) -> Array:
        frame, dial = look.frame, term.chart
        assert isinstance(dial, Dial)
        value = dial.value(look.x[term.span]).astype(np.float32)
        if term.role == "exposure":
            return look.linear[None] * np.log(2)
        if term.role == "lamp":
            share = look.reduced(frame.lamps[term.subject]) * dial.unit
            if not dial.setting.color:
                return share[None]
            # A channel at zero shows nothing, so the brightest stands in for it.
            shown = np.where(value > 0.01 * value.max(), np.arange(3), value.argmax())
            return CHANNELS * (share / np.maximum(value, 1e-6))[..., shown] * (value + (dial.floor or 0))
        # Metal and glass tint everything that they show; other surfaces only their diffuse part.
        tinting = max(self._current(look, term.subject, prop) for prop in ("metallic", "transmission"))
        light = frame.irradiance + frame.color * (tinting / np.maximum(value, COLOR_FLOOR))
        light = light - tinting * frame.irradiance
        mask = frame.materials == self._stage.material_ids[term.subject]
        return CHANNELS * look.reduced(light * mask[..., None]) * (value + COLOR_FLOOR)

    def _current(self, look: Look, material: str, prop: str) -> float:
        key = Key("material", material, prop)
        if key not in self._stage.settings:
            return 0
        return float(self._unknowns.values(look.x).get(key, self._stage.settings[key].value)[0])

    def _camera(self, look: Look, terms: list[Term]) -> dict[Term, Array]:
        """The position pass gives each pixel's motion, and the image's gradient the rest."""
        frame, delta = look.frame, 0.02
        index = np.concatenate([term.index for term in terms])
        states = np.tile(look.x, (len(index) + 1, 1))
        states[np.arange(len(index)), index] += delta
        points = frame.position[front_positions(frame.position, frame.camera)].reshape(-1, 3)
        matrices = clip_matrices(self._unknowns, frame, look.x, states)
        u, v = (
            ((place[-1] - place[:-1]) / delta).reshape(-1, *frame.objects.shape, 1)
            for place in project(matrices, points, size_of(frame.color))
        )
        down, right = np.gradient(np.minimum(frame.color, 4 * look.target.view.white), axis=(0, 1))
        columns = iter([look.reduced(right * du + down * dv) for du, dv in zip(u, v, strict=True)])
        return {term: np.array([next(columns) for _ in term.index]) for term in terms}

    def _probe(self, look: Look, terms: list[Term]) -> None:
        if not terms:
            return
        target, (width, samples) = look.target, look.level.probe
        size = sized(self._objective.aspect, width)
        frame = self._objective.render(look.x, size, samples, PROBE_SEED)
        factor = target.unclipped(frame.color)
        brightness = _brightness(target.blurred(frame.color * factor))
        columns = {term: np.zeros((len(term.index), *brightness.shape), np.float32) for term in terms}
        for batch in self._batches(frame, terms):
            x, steps = look.x.copy(), []
            for term, coordinate in batch.nudges:
                index, step = term.index[coordinate], term.step * look.level.step
                step = step if x[index] + step <= self._unknowns.high[index] else -step
                x[index] += step
                steps.append(step)
            change = (self._objective.render(x, size, samples, PROBE_SEED).color - frame.color) * factor
            for (term, coordinate), step, region in zip(
                batch.nudges, steps, self._regions(frame, batch), strict=True
            ):
                columns[term][coordinate] = target.blurred(change * region) / (step * brightness)
        # Kept relative to the image's brightness, they stay good while the lights change.
        self._probed |= {term: (look.x, column) for term, column in columns.items()}

    def _batches(self, frame: Frame, terms: list[Term]) -> list[_Batch]:
        alone, surfaces, solids = [], list[_Batch](), list[_Batch]()
        for term in terms:
            box = self._box(frame, term)
            for coordinate in range(len(term.index)):
                if box is not None:
                    batch = next(
                        (b for b in solids if not any(_overlap(box, other) for other in b.boxes)), None
                    )
                    if batch is None:
                        solids.append(batch := _Batch())
                    batch.boxes.append(box)
                elif term.role == "material" and "emission" not in term.aspect.lower():
                    batch = next((b for b in surfaces if _shares(term, b)), None)
                    if batch is None:
                        surfaces.append(batch := _Batch())
                else:
                    alone.append(batch := _Batch())
                batch.nudges.append((term, coordinate))
        return alone + surfaces + solids

    def _box(self, frame: Frame, term: Term) -> Array | None:
        """Where a solid and its nearest shadow are."""
        if term.role not in ("placement", "shape") or term.subject not in self._stage.things:
            return None
        mask = np.isin(frame.objects, self._stage.things[term.subject].ids)
        if not mask.any():
            return None
        box = box_of(mask)
        return box + np.array([-1, -1, 1, 1]) * (0.35 * (box[2:] - box[:2]).max() + 0.02)

    def _regions(self, frame: Frame, batch: _Batch) -> list[Array | float]:
        if len(batch.nudges) == 1:
            return [1.0]
        if not batch.boxes:
            return [
                (frame.materials == self._stage.material_ids[t.subject])[..., None] for t, _ in batch.nudges
            ]
        x, y = np.meshgrid(*((np.arange(n) + 0.5) / n for n in size_of(frame.color)))
        outside = [
            np.max([left - x, x - right, top - y, y - bottom], axis=0)
            for left, top, right, bottom in batch.boxes
        ]
        owner = np.argmin(outside, axis=0)
        return [((owner == index) & (outside[index] < 0.15))[..., None] for index in range(len(batch.boxes))]


def _brightness(linear: Array) -> Array:
    return linear + 0.3 * linear.mean() + 1e-6


def _overlap(one: Array, other: Array) -> bool:
    return bool((one[:2] < other[2:]).all() and (other[:2] < one[2:]).all())


def _shares(term: Term, batch: _Batch) -> bool:
    return all(other.subject != term.subject for other, _ in batch.nudges)
