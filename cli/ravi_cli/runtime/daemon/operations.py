"""What commands can ask of the daemon. Each takes `tell`, which shows the operator a line at once."""

import logging
from collections.abc import Callable
from dataclasses import replace

from ravi_cli.errors import Json
from ravi_cli.runtime.channels import local
from ravi_cli.runtime.channels.base import Incoming
from ravi_cli.runtime.daemon import checking
from ravi_cli.runtime.daemon.daemon import Daemon
from ravi_cli.runtime.daemon.request import Request, from_chat
from ravi_cli.runtime.machine import agents, chats, routes, sessions

log = logging.getLogger(__name__)

Tell = Callable[[str], None]


def _run(daemon: Daemon, tell: Tell, request: Request, *, scripted: bool) -> Json:
    login = daemon.login()
    # What a script has read with the machine's login may be in the text.
    started_by = login.machine_id if scripted and login.key else None
    return daemon.submit(login, replace(request, started_by=started_by), tell).result().as_json()


def relay(
    daemon: Daemon, tell: Tell, agent_id: str, text: str, session: str | None, post: bool, scripted: bool
) -> Json:
    """A named session may be someone's conversation, and the turn then counts as part of it."""
    agent, name, chat = agents.get(agent_id), routes.MAIN, None
    if session is not None:
        name = routes.clean_session(session, agent)
        existing = sessions.find_or_new(daemon.login().key, agent.id, name)
        chat = existing.last_chat if existing else None
    request = Request(agent.id, name, text, chat=chat, post=post)
    return {"agent": agent.id, "session": name, **_run(daemon, tell, request, scripted=scripted)}


def local_chat(
    daemon: Daemon,
    tell: Tell,
    agent_id: str,
    text: str,
    name: str,
    email: str,
    group: str | None,
    scripted: bool,
) -> Json:
    agent, author = agents.get(agent_id), local.person(name, email)
    message = Incoming(local.chat_of(author, group), author, text)
    chats.remember(message)
    return _run(daemon, tell, from_chat(agent, message), scripted=scripted)


def check(daemon: Daemon, tell: Tell, agent_id: str) -> Json:
    return checking.check(daemon.login(), agents.get(agent_id))


def status(daemon: Daemon, tell: Tell) -> Json:
    return daemon.status()


def stop(daemon: Daemon, tell: Tell, reason: str) -> Json:
    log.info("Asked to stop. %s", reason)
    daemon.stopping.set()
    return {}


ALL: list[Callable[..., Json]] = [relay, local_chat, check, status, stop]
