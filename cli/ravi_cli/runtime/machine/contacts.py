"""The operator's rules that allow or block contacts, and the last known links between contacts and members.

`daemon.admission` combines the two to decide who may write to an agent.
"""

import re
from fnmatch import fnmatchcase

from ravi_cli.errors import CliError, usage_error
from ravi_cli.runtime.channels.base import Contact
from ravi_cli.runtime.machine import chats, db

_PHONE = re.compile(r"(?:whatsapp:)?\+?[0-9][0-9 ().-]{5,24}")


def _digits(text: str) -> str:
    return re.sub("[^0-9]", "", text)


def rules() -> dict[str, bool]:
    """Return each rule's pattern, and whether it allows or blocks.

    A pattern is a contact id, with * for anything.
    """
    return {
        row["pattern"]: bool(row["allowed"]) for row in db.run("SELECT * FROM admissions ORDER BY pattern")
    }


def _ids_of(contact: Contact) -> list[str]:
    """Return the ids that a rule can name a contact by: their own, and one made from their phone number.

    WhatsApp's id for someone is not their number, which is all that the operator knows before they write.
    """
    return [contact.id.lower(), *([f"{contact.channel}:{_digits(contact.phone)}"] if contact.phone else [])]


def verdict(contact: Contact, given: dict[str, bool] | None = None) -> bool | None:
    """Return True if the rules allow a contact, False if they block them, and None if no rule matches.

    A rule for the person beats any pattern, and among equals a block wins. `given` replaces the stored rules.
    """
    given = rules() if given is None else given
    names = _ids_of(contact)
    matching = [given[name] for name in names if name in given] or [
        allowed for pattern, allowed in given.items() if any(fnmatchcase(name, pattern) for name in names)
    ]
    return all(matching) if matching else None


def pattern_for(text: str) -> str:
    """Return the rule pattern for what the operator typed: an id, a pattern, a phone number or an email address.

    A display name is not accepted, because anyone can choose theirs.
    """
    typed = " ".join(text.lower().split())
    digits = _digits(typed.replace("(0)", "")) if _PHONE.fullmatch(typed) else ""
    if not digits and re.fullmatch(r"\*|(slack|whatsapp|local):[\w.@+:*-]{1,110}", typed):
        if typed.startswith("slack:") and "*" not in typed and typed.count(":") != 2:
            raise usage_error(
                f"{text!r} is nobody.", "Write slack:TEAM:USER, or slack:TEAM:* for a workspace."
            )
        return typed
    if digits and typed.startswith(("+", "whatsapp:")):
        return f"whatsapp:{digits}"
    known = {
        contact.id.lower()
        for contact, _ in chats.contacts()
        if typed and typed in (contact.user_id.lower(), contact.email.lower())
    }
    if len(known) > 1:
        raise usage_error(f"{text!r} could be {' or '.join(sorted(known))}.", "Give the id.")
    if known:
        return known.pop()
    raise CliError(
        "NOT_FOUND",
        f"Nobody who has written here has the id or address {text!r}.",
        "Give an id from `ravi contacts list`, or a phone number with + and its country code.",
    )


def put(pattern: str, *, allowed: bool) -> None:
    """Store a rule, in place of any other for the same pattern or person."""
    with db.transaction():
        forget(pattern)
        db.run("INSERT INTO admissions VALUES (?, ?)", pattern, allowed)


def forget(pattern: str) -> bool:
    """Delete the rule for a pattern or person, under any of the person's ids, and return whether there was one."""
    people = (_ids_of(contact) for contact, _ in chats.contacts())
    names = {pattern}.union(*(each for each in people if pattern in each))
    return bool(db.run(f"DELETE FROM admissions WHERE pattern IN ({db.marks(names)}) RETURNING 1", *names))


def links(login: str) -> dict[str, str]:
    """Return the Console's user id for each linked contact, as last heard from the Console."""
    return {row["contact"]: row["user"] for row in db.run("SELECT * FROM links WHERE login = ?", login)}


def linked_user(login: str, contact_id: str) -> str | None:
    """Return the id of the user that a contact was last known to be linked to, without asking the Console."""
    user: str | None = db.value("SELECT user FROM links WHERE login = ? AND contact = ?", login, contact_id)
    return user


def note_link(login: str, contact_id: str, user_id: str) -> None:
    """Store which user a contact is linked to. An empty `user_id` means nobody."""
    if user_id:
        db.run("REPLACE INTO links VALUES (?, ?, ?)", login, contact_id, user_id)
    else:
        db.run("DELETE FROM links WHERE login = ? AND contact = ?", login, contact_id)
