"""A contact: the author of a chat, as their machine describes them, and the hashes of their address and number."""

import re
from typing import Annotated

from pydantic import Field

from agents_directory.agents.models import LocalId
from ravi_console.core.api import Schema
from ravi_console.core.crypto import digest
from ravi_console.core.text import Label

# Only a number's last digits are compared. They are enough to tell people apart, and are
# the same however the country code, trunk prefix or WhatsApp's extra digit is written.
_PHONE_DIGITS = 8
_WHATSAPP_NUMBER = re.compile(r"\+?(\d{6,15})(?::\d+)?(?:@s\.whatsapp\.net|@c\.us)?")


class Identities(Schema):
    channel: Label | None = None
    account_id: Label | None = None
    platform_user_id: Label | None = None
    platform_identity_id: Label | None = None


class Contact(Schema):
    id: LocalId
    name: Label = ""
    email: Annotated[
        str, Field(max_length=320, pattern=r"^[^\x00]*$", description="As the chat service knows it")
    ] = ""
    phone: Label = ""
    identities: Identities = Identities()

    @property
    def number(self) -> str:
        """The contact's phone number: the one given, or else the one in their WhatsApp id, or else ""."""
        on_whatsapp = (self.identities.channel or "").lower().startswith("whatsapp")
        found = _WHATSAPP_NUMBER.fullmatch(self.identities.platform_user_id or "") if on_whatsapp else None
        return self.phone or (found[1] if found else "")


def email_hash(email: str) -> str:
    """Return a keyed hash of the address, ignoring case, or "" if there is no address."""
    return digest("chat email", email.strip().lower()) if email.strip() else ""


def phone_hash(number: str) -> str:
    """Return a keyed hash of the number's last eight digits, or "" if it has no digits."""
    digits = "".join(str(int(character)) for character in number if character.isdecimal())
    return digest("chat phone", digits[-_PHONE_DIGITS:]) if digits else ""
