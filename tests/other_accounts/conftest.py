"""Fixtures for an agent's use of other people's accounts: a colleague, their consent, and a shared account."""

import pytest

from tests.chats import ChatTurn, SharedAccount, consent, link, set_mode


@pytest.fixture
def bo(console, mia):
    """A colleague with Gmail connected, who has linked their chat with Mia's agents."""
    person = console.member("bo@acme.example").connected()
    link(mia, "ct_bo", person)
    return person


@pytest.fixture
def consented(mia, bo):
    """Bo, after he has allowed Mia's agent to use his account when he asks."""
    set_mode(mia.machine, "person-asking")
    consent(bo, ChatTurn(mia, contact="ct_bo").search())
    return bo


@pytest.fixture
def manager(console):
    return console.member("max@acme.example")


@pytest.fixture
def support(mia, manager):
    """The organization's support account, managed by `manager` and shared with Mia's agent."""
    return SharedAccount(mia, manager).share(mia)
