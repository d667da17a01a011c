"""`ravi gmail send`, `reply` and `draft`. Each is a plan until --execute."""

from functools import partial
from typing import Any

import click

from ravi_cli.actions.plans import execute_option, stop_at_plan
from ravi_cli.actions.tools import Tools, saves_draft, tool_options
from ravi_cli.commands.gmail.addresses import refuse_line_breaks, split_addresses
from ravi_cli.commands.gmail.bodies import body_options, body_parameters
from ravi_cli.errors import Json, usage_error
from ravi_cli.terminal.command import Command, Group, Matching, with_options
from ravi_cli.terminal.layout import show_fields
from ravi_cli.terminal.output import one_line, show

_write_options = with_options(
    body_options,
    click.option(
        "--idempotency-key",
        type=Matching("key", "[!-~]{1,255}", "a key of up to 255 ASCII characters without spaces"),
        help="Repeating the command with the same key never writes twice.",
    ),
    execute_option,
    tool_options,
)
_new_mail_options = with_options(
    click.option(
        "--to", multiple=True, required=True, metavar="ADDRESSES", help="Repeat it, or give a list."
    ),
    click.option("--cc", multiple=True, metavar="ADDRESSES", help="Who gets a copy."),
    click.option("--bcc", multiple=True, metavar="ADDRESSES", help="Who gets a hidden copy."),
    click.option("--subject", required=True, help="One line."),
    click.option("--in-reply-to", metavar="MESSAGE_ID", help="The Message-Id header of the mail it answers."),
    _write_options,
)
_reply_options = with_options(click.argument("message_id", metavar="ID"), _write_options)


@click.command(
    cls=Command, example='ravi gmail send --to ana@example.com --subject Hi --body "Lunch?" --execute'
)
@_new_mail_options
def send(**options: Any) -> None:
    """Send a mail."""
    _write_new("gmail.message.send", "Would send this mail:", **options)


@click.command(cls=Command, example='ravi gmail reply 18c2f0a9d4e5b6c7 --body "Yes, at noon." --execute')
@_reply_options
def reply(**options: Any) -> None:
    """Answer a message, to its Reply-To or else its sender.

    A draft or your own mail cannot be answered: that is refused with CONNECTOR_REPLY_REFUSED.
    """
    _write_reply("gmail.message.reply", "Would send this reply:", **options)


@click.group(
    cls=Group, default="create", example="ravi gmail draft --to ana@example.com --subject Hi --body Hi"
)
def draft() -> None:
    """Save a draft without sending it. Without a verb: create."""


@draft.command(
    "create", example="ravi gmail draft --to ana@example.com --subject Hi --body-file hi.txt --execute"
)
@_new_mail_options
def create_draft(**options: Any) -> None:
    """Save a new mail as a draft."""
    _write_new("gmail.draft.create", "Would save this draft:", **options)


@draft.command("reply", example='ravi gmail draft reply 18c2f0a9d4e5b6c7 --body "Yes, at noon." --execute')
@_reply_options
def draft_reply(**options: Any) -> None:
    """Save an answer to a message as a draft.

    A draft or your own mail cannot be answered: that is refused with CONNECTOR_REPLY_REFUSED.
    """
    _write_reply("gmail.draft.reply", "Would save this reply as a draft:", **options)


def _write_new(tool: str, intent: str, *, subject: str, in_reply_to: str | None, **options: Any) -> None:
    """Check a new mail's recipients and subject, and pass it on to `_write`."""
    recipients = {field: split_addresses(options.pop(field), f"--{field}") for field in ("to", "cc", "bcc")}
    if not recipients["to"]:
        raise usage_error("--to needs at least one address.")
    refuse_line_breaks(subject, "--subject")
    refuse_line_breaks(in_reply_to or "", "--in-reply-to")
    _write(
        tool,
        intent,
        parameters={
            **{field: addresses for field, addresses in recipients.items() if addresses},
            "subject": subject,
            "inReplyTo": in_reply_to,
        },
        plan={
            **{f"{field}Count": len(addresses) for field, addresses in recipients.items()},
            "subjectChars": len(subject),
            "inReplyToPresent": bool(in_reply_to),
        },
        headers={
            **{field.title(): ", ".join(addresses) for field, addresses in recipients.items()},
            "Subject": subject,
            "In reply to": in_reply_to,
        },
        **options,
    )


def _write_reply(tool: str, intent: str, *, message_id: str, **options: Any) -> None:
    _write(
        tool,
        intent,
        parameters={"id": message_id},
        plan={"id": message_id, "inReplyToPresent": True},
        headers={"To": f"the Reply-To, or else the sender, of message {message_id}"},
        **options,
    )


def _write(
    tool: str,
    intent: str,
    *,
    parameters: Json,
    plan: Json,
    headers: Json,
    tools: Tools,
    body: str | None,
    body_file: str | None,
    html: str | None,
    idempotency_key: str | None,
    execute: bool,
) -> None:
    """Read the mail's text, and call the tool, or without --execute only show the plan.

    `parameters` go to the tool. `plan` is the plan for --json, and `intent` and `headers` are the plan for
    people.
    """
    text = body_parameters(body, body_file, html)
    if not execute:
        account = "the shared account" if tools.shared else tools.connector or "your default"
        stop_at_plan(
            {"fromPresent": tools.connector is not None, **plan, "bodyChars": len(text["body"])},
            preview=lambda: _preview(intent, {"Account": account, **headers}, text),
        )
    tools.write(tool, parameters | text, partial(show_outcome, tool), idempotency_key=idempotency_key)


def _preview(intent: str, headers: Json, text: Json) -> None:
    show(f"{intent}\n")
    show_fields(headers)
    show(f"\n{text['body'].rstrip()}\n")
    if text.get("bodyHtml", text["body"]) != text["body"]:
        show(f"As HTML:\n{text['bodyHtml'].rstrip()}\n")


def show_outcome(tool: str, result: Json) -> None:
    """Print the ids of the mail that was sent or the draft that was saved."""
    if not saves_draft(tool):
        done = f"Sent message {result.get('messageId')}"
    elif draft_id := result.get("draftId"):
        done = f"Saved draft {draft_id}"
    else:  # The Console found it in Drafts after Google's reply was lost, and knows only its message.
        done = f"Saved draft as message {result.get('messageId')}"
    show(one_line(f"{done} in thread {result.get('threadId')}."))
