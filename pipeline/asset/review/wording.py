"""What the review's question says of the parts."""

import re

from ....schemas.parts import Parts

_DESCRIPTION = re.compile(
    r'.*?: \d+ parts, \d+ of them moving\.( Its category is \S+| "[^"]*" opens the lid\.)*'
)


def described(parts: Parts) -> str:
    moving = sum(part.joint_type != "fixed" for part in parts.parts)
    sentences = [f"{parts.object}: {len(parts.parts)} parts, {moving} of them moving."]
    sentences.append(f"Its category is {parts.category}.")
    sentences += [f'"{part.name}" opens the lid.' for part in parts.parts if part.opens_lid]
    return " ".join(sentences)


def restated(question: str, parts: Parts) -> str:
    """A question that opens with `described`, for the parts as the user has since edited them."""
    found = _DESCRIPTION.match(question)
    return described(parts) + question[found.end() :] if found else question
