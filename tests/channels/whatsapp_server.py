"""A local Graph API that also posts signed webhooks, in the shapes that pywa reads."""

import hmac
import http.client
import itertools
import json
import socket
import threading
import time
from contextlib import closing
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.journeys.terminal import eventually

RE_ENGAGEMENT = 131047
UNDELIVERABLE = 131026
# In `failures`: take the post, then hang up without a reply.
LOSE_REPLY = "lose the reply"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@dataclass(frozen=True)
class Person:
    name: str
    user_id: str
    # Empty for someone who has taken a username.
    wa_id: str

    @property
    def contact_id(self):
        return f"whatsapp:{self.user_id}"

    @property
    def phone(self):
        return self.wa_id and f"+{self.wa_id}"

    @property
    def card(self):
        number = {"wa_id": self.wa_id} if self.wa_id else {}
        return {"profile": {"name": self.name}, "user_id": self.user_id, **number}


class _Graph(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.whatsapp.answer(self.path, self.headers.get("Authorization"), body)
        if reply is None:
            return
        self.send_response(400 if "error" in reply else 200)
        self.send_header("Content-Length", str(len(content := json.dumps(reply).encode())))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def _error(code, message="Refused.", **more):
    return {"error": {"code": code, "message": message, "type": "OAuthException", **more}}


class WhatsAppServer:
    def __init__(self, phone_id="106540352242922"):
        self.phone_id, self.port = phone_id, free_port()
        self.token, self.app_secret = "EAAplantedWhatsAppToken", "5ec2e7a99planted5ec2e7"
        # Every post that arrived, and what to answer the next ones with: error codes, or LOSE_REPLY.
        self.posts, self.failures = [], []
        # A bounce can overtake its post's reply. With `late_bounces` a list, they wait there instead.
        self.late_bounces = None
        self._people, self._delivered, self._faults = [], [], []
        self._refused, self._closed = set(), set()
        self._serial = itertools.count(1)

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Graph)
        self._http.whatsapp = self
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        self.env = {
            "RAVI_WHATSAPP_URL": f"http://127.0.0.1:{self._http.server_port}",
            "RAVI_WHATSAPP_TOKEN": self.token,
            "RAVI_WHATSAPP_APP_SECRET": self.app_secret,
        }
        self.add_arguments = ["whatsapp", "phone", "--phone-id", self.phone_id, "--port", str(self.port)]
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()
        assert not self._faults, self._faults

    def person(self, name, email="", *, hides_number=False):
        number = len(self._people) + 1
        wa_id = "" if hides_number else f"1631555{number:04}"
        self._people.append(person := Person(name, f"US.1349120865530274{number:04}", wa_id))
        return person

    def wait_until_connected(self):
        def listens():
            try:
                return self.request("GET", "/")
            except OSError:
                return None

        eventually(listens)

    def say(self, person, text):
        self._closed.discard(person)
        self.redeliver(event := self.event(self.change([person], [self.message(person, text)])))
        return event

    def redeliver(self, event):
        assert (status := self.post(event)) == 200, status

    def say_unsigned(self, person, text):
        return self.post(self.event(self.change([person], [self.message(person, text)])), secret="a guess")

    def sent_to(self, person):
        return [post["text"]["body"] for to, post in self._delivered if to == person and "text" in post]

    def templates_to(self, person):
        return [post["template"] for to, post in self._delivered if to == person and "template" in post]

    def refuse(self, person):
        self._refused.add(person)

    def close_window(self, person):
        self._closed.add(person)

    def message(self, person, text="", **fields):
        number = {"from": person.wa_id} if person.wa_id else {}
        content = fields if "type" in fields else {"type": "text", "text": {"body": text}, **fields}
        stamp = {"id": f"wamid.{next(self._serial)}", "timestamp": str(int(time.time()))}
        return {**number, "from_user_id": person.user_id, **stamp, **content}

    def change(self, people, messages=(), *, phone_id=None, **more):
        metadata = {"display_phone_number": "15550783881", "phone_number_id": phone_id or self.phone_id}
        value = {"messaging_product": "whatsapp", "metadata": metadata, "contacts": [p.card for p in people]}
        return {"field": "messages", "value": value | ({"messages": messages} if messages else {}) | more}

    def event(self, *changes):
        return {
            "object": "whatsapp_business_account",
            "entry": [{"id": "102290129340398", "changes": changes}],
        }

    def post(self, event, secret=None):
        body = event if isinstance(event, bytes) else json.dumps(event).encode()
        signature = hmac.new((secret or self.app_secret).encode(), body, "sha256").hexdigest()
        return self.request("POST", "/", body, {"X-Hub-Signature-256": f"sha256={signature}"})[0]

    def request(self, method, path, body=None, headers=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def answer(self, address, authorization, body):
        url = urlsplit(address)
        proof = hmac.new(self.app_secret.encode(), self.token.encode(), "sha256").hexdigest()
        if authorization != f"Bearer {self.token}":
            return _error(190, f"Malformed access token {authorization}")
        if parse_qs(url.query).get("appsecret_proof", [proof]) != [proof]:
            return _error(100, "Invalid appsecret_proof provided in the API argument")
        match url.path.split("/")[2:]:
            case [self.phone_id]:
                return {
                    "id": self.phone_id,
                    "display_phone_number": "+1 555-078-3881",
                    "verified_name": "Acme",
                }
            case [self.phone_id, "messages"]:
                return self._take(json.loads(body))
        return _error(100, "Unsupported request.", error_subcode=33)

    def _take(self, post):
        self.posts.append(post)
        if "text" in post and post["text"].get("preview_url") is not False:
            self._faults.append("A post did not turn previews off.")
        to, recipient = post.get("to"), post.get("recipient")
        person = next((p for p in self._people if p.wa_id == to or p.user_id == recipient), None)
        if not person or (
            "text" in post and not 0 < len(post["text"]["body"].encode("utf-16-le")) <= 2 * 4096
        ):
            return _error(131009)
        failure = self.failures.pop(0) if self.failures else None
        if person in self._refused or isinstance(failure, int):
            return _error(failure or UNDELIVERABLE, f"Could not send {post}")
        message_id = f"wamid.{next(self._serial)}"
        if person in self._closed and "text" in post:
            self._bounce(self.bounce_of(person, post, RE_ENGAGEMENT, message_id))
        else:
            self._delivered.append((person, post))
        contact = {"input": to or recipient, "wa_id" if to else "user_id": to or recipient}
        reply = {"messaging_product": "whatsapp", "contacts": [contact], "messages": [{"id": message_id}]}
        return None if failure == LOSE_REPLY else reply

    def bounce_of(self, person, post, code, message_id="wamid.0"):
        status = {
            "id": message_id,
            "status": "failed",
            "timestamp": str(int(time.time())),
            "recipient_id": person.wa_id,
            "recipient_user_id": person.user_id,
            "biz_opaque_callback_data": post.get("biz_opaque_callback_data"),
            "errors": [{"code": code, "title": "Failed", "message": "Failed"}],
        }
        return self.event(self.change([person], statuses=[status]))

    def _bounce(self, event):
        if self.late_bounces is None:
            self.redeliver(event)
        else:
            self.late_bounces.append(event)
