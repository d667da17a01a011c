"""Slugs: the short names of organizations, projects and Library items."""

import re

from django.utils.text import slugify

from ravi_console.core.errors import PayloadInvalid

SLUG = "[a-z0-9](?:[a-z0-9-]{0,62}[a-z0-9])?"


def clean_slug(text: str) -> str:
    """Return the slug trimmed and in lower case, or raise `PayloadInvalid`."""
    slug = text.strip().lower()
    if not re.fullmatch(SLUG, slug):
        raise PayloadInvalid(
            f"{text!r} cannot be a slug. Use up to 64 letters, digits and hyphens, as in acme-labs."
        )
    return slug


def slug_from(name: str) -> str:
    """Suggest a slug for a name. It is empty if the name has no Latin letter or digit."""
    return slugify(name.replace("_", " "))[:64].strip("-")
