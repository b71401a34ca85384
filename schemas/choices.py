"""Names that the command line and the sidebar offer. Both list them without loading pydantic."""

FAMILIES = ("camera", "lights", "materials", "placement", "shapes")
"""The kinds of thing that a match's scope can allow to change."""
CHANGE_KINDS = ("camera", "lights", "materials", "textures", "placement", "shapes")
"""The kinds by which a run's changes can be reverted."""
TEMPLATES = ("cabinet", "refrigerator", "dishwasher", "oven", "microwave", "washing_machine", "laptop", "box")


def split_families(text: str) -> list[str]:
    """From a list such as "camera, lights"."""
    return text.lower().replace(",", " ").split()
