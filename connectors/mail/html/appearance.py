"""Works out how text inside an element looks, and so whether a person can see it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from connectors.mail.html import boxes
from connectors.mail.html.boxes import Style
from connectors.mail.html.css_rules import FONT_SIZES, Declaration, cascade, is_image
from connectors.mail.html.css_values import Colour, blend, colour, distance, length, terms

_BLACK: Colour = (0, 0, 0, 1)
_WHITE: Colour = (255, 255, 255, 1)
_MIN_FONT_PX = 4.5
_MIN_CONTRAST = 20  # On white, #eee is unreadable and #ddd is merely faint.
_MIN_OPACITY = 0.08
_FONT_ELEMENT_SIZES = (10, 13, 16, 18, 24, 32, 48)
_VISIBILITY = {"visible": True, "initial": True, "hidden": False, "collapse": False}
_PAINTED = frozenset({"body", "table", "thead", "tbody", "tfoot", "tr", "td", "th", "marquee"})
_DEFAULTS = {
    **dict.fromkeys(("small", "sub", "sup"), (("font-size", "smaller"),)),
    **dict.fromkeys(("pre", "textarea", "xmp", "listing", "plaintext"), (("white-space", "pre"),)),
    "mark": (("background-color", "yellow"), ("color", "black")),
    "button": (("background-color", "buttonface"), ("color", "black"), ("font-size", "13px")),
}
PRESENTATION_ATTRIBUTES = frozenset({"bgcolor", "background", "color", "size", "text", "hidden"})


class Inherited(NamedTuple):
    """What an element hands down to its children."""

    font_px: float = 16
    root_px: float = 16
    scale: float = 1
    opacity: float = 1
    colour: Colour = _BLACK
    fill: Colour | None = None
    background: Colour | None = _WHITE  # None over an image, where any colour may show.
    visible: bool = True
    indented_away: bool = False
    overlapping: bool = False
    flattened: bool = False
    painted_text: bool = False
    preformatted: bool = False
    variables: tuple[tuple[str, str], ...] = ()


@dataclass(slots=True, eq=False)
class Look:
    """Compared by identity, which makes it a cheap cache key."""

    inherited: Inherited
    shows_text: bool
    display: str = ""


def presentation(tag: str, attributes: Mapping[str, str], is_link: bool) -> list[Declaration]:
    """A browser's defaults and HTML's own styling attributes, which any style overrides."""
    pairs = list(_DEFAULTS.get(tag, ()))
    if is_link:
        pairs.append(("color", "linktext"))
    for name, text in attributes.items():
        value = text.strip().lower()
        if name == "bgcolor" and tag in _PAINTED:
            pairs.append(("background-color", _legacy_colour(value)))
        elif name == "background" and tag in _PAINTED:
            pairs.append(("background-image", f"url({value})"))
        elif (name, tag) in (("color", "font"), ("text", "body")):
            pairs.append(("color", _legacy_colour(value)))
        elif (name, tag) == ("size", "font") and (found := re.match(r"[+-]?[0-9]{1,3}", value)):
            step = int(found[0]) + (3 if value[0] in "+-" else 0)
            pairs.append(("font-size", f"{_FONT_ELEMENT_SIZES[max(1, min(step, 7)) - 1]}px"))
        elif name == "hidden":
            pairs.append(("display", "none"))
    return [Declaration(name, value, False) for name, value in pairs]


def look_of(tag: str, declarations: Iterable[Declaration], parent: Inherited) -> Look | None:
    """None if nothing inside the element can show, whatever its children say."""
    style, variables = cascade(declarations, dict(parent.variables))
    font_px = _font_px(style.get("font-size", ""), parent.font_px, parent.root_px)
    opacity = parent.opacity * boxes.opacity_of(style, font_px)
    scale = parent.scale * boxes.scale_of(style)
    if opacity < _MIN_OPACITY or scale < 0.02 or boxes.box_is_hidden(style, font_px):
        return None
    ink = _BLACK if style.get("color") == "initial" else colour(style.get("color", "")) or parent.colour
    background = _background(style, ink, parent.background)
    # Buttons carry mso-hide because Outlook gets a twin drawn in VML; everyone else sees this one.
    if style.get("mso-hide") == "all" and not (tag == "a" and background != parent.background):
        return None
    indent = length(style.get("text-indent", ""), font_px, 500)
    spacing = length(style.get("letter-spacing", "").replace("normal", "0"), font_px)
    clipped = boxes.cuts_overflow(style)
    white_space = style.get("white-space", "inherit")
    state = Inherited(
        font_px=font_px,
        root_px=font_px if tag == "html" else parent.root_px,
        scale=scale,
        opacity=opacity,
        colour=ink,
        fill=colour(style.get("text-fill-color", "")) or parent.fill,
        background=background,
        visible=_VISIBILITY.get(style.get("visibility", ""), parent.visible),
        indented_away=parent.indented_away
        if indent is None or (tag in ("span", "a", "b", "i", "font") and parent.indented_away)
        else boxes.off_screen(indent) or (clipped and indent >= 500),
        overlapping=parent.overlapping if spacing is None else spacing < -0.4 * font_px,
        flattened=_flattened(style.get("line-height", ""), font_px, clipped, parent.flattened),
        painted_text=parent.painted_text
        or (style.get("background-clip") == "text" and background != parent.background),
        preformatted=parent.preformatted
        if white_space == "inherit"
        else white_space.startswith(("pre", "break")),
        variables=tuple(variables.items()),
    )
    return Look(state, _legible(state), style.get("display", ""))


def _legible(state: Inherited) -> bool:
    if not state.visible or state.indented_away or state.overlapping or state.flattened:
        return False
    if state.font_px * state.scale < _MIN_FONT_PX:
        return False
    red, green, blue, alpha = state.fill or state.colour
    if state.painted_text:
        return True
    alpha *= state.opacity
    if state.background is None:
        return alpha >= _MIN_OPACITY
    return distance(blend((red, green, blue, alpha), state.background), state.background) >= _MIN_CONTRAST


def _flattened(line_height: str, em: float, clipped: bool, inherited: bool) -> bool:
    """Lines of no height still show, unless the box that they leave empty cuts them off."""
    if line_height in ("", "inherit"):
        return inherited
    height = length(line_height + "em" * line_height[-1].isdigit(), em, em)
    return (clipped or inherited) and height is not None and height < 3


def _font_px(value: str, parent: float, root: float) -> float:
    if value in ("smaller", "larger"):
        return parent / 1.2 if value == "smaller" else min(parent * 1.2, 1e4)
    if value.endswith("rem"):
        value, parent = value.replace("rem", "em"), root
    size = FONT_SIZES[value] if value in FONT_SIZES else length(value, parent, parent)
    return parent if size is None else min(size, 1e4)


def _background(style: Style, ink: Colour, under: Colour | None) -> Colour | None:
    value = style.get("background-color", "")
    if fill := ink if value == "currentcolor" else colour(value):
        under = blend(fill, under) if under else blend(fill, fill) if fill[3] > 0.9 else None
    image = style.get("background-image", "")
    if not is_image(image):
        return under
    if under is None or "url(" in image:
        return None
    # A gradient from one colour to the same is a plain fill.
    stops = [blend(stop, under) for part in terms(image.partition("(")[2][:-1]) if (stop := colour(part))]
    return stops[0] if stops and all(distance(stop, stops[0]) < _MIN_CONTRAST for stop in stops) else None


def _legacy_colour(value: str) -> str:
    """HTML's rule for colour attributes, under which nearly any text is some colour."""
    if value in ("", "transparent"):
        return ""
    if (value.isalpha() or (len(value) == 4 and value[0] == "#")) and colour(value):
        return value
    digits = re.sub("[^0-9a-f]", "0", value[:128].removeprefix("#")) or "0"
    size = -(-len(digits) // 3)
    channels = [digits.ljust(size * 3, "0")[i * size : (i + 1) * size][-8:] for i in range(3)]
    while len(channels[0]) > 2 and all(channel[0] == "0" for channel in channels):
        channels = [channel[1:] for channel in channels]
    return "#" + "".join(channel[:2].zfill(2) for channel in channels)
