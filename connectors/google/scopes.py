"""The OAuth scopes that the Console asks Google for, and what pages call them."""

_PREFIX = "https://www.googleapis.com/auth/"

READ_MAIL = _PREFIX + "gmail.readonly"
SEND_MAIL = _PREFIX + "gmail.send"
# This scope also allows sending, but we never send with it: someone who unticked sending at Google meant it.
DRAFT_MAIL = _PREFIX + "gmail.compose"
READ_CALENDAR = _PREFIX + "calendar.readonly"

READ_ONLY = ("openid", _PREFIX + "userinfo.email", READ_MAIL, READ_CALENDAR)
FULL = (*READ_ONLY, SEND_MAIL, DRAFT_MAIL)

WORDS = {
    READ_MAIL: "reading mail",
    SEND_MAIL: "sending mail",
    DRAFT_MAIL: "saving drafts",
    READ_CALENDAR: "reading the calendar",
}


def for_mode(access_mode: str) -> tuple[str, ...]:
    return FULL if access_mode == "full" else READ_ONLY
