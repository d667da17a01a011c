"""A lean keep-alive HTTP client, so that the client is not what is timed."""

import http.client
import json
import select
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urlsplit

Json = dict[str, Any]
PATIENCE = 120


class BenchmarkError(Exception):
    """Something did not start, or gave a wrong answer."""


def expect(condition: object, what: str, got: object = "") -> None:
    if not condition:
        raise BenchmarkError(f"Expected {what}. {str(got)[:400]}".strip())


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self, status: int = 200) -> Json:
        expect(self.status == status, f"status {status}, not {self.status}", self.body[:400])
        data: Json = json.loads(self.body)
        return data

    @property
    def location(self) -> str:
        expect("Location" in self.headers, f"a redirect, not status {self.status}", self.body[:400])
        return self.headers["Location"]


class Client:
    """One connection, for one thread. It never repeats a request."""

    def __init__(self, url: str, headers: Mapping[str, str] | None = None) -> None:
        self.url, self.headers = url, dict(headers or {})
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE)

    def request(
        self, method: str, target: str, body: str | None = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        idle = self._connection.sock
        if idle:
            (watch := select.poll()).register(idle, select.POLLIN)
            if watch.poll(0):  # The server has closed it.
                self._connection.close()
        data = None if body is None else body.encode()
        self._connection.request(
            method, target.removeprefix(self.url), data, {**self.headers, **(headers or {})}
        )
        reply = self._connection.getresponse()
        return Reply(reply.status, reply.headers, reply.read())

    def get(self, target: str) -> Reply:
        return self.request("GET", target)

    def post(self, target: str, data: Json, headers: Mapping[str, str] | None = None) -> Reply:
        return self.request(
            "POST", target, json.dumps(data), {"Content-Type": "application/json", **(headers or {})}
        )

    def post_form(self, target: str, form: Json) -> Reply:
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        return self.request("POST", target, urlencode(form, doseq=True), kind)
