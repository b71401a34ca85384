"""Says in short sentences what the fit changed."""

import numpy as np

from ...geometry.arrays import Array
from .protocol import FreeProperty, PropertyKey, Values

MOST_FINDINGS = 24


def describe(values: Values, settings: dict[PropertyKey, FreeProperty]) -> list[str]:
    sentences = [_sentence(key, settings[key].value, value) for key, value in values.items()]
    if len(sentences) > MOST_FINDINGS:
        return [*sentences[:MOST_FINDINGS], f"{len(sentences) - MOST_FINDINGS} more values changed."]
    return sentences


def _sentence(key: PropertyKey, before: Array, after: Array) -> str:
    subject = {"object": f'"{key.name}"', "material": f'material "{key.name}"'}.get(
        key.kind, f"the {key.kind}"
    )
    if key.prop == "location":
        return f"Moved {subject} by {np.linalg.norm(after - before):.2g} m."
    if key.prop == "rotation":
        return f"Turned {subject} by {np.linalg.norm(after - before):.1f}°."
    prop = key.prop.removeprefix("light.").removeprefix("camera.").replace("_", " ").replace(".", " ")
    return f"Changed {prop} of {subject} from {_number(before)} to {_number(after)}."


def _number(value: Array) -> str:
    text = ", ".join(f"{float(f'{part:.3g}'):g}" for part in value)
    return f"({text})" if len(value) > 1 else text
