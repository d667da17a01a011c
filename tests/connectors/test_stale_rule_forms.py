"""Saving Tools, Labels, Recipients or Limits from an old tab never undoes a block made since."""

import pytest

from connectors.tools.gmail_reads import LIST_LABELS, SEARCH
from connectors.tools.gmail_writes import DRAFT, SEND
from tests.assistants import Assistant
from tests.connectors.later_release import outcome
from tests.people import text_of
from tests.tabs import Tab

READ_MAIL, SENDING, DRAFTS = "family:read_mail", "family:send", "family:drafts"
ALLOW, ASK, BLOCK = "always_allow", "needs_approval", "blocked"


class Layer:
    """The pages of the account or of one agent, and an agent that they apply to."""

    def __init__(self, person, kind):
        self.person, self.kind = person, kind
        self.agent = Assistant.unrestricted(person) if kind == "grant" else person.agent()
        self.page = person.settings_page if kind == "account" else self.agent.settings_page

    def tab(self, path="", having=SENDING):
        return Tab(self.person.browser, self.page + path, having=having)

    def labels(self):
        return self.tab("/labels", "mode")

    def recipients(self):
        return self.tab("/recipients", "mode")

    def restrict(self, **narrowing):
        """What `ravi connectors restrict` sends."""
        narrowing |= {"agent": "desk"} if self.kind == "agent" else {}
        url = f"/api/connectors/{self.person.connection_id}/restrict"
        assert self.person.machine.post(url, json=narrowing).json()["changed"]


@pytest.fixture(params=["account", "agent"])
def layer(request, mia):
    return Layer(mia, request.param)


@pytest.fixture
def labels(mia):
    ids = {name: mia.mailbox.add_label(name) for name in ("HR", "Legal", "Work")}
    for name, label_id in ids.items():
        mia.mailbox.add_message(subject=name, labels=[label_id])
    return ids


def again(mia, refused, having="mode"):
    assert refused.status_code == 409 and "Not saved." in refused.text
    return Tab(mia.browser, refused, having=having)


@pytest.mark.parametrize("layer", ["account", "agent", "grant"], indirect=True)
def test_tools_keep_a_block_made_since(layer):
    old = layer.tab()
    layer.tab().save({READ_MAIL: BLOCK, SEND.id: BLOCK})
    assert "were kept. Read mail: Blocked; Send email: Blocked." in text_of(old.save({DRAFTS: BLOCK}))
    assert {outcome(layer.agent, tool) for tool in (SEARCH, SEND, DRAFT)} == {"blocked"}


def test_a_tool_cannot_be_set_apart_from_a_family_blocked_since(mia, layer):
    old = layer.tab()
    layer.tab().save({READ_MAIL: BLOCK})
    refused = old.save({LIST_LABELS.id: ALLOW})
    assert "Read mail is now “ Blocked ”" in text_of(refused)
    assert outcome(layer.agent, LIST_LABELS) == "blocked"
    assert again(mia, refused, SENDING).save().ok
    assert (outcome(layer.agent, LIST_LABELS), outcome(layer.agent, SEARCH)) == ("runs", "blocked")


def test_a_preset_does_not_undo_a_block_made_since(mia, layer):
    old = layer.tab(having="preset")
    layer.tab().save({DRAFT.id: BLOCK})
    refused = old.save(preset="draft_only")
    assert "Save a draft is now “ Blocked ”" in text_of(refused)
    assert (outcome(layer.agent, DRAFT), outcome(layer.agent, SEND)) == ("blocked", "asks")
    assert again(mia, refused, "preset").save(preset="draft_only").ok
    assert outcome(layer.agent, DRAFT) != outcome(layer.agent, SEND) == "blocked"


def test_a_limit_set_since_does_not_stop_an_old_tab_from_saving_something_else(mia):
    old = Layer(mia, "account").tab()
    mia.set_limits(ceilings={READ_MAIL: ASK})
    assert old.save({SENDING: BLOCK}).ok and outcome(mia.agent(), SEND) == "blocked"


@pytest.mark.parametrize("preview_first", [False, True])
def test_labels_keep_a_block_made_from_the_command_line(mia, layer, labels, preview_first):
    old = layer.labels()
    layer.restrict(blockLabels=["HR"])
    assert "were kept. HR: Block." in text_of(old.save())
    refused = old.save({f"label:{labels['Legal']}": "block"}, preview="" if preview_first else None)
    assert set(layer.agent.subjects()) == {"Legal", "Work"}
    assert again(mia, refused).save().ok and layer.agent.subjects() == ["Work"]


def test_labels_keep_a_block_on_a_label_that_the_old_tab_never_showed(mia, layer, labels):
    old = layer.labels()
    mia.mailbox.add_message(subject="New", labels=["New"])
    layer.restrict(blockLabels=["New"])
    assert old.save({f"label:{labels['HR']}": "block"}).ok
    assert set(layer.agent.subjects()) == {"Legal", "Work"}


def test_labels_keep_a_narrower_list_made_since(layer, labels):
    old = layer.labels()
    layer.restrict(onlyLabels=["Work"])
    assert old.save().ok
    assert old.save({"mode": "only", f"label:{labels['HR']}": "allow"}).status_code == 409
    assert layer.agent.subjects() == ["Work"]


def test_an_old_tab_does_not_resume_reading_after_a_blocked_label_was_deleted(mia, layer, labels):
    layer.restrict(blockLabels=["HR"])
    old = layer.labels()
    mia.mailbox.delete_label(labels["HR"])
    old.save()
    refused = old.save({f"label:{labels['Legal']}": "block"})
    assert layer.agent.search().details["reason"] == "labels_changed"
    assert "HR was blocked and has been deleted" in text_of(refused)
    assert again(mia, refused).save().ok and set(layer.agent.subjects()) == {"HR", "Work"}


def test_an_old_tab_does_not_allow_a_label_that_was_moved_since(mia, layer, labels):
    layer.restrict(onlyLabels=["Work"])
    old = layer.labels()
    mia.mailbox.rename_label(labels["HR"], "Work/HR")
    old.save()
    assert old.save({f"label:{labels['Legal']}": "block"}).status_code == 409
    assert layer.agent.subjects() == ["Work"]
    assert layer.labels().save().ok and set(layer.agent.subjects()) == {"HR", "Work"}


@pytest.mark.parametrize("typed", ["partner.example", "partner.example gmail.com", "partner.example *.bad"])
def test_recipients_keep_a_list_made_from_the_command_line(mia, layer, typed):
    old = layer.recipients()
    layer.restrict(onlyTo=["acme.example"])
    assert old.save().ok
    refused = old.save(mode="only", recipients=typed)
    assert "Addresses and domains is now “ acme.example ”" in text_of(refused)
    assert outcome(layer.agent, SEND) == "blocked"
    tab = again(mia, refused)
    assert tab.values["recipients"] == typed
    assert tab.save(recipients="partner.example").ok and outcome(layer.agent, SEND) == "asks"


def test_choosing_anyone_in_an_old_tab_is_refused_after_the_list_was_narrowed(layer):
    layer.restrict(onlyTo=["acme.example", "partner.example"])
    old = layer.recipients()
    layer.restrict(onlyTo=["acme.example"])
    assert old.save(mode="anyone").status_code == 409 and outcome(layer.agent, SEND) == "blocked"
    assert layer.recipients().save(mode="anyone").ok and outcome(layer.agent, SEND) == "asks"


def limits_tab(person, page="/limits"):
    return Tab(person.browser, page, having=SENDING)


def test_limits_keep_what_another_admin_set_since(console, mia):
    old, adam = limits_tab(mia), console.member("adam@acme.example", role="admin")
    limits_tab(adam).save(
        {SEARCH.id: BLOCK}, writes_allowed=None, only_these_hosts="on", redirect_hosts="claude.ai"
    )
    assert old.save(shared_allowed="on").ok
    assert (outcome(mia.agent(), SEARCH), outcome(mia.agent(), DRAFT)) == ("blocked", "blocked")
    now = limits_tab(mia).values
    assert (now["shared_allowed"], now["only_these_hosts"], now["redirect_hosts"]) == (
        "on",
        "on",
        "claude.ai",
    )


def test_a_limit_changed_in_both_tabs_is_refused(mia):
    old = limits_tab(mia)
    limits_tab(mia).save({SENDING: BLOCK})
    refused = old.save({SENDING: ASK})
    assert "Send is now “ Block ”. Your page had “ Require approval ”." in text_of(refused)
    assert outcome(mia.agent(), SEND) == "blocked"
    assert again(mia, refused, SENDING).save().ok and outcome(mia.agent(), SEND) == "asks"


def test_limits_that_come_back_with_a_mistake_still_keep_a_block_made_since(mia):
    old = limits_tab(mia)
    limits_tab(mia).save({SENDING: BLOCK})
    wrong = old.save({READ_MAIL: ASK}, redirect_hosts="claude.ai")
    assert wrong.status_code == 400 and "without ticking" in wrong.text
    assert limits_tab(mia, wrong).save().ok
    assert (outcome(mia.agent(), SEND), outcome(mia.agent(), SEARCH)) == ("blocked", "asks")
