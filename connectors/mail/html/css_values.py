"""Turns CSS lengths, angles and colours into numbers. None means that the value is not understood."""

import ast
import colorsys
import math
import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")
Colour = tuple[float, float, float, float]  # Red, green and blue to 255, and alpha to 1.

SCREEN_PX = 1100.0
_PX = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "q": 0.945, "rem": 16}
_PX |= dict.fromkeys(("vw", "vh", "vmin", "vmax", "dvw", "dvh", "svw", "svh", "lvw", "lvh"), SCREEN_PX / 100)
_EM = {"em": 1, "lh": 1.2, "ex": 0.5, "ch": 0.5, "cap": 0.7, "ic": 1}
_DEGREES = {"": 1, "deg": 1, "turn": 360, "grad": 0.9, "rad": 57.29578}
_DIMENSION = re.compile(r"([+-]?(?:\d*+\.\d++|\d++)(?:e[+-]?\d++)?)([a-z]*+%?)")
_HEX = re.compile(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")
_TERM = re.compile(r"(?:[^\s,/()]++|\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\))++")
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_MAX_VALUE_CHARS = 400


def terms(value: str) -> list[str]:
    """Split a value at spaces, commas and slashes, keeping each function whole."""
    return _TERM.findall(value[:4000])


def four_sides(values: list[T]) -> tuple[T, T, T, T]:
    """Return top, right, bottom and left from a shorthand of one to four values."""
    top = values[0]
    right = values[1] if len(values) > 1 else top
    return top, right, values[2] if len(values) > 2 else top, values[3] if len(values) > 3 else right


def length(value: str, em: float = 16, whole: float = SCREEN_PX) -> float | None:
    """Return a length in pixels. `em` is the font size, and `whole` is what 100% stands for."""
    return _length(value, em, whole) if 0 < len(value) <= _MAX_VALUE_CHARS else None


@lru_cache(maxsize=2048)
def _length(value: str, em: float, whole: float) -> float | None:
    if found := _DIMENSION.fullmatch(value):
        number, unit = float(found[1]), found[2]
        scale = whole / 100 if unit == "%" else _EM[unit] * em if unit in _EM else _PX.get(unit)
        return None if scale is None else max(-1e9, min(number, 1e9)) * scale
    if not value.startswith(("calc(", "min(", "max(", "clamp(")):
        return None
    formula = _DIMENSION.sub(lambda found: f" {length(found[0], em, whole)} ", value)
    try:
        size = _evaluate(ast.parse(formula, mode="eval").body) if _is_arithmetic(formula) else None
    except (SyntaxError, ValueError, ArithmeticError, RecursionError):
        return None
    return size if size is not None and math.isfinite(size) else None


def fraction(value: str) -> float | None:
    """Return a number or a percentage as a number, so that "50%" is 0.5."""
    return length(value, whole=1)


def degrees(value: str) -> float:
    """Return an angle in degrees from 0 to 360, or 0 if the value is not one."""
    found = _DIMENSION.fullmatch(value)
    return max(-1e9, min(float(found[1]), 1e9)) * _DEGREES.get(found[2], 0) % 360 if found else 0


def colour(value: str) -> Colour | None:
    return _colour(value) if 0 < len(value) <= _MAX_VALUE_CHARS else None


@lru_cache(maxsize=1024)
def _colour(value: str) -> Colour | None:
    value = _NAMED.get(value, value)
    if found := _HEX.fullmatch(value):
        digits = found[1] if len(found[1]) > 4 else "".join(digit * 2 for digit in found[1])
        red, green, blue, alpha = bytes.fromhex(digits.ljust(8, "f"))
        return red, green, blue, alpha / 255
    name, _, rest = value.partition("(")
    parts = ["0" if part == "none" else part for part in terms(rest.removesuffix(")"))]
    if name == "light-dark" and parts:
        return colour(parts[0])
    if name == "color-mix" and len(parts) >= 4:
        mixed = list(filter(None, map(colour, parts)))
        return mixed[0] if len(mixed) == 2 and mixed[0] == mixed[1] else None
    if name == "color":
        parts = parts[1:]
    if len(parts) not in (3, 4) or (opacity := fraction(parts[3]) if len(parts) == 4 else 1) is None:
        return None
    if (channels := _channels(name, parts)) is None:
        return None
    first, second, third = (max(0, min(channel, 1)) * 255 for channel in channels)
    return first, second, third, max(0, min(opacity, 1))


def blend(top: Colour, under: Colour) -> Colour:
    """Return the opaque colour that results from painting `top` over `under`."""
    if top[3] == 1:
        return top
    red, green, blue = (top[i] * top[3] + under[i] * (1 - top[3]) for i in range(3))
    return red, green, blue, 1


def distance(first: Colour, second: Colour) -> float:
    """Return how far apart two colours look, from 0 to 255. The eye barely resolves a difference in blue alone."""
    return max(abs(first[0] - second[0]) * 0.8, abs(first[1] - second[1]), abs(first[2] - second[2]) * 0.4)


def _channels(name: str, parts: list[str]) -> tuple[float, ...] | None:
    """Return red, green and blue from 0 to 1 for a colour function such as hsl, given its arguments."""
    whole = 255 if name in ("rgb", "rgba") else 1 if name in ("color", "oklab", "oklch") else 100
    if name in ("hsl", "hsla", "hwb"):
        parts = [str(degrees(parts[0]) / 3.6), *parts[1:]]
    elif name in ("lch", "oklch"):
        parts = [*parts[:2], "0"]
    numbers = [number / whole for part in parts[:3] if (number := length(part, whole=whole)) is not None]
    if len(numbers) != 3:
        return None
    first, second, third = numbers
    if name in ("rgb", "rgba", "color"):
        return first, second, third
    if name in ("hsl", "hsla"):
        return colorsys.hls_to_rgb(first, max(0, min(third, 1)), max(0, min(second, 1)))
    if name == "hwb":
        return tuple(pure * (1 - second - third) + second for pure in colorsys.hsv_to_rgb(first, 1, 1))
    if name in ("lab", "lch", "oklab", "oklch"):  # Close enough to tell whether two colours differ.
        return first + second, first - second, first - third
    return None


def _is_arithmetic(formula: str) -> bool:
    return bool(re.fullmatch(r"(?:calc|min|max|clamp|[-+*/(),.\d e])*+", formula))


def _evaluate(node: ast.expr) -> float:
    """Compute a parsed calc(), min(), max() or clamp() whose lengths are already numbers."""
    match node:
        case ast.Constant(value=float(number)):
            return number
        case ast.UnaryOp(op=ast.USub()):
            return -_evaluate(node.operand)
        case ast.BinOp() if type(node.op) in _OPERATORS:
            return _OPERATORS[type(node.op)](_evaluate(node.left), _evaluate(node.right))
        case ast.Call(func=ast.Name(id=name), args=[_, *_]):
            values = sorted(map(_evaluate, node.args))
            return values[-1 if name == "max" else len(values) // 2 if name == "clamp" else 0]
    raise ValueError("Not CSS arithmetic.")


_NAMES = """
aliceblue f0f8ff antiquewhite faebd7 aqua 0ff aquamarine 7fffd4 azure f0ffff beige f5f5dc bisque ffe4c4
black 000 blanchedalmond ffebcd blue 00f blueviolet 8a2be2 brown a52a2a burlywood deb887 cadetblue 5f9ea0
chartreuse 7fff00 chocolate d2691e coral ff7f50 cornflowerblue 6495ed cornsilk fff8dc crimson dc143c cyan 0ff
darkblue 00008b darkcyan 008b8b darkgoldenrod b8860b darkgray a9a9a9 darkgreen 006400 darkkhaki bdb76b
darkmagenta 8b008b darkolivegreen 556b2f darkorange ff8c00 darkorchid 9932cc darkred 8b0000 darksalmon e9967a
darkseagreen 8fbc8f darkslateblue 483d8b darkslategray 2f4f4f darkturquoise 00ced1 darkviolet 9400d3
deeppink ff1493 deepskyblue 00bfff dimgray 696969 dodgerblue 1e90ff firebrick b22222 floralwhite fffaf0
forestgreen 228b22 fuchsia f0f gainsboro dcdcdc ghostwhite f8f8ff gold ffd700 goldenrod daa520 gray 808080
green 008000 greenyellow adff2f honeydew f0fff0 hotpink ff69b4 indianred cd5c5c indigo 4b0082 ivory fffff0
khaki f0e68c lavender e6e6fa lavenderblush fff0f5 lawngreen 7cfc00 lemonchiffon fffacd lightblue add8e6
lightcoral f08080 lightcyan e0ffff lightgoldenrodyellow fafad2 lightgray d3d3d3 lightgreen 90ee90
lightpink ffb6c1 lightsalmon ffa07a lightseagreen 20b2aa lightskyblue 87cefa lightslategray 789
lightsteelblue b0c4de lightyellow ffffe0 lime 0f0 limegreen 32cd32 linen faf0e6 magenta f0f maroon 800000
mediumaquamarine 66cdaa mediumblue 0000cd mediumorchid ba55d3 mediumpurple 9370db mediumseagreen 3cb371
mediumslateblue 7b68ee mediumspringgreen 00fa9a mediumturquoise 48d1cc mediumvioletred c71585
midnightblue 191970 mintcream f5fffa mistyrose ffe4e1 moccasin ffe4b5 navajowhite ffdead navy 000080
oldlace fdf5e6 olive 808000 olivedrab 6b8e23 orange ffa500 orangered ff4500 orchid da70d6
palegoldenrod eee8aa palegreen 98fb98 paleturquoise afeeee palevioletred db7093 papayawhip ffefd5
peachpuff ffdab9 peru cd853f pink ffc0cb plum dda0dd powderblue b0e0e6 purple 800080 rebeccapurple 639 red f00
rosybrown bc8f8f royalblue 4169e1 saddlebrown 8b4513 salmon fa8072 sandybrown f4a460 seagreen 2e8b57
seashell fff5ee sienna a0522d silver c0c0c0 skyblue 87ceeb slateblue 6a5acd slategray 708090 snow fffafa
springgreen 00ff7f steelblue 4682b4 tan d2b48c teal 008080 thistle d8bfd8 tomato ff6347 turquoise 40e0d0
violet ee82ee wheat f5deb3 white fff whitesmoke f5f5f5 yellow ff0 yellowgreen 9acd32 transparent 0000
canvas fff field fff window fff buttonface efefef buttonhighlight fff menu fff infobackground fff
canvastext 000 fieldtext 000 windowtext 000 buttontext 000 graytext 808080 linktext 00e
"""
_NAMED = {name: f"#{digits}" for name, digits in re.findall(r"(\w+) (\w+)", _NAMES)}
_NAMED |= {name.replace("gray", "grey"): digits for name, digits in _NAMED.items()}
