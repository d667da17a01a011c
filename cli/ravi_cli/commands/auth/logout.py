"""`ravi logout`."""

import click

from ravi_cli import settings
from ravi_cli.console.client import LoggedInConsole, require_same_console
from ravi_cli.console.store import LoginStore
from ravi_cli.errors import CliError, Json, usage_error
from ravi_cli.terminal.command import Command, console_option
from ravi_cli.terminal.output import one_line, say, show, show_result


def operator_store() -> LoginStore:
    """Return the login store, or raise inside an agent's turn, which may not log in or out."""
    if settings.turn_token():
        raise usage_error("An agent's turn cannot log in or out.", "Run this in your own terminal.")
    return LoginStore()


@click.command(cls=Command, example="ravi logout")
@console_option
def logout(url: str | None) -> None:
    """End the active login, here and at the Console.

    If other people are logged in on this machine, the first of them becomes active.
    """
    store = operator_store()
    # A failed refresh activates nobody, and the logins that it leaves must still be removable.
    user_id = store.active_user_id() or next(iter(store.user_ids()), None)
    if user_id is None:
        nobody = {"success": True, "loggedOut": False, "consoleUrl": None}
        show_result(nobody, lambda _: show("You were not logged in."))
        return

    outcome = _revoke(store, user_id, url)
    with store.locked():
        store.remove(outcome.pop("userId", user_id))
        successor = next(iter(store.user_ids()), None)
        if successor and store.active_user_id() is None:
            store.activate(successor)
    show_result({"success": True, "loggedOut": True, **outcome}, _show_logout)
    if successor:
        say("Another login on this machine is now active. `ravi whoami` shows whose.")


def _revoke(store: LoginStore, user_id: str, expected_url: str | None) -> Json:
    """Ask the Console to end a login, and return the outcome.

    A failure is part of the outcome, because a damaged login or an unreachable Console must not keep anyone
    logged in.
    """
    try:
        if (login := store.load(user_id)) is None:
            return {"consoleUrl": None, "revoked": False}
        console = LoggedInConsole(store, login)
    except CliError as error:
        return {"consoleUrl": None, "revoked": False, "revokeError": error.as_json()}
    require_same_console(console.url, expected_url)
    outcome: Json = {"consoleUrl": console.url, "revoked": True}
    try:
        console.refresh_if_expired()
        console.call("POST", "/api/cli/auth/logout", body=console.refresh_proof())
    except CliError as error:
        outcome |= {"revoked": False, "revokeError": error.as_json()}
    # After a hand-over, the refresh has stored it under the new operator.
    return outcome | {"userId": console.user["id"]}


def _show_logout(outcome: Json) -> None:
    show(f"Logged out of {outcome['consoleUrl'] or 'the Console'}.")
    if error := outcome.get("revokeError"):
        say(
            f"The login is gone from this machine. Console revoke did not complete: {one_line(error['message'])}"
        )
