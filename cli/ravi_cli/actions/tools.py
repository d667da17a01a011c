"""Calls the Console's tools, and gives their commands the options that they all share."""

import functools
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import click

from ravi_cli.actions.approvals import approval_header, approval_options, run_with_approval
from ravi_cli.console.client import open_console
from ravi_cli.console.replies import required
from ravi_cli.errors import CliError, Json, ReplyLost, without_none
from ravi_cli.terminal.command import with_options
from ravi_cli.terminal.output import one_line, say, show, show_result

Renderer = Callable[[Json], None]


class Tools(NamedTuple):
    """Calls tools with the account and approval options that the command was given."""

    connector: str | None
    shared: bool
    approval_id: str | None
    wait: bool

    @property
    def account_options(self) -> str:
        """The options that make another command use the same account, as text to append to it."""
        return (f" --connector {self.connector}" if self.connector else "") + (
            " --shared" if self.shared else ""
        )

    def read(self, tool: str, parameters: Json, render: Renderer) -> None:
        """Call a tool that reads, and print its result with `render`."""
        self._run(tool, parameters, render, idempotency_key=None)

    def write(self, tool: str, parameters: Json, render: Renderer, *, idempotency_key: str | None) -> None:
        """Call a tool that writes, and print its result with `render`.

        Without an idempotency key, a new one is made.
        """
        self._run(tool, parameters, render, idempotency_key=idempotency_key or os.urandom(16).hex())

    def _run(self, tool: str, parameters: Json, render: Renderer, *, idempotency_key: str | None) -> None:
        console = open_console()

        def action(approval_id: str | None) -> Json:
            send = functools.partial(
                console.call,
                "POST",
                f"/api/tools/{tool}",
                body=without_none(**parameters),
                query=without_none(connector=self.connector, shared="true" if self.shared else None),
                headers=approval_header(approval_id) | without_none(**{"Idempotency-Key": idempotency_key}),
            )
            return _write_once(send, tool, idempotency_key) if idempotency_key else send()

        reply = run_with_approval(console, action, approval_id=self.approval_id, wait=self.wait)
        show_answer(reply, render)


def show_answer(reply: Json, render: Renderer) -> None:
    """Print a tool's result, under its account's address if the person has several accounts."""
    result = required(reply, "result", dict)

    def for_people(_: Json) -> None:
        if account := reply.get("account"):
            show(f"Account: {one_line(account)}")
        render(result)

    show_result(reply, for_people)


def saves_draft(tool: str) -> bool:
    return tool.startswith("gmail.draft.")


def _write_once(send: Callable[[], Json], tool: str, key: str) -> Json:
    """Make a write's request, and repeat it once if the reply is lost.

    The idempotency key makes the Console replay the outcome instead of writing again.
    """
    try:
        try:
            return _require_result(send())
        except ReplyLost:
            return _repeat_lost_write(send, tool, key)
    except KeyboardInterrupt:
        raise _outcome_unknown("The command was interrupted", tool, key) from None


def _repeat_lost_write(send: Callable[[], Json], tool: str, key: str) -> Json:
    """Repeat a write whose reply was lost. Raise CONNECTOR_SEND_UNKNOWN if the outcome is still not known."""
    try:
        return _require_result(send())
    except CliError as error:
        # These errors come before the Console looks up the key, so they say nothing about the first request.
        if error.retryable or error.status == 401 or not error.described:
            raise _outcome_unknown("The Console's answer was lost", tool, key) from error
        raise


def _require_result(reply: Json) -> Json:
    if not isinstance(reply.get("result"), dict):
        raise ReplyLost("SERVER_UNAVAILABLE", "The Console's reply has no result.")
    return reply


def _outcome_unknown(cause: str, tool: str, key: str) -> CliError:
    return CliError(
        "CONNECTOR_SEND_UNKNOWN",
        f"{cause}, so this may or may not have been done.",
        "Check Drafts before saving it again." if saves_draft(tool) else "Check Sent. Do not resend.",
        details={"idempotencyKey": key},
    )


def tool_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add --connector, --shared, --approval and --wait to a command, which receives them as one `tools` argument."""

    @with_options(
        click.option("--connector", metavar="ID_OR_ADDRESS", help="The account to use, if not your default."),
        click.option(
            "--shared", is_flag=True, help="In a chat, use the agent's shared account, not your own."
        ),
        approval_options,
    )
    @functools.wraps(function)
    def command(
        *, connector: str | None, shared: bool, approval: str | None, wait: bool, **options: Any
    ) -> None:
        if shared and connector is not None:
            raise CliError(
                "PAYLOAD_INVALID",
                "--connector names one of your own accounts, so it cannot go with --shared.",
            )
        function(tools=Tools(connector, shared, approval, wait), **options)

    return command


cursor_option = click.option("--cursor", help="Continue from where the last page ended.")


def mention_next_page(result: Json) -> None:
    """Tell the person which --cursor gets the next page, if there is one."""
    if cursor := result.get("nextPageToken"):
        say(f"\nThere is more. For the next page, repeat the command with:\n--cursor {one_line(cursor)}")
