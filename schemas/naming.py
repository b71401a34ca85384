"""What an English name says of a thing. This is the only code that reads meaning into names.

Only the head noun counts: a "fish bowl" is a bowl, and a "cabinet with oven" a cabinet. What is inferred
here goes into explicit fields when a file is loaded, and everything later reads those.
"""

import re
from collections.abc import Mapping
from typing import Literal, TypeVar

Category = Literal[
    "cabinet", "wood_furniture", "box", "safe", "refrigerator", "oven", "microwave", "dishwasher",
    "washing_machine", "laptop", "vessel", "lamp", "fan", "other",
]  # fmt: skip
Role = Literal[
    "body", "door", "glass_door", "lid", "panel", "window", "display", "control_panel", "drawer", "rack",
    "drum", "knob", "button", "handle", "pedal", "lever", "blade", "wheel", "post", "ball", "shade",
    "keyboard", "hob", "burner", "grate", "block", "other",
]  # fmt: skip
Hinge = Literal["left", "right", "bottom"]
Meaning = TypeVar("Meaning")

# A compound is written with an underscore, and outranks its last word.
CATEGORY_NOUNS: dict[Category, str] = {
    "cabinet": "cabinet cupboard wardrobe sideboard buffet vanity locker",
    "wood_furniture": "dresser desk table nightstand chest_of_drawers",
    "box": "box chest",
    "safe": "safe",
    "refrigerator": "fridge refrigerator freezer",
    "oven": "oven stove range cooker",
    "microwave": "microwave microwave_oven",
    "dishwasher": "dishwasher dish_washer dishwashing_machine dish_washing_machine",
    "washing_machine": "washer dryer washing_machine",
    "laptop": "laptop notebook laptop_computer notebook_computer notebook_pc",
    "vessel": "bin can trashcan dustbin kettle pot jar bottle bucket "
    "dutch_oven rice_cooker slow_cooker pressure_cooker",
    "lamp": "lamp light",
    "fan": "fan",
    "other": "hair_dryer hand_dryer pressure_washer wood_stove camping_stove",
}
ROLE_NOUNS: dict[Role, str] = {
    "body": "body cabinet carcass housing chassis case cupboard",
    "door": "door gate",
    "glass_door": "glass_door",
    "lid": "lid flap hatch",
    "panel": "panel cover screen shelf",
    "window": "window glass",
    "display": "display display_panel display_screen",
    "control_panel": "control_panel controls_panel control_box controls keypad buttons",
    "drawer": "drawer crisper tray",
    "rack": "rack basket grid grill",
    "drum": "drum",
    "knob": "knob dial",
    "button": "button key switch",
    "handle": "handle pull grip handle_bar",
    "pedal": "pedal",
    "lever": "lever arm",
    "blade": "blade",
    "wheel": "wheel caster castor turntable roller",
    "post": "pole stem column post shaft foot cap",
    "ball": "ball bulb globe",
    "shade": "shade lampshade lamp_head",
    "keyboard": "keyboard",
    "hob": "hob cooktop burners grates",
    "burner": "burner",
    "grate": "grate",
    "block": "leg seat base stand hinge plinth worktop countertop",
}
_JOINT_NOUNS = {
    "revolute": "door lid flap hatch knob dial pedal lever arm",
    "prismatic": "drawer rack tray button slider",
    "continuous": "wheel drum turntable",
}
_AIRBORNE_NOUNS = {
    "a bird": "bird",
    "an insect": "butterfly butterflies bee",
    "a fish": "fish",
    "a balloon": "balloon",
    "a kite": "kite",
    "an aircraft": "aircraft drone airplane aeroplane flying_saucer",
    "a thing in the sky": "cloud moon sun star planet sky sky_dome",
    "a particle": "bubble spark smoke steam snowflake",
    "a hanging lamp": "chandelier pendant pendant_lamp pendant_light hanging_lamp hanging_light",
}

_LINKS = "with without w for of featuring including"
"""What follows one of these only describes what came before."""
_PLACES = "in on at by to from under over above below behind beside near inside"
"""The same, unless the word is part of a modifier, as in "built-in oven"."""
_PARTICLES = "built walk slide drop reach plug clip step roll stand pull all over under"
_GROUPS = "flock swarm school shoal bunch cluster group pair set puff"
"""A "flock of birds" is birds."""
_QUALIFIERS = (
    "left right top bottom upper lower front back rear middle mid center centre inner outer side far near "
    "first second third one two three four main extra big small large little tall short open closed shut "
    "black white grey gray red green blue yellow orange pink purple brown silver gold steel stainless wooden "
    "copy instance mesh geo grp obj lod low high poly lowpoly assembly link mm cm inch kg"
)
"""These may follow the head noun, as in "door_upper_left", as may numbers and single letters."""
_ASIDE = re.compile(r"[(\[].*?[)\]]|[,;].*|\s[-\u2013\u2014]\s.*")
_MODEL_NUMBER = re.compile(r"(?<=[a-z\s])[A-Z]{1,4}-?\d[A-Z\d-]*\b")


def words(text: str) -> list[str]:
    """In lower case, split at anything but a letter and within camelCase."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text)
    return re.findall(r"[^\W\d_]+", spaced.lower())


def noun_phrase(name: str) -> list[str]:
    """The words of a name up to its head noun, which is the last of them."""
    said = words(_MODEL_NUMBER.sub(" ", _ASIDE.sub(" ", name)))
    phrase: list[str] = []
    for index, word in enumerate(said):
        if word == "of" and phrase and phrase[-1] in _GROUPS.split():
            phrase = []
        elif said[index - 1 : index + 2] == ["chest", "of", "drawers"]:
            return [*phrase, "of", "drawers"]
        elif _starts_a_description(word, phrase):
            break
        else:
            phrase.append(word)
    while phrase and _is_qualifier(phrase[-1]):
        phrase.pop()
    return phrase


def _is_qualifier(word: str) -> bool:
    return word in _QUALIFIERS.split() or (len(word) == 1 and word.isascii())


def _starts_a_description(word: str, before: list[str]) -> bool:
    if all(map(_is_qualifier, before)):
        return False
    is_modifier = before[-1] in _PARTICLES.split() or before[-1] in ("side", "steel")
    return word in _LINKS.split() or (word in _PLACES.split() and not is_modifier)


def _meaning(phrase: list[str], nouns: Mapping[Meaning, str]) -> Meaning | None:
    """Of the longest compound that ends the phrase."""
    for start in range(len(phrase)):
        compound = "_".join(phrase[start:])
        for meaning, listed in nouns.items():
            if compound in listed.split():
                return meaning
    return None


def category_of(name: str) -> Category:
    return _meaning(noun_phrase(name), CATEGORY_NOUNS) or "other"


def role_of(name: str, category: Category) -> Role:
    phrase = noun_phrase(name)
    if phrase[-1:] == ["head"] and category == "lamp":
        return "shade"
    role = _meaning(phrase, ROLE_NOUNS) or "other"
    return "glass_door" if role == "door" and "glass" in words(name) else role


def hinge_of(name: str) -> Hinge | None:
    """Of a hinged part: "left_door" and "Door.L" hang on the left, and a flap drops down."""
    said = words(name)
    if noun_phrase(name)[-1:] == ["flap"] or "drop" in said:
        return "bottom"
    left, right = ("left" in said or said[-1:] == ["l"]), ("right" in said or said[-1:] == ["r"])
    return None if left == right else "left" if left else "right"


def opens_lid(name: str, category: Category) -> bool:
    """Whether a pedal is a bin's, rather than a brake or a piano's."""
    return category == "vessel" or set(noun_phrase(name)) <= {"pedal", "foot", "step", "lid", "left", "right"}


def joint_type_of(name: str) -> str:
    """For a modelled object that has no constraint."""
    joint_type = _meaning(noun_phrase(name), _JOINT_NOUNS)
    return "prismatic" if joint_type and "sliding" in words(name) else joint_type or "fixed"


def airborne_kind(name: str) -> str | None:
    """What an object is, if that needs nothing to hold it up."""
    phrase = noun_phrase(name)
    singular = [*phrase[:-1], *(word.removesuffix("s") for word in phrase[-1:])]
    return _meaning(phrase, _AIRBORNE_NOUNS) or _meaning(singular, _AIRBORNE_NOUNS)
