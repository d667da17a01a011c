"""What is left when a password is reset, a member leaves or a shared account changes hands."""

from connectors.accounts import connect_flow
from connectors.models import Connection, Consent, Credential
from organizations import pasted_addresses, roles
from organizations.models import AuditEvent, Invitation, Membership
from organizations.sign_in import password_resets
from ravi_console import former_members
from tests.chats import ChatTurn, set_mode


def sharing_log():
    return list(AuditEvent.objects.filter(subject="support@acme.example").values_list("reason", flat=True))


def test_a_password_reset_ends_chat_links_and_consents(mia, consented):
    assert ChatTurn(mia, contact="ct_bo").search().ok
    password_resets.reset(consented.membership.user, "another long phrase", actor="The server's command line")
    assert ChatTurn(mia, contact="ct_bo").search().code == "CONNECTOR_NOT_LINKED"
    assert not Consent.objects.exists()


def test_only_the_present_managers_approval_counts(mia, support, manager):
    set_mode(mia.machine, "shared")
    turn = ChatTurn(mia, contact="ct_x")
    asked = turn.send()
    # As if the manager had changed just before the request was stored.
    Connection.objects.filter(pk=support.id).update(membership=mia.membership)
    asked.details["approvalUrl"] = f"/connectors/approvals/{asked.approval_id}"
    manager.approve(asked)
    again = turn.send()
    assert again.code == "CONNECTOR_APPROVAL_REQUIRED" and not support.mailbox.sent
    assert mia.browser.get(f"/connectors/approvals/{again.approval_id}").ok


def test_reconnecting_takes_the_chosen_manager_and_revives_no_share(mia, support, manager):
    support.connect("support@acme.example", mia)
    account = Connection.objects.get(pk=support.id)
    assert account.membership == mia.membership and account.shares.exists()
    mia.browser.submit(f"/connectors/{support.id}/disconnect")
    support.connect("support@acme.example", manager)
    assert Connection.objects.get(pk=support.id).status == "active" and not account.shares.exists()


def test_what_a_leaver_takes_along_is_audited(console, mia, support, manager):
    assert any("managed by max@acme.example" in reason for reason in sharing_log())
    support.share(manager)
    roles.remove(mia.membership, manager.membership)
    console.sweep()
    assert "Paused" in sharing_log() and any("No longer shared" in reason for reason in sharing_log())


def removing_first(monkeypatch, module, step, owner, member):
    real = getattr(module, step)

    def late(*arguments):
        roles.remove(owner.membership, Membership.objects.get(pk=member.membership.pk))
        former_members.clear()
        return real(*arguments)

    monkeypatch.setattr(module, step, late)


def test_an_admin_removed_while_inviting_leaves_no_invitation(console, mia, monkeypatch):
    ada = console.member("ada@acme.example", role="admin")
    removing_first(monkeypatch, pasted_addresses, "parse", mia, ada)
    assert (
        ada.browser.submit("/members/invite", {"role": "admin", "addresses": "a@x.example"}).status_code
        == 409
    )
    assert not Invitation.objects.exists()


def test_a_member_removed_while_connecting_leaves_no_token(console, mia, monkeypatch):
    dee = console.member("dee@acme.example")
    console.google.add_account(dee.email)
    removing_first(monkeypatch, connect_flow, "_who", mia, dee)
    dee.connect()
    console.sweep()
    console.sweep()
    theirs = Connection.objects.get(email=dee.email)
    assert theirs.status == "revoked_by_user" and not Credential.objects.filter(pk=theirs.pk).exists()
