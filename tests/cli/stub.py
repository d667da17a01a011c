"""A scripted Console on loopback: each path gives its answers in order, then repeats the last."""

import base64
import json
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

HANG_UP = object()
SEND = ("gmail", "send", "--to", "ana@example.com", "--subject", "Hi", "--body", "Lunch?")


def result(**fields):
    return 200, {"result": fields, "capability": "tool", "refreshed": False}


def refusal(status, code, exit_code=1, retryable=False, **details):
    error = {"code": code, "message": "It failed.", "suggestedAction": "Try this.", "details": details}
    return status, {"error": {**error, "exitCode": exit_code, "retryable": retryable}}


def grant(user_id="u_1", token="1", expires="2999-01-01T00:00:00Z"):
    return {
        "accessToken": f"access-{token}",
        "refreshToken": f"refresh-{token}",
        "accessTokenExpiresAt": expires,
        "user": {"id": user_id, "email": f"{user_id}@example.com"},
        "organization": {"id": "o_1", "name": "Corp"},
        "localInstallation": {"id": "i_1"},
    }


@dataclass
class Request:
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def context(self):
        return json.loads(base64.urlsafe_b64decode(self.headers["X-Ravi-Exec-Context"] + "=="))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(path, dict(parse_qsl(query)), self.headers, body)
        self.server.requests.append(request)
        answers = self.server.answers.get(path, [(404, b"<h1>Not found</h1>")])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        answer = answer(request) if callable(answer) else answer
        if answer is HANG_UP:
            return
        status, content, *headers = answer
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in [("Content-Length", len(content)), *headers]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *args):
        pass


class StubConsole(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.answers = {}
        threading.Thread(target=self.serve_forever, args=(0.002,), daemon=True).start()

    def on(self, path, *answers):
        self.answers[path] = list(answers)

    def tool(self, name, *answers):
        self.on(f"/api/tools/{name}", *answers)

    def calls(self, suffix):
        return [request for request in self.requests if request.path.endswith(suffix)]

    def stop(self):
        self.shutdown()
        self.server_close()
