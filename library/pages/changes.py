"""What `library/changes.html` shows of two states of an item."""

from typing import Any

from library.kinds.registry import INSTRUCTING
from library.models import Proposal, Version
from library.pages import files


def _facts(row: Version | Proposal) -> dict[str, str]:
    facts = {"Name": row.name, "Description": row.description}
    loads = "Also in other people's turns" if row.external_allowed else "Only in the operator's own turns"
    return facts | {"Loads": loads} if row.item.kind in INSTRUCTING else facts


def between(old: Version | None, new: Version | Proposal, *, comment_query: str = "") -> dict[str, Any]:
    before = _facts(old) if old else {}
    shown = files.compared(old.files if old else {}, new.files, comment_query=comment_query)
    return {
        "facts": [
            {"label": label, "now": now, "was": before.get(label), "changed": before.get(label, now) != now}
            for label, now in _facts(new).items()
        ],
        "opens_up": new.external_allowed and not (old and old.external_allowed),
        "files": shown,
        "unseen": sum(file.unseen for file in shown),
    }
