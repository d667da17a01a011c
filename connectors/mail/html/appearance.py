"""Works out how text inside an element looks, and so whether a person can see it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from connectors.mail.html import boxes
from connectors.mail.html.boxes import Box, Style
from connectors.mail.html.css_cascade import FONT_SIZES, cascade, is_image
from connectors.mail.html.css_parser import Declaration
from connectors.mail.html.css_values import Colour, blend, colour, distance, length, terms

_BLACK: Colour = (0, 0, 0, 1)
_WHITE: Colour = (255, 255, 255, 1)
_ANY_PAINT: Colour = (255, 0, 255, 1)  # Stands for an image or a gradient that fills the letters.
_INHERITED_PROPERTIES = frozenset(
    {
        "color",
        "text-fill-color",
        "font-size",
        "line-height",
        "letter-spacing",
        "text-indent",
        "visibility",
        "white-space",
    }
)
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
    fill: Colour | None = None  # From -webkit-text-fill-color, which wins over `colour`.
    under_letters: Colour | None = None  # From background-clip:text. It shows through a transparent fill.
    # What is behind the text, and behind a child that is a block, which an inline element does not paint.
    # Each is None over an image, where any colour may show.
    background: Colour | None = _WHITE
    block_background: Colour | None = _WHITE
    visible: bool = True
    indent_px: float = 0
    indented_away: bool = False
    letters_overlap: bool = False
    no_line_height: bool = False
    no_width: bool = False
    # A box around the element cuts overflow, and no table cell has made room since.
    inside_cut: bool = False
    lines_cut_off: bool = False
    preformatted: bool = False
    variables: tuple[tuple[str, str], ...] = ()
    # The properties that a child gets only if it says "inherit".
    box_style: tuple[tuple[str, str], ...] = ()


@dataclass(slots=True, eq=False)
class Look:
    """How an element looks. It is compared by identity, which makes it a cheap cache key."""

    inherited: Inherited
    shows_text: bool
    display: str = ""
    # What it hands down instead if doubtful styles apply, on it or around it. Text must be legible in each.
    alternatives: tuple[Inherited, ...] = ()


def presentation(tag: str, attributes: Mapping[str, str], is_link: bool) -> list[Declaration]:
    """Return the declarations that stand for a tag's default style and its attributes, such as bgcolor."""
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
    """Return how an element looks, or None if nothing inside it can show, whatever its children's styles say."""
    style, variables = cascade(declarations, dict(parent.variables))
    parent_box = dict(parent.box_style)
    for name in style.keys() - _INHERITED_PROPERTIES:
        if style[name] == "inherit":
            style[name] = parent_box.get(name, "revert")
    box = boxes.kind_of_box(tag, style, parent_box.get("display", ""))
    if parent.no_width and box is Box.BLOCK and length(style.get("width", ""), whole=0) in (None, 0):
        style["width"] = "0"
    font_px = _font_px(style.get("font-size", ""), parent.font_px, parent.root_px)
    opacity = parent.opacity * boxes.opacity_of(style, font_px)
    scale = parent.scale * boxes.scale_of(style)
    if opacity < _MIN_OPACITY or scale < 0.02 or boxes.box_is_hidden(style, font_px):
        return None
    # An inline element's shape leaves out the blocks in it.
    if box is Box.INLINE and "(" in style.get("clip-path", ""):
        return None
    has_size = box in (Box.BLOCK, Box.INLINE_BLOCK)
    no_height = has_size and boxes.is_collapsed(style, "height", font_px)
    no_width = has_size and boxes.is_collapsed(style, "width", font_px)
    if (no_height and parent.inside_cut) or (box is Box.INLINE_BLOCK and parent.indented_away):
        return None
    spacing = length(style.get("letter-spacing", "").replace("normal", "0"), font_px)
    white_space = style.get("white-space", "inherit")
    state = parent._replace(
        font_px=font_px,
        root_px=font_px if tag == "html" else parent.root_px,
        scale=scale,
        opacity=opacity,
        visible=_VISIBILITY.get(style.get("visibility", ""), parent.visible),
        letters_overlap=parent.letters_overlap if spacing is None else spacing < -0.4 * font_px,
        no_width=parent.no_width if box is Box.INLINE else no_width,
        preformatted=parent.preformatted
        if white_space == "inherit"
        else white_space.startswith(("pre", "break")),
        variables=tuple(variables.items()),
        box_style=tuple(pair for pair in style.items() if pair[0] not in _INHERITED_PROPERTIES),
    )
    state = _with_lines(_with_colours(state, style, box, is_collapsed=no_height or no_width), style, box)
    # Buttons carry mso-hide because Outlook gets a twin drawn in VML; everyone else sees this one.
    if style.get("mso-hide") == "all" and not (tag == "a" and state.background != parent.background):
        return None
    return Look(state, _is_legible(state), style.get("display", ""))


def _with_colours(state: Inherited, style: Style, box: Box, *, is_collapsed: bool) -> Inherited:
    """Apply an element's text colour and background to the colours that it inherited."""
    ink = _BLACK if style.get("color") == "initial" else colour(style.get("color", "")) or state.colour
    fill_value = style.get("text-fill-color", "")
    fill = None if fill_value in ("currentcolor", "initial") else colour(fill_value) or state.fill
    behind = state.block_background if box in (Box.BLOCK, Box.TABLE) else state.background
    background, under_letters = _background(style, ink, behind), state.under_letters
    if not state.visible or style.get("display") == "contents" or (is_collapsed and background):
        background = behind  # Nothing is painted.
    elif background != behind and style.get("background-clip") == "text":
        background, under_letters = behind, background or _ANY_PAINT
    elif background != behind:
        under_letters = None
    return state._replace(
        colour=ink,
        fill=fill,
        under_letters=under_letters,
        background=background,
        block_background=state.block_background if box is Box.INLINE else background,
    )


def _with_lines(state: Inherited, style: Style, box: Box) -> Inherited:
    """Work out whether an element's lines of text are indented out of view or cut off.

    Lines of no height still show, unless the box that they leave empty cuts overflow.
    """
    cuts = boxes.cuts_overflow(style)
    inside_cut = cuts or (state.inside_cut and box is not Box.TABLE_PART)
    indent = length(style.get("text-indent", "").replace("initial", "0"), state.font_px, 500)
    indent = state.indent_px if indent is None else indent
    away = boxes.off_screen(indent) or ((inside_cut or state.indented_away) and indent >= 500)
    no_line_height = state.no_line_height
    if (value := style.get("line-height", "inherit")) not in ("inherit", "unset"):
        # A bare number multiplies each descendant's own font size.
        em = max(state.font_px, 16) if value[-1].isdigit() else state.font_px
        height = length(value + "em" * value[-1].isdigit(), em, em)
        no_line_height = height is not None and height < 3
    # An inline element stands on its parent's line, so it cannot bring that line back or flatten it alone.
    is_inline = box is Box.INLINE
    return state._replace(
        indent_px=indent,
        indented_away=away or (is_inline and state.indented_away),
        no_line_height=no_line_height,
        inside_cut=inside_cut,
        lines_cut_off=no_line_height and (state.lines_cut_off or (cuts if is_inline else inside_cut)),
    )


def _is_legible(state: Inherited) -> bool:
    """Return whether text with these properties is in view, large enough and distinct from its background."""
    if not state.visible or state.indented_away or state.letters_overlap or state.lines_cut_off:
        return False
    if state.font_px * state.scale < _MIN_FONT_PX:
        return False
    ink = state.fill or state.colour
    red, green, blue, alpha = blend(ink, state.under_letters) if state.under_letters else ink
    alpha *= state.opacity
    if state.background is None:
        return alpha >= _MIN_OPACITY
    return distance(blend((red, green, blue, alpha), state.background), state.background) >= _MIN_CONTRAST


def _font_px(value: str, parent: float, root: float) -> float:
    """Return a font-size value in pixels, given the parent's size and the root's."""
    if value in ("smaller", "larger"):
        return parent / 1.2 if value == "smaller" else min(parent * 1.2, 1e4)
    if value.endswith("rem"):
        value, parent = value.replace("rem", "em"), root
    size = FONT_SIZES[value] if value in FONT_SIZES else length(value, parent, parent)
    return parent if size is None else min(size, 1e4)


def _background(style: Style, ink: Colour, under: Colour | None) -> Colour | None:
    """Return the colour behind an element's text, given the colour `under` it. None means an image."""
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
    """Turn a colour attribute into a CSS colour by HTML's rule, under which nearly any text is some colour."""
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
