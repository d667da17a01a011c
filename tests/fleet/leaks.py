"""Looks for planted text as it is, in base64 and hex, and in any two of those one inside the other."""

import base64


def _encodings(text):
    yield text.hex().encode()
    for offset in range(3):
        # Base64 depends on where in a group of three bytes the text starts. The ends depend on its neighbours.
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            yield encode(bytes(offset) + text)[4 if offset else 0 : (offset + len(text)) // 3 * 4]


def _forms(text):
    once = set(_encodings(text))
    return {text, *once, *(twice for form in once for twice in _encodings(form))}


def leaks(planted, traces):
    """Each (text, place) where one of the planted texts shows in one of the traces."""
    return [
        (text, place)
        for text in planted
        for place, content in traces.items()
        if any(form in content for form in _forms(text.encode()))
    ]
