"""Routes: which agent and session a chat's messages go to, and whether other people share that session."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from ravi_cli.errors import usage_error
from ravi_cli.runtime.channels.base import Chat
from ravi_cli.runtime.machine import chats, db, preferences
from ravi_cli.runtime.machine.agents import Agent

MAIN = "main"


class Route(NamedTuple):
    """Sends the chats that match `pattern` to an agent, and optionally to a fixed session or by a DM scope."""

    # A chat's address, in which * stands for anything.
    pattern: str
    agent: str
    session: str = ""
    dm_scope: str = ""


def clean_address(text: str, *, pattern: bool = False) -> str:
    """Return a typed chat address in lower case, or raise a usage error. With `pattern`, it may contain *."""
    address = text.strip().lower()
    is_exact = re.fullmatch(r"[a-z0-9_-]{1,32}:(dm|group):[^\s:*?\[\]]{1,64}", address)
    if not (is_exact or (pattern and re.fullmatch(r"(?=.*\*)[^\s?\[\]]{1,110}", address))):
        more = ", or a pattern such as local:group:*" if pattern else ""
        raise usage_error(f"{text!r} is not a chat's address.", f"Write it like local:dm:ana{more}")
    return address


def clean_session(text: str, agent: Agent) -> str:
    """Return a session's name from a typed name or full key (`agent:ID:NAME`), or raise a usage error."""
    name = text.strip().removeprefix(f"agent:{agent.id}:")
    if not (re.fullmatch(r"\S{1,120}", name) and name.isprintable()):
        raise usage_error(f"{text!r} cannot be a session's name.", "`ravi sessions list` shows the names.")
    return name


def every() -> list[Route]:
    """Return all routes, the most specific first, which is the order in which they are tried."""
    routes = [Route(*row) for row in db.run("SELECT * FROM routes ORDER BY pattern")]

    def rank(route: Route) -> tuple[bool, bool, int]:
        catches_all = route.pattern.partition(":")[2] in ("", "*")
        return "*" in route.pattern, catches_all, -len(route.pattern.replace("*", ""))

    return sorted(routes, key=rank)


def put(route: Route) -> None:
    db.run("REPLACE INTO routes VALUES (?, ?, ?, ?)", *route)


def remove(pattern: str) -> bool:
    """Delete the route with this pattern, and return whether there was one."""
    return bool(db.run("DELETE FROM routes WHERE pattern = ? RETURNING 1", pattern))


def matching(chat: Chat) -> list[Route]:
    """Return the routes that match a chat, the most specific first."""
    return [route for route in every() if fnmatchcase(chat.address.lower(), route.pattern)]


def attach(address: str, agent: Agent, session: str) -> None:
    """Send a chat's messages for this agent to the named session, whatever its route says."""
    db.run("REPLACE INTO attachments VALUES (?, ?, ?)", address, agent.id, session)


def detach(address: str, agent: Agent) -> bool:
    """Undo `attach`, and return whether the chat was attached."""
    return bool(
        db.run("DELETE FROM attachments WHERE address = ? AND agent = ? RETURNING 1", address, agent.id)
    )


def attached_to(agent_id: str, session: str) -> list[str]:
    """Return the addresses of the chats that are attached to a session."""
    rows = db.run("SELECT address FROM attachments WHERE agent = ? AND session = ?", agent_id, session)
    return [row["address"] for row in rows]


def _session_names_by_scope(chat: Chat) -> dict[str, str]:
    """Return a private chat's session name under each DM scope other than `main`."""
    assert chat.contact
    peer = f"dm:{chat.contact.id}"
    return {
        "per-peer": peer,
        "per-channel-peer": f"{chat.channel}:{peer}",
        "per-account-channel-peer": f"{chat.channel}:{chat.instance}:{peer}",
    }


def session_for(agent: Agent, chat: Chat) -> str:
    """Return the name of the agent's session for a chat.

    An attachment wins, and then the route's session. Otherwise a group has its own session, and a private
    chat's follows the DM scope of the route, the agent or the machine.
    """
    attached = db.value(
        "SELECT session FROM attachments WHERE address = ? AND agent = ?", chat.address.lower(), agent.id
    )
    route = next((route for route in matching(chat) if route.agent == agent.id), Route("", agent.id))
    if named := attached or route.session:
        return str(named)
    if not chat.contact:
        account = "" if chat.instance == chat.channel else f":{chat.instance}"
        return f"{chat.channel}{account}:group:{chat.id}"
    return _session_names_by_scope(chat).get(
        route.dm_scope or agent.dm_scope or preferences.get("defaultDmScope"), MAIN
    )


def is_shared(agent_id: str, session: str, chat: Chat) -> bool:
    """Return whether anyone but this chat's person may take part in a session.

    It is private only if it is named for that person, no route names it, and no one else's chat is attached
    to it. Anything unknown counts as shared.
    """
    if not chat.contact or not f":{session}".endswith(f":dm:{chat.contact.id}"):
        return True
    if db.value("SELECT 1 FROM routes WHERE agent = ? AND session = ?", agent_id, session):
        return True
    others = (chats.at(address) for address in attached_to(agent_id, session))
    return not all(other and other.contact and other.contact.id == chat.contact.id for other in others)
