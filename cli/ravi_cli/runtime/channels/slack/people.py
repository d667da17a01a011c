"""Looks up Slack users, and turns them into contacts."""

import threading
import time

from slack_sdk import WebClient

from ravi_cli.errors import Json
from ravi_cli.runtime.channels.base import Contact
from ravi_cli.runtime.channels.slack import api
from ravi_cli.runtime.channels.slack.events import CHANNEL

KEPT_SECONDS = 300
KEPT_PEOPLE = 2000


def _contact(user_id: str, user: Json, config: Json) -> Contact | None:
    """Return the contact for a Slack user record, or None for a bot or a closed account."""
    if user.get("is_bot") or user.get("deleted"):
        return None
    enterprise = (user.get("enterprise_user") or {}).get("enterprise_id")
    in_our_workspace = user.get("team_id") == config["teamId"] or (
        enterprise and enterprise == config.get("enterpriseId")
    )
    team = config["teamId"] if in_our_workspace else user.get("team_id") or "unknown"
    profile = user.get("profile") or {}
    name = profile.get("real_name") or profile.get("display_name") or user.get("name") or user_id
    # A chat's link can be approved only by the member with its email, and with no email any member could. So
    # someone with no email, or whose email only another workspace vouches for, gets an address that no member
    # can have.
    email = (in_our_workspace and profile.get("email")) or f"{user_id.lower()}@slack.invalid"
    return Contact(f"{CHANNEL}:{team}:{user_id}", CHANNEL, user_id, " ".join(name.split()), email)


class People:
    """Looks up users, and caches each for five minutes."""

    def __init__(self, web: WebClient, config: Json) -> None:
        self._web, self._config = web, config
        self._known: dict[str, tuple[float, Contact | None]] = {}
        self._lock = threading.Lock()

    def find(self, user_id: str) -> Contact | None:
        """Return a user's contact, or None for a bot or a closed account.

        Raises Failure if Slack does not answer, rather than return a contact with parts missing.
        """
        until, contact = self._known.get(user_id, (0, None))
        if time.monotonic() < until:
            return contact
        with api.calling():
            contact = _contact(user_id, self._web.users_info(user=user_id)["user"], self._config)
        with self._lock:
            self._known.pop(user_id, None)
            self._known[user_id] = (time.monotonic() + KEPT_SECONDS, contact)
            if len(self._known) > KEPT_PEOPLE:
                del self._known[next(iter(self._known))]
        return contact
