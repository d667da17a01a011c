"""`ravi whoami`, and how a login is described to people and in JSON."""

import click

from ravi_cli.console.client import LoggedInConsole, open_console
from ravi_cli.console.replies import required
from ravi_cli.errors import CliError, Json
from ravi_cli.terminal.command import Command, console_option
from ravi_cli.terminal.layout import show_fields
from ravi_cli.terminal.output import one_line, show_result


def login_summary(url: str, facts: Json) -> Json:
    """Return the parts of a login that may be shown, which never include its tokens.

    --json calls this `session`.
    """
    installation = facts.get("localInstallation") or facts.get("installation")
    return {
        "consoleUrl": url,
        "user": facts.get("user"),
        "organization": facts.get("organization"),
        "installation": installation or {"id": facts.get("installationId")},
        "scopes": facts.get("scopes", []),
        "accessTokenExpiresAt": facts.get("accessTokenExpiresAt"),
        "refreshTokenExpiresAt": facts.get("refreshTokenExpiresAt"),
    }


def describe_login(session: Json) -> str:
    """Return "to URL as USER (ORGANIZATION)" for a `login_summary`."""
    organization = _name_of(session["organization"])
    within = f" ({organization})" if organization else ""
    return f"to {session['consoleUrl']} as {_name_of(session['user'])}{within}"


def _name_of(party: Json | None) -> str:
    """Return the best name of a user, an organization or a machine: its email, name, slug or id."""
    return one_line(next(filter(None, map((party or {}).get, ("email", "name", "slug", "id"))), None))


@click.command(cls=Command, example="ravi whoami --json")
@console_option
def whoami(url: str | None) -> None:
    """Show who is logged in, as the Console sees it."""
    console = open_console(url)
    me = console.call("GET", "/api/cli/me")
    user_id = required(me, "user", dict).get("id")
    if isinstance(console, LoggedInConsole):
        if user_id != console.user["id"]:
            raise CliError("CREDENTIALS_INVALID", "The stored login is someone else's.", "Run `ravi login`.")
        me = console.login | me
    session = login_summary(console.url, me)
    fields = {
        "User": _name_of(session["user"]),
        "Organization": _name_of(session["organization"]),
        "Machine": _name_of(session["installation"]),
        "Installation": session["installation"].get("id"),
        "Scopes": " ".join(map(str, session["scopes"] or [])),
        "Console": console.url,
    }
    if me.get("ownAccounts") is False:
        session["ownAccounts"] = False
        fields["Accounts"] = "Not the operator's own, because an admin named the operator"
    show_result({"success": True, "authenticated": True, "session": session}, lambda _: show_fields(fields))
