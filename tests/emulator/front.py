"""A loopback proxy that adds to emulate what Gmail has and it lacks. All else passes through unchanged.

- Batches, split and joined by the practice Google's code.
- `fields`, applied by the practice Google's code.
- OR, minus (as in `-is:chat`), brackets and `operator:"a phrase"` in searches, and so their paging.
- `metadataHeaders` in any case. emulate compares the names exactly.
- `id` in /oauth2/v2/userinfo. emulate answers there with the `sub` of version 3.
- A 401 for an unknown or expired token. emulate takes any token for its first user.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

from demo.google import batch
from demo.google.fields import masked_reply
from demo.google.protocol import ApiError, Reply, Request, json_reply
from tests.emulator import searching
from tests.people import Http

MESSAGES = "/gmail/v1/users/me/messages"


class Front:
    def __init__(self, emulator_url):
        self.emulator_url = emulator_url
        self.live_tokens = set()
        # The grant_type of each token that emulate issued.
        self.grants = []

    def answer(self, request):
        if request.path.startswith("/batch"):
            return batch.join((name, self.answer(part)) for name, part in batch.split(request))
        needs_token = request.path.startswith(("/gmail/", "/calendar/", "/oauth2/v2/"))
        if needs_token and request.bearer not in self.live_tokens:
            return ApiError(401, "authError", "Invalid Credentials").reply()
        if (request.method, request.path) == ("GET", MESSAGES):
            reply = self._search(request)
        else:
            reply = self._forward(request, {k: v for k, v in request.query.items() if k != "metadataHeaders"})
        if reply.status != 200 or "json" not in reply.content_type:
            return reply
        return masked_reply(self._completed(request, json.loads(reply.body)), request.get("fields"))

    def _forward(self, request, query):
        headers = {k: v for k, v in request.headers.items() if k in {"authorization", "content-type"}}
        with Http(self.emulator_url) as http:
            reply = http.request(
                request.method,
                f"{request.path}?{urlencode(query, doseq=True)}",
                data=request.body,
                headers=headers,
                allow_redirects=False,
            )
        location = {"Location": reply.headers["Location"]} if reply.is_redirect else {}
        return Reply(reply.status_code, reply.content, reply.headers.get("Content-Type", ""), location)

    def _search(self, request):
        def find(term):
            reply = self._forward(request, {**request.query, "q": term, "maxResults": 500, "pageToken": ""})
            return [message["id"] for message in json.loads(reply.body)["messages"]]

        ids = searching.matching(request.get("q"), find)
        start = int(request.get("pageToken", "0"))
        end = start + request.page_size(100, 500)
        more = {"nextPageToken": str(end)} if end < len(ids) else {}
        return json_reply({"messages": [{"id": message_id} for message_id in ids[start:end]], **more})

    def _completed(self, request, data):
        if request.path == "/oauth2/token":
            self.live_tokens.add(data["access_token"])
            self.grants += request.form["grant_type"]
        if request.path == "/oauth2/v2/userinfo":
            data["id"] = data.pop("sub")
        if wanted := {name.lower() for name in request.query.get("metadataHeaders", ())}:
            payload = data["payload"]
            payload["headers"] = [header for header in payload["headers"] if header["name"].lower() in wanted]
        return data


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        reply = self.server.front.answer(Request(self.command, path, query, headers, body))
        self.send_response(reply.status)
        framing = {
            "Content-Type": reply.content_type,
            "Content-Length": len(reply.body),
            "Connection": "close",
        }
        for name, value in (reply.headers | framing).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(front):
    """Gives the front's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.front = front
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield "http://{}:{}".format(*server.server_address)
        finally:
            server.shutdown()
