"""A widget as one HTML file. Its tags are all written here; a template and its data supply only escaped text."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path

from library.themes.check import Theme
from library.widgets.check import Widget
from library.widgets.fields import Record
from library.widgets.filters import FILTERS, as_text
from library.widgets.template import Element, Placeholder
from ravi_console.core.errors import PayloadInvalid

LARGEST = 1024 * 1024
_CSS = Path(__file__).with_name("preview.css").read_text()
_FRAME_CSS = """
:root { color-scheme: light dark; }
iframe { position: fixed; inset: 0; width: 100%; height: 100%; border: 0; }
"""
_INLINE = {"ravi-badge", "ravi-link", "ravi-action"}


def _pieces(parts: Iterable[Element | str | Placeholder], record: Record, theme: Theme) -> Iterator[str]:
    for part in parts:
        if isinstance(part, Element):
            yield from _element(part, record, theme)
        elif isinstance(part, Placeholder):
            value = record.get(part.field)
            for name, argument in part.filters:
                value = FILTERS[name].apply(value, argument)
            yield escape(as_text(value))
        else:
            yield escape(part)


def _element(element: Element, record: Record, theme: Theme) -> Iterator[str]:
    value = record.get(key := element.word("field"))
    if element.tag in {"ravi-if", "ravi-unless"}:
        has_value = value is not False and bool(as_text(value))
        if has_value == (element.tag == "ravi-if"):
            yield from _pieces(element.children, record, theme)
        return
    tone = theme.tones.get(key, {}).get(as_text(value)) or element.word("tone")
    tag = "span" if element.tag in _INLINE else "div"
    classes = f"{element.tag.removeprefix('ravi-')} {tone}".strip()
    yield f'<{tag} class="{escape(classes)}">'
    if "label" in element.attributes:
        yield "<small>"
        yield from _pieces(element.attributes["label"], record, theme)
        yield "</small>"
    if element.tag == "ravi-image":
        yield from _pieces(element.attributes.get("alt") or ["Image"], record, theme)
    yield from _pieces(element.children, record, theme)
    yield f"</{tag}>"


def _body(widget: Widget, records: list[Record], theme: Theme) -> Iterator[str]:
    yield f"<h1>{escape(widget.manifest.name)}</h1>"
    for name, variant in widget.template.variants.items():
        yield f'<h2>{escape(name)}</h2><div class="records">'
        for record in records:
            yield from _element(variant, record, theme)
        yield "</div>"


def _source(css: str) -> str:
    """Return the CSP hash source that allows this inline stylesheet."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(css.encode()).digest()).decode()}'"


def page(widget: Widget, records: list[Record], theme: Theme) -> str:
    """Return an HTML file that shows each variant with each record.

    With no records, each field shows its label.
    """
    labels = {key: field.label or key for key, field in widget.manifest.fields.items()}
    pieces, length = [], 0
    for piece in _body(widget, records or [labels], theme):
        if (length := length + len(piece)) > LARGEST:
            raise PayloadInvalid("The preview would be over 1 MiB. Give it fewer or shorter records.")
        pieces.append(piece)
    css, title = f"{theme.css}{_CSS}", escape(widget.manifest.name)
    inner = f'<!doctype html><html lang="en"><style>{css}</style><main>{"".join(pieces)}</main></html>'
    # It is opened from a file, with no headers. The frame inherits this policy.
    policy = f"default-src 'none'; style-src {_source(_FRAME_CSS)} {_source(css)}; base-uri 'none'; form-action 'none'"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title><style>{_FRAME_CSS}</style></head>\n"
        f'<body><iframe sandbox="" title="{title}" srcdoc="{escape(inner)}"></iframe></body></html>\n'
    )
