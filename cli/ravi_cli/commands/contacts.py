"""`ravi contacts`: who may write to this machine's agents in chats."""

import click

from ravi_cli import times
from ravi_cli.errors import CliError, Json
from ravi_cli.runtime.channels.base import Contact
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import chats
from ravi_cli.runtime.machine import contacts as stored
from ravi_cli.terminal.command import Group
from ravi_cli.terminal.layout import show_table
from ravi_cli.terminal.lists import mention_rest, page_of, paging_options
from ravi_cli.terminal.output import say, show, show_result

_who = click.argument("who")


@click.group(cls=Group, default="list", example="ravi contacts list\nravi contacts allow +15551234567")
def contacts() -> None:
    """Who may write to your agents in Slack and WhatsApp. Members who link their chat always may.

    WHO is a contact's id, a phone number, the email address of someone who has written, or a pattern such
    as 'slack:T0123:*'.
    """


@contacts.command("list", example="ravi contacts list")
@paging_options
def list_contacts(limit: int, offset: int) -> None:
    """Show who has written, the latest first, and the rules."""
    rules, links = stored.rules(), stored.links(Login.active().key)
    found, pagination = page_of(chats.contacts(), limit, offset)

    def status(contact: Contact) -> str:
        if (verdict := stored.verdict(contact, rules)) is False:
            return "blocked"
        return "linked" if contact.id in links else "allowed" if verdict else "unknown"

    page = [
        {
            "id": contact.id,
            "name": contact.name,
            "email": contact.email or None,
            "phone": contact.phone or None,
            "status": status(contact),
            "lastHeardAt": times.from_epoch(at),
        }
        for contact, at in found
    ]

    def for_people(_: Json) -> None:
        if rows := [
            (c["id"], c["status"], c["name"], c["email"] or c["phone"], times.local(c["lastHeardAt"]))
            for c in page
        ]:
            show_table(["ID", "STATUS", "NAME", "ADDRESS", "LAST WROTE"], rows, shrink=["NAME"])
        mention_rest(pagination, when_empty="Nobody has written yet.")
        for word, allowed in (("Allowed", True), ("Blocked", False)):
            if patterns := [pattern for pattern in rules if rules[pattern] == allowed]:
                show(f"{word}: {', '.join(patterns)}")

    listed = [{"pattern": pattern, "allowed": allowed} for pattern, allowed in rules.items()]
    show_result({"contacts": page, "rules": listed, "pagination": pagination}, for_people)


def _set_rule(who: str, status: str) -> None:
    stored.put(pattern := stored.pattern_for(who), allowed=status == "allowed")
    show_result({"contact": pattern, "status": status}, lambda _: show(f"{pattern} is {status}."))


@contacts.command(example="ravi contacts allow +15551234567\nravi contacts allow 'slack:T0123:*'")
@_who
def allow(who: str) -> None:
    """Let someone in without a link. That gives them no personal account."""
    _set_rule(who, "allowed")
    say("They can now use your agents, and a shared account where an agent has one.")


@contacts.command(example="ravi contacts block slack:T0123:U0456")
@_who
def block(who: str) -> None:
    """Ignore someone, even if they have linked their chat."""
    _set_rule(who, "blocked")


@contacts.command(example="ravi contacts forget +15551234567")
@_who
def forget(who: str) -> None:
    """Remove an allow or a block."""
    if not stored.forget(pattern := stored.pattern_for(who)):
        raise CliError(
            "NOT_FOUND", f"There is no rule for {pattern}.", "`ravi contacts list` shows the rules."
        )
    show_result({"contact": pattern, "removed": True}, lambda _: show(f"{pattern} has no rule now."))
