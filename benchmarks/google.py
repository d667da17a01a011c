"""The practice Google in its own process, and its controls."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from email.message import EmailMessage
from functools import cached_property
from urllib.parse import parse_qs, urlencode, urlsplit

from benchmarks.processes import started
from benchmarks.web import Client, Json
from connectors.google.scopes import READ_MAIL
from demo.google import PracticeGoogle
from demo.google.protocol import to_base64url
from demo.sample import SAMPLE_EMAIL

_DEFAULTS = PracticeGoogle()
CLIENT_ID, CLIENT_SECRET = _DEFAULTS.client_id, _DEFAULTS.client_secret


class Google:
    def __init__(self, url: str, pid: int) -> None:
        self.url, self.pid, self._client = url, pid, Client(url)

    def set_latency(self, seconds: float) -> None:
        self._client.post("/practice/settings", {"latency": seconds}).json()

    def usage(self) -> tuple[int, int]:
        """Round trips and Gmail quota units so far."""
        stats = self._client.get("/practice/stats").json()
        return stats["round_trips"], stats["units"]

    def add(self, mail: EmailMessage, labels: Sequence[str], thread_id: str = "") -> Json:
        message = {"raw": to_base64url(mail.as_bytes()), "labels": labels, "thread_id": thread_id}
        return self._client.post("/practice/messages", message).json()

    def consent(self, page: str) -> str:
        """Allows everything that is asked for, and returns where the browser goes next."""
        scopes = parse_qs(urlsplit(page).query)["scope"][0].split()
        form = {"email": SAMPLE_EMAIL, "scope": scopes, "decision": "allow"}
        return self._client.post_form(page, form).location

    def tokens(self, scopes: Sequence[str]) -> Json:
        """Return tokens straight from Google, as a program without a Console would have."""
        ours = {"client_id": CLIENT_ID, "redirect_uri": self.url}
        asked = {
            "response_type": "code",
            "scope": " ".join(scopes),
            "access_type": "offline",
            "prompt": "consent",
        }
        code = parse_qs(urlsplit(self.consent(f"/o/oauth2/v2/auth?{urlencode(ours | asked)}")).query)["code"]
        form = {**ours, "client_secret": CLIENT_SECRET, "grant_type": "authorization_code", "code": code}
        return self._client.post_form("/oauth2/token", form).json()

    @cached_property
    def _read_token(self) -> str:
        return str(self.tokens([READ_MAIL])["access_token"])

    def direct_client(self) -> Client:
        return Client(self.url, {"Authorization": f"Bearer {self._read_token}"})


@contextmanager
def practice_google(messages: int) -> Iterator[Google]:
    command = [sys.executable, "-m", "demo.google", "--messages", str(messages)]
    with started(command, os.environ, ready="http://") as running:
        yield Google(re.findall(r"http://\S+", running.printed)[0], running.process.pid)
