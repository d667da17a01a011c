"""An OpenID Connect provider on loopback. It signs in whoever `claims` names, and also answers at Google's paths."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

CLIENT_ID, SECRET = "console", "client-secret"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *details):
        pass

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        provider, parts = self.server, urlsplit(self.path)
        if parts.path.endswith("/.well-known/openid-configuration"):
            paths = {"authorization": "o/oauth2/v2/auth", "token": "oauth2/token", "userinfo": "userinfo"}
            endpoints = {f"{name}_endpoint": f"{provider.url}/{path}" for name, path in paths.items()}
            self.answer({"issuer": provider.issuer, **endpoints})
        elif parts.path == "/userinfo":
            self.answer(provider.claims | provider.user_info)
        else:
            asked, code = dict(parse_qsl(parts.query)), secrets.token_hex(8)
            provider.codes[code] = asked
            outcome = {"error": provider.error} if provider.error else {"code": code}
            self.answer(
                {}, 302, Location=f"{asked['redirect_uri']}?{urlencode(outcome | {'state': asked['state']})}"
            )

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = provider.codes.pop(form["code"])
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        if proof.rstrip(b"=").decode() != asked["code_challenge"] or form["client_secret"] != SECRET:
            return self.answer({"error": "invalid_grant"}, 400)
        claims = {"iss": provider.issuer, "aud": CLIENT_ID, "exp": int(time.time()) + 60} | provider.claims
        tokens = {name: secrets.token_hex(16) for name in ("access_token", "refresh_token")}
        tokens["id_token"] = jwt.encode(claims, "k" * 32)
        provider.issued += tokens.values()
        return self.answer(tokens)


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.codes, self.issued, self.claims, self.user_info, self.error = {}, [], {}, {}, None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def visit(self, browser, email, *, slug="oidc", form=None, **claims):
        """Press the provider's button, and return the page that the browser ends on."""
        self.claims = {
            "sub": f"id-of-{email}",
            "email": email,
            "email_verified": True,
            "name": "Noor",
        } | claims
        page = browser.submit(f"/accounts/{slug}/login/", form)
        return (
            browser.get(page.headers["Refresh"].partition("url=")[2]) if "Refresh" in page.headers else page
        )
