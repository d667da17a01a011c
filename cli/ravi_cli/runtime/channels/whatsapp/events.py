"""Reads the messages and bounces in a webhook's payload.

Pywa's own parser is not used, because it reads only the first entry, change, message and contact.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pywa.errors import WhatsAppError

from ravi_cli.errors import Json
from ravi_cli.runtime.channels.base import Chat, Contact, Incoming
from ravi_cli.runtime.channels.whatsapp.graph import Failure, failure_of

CHANNEL = "whatsapp"
_PHONE = re.compile("[0-9]{6,15}")
_SCOPED_ID = re.compile(r"[A-Z]{2}\.[A-Za-z0-9.]{1,100}")
_UNREADABLE = {
    "audio": "a voice note",
    "contacts": "a contact card",
    "document": "a document",
    "image": "a picture",
    "location": "a location",
    "sticker": "a sticker",
    "unsupported": "something",
    "video": "a video",
}


@dataclass(frozen=True)
class Bounce:
    """A message that WhatsApp accepted and then could not deliver. `tracker` says which answer it was part of."""

    tracker: str
    failure: Failure


def private_chat(instance: str, user_id: str, name: str = "", phone: str = "") -> Chat:
    """Return the private chat with a WhatsApp user, with their contact in it."""
    contact = Contact(f"{CHANNEL}:{user_id}", CHANNEL, user_id, name, phone=phone)
    return Chat(instance, CHANNEL, user_id, contact)


def _at(data: Any, *path: str) -> Any:
    """Return the value at a path of keys in nested JSON, or None if it is not there."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _text(data: Any, *path: str) -> str:
    """Return the string at a path of keys in nested JSON, or "" if there is none."""
    # JSON can hold half a surrogate pair, which nothing further on could store.
    return found.encode(errors="replace").decode() if isinstance(found := _at(data, *path), str) else ""


def _objects(data: Any, key: str) -> list[Json]:
    """Return the objects in the list at `key`, ignoring anything of another shape."""
    return (
        [item for item in found if isinstance(item, dict)]
        if isinstance(found := _at(data, key), list)
        else []
    )


def _sender(message: Json, contacts: list[Json]) -> Json:
    """Return the entry of `contacts` that wrote a message, or {}.

    It is matched by id and never by position, because a batch can hold several people's messages.
    """
    for message_key, contact_key in (("from_user_id", "user_id"), ("from", "wa_id")):
        if named := _text(message, message_key):
            return next((contact for contact in contacts if contact.get(contact_key) == named), {})
    return contacts[0] if len(contacts) == 1 else {}


def _message_text(message: Json) -> str:
    """Return a message's text. For media, that is its caption and a note that it cannot be opened."""
    kind = _text(message, "type")
    if kind in _UNREADABLE:
        note = f"[Sent {_UNREADABLE[kind]}, which cannot be opened here. Only text gets through.]"
        return f"{_text(message, kind, 'caption')}\n\n{note}".strip()
    # A button is a template's quick reply.
    return _text(message, kind, "body" if kind == "text" else "text") if kind in ("text", "button") else ""


def _incoming(instance: str, message: Json, contacts: list[Json]) -> Incoming | None:
    """Turn one of WhatsApp's messages into an `Incoming`, or return None if it is to be ignored."""
    # Groups are ignored, because nothing in a payload says who was mentioned.
    if "group_id" in message or not _text(message, "id") or not (text := _message_text(message)).strip():
        return None
    sender = _sender(message, contacts)
    number = _text(message, "from") or _text(sender, "wa_id")
    # The business-scoped id comes first: the number disappears when its owner takes a username.
    user_id = _text(message, "from_user_id") or _text(sender, "user_id") or number
    if not (_SCOPED_ID.fullmatch(user_id) or _PHONE.fullmatch(user_id)):
        return None
    name = _text(sender, "profile", "name") or _text(sender, "profile", "username")
    name = " ".join("".join(c if c.isprintable() else " " for c in name).split())[:80]
    chat = private_chat(instance, user_id, name, f"+{number}" if _PHONE.fullmatch(number) else "")
    assert chat.contact
    return Incoming(chat, chat.contact, text, _text(message, "id"))


def _bounce(status: Json, value: Json) -> Bounce:
    """Turn a `failed` status into a Bounce, with the reason for its first error code."""
    errors = _objects(status, "errors") + _objects(value, "errors")
    code = next((error["code"] for error in errors if isinstance(error.get("code"), int)), None)
    failure = Failure("WhatsApp gave no reason.")
    if code is not None:
        failure = failure_of(WhatsAppError.from_dict({"code": code, "message": ""}))
    return Bounce(_text(status, "biz_opaque_callback_data"), failure)


def read(body: bytes, *, instance: str, phone_id: str) -> Iterator[Incoming | Bounce]:
    """Yield the messages and bounces for this phone number in a webhook's body.

    Anything not understood is skipped, so that one odd event does not lose the rest of its batch.
    """
    try:
        payload = json.loads(body)
    except (ValueError, RecursionError):
        return
    for change in (change for entry in _objects(payload, "entry") for change in _objects(entry, "changes")):
        value: Any = change.get("value")
        if change.get("field") != "messages" or _at(value, "metadata", "phone_number_id") != phone_id:
            continue
        for status in _objects(value, "statuses"):
            if status.get("status") == "failed":
                yield _bounce(status, value)
        contacts = _objects(value, "contacts")
        for message in _objects(value, "messages"):
            if incoming := _incoming(instance, message, contacts):
                yield incoming
