"""The Console's own mail is always hidden: an agent that could reset its person's password could approve itself."""

import re

from django.conf import settings

from connectors.mail.addresses import parse_address


def console_address() -> str:
    sender: str = settings.DEFAULT_FROM_EMAIL
    return parse_address(sender).key if "<" in sender else sender.lower()


def is_from_console(from_header: str) -> bool:
    return console_address() in re.split(r'[\s<>",;()]+', from_header.lower())
