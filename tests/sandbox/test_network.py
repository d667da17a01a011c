"""What a sandboxed program reaches. Every server is the test's own, and no name is really looked up."""

import socket
import ssl

import pytest

from ravi_cli.runtime.sandbox import http_relay, outbound, proxy
from ravi_cli.runtime.sandbox.program import ConsoleAccess
from tests.sandbox.marks import needs_sandbox
from tests.sandbox.servers import certificate_for_localhost

pytestmark = needs_sandbox

AS_TURN = 'curl -s --path-as-is -H "Authorization: Bearer $RAVI_TURN_TOKEN"'
STATUS = "-o /dev/null -w '%{http_code} '"


@pytest.fixture(autouse=True)
def looked_up(monkeypatch):
    names, real = [], socket.getaddrinfo

    def on_loopback(name, *args, **options):
        names.append(name)
        if name == "unknown.test":
            raise socket.gaierror
        return real("127.0.0.1", *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", on_loopback)
    return names


@pytest.fixture
def access(site):
    return ConsoleAccess(site.url, "turn-token")


@pytest.mark.parametrize("how", ["", "--proxytunnel", "--noproxy '*'"])
def test_only_a_listed_host_and_port_is_reached(sandboxed, site, new_site, how):
    other = new_site()
    said = sandboxed(f"curl -s {how} -d sent {site.url}/a; curl -sf {how} {other.url}", hosts=[site.host])
    assert said.stdout == "hello" and [(each.path, each.body) for each in site.seen] == [("/a", b"sent")]
    assert not other.seen
    assert said.refused_hosts == (() if "noproxy" in how else (other.host,))


def test_a_refusal_says_why_and_looks_nothing_up(sandboxed, looked_up):
    said = sandboxed("curl -s http://Data.Example.test/; curl -s https://data.example.test/")
    assert "data.example.test is not among this agent's hosts" in said.stdout
    assert said.refused_hosts == ("data.example.test",) and not looked_up


def test_the_only_network_is_loopback(sandboxed):
    assert sandboxed("grep -o '[a-z0-9]*:' /proc/net/dev").stdout.split()[0] == "lo:"
    assert sandboxed("grep -vc Iface /proc/net/route").stdout == "0\n"


def test_a_name_with_a_private_address_needs_that_address_listed(sandboxed, site):
    command, name = (
        f"curl -s -H 'Host: other.test' http://api.model.test:{site.port}/",
        f"*.model.test:{site.port}",
    )
    assert "private address" in sandboxed(command, hosts=[name]).stdout and not site.seen
    for also in (site.host, f"localhost:{site.port}"):
        assert sandboxed(command, hosts=[name, also]).stdout == "hello"
    assert site.seen[0].headers["Host"] == f"api.model.test:{site.port}"


def test_a_listed_host_that_is_down_is_not_called_refused(sandboxed):
    said = sandboxed("curl -s http://unknown.test/", hosts=["unknown.test"])
    assert "cannot reach unknown.test" in said.stdout and not said.refused_hosts


def test_tunnels_go_through_the_daemons_own_proxy(sandboxed, site, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:pw@{site.host}")
    assert sandboxed("curl -sp http://unknown.test/", hosts=["unknown.test"]).stdout == "hello"
    assert site.seen[0].path == "unknown.test:80"
    assert site.seen[0].headers["Proxy-Authorization"] == "Basic bWU6cHc="


@pytest.mark.parametrize("how", ["", "--proxytunnel", "--noproxy '*'"])
def test_the_console_gets_the_turns_requests_without_cookies(sandboxed, site, how):
    command = f"{AS_TURN} {how} -i -b a=1 -H 'Idempotency-Key: k' -d sent $RAVI_CONSOLE_URL/api/tools?a=%2F"
    said = sandboxed(command, console=ConsoleAccess(f"{site.url}/prefix", "turn-token"))
    assert said.stdout.endswith("hello") and "cookie" not in said.stdout.lower()
    [seen] = site.seen
    assert (seen.path, seen.body, seen.headers["Host"]) == ("/prefix/api/tools?a=%2F", b"sent", site.host)
    assert seen.headers["Idempotency-Key"] == "k" and "Cookie" not in seen.headers


def test_the_console_is_reached_only_with_the_turns_token(sandboxed, site, access):
    other = "-H 'Authorization: Bearer other'"
    callers = [
        "curl -s",
        f"curl -s {other}",
        f"{AS_TURN} {other}",
        f"{AS_TURN} -Gd access_token=other",
        AS_TURN,
    ]
    said = sandboxed("; ".join(f"{each} {STATUS} $RAVI_CONSOLE_URL/mcp" for each in callers), console=access)
    assert said.stdout == "403 403 403 403 200 " and len(site.seen) == 1


def test_only_the_consoles_api_is_reached(sandboxed, site, access):
    allowed = ["/api/cli/me", "/cli/connect/show/mia%40acme.example", "/mcp"]
    refused = [
        *(
            "/",
            "/accounts/signup/",
            "/mcpx",
            "/cli/authorize",
            "/cli/authorize?code=1",
            "/api/cli/auth/device",
        ),
        *(
            "/api/../accounts/",
            "/api/%2e%2e/accounts/",
            "/api/%252e%252e/a",
            "/api/..%2Faccounts",
            "/api/..;/a",
        ),
        *(
            "/api/cli/%61uth/device",
            "/api//cli/auth/device",
            "/api/./cli/auth/device",
            "/api/..%5Ca",
            "/cli/Authorize",
        ),
    ]
    calls = [f'{AS_TURN} {STATUS} "$RAVI_CONSOLE_URL{path}"' for path in allowed + refused]
    said = sandboxed("; ".join(calls), console=access)
    assert said.stdout == "200 " * len(allowed) + "403 " * len(refused)
    assert [each.path for each in site.seen] == allowed


def test_listing_the_console_as_a_host_does_not_open_it(sandboxed, site, access):
    alias = f"localhost:{site.port}"
    command = (
        f"curl -s {site.url}; curl -sp {site.url}; curl -s --noproxy '*' {site.url}; curl -s http://{alias}"
    )
    said = sandboxed(command, hosts=[site.host, alias], console=access)
    assert said.stdout.count("is the Console") == 2 and not site.seen


def test_an_https_console_must_have_a_trusted_certificate(sandboxed, new_site, tmp_path, monkeypatch):
    certificate = certificate_for_localhost(tmp_path / "localhost.pem")
    access = ConsoleAccess(new_site(certificate=certificate).url, "turn-token")
    assert "certificate verify failed" in sandboxed(f"{AS_TURN} $RAVI_CONSOLE_URL/mcp", console=access).stdout
    monkeypatch.setattr(outbound, "tls", lambda: ssl.create_default_context(cafile=certificate))
    assert sandboxed(f"{AS_TURN} $RAVI_CONSOLE_URL/mcp", console=access).stdout == "hello"


def test_large_requests_are_refused(sandboxed, site, access, monkeypatch):
    monkeypatch.setattr(http_relay, "MAX_BODY_BYTES", 2_000_000)
    call = f"{AS_TURN} {STATUS} $RAVI_CONSOLE_URL/mcp"
    bodies = [f"head -c {size} /dev/zero | {call} --data-binary @-" for size in (2_000_000, 2_000_001)]
    said = sandboxed("; ".join([*bodies, f"{call} -H 'X-Big: {'x' * 100_000}'"]), console=access)
    assert said.stdout == "200 413 431 " and [len(each.body) for each in site.seen] == [2_000_000]


def test_connections_beyond_the_cap_wait_their_turn(sandboxed, monkeypatch):
    monkeypatch.setattr(proxy, "MAX_CONNECTIONS", 1)
    script = b"""
import os, select, socket
first, second = [socket.create_connection(("127.0.0.1", os.environ["HTTP_PROXY"].split(":")[2])) for _ in "12"]
second.send(b"nonsense\\r\\n\\r\\n")
print(select.select([second], [], [], 0.2)[0])
first.close()
print(second.recv(12).decode())
"""
    assert sandboxed("python3", stdin=script).stdout == "[]\nHTTP/1.1 400\n"
