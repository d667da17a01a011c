"""`ravi login`: the person approves this machine in a browser, or the machine presents an admin's install code."""

import os
import platform
import sys
import uuid
from collections.abc import Callable
from functools import partial
from itertools import repeat
from urllib.parse import urlencode

import click

from ravi_cli import __version__, settings
from ravi_cli.commands.auth.logout import operator_store
from ravi_cli.commands.auth.whoami import describe_login, login_summary
from ravi_cli.console import transport
from ravi_cli.console.client import Console, LoggedInConsole
from ravi_cli.console.polling import poll
from ravi_cli.console.projects import project_name, visible_projects
from ravi_cli.console.replies import CHECK_ADDRESS, required
from ravi_cli.console.scope.defaults import GLOBAL, SavedDefaults
from ravi_cli.console.scope.resolution import no_longer_visible
from ravi_cli.console.store import LoginStore, login_from_grant
from ravi_cli.errors import CliError, Json, usage_error, without_none
from ravi_cli.terminal.browser import open_link
from ravi_cli.terminal.command import Command
from ravi_cli.terminal.output import one_line, say, show, show_result

_DEFAULT_INTERVAL = 5
# Platforms are named as Node names them, like the upstream client's.
_ARCHITECTURES = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}
_SECONDS = click.FloatRange(0, 86400, min_open=True)


@click.command(cls=Command, example="ravi login --console https://console.example.com")
@click.option("--console", "url", metavar="URL", help="Default: RAVI_CONSOLE_URL, else the one in use.")
@click.option(
    "--install-code",
    metavar="CODE",
    help="An admin's code, in place of a browser. With -, read from stdin. Default: RAVI_INSTALL_CODE.",
)
@click.option("--no-open", is_flag=True, help="Print the link without opening a browser.")
@click.option("--no-poll", is_flag=True, help="Check once instead of waiting.")
@click.option("--timeout-seconds", type=_SECONDS, default=300, metavar="N", help="Default: 300.")
@click.option("--interval-seconds", type=_SECONDS, metavar="N", help="Default: what the Console asks for.")
def login(
    url: str | None,
    install_code: str | None,
    no_open: bool,
    no_poll: bool,
    timeout_seconds: float,
    interval_seconds: float | None,
) -> None:
    """Log this machine in to a Console.

    The machine is named after its host, unless RAVI_CLI_INSTALLATION_NAME is set.
    """
    store = operator_store()
    url = _choose_console(url, store)
    with store.locked():  # Before anyone is asked to approve, in case the folder cannot be written.
        machine_key = store.machine_key()
    machine = _describe_machine()
    installation_id = store.installation_id_for(url) or str(uuid.uuid4())
    exchange = {
        "installationId": installation_id,
        "installation": {**machine, "raviVersion": _version(), "machineFingerprint": machine_key},
    }
    seconds, auth = 0 if no_poll else timeout_seconds, None
    grant: Json | None
    if code := _install_code(install_code):
        grant = transport.request("POST", url, "/api/cli/auth/install", body=exchange | {"installCode": code})
    else:
        device = _request_device_code(url, machine)
        auth = _browser_instructions(device)
        link = auth["authorizationUrl"]
        say(f"Open {one_line(link)}\nand check that the page shows the code {one_line(auth['userCode'])}.")
        if not no_open:
            open_link(link)
        exchange["deviceCode"] = required(device, "device_code")
        grant = _retry_while_pending(
            partial(transport.request, "POST", url, "/api/cli/auth/exchange", body=exchange),
            "AUTH_PENDING",
            seconds=seconds,
            interval=interval_seconds or auth["interval"],
        )
    if grant is None:
        raise CliError("AUTH_PENDING", "The login was not approved in time.", "Run `ravi login` again.")

    record = login_from_grant(grant, {"consoleUrl": url, "installationId": installation_id})
    with store.locked():
        store.save(record)
        store.activate(record["user"]["id"])
    if reason := grant.get("awaitsAdmin"):
        record = _await_admin(store, record, reason, seconds, interval_seconds or _DEFAULT_INTERVAL)
    _adopt_sole_project(record)
    session = login_summary(url, record)
    show_result(
        {"success": True, "session": session, "auth": auth},
        lambda _: show(f"Logged in {describe_login(session)}."),
    )
    if grant.get("ownAccounts") is False:
        say("An install code gives this machine none of its operator's own accounts.")


def _install_code(given: str | None) -> str:
    """Return the install code from --install-code (`given`), stdin or the environment.

    It is empty if there is none.
    """
    if given is None:
        return os.environ.get("RAVI_INSTALL_CODE", "").strip()
    if given == "-" and sys.stdin.isatty():
        given = click.prompt("Install code", hide_input=True, err=True)
    elif given == "-":
        given = sys.stdin.buffer.readline(512).decode(errors="replace")
    if not (code := (given or "").strip()):
        raise usage_error("The install code is empty.", "An admin makes one under Machines in the Console.")
    return code


def _await_admin(store: LoginStore, record: Json, reason: str, seconds: float, interval: float) -> Json:
    """Wait until an admin approves this machine, and return its login. Raise if none does within `seconds`."""
    console = LoggedInConsole(store, record)
    page = f"{console.url}/machines/{record['installationId']}"
    say(f"{one_line(reason)}\nAsk an admin to approve this machine at {one_line(page)}")
    me = partial(console.call, "GET", "/api/cli/me")
    if _retry_while_pending(me, "INSTALLATION_PENDING", seconds=seconds, interval=interval) is None:
        hint = "The login is saved, and works as soon as they have. Check with `ravi whoami`."
        raise CliError(
            "INSTALLATION_PENDING", "No admin has approved this machine yet.", hint, retryable=True
        )
    return console.login


def _choose_console(url: str | None, store: LoginStore) -> str:
    """Return the Console to log in to: --console, else RAVI_CONSOLE_URL, else that of the active login."""
    if url is None:
        url = os.environ.get("RAVI_CONSOLE_URL") or None
    if url is None:
        hint = "Run `ravi login --console https://your-console`, or set RAVI_CONSOLE_URL."
        try:
            active = store.active()
        except CliError as error:
            error.hint = hint
            raise
        if active is None:
            raise usage_error("Which Console do you want to log in to?", hint)
        url = active["consoleUrl"]
    return settings.console_url(url)


def _describe_machine() -> Json:
    hostname = platform.node() or "unknown"
    architecture = platform.machine().lower()
    return {
        "name": os.environ.get("RAVI_CLI_INSTALLATION_NAME", "").strip() or hostname,
        "hostname": hostname,
        "platform": f"{sys.platform}-{_ARCHITECTURES.get(architecture, architecture)}",
    }


def _version() -> str:
    return os.environ.get("RAVI_VERSION") or __version__


def _request_device_code(url: str, machine: Json) -> Json:
    """Start the OAuth device flow, and return the Console's answer with the device code and the user code."""
    flow = {"x-ravi-cli-auth-flow": "console_device"}
    config = transport.request("GET", url, "/api/cli/auth/config", headers=flow)
    if config.get("configured") is False:
        raise CliError("SERVER_UNAVAILABLE", f"The Console at {url} is not set up for logins yet.")
    endpoint = required(required(config, "endpoints", dict), "deviceAuthorization")
    if not endpoint.startswith(("http://", "https://")):
        raise CliError("SERVER_UNAVAILABLE", f"{url} names no address for logins.", CHECK_ADDRESS)
    scope = " ".join(config.get("scopes") or ()) or None
    form = without_none(client_id=required(config, "clientId"), scope=scope, **machine)
    return transport.request("POST", settings.secure_url(endpoint), form=form)


def _browser_instructions(device: Json) -> Json:
    """Return the link and the code to show to the person, and how often to poll."""
    code, page = required(device, "user_code"), required(device, "verification_uri")
    link = f"{page}{'&' if '?' in page else '?'}{urlencode({'user_code': code})}"
    interval = device.get("interval")
    return {
        "authorizationUrl": str(device.get("verification_uri_complete") or link),
        "verificationUri": page,
        "userCode": code,
        "expiresIn": device.get("expires_in"),
        "interval": interval if isinstance(interval, int | float) and interval > 0 else _DEFAULT_INTERVAL,
    }


def _retry_while_pending(
    ask: Callable[[], Json], pending: str, *, seconds: float, interval: float
) -> Json | None:
    """Repeat `ask` while it fails with the error code `pending`, and return its answer.

    Return None after `seconds`.
    """

    def check() -> Json | None:
        try:
            return ask()
        except CliError as error:
            if error.code == pending:
                return None
            raise

    return poll(check, seconds=seconds, pauses=repeat(interval)) if seconds else check()


def _adopt_sole_project(login: Json) -> None:
    """If the person has exactly one project, save it as the global default.

    This never replaces a saved default, and never fails the login.
    """
    try:
        # A fixed bearer, because a refused refresh would remove the login that was just made.
        projects = visible_projects(Console(login["consoleUrl"], login["accessToken"]))
        if len(projects) != 1:
            return
        defaults = SavedDefaults(login["consoleUrl"], required(required(login, "organization", dict), "id"))
        kept = defaults.save(GLOBAL, projects[0], replace=False)
    except CliError as error:
        say(one_line(f"No default project was chosen. {error.message}"))
        return
    if kept is None:
        say(one_line(f"Your only project, {project_name(projects[0])}, is now the global default."))
    elif kept["id"] != projects[0]["id"]:
        problem = no_longer_visible(GLOBAL, kept)
        say(one_line(f"{problem.message} {problem.hint}"))
