"""Names for a program's objects and materials, which never take the user's."""

import hashlib
import re
from collections.abc import Iterable

from ....schemas.commands import Material
from ....schemas.errors import CommandError
from ..registry import entries, refuse

MAX_MATERIALS = 500
_MAX_STEM_BYTES = 56
"""Leaves room for a number within Blender's 63."""
_EXISTING = "existing:"
"""Starts the name of a `Material` that only stands for one of the scene's."""


class UniqueNames:
    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._numbers: dict[str, int] = {}

    def take(self, wanted: str) -> str:
        printable = " ".join("".join(c if c.isprintable() else " " for c in wanted).split()) or "Unnamed"
        name = stem = printable.encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
        while name in self._taken:
            self._numbers[stem] = self._numbers.get(stem, 1) + 1
            name = f"{stem} {self._numbers[stem]}"
        self._taken.add(name)
        return name


def title(identifier: str) -> str:
    words = identifier.replace("_", " ").split()
    return " ".join(word.capitalize() if word.islower() or word.isupper() else word for word in words)


def without_hash(material: str) -> str:
    return re.sub(" [0-9a-f]{4}$", "", material)


class MaterialTable:
    """Gives each material a name that does not depend on what other sections do.

    One in a variable is named after it, and after its section, so a new definition replaces it in place. Any
    other is named after its kind and a hash, and so is shared by all that ask for the same.
    """

    def __init__(self, existing: list[str]) -> None:
        self.used: dict[str, Material] = {}
        self._existing, self._names = existing, UniqueNames(existing)
        self._labels: dict[int, tuple[Material, str]] = {}
        self._digests: dict[int, tuple[Material, str]] = {}
        """By id, with the material itself, so that its id is not given to another."""
        self._by_content: dict[tuple[str, str], str] = {}

    def label(self, material: Material, label: str) -> None:
        self._labels[id(material)] = material, label

    def from_text(self, text: str) -> Material:
        """A colour, or the name of one of the scene's materials."""
        if text in self._existing:
            return Material(name=f"{_EXISTING}{self._existing.index(text)}")
        if text.startswith("<function"):  # How a function leaves the sandbox.
            raise refuse("A material is the result of a call, as in wood(), and this is a function.")
        if not re.fullmatch("#?[0-9a-fA-F]{6}", text):
            raise refuse(f'"{text[:60]}" is neither a colour such as "#a9794a" nor a material of the scene.')
        paint: Material = entries()["paint"].function(text)
        return paint

    def name_of(self, material: Material) -> str:
        if material.name.startswith(_EXISTING):
            return self._existing[int(material.name.removeprefix(_EXISTING))]
        if id(material) not in self._digests:
            self._digests[id(material)] = (
                material,
                hashlib.sha256(material.model_dump_json().encode()).hexdigest(),
            )
        digest = self._digests[id(material)][1]
        _, label = self._labels.get(id(material), (material, f"{title(material.name)} {digest[:4]}"))
        if (label, digest) not in self._by_content:
            if len(self.used) == MAX_MATERIALS:
                reason = f"The program uses more than {MAX_MATERIALS} materials; vary copies, or share a few."
                raise CommandError("too_large", reason)
            name = self._by_content[label, digest] = self._names.take(label)
            self.used[name] = material.model_copy(update={"name": name})
        return self._by_content[label, digest]
