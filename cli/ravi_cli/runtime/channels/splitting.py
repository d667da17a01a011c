"""Cutting a long answer into messages."""

from collections.abc import Callable, Iterator


def split(text: str, limit: int, size: Callable[[str], int] = len) -> Iterator[str]:
    """At a paragraph, line or word where there is one. `size` is what a character counts towards the limit."""
    text, start = text.strip(), 0
    while start < len(text):
        end, room = start, limit
        while end < len(text) and (room := room - size(text[end])) >= 0:
            end += 1
        if end < len(text):
            breaks = (text.rfind(gap, (start + end) // 2, end) for gap in ("\n\n", "\n", " "))
            end = next((position + 1 for position in breaks if position >= 0), end)
        if part := text[start:end].strip("\n").rstrip():
            yield part
        start = end


def utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2
