"""Giving an agent one account never ends its use of another unless someone has agreed to that."""

import re

import pytest
from django.urls import reverse

from approvals.notifications import delivery_threads
from connectors.models import Consent
from tests.chats import ChatTurn, SharedAccount, set_mode
from tests.factories import ConsentRequestFactory
from tests.people import text_of


def shared_mailbox(admin, manager, name):
    account = SharedAccount(admin, manager, f"{name}@acme.example").allow_reading()
    account.mailbox.add_message(subject=name)
    return account


def ask_to_share(account, operator):
    machine = operator.machine.login["installation"]["id"]
    return account.change("share", machine=machine, agent="desk", groups="on")


def press_replace(account, question):
    form = question.text[question.text.index("<h1>Replace") :]
    return account.change("share", **dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form)))


@pytest.fixture
def group(mia, support):
    support.allow_reading().mailbox.add_message(subject="support")
    set_mode(mia.machine, "shared")
    return ChatTurn(mia, "contact", "group", {"id": "ct_x"})


def test_a_second_share_asks_first_and_tells_the_first_accounts_manager(
    mia, manager, group, settings, mailoutbox
):
    settings.SENDS_EMAIL = True
    sales = shared_mailbox(mia, mia, "sales")
    group.send()
    question = ask_to_share(sales, mia)
    assert "it can no longer use support@acme.example" in text_of(question)
    assert group.subjects() == ["support"] and "Nothing is waiting" not in manager.browser.read("/connectors")

    for _ in range(2):
        assert "Shared with desk on desk-1 for groups" in text_of(press_replace(sales, question))
    assert group.subjects() == ["sales"]
    ended = "No longer shared with desk on desk-1, which now has sales@acme.example"
    overview = manager.browser.read("/connectors")
    assert ended in overview and mia.email in overview and "Nothing is waiting" in overview
    assert ended in manager.browser.read("/activity") and mia.browser.read("/audit").count(ended) == 1
    assert delivery_threads.wait_until_idle(10)
    assert [(mail.to, mail.subject) for mail in mailoutbox] == [
        ([manager.email], "An agent no longer uses support@acme.example")
    ]


def test_a_question_from_an_old_tab_does_not_end_a_share_that_it_did_not_name(mia, manager, group):
    sales, billing = shared_mailbox(mia, manager, "sales"), shared_mailbox(mia, manager, "billing")
    old_tab = ask_to_share(sales, mia)
    press_replace(billing, ask_to_share(billing, mia))
    assert "it can no longer use billing@acme.example" in text_of(press_replace(sales, old_tab))
    assert group.subjects() == ["billing"]


def test_a_disconnected_account_is_replaced_without_a_question(mia, manager, support, group):
    sales = shared_mailbox(mia, manager, "sales")
    mia.browser.submit(f"{support.settings_page}/disconnect")
    assert "Settings saved." in ask_to_share(sales, mia).text and group.subjects() == ["sales"]


def test_sharing_the_same_account_again_says_which_chats_changed(mia, support):
    assert "for groups, instead of private chats and groups" in text_of(ask_to_share(support, mia))


def test_a_second_consent_does_not_replace_the_first(google, consented):
    google.add_account("bo@home.example")
    consented.connect("bo@home.example")
    [home] = [one["id"] for one in consented.connections() if one["id"] != consented.connection_id]
    # A call that was under way when the first consent was given leaves a link like this behind.
    link = ConsentRequestFactory(agent=Consent.objects.get().agent, membership=consented.membership)
    refused = consented.browser.submit(
        reverse("consent", args=[link.pk]), {"decision": "approve", "connection": home}
    )
    assert refused.status_code == 409 and "may already use bo@acme.example" in text_of(refused)
    assert "uses bo@acme.example when you ask" in consented.browser.read("/connectors")
