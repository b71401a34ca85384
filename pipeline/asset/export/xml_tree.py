"""Building and writing XML, in which text always stays text."""

from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from numpy.typing import ArrayLike

from ....schemas.base import write_atomic
from .meshes import numbers


def add(parent: Element, tag: str, /, **attributes: ArrayLike) -> Element:
    """A child element. Attributes that are not text are written as lists of numbers."""
    text = {key: value if isinstance(value, str) else numbers(value) for key, value in attributes.items()}
    return ElementTree.SubElement(parent, tag, text)


def write_xml(root: Element, path: Path, warning: str | None) -> None:
    if warning:
        root.insert(0, ElementTree.Comment(f" {warning} "))
    ElementTree.indent(root)
    write_atomic(path, ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n")
