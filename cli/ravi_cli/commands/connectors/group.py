"""The `ravi connectors` group, and the commands that connect, list, restrict and revoke accounts."""

import click

from ravi_cli import times
from ravi_cli.actions.approvals import approval_options, post_with_approval
from ravi_cli.actions.plans import execute_option, stop_at_plan
from ravi_cli.console.client import Console, open_console
from ravi_cli.console.polling import wait_while_pending
from ravi_cli.console.replies import required
from ravi_cli.console.transport import path_part
from ravi_cli.errors import CliError, Json, usage_error, without_none
from ravi_cli.terminal.browser import open_link
from ravi_cli.terminal.command import Group
from ravi_cli.terminal.layout import show_fields, show_table
from ravi_cli.terminal.lists import (
    fields_option,
    mention_rest,
    page_of,
    paging_options,
    select_fields,
    show_selected_fields,
)
from ravi_cli.terminal.output import one_line, say, show, show_result

_GRACE_SECONDS = 15  # A consent given in the link's last moment still has to come back from Google.
_id_argument = click.argument("connection_id", metavar="ID")


@click.group(
    cls=Group,
    aliases={"add": "connect", "link": "connect"},
    lazy={
        "mode": "ravi_cli.commands.connectors.mode:mode",
        "explain": "ravi_cli.commands.connectors.explain:explain",
    },
    example="ravi connectors connect google",
)
def connectors() -> None:
    """Connect accounts and manage them."""


@connectors.command(example="ravi connectors connect google --read-only")
@click.argument("provider", type=click.Choice(["google"], case_sensitive=False))
@click.option("--read-only", is_flag=True, help="Never let this connection write.")
@click.option("--reconnect", metavar="ID", help="Renew a connection that has expired.")
@click.option("--name", help="What to call the connection.")
@click.option("--no-open", is_flag=True, help="Print the link and return at once.")
def connect(provider: str, read_only: bool, reconnect: str | None, name: str | None, no_open: bool) -> None:
    """Connect an account in the browser (also: add, link)."""
    console = open_console()
    wanted = without_none(
        provider=provider,
        accessMode="read_only" if read_only else None,
        reconnectConnectionId=reconnect,
        displayName=name,
    )
    reply = console.call("POST", "/api/cli/connectors/connect/start", body=wanted)
    started = {key: required(reply, key) for key in ("connectUrl", "pendingGrantId", "expiresAt")}
    link, person = one_line(started["connectUrl"]), console.user.get("email")
    say(f"Open this link, signed in as {one_line(person or 'yourself')}. It works only for you.")
    if no_open:
        show_result({"status": "started", **started, "openAs": person}, lambda _: show(link))
        return
    say(f"{link}\nWaiting for you to finish in the browser. Ctrl-C stops waiting.")
    open_link(link)
    state = _await_connection(console, started)
    connection_id, left_out = state["connectorId"], state.get("message") or None
    outcome = without_none(status="consumed", provider=provider, connectorId=connection_id, message=left_out)
    _show_change(outcome, f"Connected. The connection's id is {one_line(connection_id)}", state)
    if left_out:
        say(one_line(f"{left_out} Run `ravi connectors connect {provider} --reconnect {connection_id}`."))


def _show_change(outcome: Json, done: str, reply: Json) -> None:
    """Print that an account was connected or disconnected.

    If the person has other accounts, add which one agents use now.
    """
    in_use = reply.get("inUse")
    lines = [done, one_line(in_use.get("message"))] if isinstance(in_use, dict) else [done]
    show_result(outcome | without_none(inUse=in_use), lambda _: show("\n".join(lines)))


def _await_connection(console: Console, started: Json) -> Json:
    """Wait while the person connects the account in the browser.

    Return the final state, or raise if nothing was connected.
    """
    seconds = max(times.seconds_until(started["expiresAt"]) or 0, 0) + _GRACE_SECONDS
    path = f"/cli/connect/status/{path_part(started['pendingGrantId'])}"
    state = wait_while_pending(console, path, seconds=seconds)
    again = "Run the command again for a new link."
    if state is None or state.get("status") == "expired":
        raise CliError(
            "CONNECTOR_AUTH_EXPIRED", "The link expired before it was used.", again, retryable=True
        )
    if state.get("status") == "rejected":
        reason = state.get("message") or "Nothing was connected. The page says why."
        raise CliError("CONNECTOR_AUTH_REJECTED", str(reason), again)
    if state.get("status") != "consumed" or not state.get("connectorId"):
        raise CliError("CONNECTOR_AUTH_STATE_INVALID", "The Console reported no connection.", again)
    return state


@connectors.command("list", example="ravi connectors list --fields id,status --json")
@click.option("--provider", help="Only this provider's connections.")
@paging_options
@fields_option
def list_connections(provider: str | None, limit: int, offset: int, fields: list[str]) -> None:
    """List your connections."""
    reply = open_console().call("GET", "/cli/connect/list", query=without_none(provider=provider))
    page, pagination = page_of(required(reply, "connections", list), limit, offset)
    page = select_fields(page, fields)

    def render(_: Json) -> None:
        if page and fields:
            show_selected_fields(page)
        elif page:
            show_table(["ID", "ACCOUNT", "ACCESS", "STATUS"], [[*_summary(row).values()] for row in page])
        mention_rest(pagination, when_empty="No accounts yet. Run `ravi connectors connect google`.")

    show_result({"connections": page, "pagination": pagination}, render)


def _summary(connection: Json) -> Json:
    status = (
        "needs reconnecting"
        if connection.get("requiresReauth")
        else _without_underscores(connection.get("status"))
    )
    return {
        "Id": connection.get("id"),
        "Account": connection.get("externalAccountLogin") or connection.get("displayName"),
        "Access": _without_underscores(connection.get("accessMode")),
        "Status": f"{status}, default" if connection.get("isDefault") else status,
    }


def _without_underscores(value: object) -> str:
    return one_line(value).replace("_", " ")


@connectors.command("show", example="ravi connectors show c_12")
@_id_argument
def show_connection(connection_id: str) -> None:
    """Show one connection and its tools."""
    reply = open_console().call("GET", f"/cli/connect/show/{path_part(connection_id)}")
    show_result({"connection": required(reply, "connection", dict)}, _show_details)


def _show_details(reply: Json) -> None:
    connection = reply["connection"]
    tools = [
        tool.get("id") if isinstance(tool, dict) else tool for tool in connection.get("capabilities", [])
    ]
    summary, name = _summary(connection), connection.get("displayName")
    details = {
        "Name": None if name == summary["Account"] else name,
        "Provider": connection.get("provider"),
        "Connected": times.local(connection.get("createdAt")),
        "Last used": times.local(connection.get("lastUsedAt")),
        "Revoked": times.local(connection.get("revokedAt")),
    }
    show_fields(summary | details)
    if tools:
        show("\n  ".join(["Tools:", *map(one_line, tools)]))
    if connection.get("requiresReauth"):
        say(f"Run `ravi connectors connect google --reconnect {one_line(connection.get('id'))}`.")


@connectors.command(example="ravi connectors revoke c_12 --execute")
@_id_argument
@execute_option
@click.option("--yes", is_flag=True, help="The same as --execute.")
@approval_options
def revoke(connection_id: str, execute: bool, yes: bool, approval: str | None, wait: bool) -> None:
    """Disconnect an account and delete its tokens."""
    path, name = f"/cli/connect/revoke/{path_part(connection_id)}", one_line(connection_id)
    if not (execute or yes):
        stop_at_plan(
            {"id": connection_id, "deletesStoredCredentials": True},
            preview=lambda: show(f"Would disconnect {name} and delete its tokens from the Console."),
        )
    reply = post_with_approval(open_console(), path, None, approval_id=approval, wait=wait)
    _show_change({"revoked": True, "id": connection_id}, f"Disconnected {name}.", reply)


@connectors.command(example="ravi connectors restrict c_12 --only-label Receipts --only-to example.com")
@_id_argument
@click.option("--agent", help="Narrow this agent only, not the whole connection.")
@click.option("--only-label", multiple=True, metavar="LABEL", help="Read only mail with this label.")
@click.option("--block-label", multiple=True, metavar="LABEL", help="Hide mail with this label.")
@click.option("--only-to", multiple=True, metavar="ADDRESS_OR_DOMAIN", help="Send only to these.")
def restrict(
    connection_id: str,
    agent: str | None,
    only_label: tuple[str, ...],
    block_label: tuple[str, ...],
    only_to: tuple[str, ...],
) -> None:
    """Narrow what may be read and who may be written to.

    Each rule can be repeated, and applies at once. To widen access again, use the Console.
    """
    rules = without_none(
        onlyLabels=only_label or None, blockLabels=block_label or None, onlyTo=only_to or None
    )
    if not rules:
        raise usage_error("There is nothing to restrict.", "Give --only-label, --block-label or --only-to.")
    path = f"/api/connectors/{path_part(connection_id)}/restrict"
    show_result(open_console().call("POST", path, body=without_none(agent=agent, **rules)), _show_rules)


def _show_rules(outcome: Json) -> None:
    say("The rules are now:" if outcome.get("changed") else "Nothing changed. The rules are still:")
    for sentence in outcome.get("summary", []):
        show(one_line(sentence))
    for warning in outcome.get("warnings", []):
        say(f"Warning: {one_line(warning)}")
