"""Decides whether an element's box is collapsed, clipped or moved away, with everything in it."""

import re
from collections.abc import Mapping
from enum import Enum, auto

from connectors.mail.html.css_values import SCREEN_PX, degrees, four_sides, fraction, length, terms

Style = Mapping[str, str]

BLOCKS = frozenset(
    "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset "  # noqa: SIM905
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main marquee menu "
    "nav ol option p plaintext pre section summary table textarea tr ul xmp".split()
)
_TABLE_PARTS = frozenset({"table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th"})
_INLINE_BLOCKS = frozenset({"button", "marquee", "select", "textarea"})

_SLIVER_PX = 3
_MAX_ENLARGEMENT = 4  # A box grows from its centre, so this pushes its text off the page.
_BEFORE_SCREEN_PX = -500
_PAST_SCREEN_PX = 2500
_CUT = frozenset({"hidden", "clip", "scroll", "auto"})
_SCALING = frozenset({"zoom", "transform", "scale"})
_MOVING = frozenset({"margin-left", "margin-top", "translate", "transform", "position"})
_FUNCTION = re.compile(r"\b([a-z0-9]++)\(((?:[^()]++|\([^()]*+\))*+)\)")


class Box(Enum):
    """The kinds of box that differ in which styles apply to them."""

    INLINE = auto()
    INLINE_BLOCK = auto()
    BLOCK = auto()
    # A table and its rows and cells grow to fit their content, whatever size they are given.
    TABLE = auto()
    TABLE_PART = auto()


def kind_of_box(tag: str, style: Style, parent_display: str) -> Box:
    """Return the kind of box that a browser makes for an element with this tag and style."""
    display = style.get("display", "revert")
    if display == "contents":
        return Box.INLINE
    is_default = display.startswith("revert")
    if tag in _TABLE_PARTS if is_default else display.startswith("table"):
        return Box.TABLE if (tag if is_default else display) == "table" else Box.TABLE_PART
    if style.get("position") in ("absolute", "fixed") or parent_display.endswith(("flex", "grid")):
        return Box.BLOCK
    if style.get("float") in ("left", "right"):
        return Box.BLOCK
    if is_default:
        if tag in _INLINE_BLOCKS:
            return Box.INLINE_BLOCK
        return Box.BLOCK if tag in BLOCKS or tag == "html" else Box.INLINE
    if display in ("inline", "initial", "unset", "ruby"):
        return Box.INLINE
    return Box.INLINE_BLOCK if "inline" in display else Box.BLOCK


def box_is_hidden(style: Style, em: float) -> bool:
    """Return whether the style removes, collapses, clips or moves away the whole box. `em` is its font size."""
    return (
        style.get("display") in ("none", "table-column", "table-column-group")
        or style.get("content-visibility") == "hidden"
        or (cuts_overflow(style) and (is_collapsed(style, "height", em) or is_collapsed(style, "width", em)))
        or (not _MOVING.isdisjoint(style) and _moved_away(style, em))
        or (("clip" in style or "clip-path" in style) and _clipped(style, em))
    )


def off_screen(offset: float | None) -> bool:
    """Return whether an offset in pixels is far enough to take something out of view."""
    return offset is not None and not _BEFORE_SCREEN_PX < offset < _PAST_SCREEN_PX


def cuts_overflow(style: Style) -> bool:
    """Return whether content that does not fit in the box is cut off."""
    if "contain" in style and {"paint", "strict", "content"} & set(style["contain"].split()):
        return True
    if "(" in style.get("clip-path", ""):
        return True
    # Overflow that is cut on one axis is cut on both.
    return style.get("overflow-x") in _CUT or style.get("overflow-y") in _CUT


def opacity_of(style: Style, em: float) -> float:
    """Return the element's own opacity from 0 to 1, counting filters. A strong blur counts as 0."""
    if "opacity" not in style and "filter" not in style:
        return 1
    opacity = _or(fraction(style.get("opacity", "")), 1)
    for name, (first, *_) in _functions(style.get("filter", "")):
        if name == "opacity":
            opacity *= max(0, min(_or(fraction(first), 1), 1))
        elif name == "blur" and _or(length(first, em), 0) >= 5:
            return 0
    return max(0, min(opacity, 1))


def scale_of(style: Style) -> float:
    """Return the factor by which zoom and transforms scale the element, along the side that they shrink most."""
    if _SCALING.isdisjoint(style):
        return 1
    scale = _or(fraction(style.get("zoom", "")), 1) or 1  # Browsers read zoom:0 as 1.
    steps = _functions(style.get("transform", ""))
    if "scale" in style:
        steps.append(("scale", terms(style["scale"])))
    for name, arguments in steps:
        numbers = [_or(fraction(argument), 1) for argument in arguments]
        if name in ("scale", "scalex", "scaley", "scale3d"):
            if max(map(abs, numbers[:2]), default=1) >= _MAX_ENLARGEMENT:
                return 0
            # Only shrinking counts, because a browser ignores the transform of an inline element.
            scale *= min([1, *map(abs, numbers[:2])])
        elif name == "matrix" and len(numbers) == 6:
            scale *= min(abs(numbers[0] * numbers[3] - numbers[1] * numbers[2]), 1) ** 0.5
        elif name == "matrix3d" and len(numbers) == 16:
            scale *= min(abs(numbers[0] * numbers[5] - numbers[1] * numbers[4]), 1) ** 0.5
        elif name in ("rotatex", "rotatey", "skew", "skewx", "skewy"):
            turn = degrees(arguments[0])
            if abs(turn % 180 - 90) < 8 or (90 < turn < 270 and style.get("backface-visibility") == "hidden"):
                return 0
    return min(abs(scale), 100)


def is_collapsed(style: Style, side: str, em: float) -> bool:
    """Return whether the box's "height" or "width" is set to nearly nothing."""
    if side not in style and f"max-{side}" not in style:
        return False
    # A percentage of a height that is not set is zero.
    least = _or(length(style.get(f"min-{side}", ""), em, 0 if side == "height" else SCREEN_PX), 0)
    sizes = (length(style.get(name, ""), em) for name in (side, f"max-{side}"))
    return any(size is not None and max(size, least) <= _SLIVER_PX for size in sizes)


def _moved_away(style: Style, em: float) -> bool:
    """Return whether a margin, a translation or a position takes the box off the screen."""
    offsets = [style.get("margin-left", ""), style.get("margin-top", ""), *terms(style.get("translate", ""))]
    for name, arguments in _functions(style.get("transform", "")):
        offsets += arguments if name.startswith("translate") else arguments[4:] if name == "matrix" else []
    # A percentage of a translation is of the element itself, and -50% is how one is centred.
    if any(off_screen(length(offset, em, 500)) for offset in offsets if offset):
        return True
    if style.get("position", "static") == "static":
        return False
    for near, far in (("left", "right"), ("top", "bottom")):
        before, after = length(style.get(near, ""), em, 800), length(style.get(far, ""), em, 800)
        if off_screen(before) or off_screen(after):
            return True
        if near == "top" and style["position"] != "relative" and _or(before, 0) <= -100:
            return True
    return style.get("left") == "100vw"


def _clipped(style: Style, em: float) -> bool:
    """Return whether clip or clip-path leaves nearly nothing of the box."""
    for name, arguments in _functions(style.get("clip", "")):
        if name == "rect" and len(arguments) == 4:
            top, right, bottom, left = (length(argument, em) for argument in arguments)
            if min(_or(right, 1e9) - _or(left, 0), _or(bottom, 1e9) - _or(top, 0)) <= _SLIVER_PX:
                return True
    for name, arguments in _functions(style.get("clip-path", "")):
        shape = arguments[: arguments.index("round")] if "round" in arguments else arguments
        sizes = [size for argument in shape if (size := length(argument, em, 400)) is not None]
        if name == "inset" and sizes:
            top, right, bottom, left = four_sides(sizes)
            return max(top + bottom, left + right) >= 380
        if name in ("circle", "ellipse") and sizes and arguments[0] != "at":
            return sizes[0] <= _SLIVER_PX
        if name == "polygon" and len(sizes) > 1:
            return any(max(axis) - min(axis) <= _SLIVER_PX for axis in (sizes[::2], sizes[1::2]))
    return False


def _functions(value: str) -> list[tuple[str, list[str]]]:
    """Return the name and arguments of each function in a value such as "scale(2) rotate(1turn)"."""
    if not value:
        return []
    return [(name, terms(inner) or [""]) for name, inner in _FUNCTION.findall(value[:2000])]


def _or(number: float | None, default: float) -> float:
    return default if number is None else number
