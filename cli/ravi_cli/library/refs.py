"""How a Library item is named: `org/tone`, `website/tone`, or a bare `tone`."""

import re
import unicodedata
from typing import NamedTuple

from ravi_cli.console.transport import path_part
from ravi_cli.errors import EXIT_MISUSE, CliError

API, ORG = "/api/cli/library", "org"
SLUG = "[a-z0-9](?:[a-z0-9-]{0,62}[a-z0-9])?"
_SCOPE = "[a-z0-9][a-z0-9_-]{0,127}"
_FORMS = (f"(?:({_SCOPE})/)?({SLUG})", f"({ORG}):({SLUG})", f"project:({_SCOPE}):({SLUG})")


class Ref(NamedTuple):
    """An item's name: its scope (`org` or a project) and its slug."""

    # Empty for a bare slug, which the organization or the current project may have.
    scope: str
    slug: str

    def __str__(self) -> str:
        return f"{self.scope}/{self.slug}" if self.scope else self.slug

    def path(self, plural: str) -> str:
        """Return the item's API path. `plural` is its kind, such as "skills"."""
        return "/".join([API, plural, *(path_part(part) for part in self if part)])


def invalid(message: str, hint: str) -> CliError:
    return CliError("LIBRARY_REF_INVALID", message, hint, exit_code=EXIT_MISUSE)


def parse(text: str) -> Ref:
    """Parse a typed ref, in any case.

    The forms of upstream's skill ids, `org:tone` and `project:website:tone`, work too.
    """
    for form in _FORMS:
        if found := re.fullmatch(form, text.strip().lower()):
            return Ref(found[1] or "", found[2])
    raise invalid(f"{text!r} does not name a Library item.", "Write org/SLUG or PROJECT/SLUG.")


def clean_slug(text: str) -> str:
    """Return `text` in lower case if it is a valid slug, or raise."""
    if not re.fullmatch(SLUG, slug := text.strip().lower()):
        hint = "Give --slug up to 64 letters, digits and hyphens, as in: tone-of-voice"
        raise invalid(f"{text!r} cannot be a slug.", hint)
    return slug


def slug_from(name: str) -> str:
    """Make a slug from a name. It is empty if the name has no Latin letter or digit."""
    plain = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    return re.sub("[^a-z0-9]+", "-", plain.lower()).strip("-")[:64].rstrip("-")
