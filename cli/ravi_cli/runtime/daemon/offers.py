"""What a stranger is told in a private chat, in place of a turn."""

from ravi_cli.errors import CliError
from ravi_cli.runtime.channels.base import Incoming
from ravi_cli.runtime.daemon import tokens
from ravi_cli.runtime.daemon.login import Login

_OFFER = (
    "I don't know you yet. If you have a Ravi account here, link this chat to it within 10 minutes, "
    "then write again. Do not pass this on: {}"
)
_CANNOT_OFFER = "I don't know you, and can't see your address or number. Ask whoever runs me to let you in."
_CANNOT_CHECK = "I can't check who you are right now. Please try again later."


def link_offer(login: Login, message: Incoming) -> str:
    email = "" if message.author.email.endswith(".invalid") else message.author.email
    if not (email or message.author.phone):
        return _CANNOT_OFFER  # Nothing would stop a stranger from passing the link to a member.
    known = tokens.described(message.author, message.chat)
    asked = {
        "contactId": known["id"],
        "platformIdentities": known["identities"],
        "requester": {"displayName": known["name"]},
        "expectedEmail": known["email"],
        "expectedPhone": known["phone"],
    }
    try:
        return _OFFER.format(login.call("POST", "/api/cli/link/requests", asked)["approveUrl"])
    except (CliError, KeyError):
        return _CANNOT_CHECK
