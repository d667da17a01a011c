"""A local Slack: the Web API over HTTP, and Socket Mode over a WebSocket."""

import itertools
import json
import logging
import re
import socket
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.journeys.terminal import eventually

TEAM, APP, BOT = "T0ACME", "A0RAVI", "U0BOT"
BOT_TOKEN, APP_TOKEN = "xoxb-local-bot-secret", f"xapp-1-{APP}-1-local-app-secret"
# As a scripted reply: the call takes effect, and the connection closes without an answer.
LOST = object()
_QUIET = logging.Logger("slack_server")
_QUIET.disabled = True


def as_seen(markup):
    text = re.sub(r"<(?:[^<>|]*\|)?([^<>]*)>", r"\1", markup)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def as_typed(text):
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(
        r"(https?://\S+)|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
        lambda found: f"<{found[0]}>" if found[1] else f"<mailto:{found[0]}|{found[0]}>",
        text,
    )


def faults_of(post):
    if post.get("unfurl_links") is not False or post.get("unfurl_media") is not False:
        yield "A post has previews on."
    if post.get("link_names") or post.get("parse") == "full" or re.search("<[!@#]", post["text"]):
        yield "A post can ping."
    if re.search(r"<[^>]*\|", post["text"]):
        yield "A post has a disguised link."
    if len(post["text"].encode("utf-16-le", "surrogatepass")) > 2 * 4000:
        yield "A post is too long."


@dataclass
class Person:
    id: str
    name: str
    email: str
    team: str
    flags: dict

    @property
    def contact_id(self):
        return f"slack:{self.team}:{self.id}"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        fields = json.loads(body) if "json" in self.headers["Content-Type"] else dict(parse_qsl(body))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        reply = self.server.slack.answer(self.path.rpartition("/")[2], token, fields)
        if reply is LOST:
            return
        status, headers, data = reply
        content = json.dumps({"ok": "error" not in data} | data).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class SlackServer:
    def __init__(self):
        self.add_arguments = ["slack", "work"]
        self.scopes = ["app_mentions:read", "chat:write", "im:history", "users:read", "users:read.email"]
        self.bot_token, self.app_token = BOT_TOKEN, APP_TOKEN
        self.calls, self.posts, self.faults, self.sockets = [], [], [], []
        self.acknowledged = set()
        self._people, self._groups, self._refused = {}, {}, set()
        self._scripted = defaultdict(list)
        self._numbers = itertools.count(1)

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.slack = self
        self._websocket = serve(self._attend, "127.0.0.1", 0, logger=_QUIET, close_timeout=0.1)
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        threading.Thread(target=self._websocket.serve_forever, daemon=True).start()
        self.env = {
            "RAVI_SLACK_URL": f"http://127.0.0.1:{self._http.server_port}/api/",
            "RAVI_SLACK_BOT_TOKEN": BOT_TOKEN,
            "RAVI_SLACK_APP_TOKEN": APP_TOKEN,
        }
        return self

    def __exit__(self, failure, *details):
        self._http.shutdown()
        self._http.server_close()
        self.drop_sockets()
        self._websocket.shutdown()
        assert failure or not self.faults, self.faults

    def person(self, name, email="", team=TEAM, **flags):
        person = Person(f"U{next(self._numbers):04}", name, email, team, flags)
        self._people[person.id] = person
        return person

    def group_id(self, name):
        return self._groups.setdefault(name, f"C{len(self._groups) + 1:04}")

    def event(self, person, text, group=None, **changes):
        """What `say` delivers. `changes` replace the event's fields."""
        number = next(self._numbers)
        event = {"user": person.id, "team": person.team, "ts": f"1800000000.{number:06}"}
        if group is None:
            event |= {
                "type": "message",
                "channel": f"D{person.id}",
                "channel_type": "im",
                "text": as_typed(text),
            }
        else:
            event |= {
                "type": "app_mention",
                "channel": self.group_id(group),
                "text": f"<@{BOT}> {as_typed(text)}",
            }
        return {
            "type": "event_callback",
            "team_id": TEAM,
            "api_app_id": APP,
            "event_id": f"Ev{number}",
            "authorizations": [{"team_id": TEAM, "user_id": BOT, "is_bot": True}],
            "event": event | changes,
        }

    def push(self, event, attempt=0):
        """Returns the envelope's id, without waiting for its acknowledgement."""
        envelope_id = f"envelope-{next(self._numbers)}"
        self.send_frame(type="events_api", envelope_id=envelope_id, payload=event, retry_attempt=attempt)
        return envelope_id

    def deliver(self, event, attempt=0):
        """Returns once it is acknowledged. As Slack does, it tries the next socket if this one closes first."""

        def acknowledged():
            connection = self.wait_until_connected()
            envelope_id = self.push(event, attempt)
            eventually(lambda: envelope_id in self.acknowledged or connection not in self.sockets)
            return envelope_id in self.acknowledged

        eventually(acknowledged)
        return event

    def say(self, person, text, group=None, **changes):
        return self.deliver(self.event(person, text, group, **changes))

    def redeliver(self, event):
        self.deliver(event, attempt=1)

    def sent_to(self, person):
        return [
            as_seen(post["text"]) for post in self.posts if post["channel"] in (person.id, f"D{person.id}")
        ]

    def sent_to_group(self, name):
        return [as_seen(post["text"]) for post in self.posts if post["channel"] == self.group_id(name)]

    def refuse(self, person):
        self._refused |= {person.id, f"D{person.id}"}

    def script(self, method, *replies):
        """The next calls get these: LOST, or (status, headers, body)."""
        self._scripted[method] += replies

    def wait_until_connected(self):
        return eventually(lambda: self.sockets[-1:])[0]

    def send_frame(self, **frame):
        with suppress(ConnectionClosed):
            self.wait_until_connected().send(json.dumps(frame))

    def drop_sockets(self):
        """With no closing frame, as when a network fails."""
        for connection in list(self.sockets):
            with suppress(OSError):
                connection.socket.shutdown(socket.SHUT_RDWR)

    def _attend(self, connection):
        with suppress(ConnectionClosed):
            connection.send(json.dumps({"type": "hello", "connection_info": {"app_id": APP}}))
            self.sockets.append(connection)
            try:
                for frame in connection:
                    self.acknowledged.add(json.loads(frame)["envelope_id"])
            finally:
                self.sockets.remove(connection)

    def answer(self, method, token, fields):
        self.calls.append(method)
        scripted = self._scripted[method].pop(0) if self._scripted[method] else None
        if scripted not in (None, LOST):
            return scripted
        if token != (self.app_token if method == "apps.connections.open" else self.bot_token):
            return 200, {}, {"error": "invalid_auth"}
        data = self._result(method, fields)
        return scripted or (200, {"x-oauth-scopes": ",".join(self.scopes)}, data)

    def _result(self, method, fields):
        match method:
            case "auth.test":
                return {"team": "Acme", "team_id": TEAM, "user": "ravi", "user_id": BOT, "bot_id": "B0BOT"}
            case "bots.info":
                return {"bot": {"id": "B0BOT", "app_id": APP, "user_id": BOT}}
            case "apps.connections.open":
                return {"url": f"ws://127.0.0.1:{self._websocket.socket.getsockname()[1]}/link/?ticket=1"}
            case "users.info":
                return self._user(fields["user"])
            case "chat.postMessage":
                return self._post(fields)
        return {"error": "unknown_method"}

    def _user(self, user_id):
        if not (person := self._people.get(user_id)):
            return {"error": "user_not_found"}
        profile = {"real_name": person.name} | ({"email": person.email} if person.email else {})
        return {"user": {"id": person.id, "team_id": person.team, "profile": profile, **person.flags}}

    def _post(self, post):
        self.faults += faults_of(post)
        known = {*self._people, *(f"D{user_id}" for user_id in self._people), *self._groups.values()}
        if post["channel"] not in known - self._refused:
            return {"error": "channel_not_found"}
        self.posts.append(post)
        return {"channel": post["channel"], "ts": f"1800000000.{next(self._numbers):06}"}
