"""Gives the demo an owner with a connected mailbox, and says what to try."""

import secrets
from urllib.parse import parse_qsl, urlsplit

from django.conf import settings

from connectors.accounts import connect_flow
from demo.environment import DemoEnvironment
from demo.machine import logged_in_ravi
from organizations.members import add_member
from organizations.models import Membership, Role
from ravi_cli.runtime.sandbox import probe

_INSTRUCTIONS = """
The Ravi Console demo is running. Its mailbox is for practice: no real mail is read or sent.

1. Sign in at {console}

     Email:    {email}
     Password: {password}

2. Paste these into another terminal. The last one waits for your approval in the browser.

     {ravi} gmail list
     {ravi} gmail read {message_id}
     {ravi} gmail send --to ben@acme.example --subject Lunch --body 'Thursday works.' --execute

3. Find that mail in the practice Sent folder: {sent}

4. Ask a scripted agent, as yourself and then as a stranger. Each turn runs in a sandbox.

     {ravi} sessions send desk 'What is in my inbox?'
     {ravi} chat desk --as mallory 'What is in my inbox?'
{no_sandbox}
Ctrl-C stops the demo and deletes its data."""


def prepare(demo: DemoEnvironment) -> str:
    """Create the demo's owner, connect their mailbox, log a machine in, and return the instructions to print."""
    account, password = demo.account, secrets.token_hex(8)
    owner = add_member(
        email=account.email,
        name=account.name,
        password=password,
        slug="acme",
        organization_name="Acme",
        role=Role.OWNER,
        actor="The demo",
    )
    _connect_mailbox(owner, demo)
    problem = probe.problem()
    return _INSTRUCTIONS.format(
        no_sandbox=f"\n   Here, only your own turns can run, and without one. {problem.message}\n"
        if problem
        else "",
        console=settings.CONSOLE_URL,
        email=account.email,
        password=password,
        ravi=logged_in_ravi(owner, demo.folder),
        message_id=account.newest(lambda message: "INBOX" in message.label_ids, 1)[0].id,
        sent=f"{settings.PRACTICE_MAILBOX_URL}/{account.email}/sent",
    )


def _connect_mailbox(owner: Membership, demo: DemoEnvironment) -> None:
    request, _ = connect_flow.start(owner, access_mode="full")
    redirect = demo.google.consent(connect_flow.authorization_url(request), demo.account.email)
    answer = dict(parse_qsl(urlsplit(redirect).query))
    connect_flow.finish(owner.user, state=answer["state"], code=answer["code"], error="")
