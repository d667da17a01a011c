"""Fixtures for backup, restore and key rotation: a Console in use with its backup, and an empty install."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from types import SimpleNamespace

import pytest

from demo.google import PracticeGoogle
from tests.factories import PASSWORD
from tests.operations.installs import Install
from tests.people import Agent, Console, Machine, Person
from tests.requests.wire import asked, report

EMAIL = "mia@acme.example"
MOMENT = "2026-03-04 05:06:07.000891"


def person_at(install, organization_id):
    """Return Mia as a Person who uses this install."""
    membership = SimpleNamespace(
        user=SimpleNamespace(email=EMAIL, name="Mia"), organization_id=organization_id
    )
    return Person(Console(install.url, install.google), membership)


def agent_at(install, mia):
    """Return an agent that calls this install with the login that Mia's machine got from the source Console."""
    machine = Machine(install.url)
    machine.headers.update(mia.machine.headers)
    return Agent(mia, "desk", "rest", machine)


@contextmanager
def calls_throughout(agent, *, refreshing=None):
    """Keep an agent calling a tool while the block runs, and assert that every call succeeded.

    `refreshing` is a practice Google whose access tokens expire before each call.
    """
    stop = Event()

    def keep_calling():
        answers = []
        while not answers or not stop.wait(0.03):
            if refreshing:
                refreshing.expire_access_tokens()
            answers.append(agent.call("gmail.label.list"))
        return answers

    with ThreadPoolExecutor(1) as threads:
        answers = threads.submit(keep_calling)
        try:
            yield
        finally:
            stop.set()
    assert [answer for answer in answers.result() if not answer.ok] == []


def _plant_rare_rows(install, connection_id):
    """Insert ledger rows in states that normally last only a moment, and advance the audit log's sequence."""
    for state, result in [("queued", None), ("claimed", None), ("failed", "null")]:
        install.sql(
            "INSERT INTO connectors_send (id, connection_id, tool, kind, state, content_hash, request_digest, asker,"
            " subject, result, failure, created_at) VALUES (?, ?, 'gmail.message.send', 'mail', ?, ?, '', '', ?, ?, '', ?)",
            *(f"s_{state}", connection_id, state, state, "Zoë\n📬 100%s", result, MOMENT),
        )
    install.sql("UPDATE sqlite_sequence SET seq = 5000 WHERE name = 'organizations_auditevent'")


@pytest.fixture(scope="package")
def source(tmp_path_factory):
    """A running Console with one of each kind of row. `source.backup` was taken while an agent was calling it."""
    with PracticeGoogle() as google:
        install = Install(tmp_path_factory.mktemp("source"), google, RAVI_RATE_LIMIT_PER_MINUTE="100000")
        install.said("adduser", EMAIL, "--org", "acme", "--role", "owner", stdin=PASSWORD)
        client = {"web": {"client_id": google.client_id, "client_secret": google.client_secret}}
        (install.data / "google-client.json").touch(0o600)
        (install.data / "google-client.json").write_text(json.dumps(client))
        with install.started("serve"):
            [(install.organization_id,)] = install.sql("SELECT id FROM organizations_organization")
            mia = install.mia = person_at(install, install.organization_id).connected()
            mia.set_recipients("partner.example")
            agent = mia.agent()
            install.sent = mia.approve(agent.send(subject="Sent"))
            assert agent.send(subject="Sent").ok
            install.approved = mia.approve(agent.send(subject="Approved"))
            assert agent.send(subject="Pending").approval_id
            other = mia.log_in("ops")
            report(other, "billing")
            install.request_id = asked(mia.machine, other, message="Quoted from a mail")
            _plant_rare_rows(install, mia.connection_id)
            install.backup = install.folder / "console.backup"
            with calls_throughout(agent):
                install.backup_said = install.said("backup", install.backup)
            yield install


@pytest.fixture
def target(source, tmp_path):
    """An empty install to restore into."""
    return Install(tmp_path / "target", source.google)
