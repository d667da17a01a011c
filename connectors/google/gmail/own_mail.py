"""An agent must not be able to reset its person's Console password, and then approve itself."""

import re

from django.conf import settings

from connectors.mail.addresses import parse_address

MASK = "[Console account link hidden]"
# On any host, and also percent-encoded inside a mail filter's redirect.
_SLASH = r"(?:/|%(?:25)*2f)"
_PATHS = ("accounts/password/reset/key", "accounts/confirm-email")
_ACCOUNT_LINK = re.compile(
    # The key itself, also where a mail program has wrapped it onto the next line.
    "(?:" + "|".join(path.replace("/", _SLASH) for path in _PATHS) + rf"){_SLASH}[\s>]*\S+",
    re.IGNORECASE,
)


def console_address() -> str:
    sender: str = settings.DEFAULT_FROM_EMAIL
    return parse_address(sender).key if "<" in sender else sender.lower()


def is_from_console(from_header: str) -> bool:
    return console_address() in re.split(r'[\s<>",;()]+', from_header.lower())


def mask_account_links(text: str) -> str:
    return _ACCOUNT_LINK.sub(MASK, text) if "accounts" in text.lower() else text
