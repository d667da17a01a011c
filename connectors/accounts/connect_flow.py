"""Connecting a Google account: a link that works only for the person who started, Google's consent page, and the return."""

from dataclasses import replace
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone
from googleapiclient.errors import HttpError

from connectors.access import gates
from connectors.accounts import connections, sharing
from connectors.errors import ConnectFailed, ConnectionNotFound, ConnectLinkNotYours, GoogleUnavailable
from connectors.google import oauth, scopes, tokens, transport
from connectors.google.services import api
from connectors.models import LIVE, AccessMode, Connection, ConnectRequest, Share, Status, named
from organizations import audit
from organizations.models import Event, Membership, User
from ravi_console.core.crypto import digest, new_secret, secret_hash
from ravi_console.core.db import hold, one_at_a_time
from ravi_console.core.errors import AccessDenied, ConsoleError
from ravi_console.core.tasks import call, task
from ravi_console.core.text import label

LIFETIME = timedelta(minutes=10)
State = ConnectRequest.State
_GOOGLE_SAID = {
    "access_denied": "You cancelled on Google's page, or Google did not let this account in. Nothing was connected.",
    "admin_policy_enforced": "This account's Google Workspace admin does not allow this app.",
    "org_internal": "This Console's Google client is Internal, so only accounts of its own Workspace can connect.",
}


def _check_limits(member: Membership, *, shared: bool) -> None:
    limits = gates.limits_with_google_on(member)
    if shared and not (limits.shared_allowed and member.is_admin):
        raise AccessDenied("An owner or admin connects a shared account, after allowing them under Limits.")


def start(
    membership: Membership,
    *,
    access_mode: str | None = None,
    reconnect: str = "",
    display_name: str = "",
    shared_address: str = "",
    manager: Membership | None = None,
) -> tuple[ConnectRequest, str]:
    """Begin connecting an account. Returns the request and its link's token.

    Reconnecting keeps the account's access mode unless one is given.
    """
    _check_limits(membership, shared=bool(shared_address))
    oauth.require_client()
    old = named(Connection.objects.live(membership), reconnect) if reconnect else None
    if reconnect and not old:
        raise ConnectionNotFound
    token = new_secret()
    request = ConnectRequest.objects.create(
        membership=membership,
        token_hash=secret_hash(token),
        access_mode=access_mode or (old.access_mode if old else AccessMode.FULL),
        reconnecting=old,
        display_name=display_name,
        shared_address=shared_address,
        manager=manager,
        expires_at=timezone.now() + LIFETIME,
    )
    return request, token


def _reject(request: ConnectRequest, message: str) -> None:
    ConnectRequest.objects.filter(pk=request.pk, state=State.PENDING).update(
        state=State.REJECTED, message=message[:400]
    )


def _for_starter(user: User, **lookup: str) -> ConnectRequest:
    """Find a pending request that this user started. If someone else opens its link, it is cancelled."""
    request = ConnectRequest.objects.filter(**lookup).select_related("membership__organization").first()
    if not request:
        raise ConnectFailed("This link is not valid, or has already been used.")
    if request.membership.user_id != user.pk or request.membership.ended_at:
        _reject(request, "Someone else opened the link, so it was cancelled.")
        raise ConnectLinkNotYours
    if request.status == "expired":
        raise ConnectFailed("This link has expired. It lasts 10 minutes.")
    if request.state != State.PENDING:
        raise ConnectFailed(request.message or "This link has already been used.")
    try:
        _check_limits(request.membership, shared=bool(request.shared_address))
    except ConsoleError as error:
        _reject(request, error.message)
        raise
    return request


def open_link(user: User, token: str) -> ConnectRequest:
    """The pending request behind a link's token, if this user started it."""
    return _for_starter(user, token_hash=secret_hash(token))


def _verifier(state: str) -> str:
    """The PKCE verifier. It is derived from the OAuth state with our key, so it need not be stored."""
    return digest("pkce", state)


def authorization_url(request: ConnectRequest) -> str:
    """The address of Google's consent page for this request, with a new OAuth state."""
    state = new_secret()
    ConnectRequest.objects.filter(pk=request.pk).update(oauth_state_hash=secret_hash(state))
    return oauth.consent_url(
        scopes=scopes.for_mode(request.access_mode),
        state=state,
        verifier=_verifier(state),
        login_hint=request.reconnecting.email if request.reconnecting else request.shared_address,
    )


def finish(user: User, *, state: str, code: str, error: str = "") -> Connection:
    """Handle Google's redirect back: use up the state, have a task exchange the code, and return the connection."""
    request = _for_starter(user, oauth_state_hash=secret_hash(state))
    if not ConnectRequest.objects.filter(oauth_state_hash=secret_hash(state)).update(oauth_state_hash=None):
        raise ConnectFailed("This link has already been used.")
    try:
        if error or not code:
            raise ConnectFailed(_GOOGLE_SAID.get(error, "Google did not allow the connection."))
        connection_id = call(exchange_code, request_id=request.pk, code=code, verifier=_verifier(state))
    except ConsoleError as failure:
        _reject(request, failure.message)
        raise
    return Connection.objects.get(pk=connection_id)


def unticked(connection: Connection) -> str:
    """A sentence on the permissions that the person left unticked on Google's page. Empty if there are none."""
    asked = scopes.for_mode(connection.access_mode)
    missing = [
        words for scope, words in scopes.WORDS.items() if scope in asked and scope not in connection.scopes
    ]
    return (
        f"On Google's page you did not allow {', '.join(missing)}. Reconnect to allow it." if missing else ""
    )


def _who(issued: oauth.IssuedTokens) -> dict[str, str]:
    """Ask Google for the id, address and name of the account that these tokens are for."""
    try:
        account = api().userinfo.get().execute(http=transport.Http(issued.access_token, oauth.SECONDS))
        return {"id": str(account["id"]), "email": account["email"], "name": label(account.get("name", ""))}
    except (HttpError, transport.NoReply, LookupError, TypeError, ValueError):
        raise GoogleUnavailable("Google did not say which account this is.") from None


@task
def exchange_code(request_id: str, code: str, verifier: str) -> str:
    """Exchange Google's code for tokens, store them with a new or renewed connection, and return its id."""
    request = ConnectRequest.objects.select_related("membership__user").get(pk=request_id)
    member = request.membership
    try:
        issued = oauth.exchange(code, verifier)
    except oauth.InvalidGrant:
        raise ConnectFailed("Google did not accept its own sign-in code. It may have expired.") from None
    granted = [scope for scope in scopes.for_mode(request.access_mode) if scope in issued.scopes]
    if not scopes.WORDS.keys() & granted:
        raise ConnectFailed("Every permission was unticked on Google's page, so there is nothing to connect.")
    account, now, shared = _who(issued), timezone.now(), bool(request.shared_address)
    if shared and account["email"].lower() != request.shared_address:
        raise ConnectFailed(
            f"You signed in to Google as {account['email']}, not {request.shared_address}. A shared account must be "
            "a real mailbox with its own sign-in: a Google Group or an alias cannot be connected."
        )
    holders = Q(membership__organization=member.organization_id) if shared else Q(membership=member)

    # An account that was connected before keeps its row, so that disconnecting it from a terminal
    # and having it connected again is no way around its rules.
    connection = Connection(membership=request.manager or member, account_id=account["id"], is_shared=shared)
    with one_at_a_time(connection.lock_name):
        hold(connections.default_lock(member.pk))
        order_before = Connection.objects.in_order_of_choice(member)
        earlier = Connection.objects.select_for_update(of=["self"]).filter(
            holders, account_id=account["id"], is_shared=shared
        )
        connection = earlier.first() or connection
        earlier_date = connection.created_at
        renewed = not connection._state.adding and connection.status in LIVE
        if not issued.refresh_token:
            if not renewed or not (stored := tokens.load(connection.pk)):
                raise ConnectFailed(
                    "Google gave no lasting access. Remove this app at myaccount.google.com/connections and try again."
                )
            issued = replace(issued, refresh_token=stored[0].refresh_token)
        connection.email, connection.sender_name = (
            account["email"],
            account["name"] or ("" if shared else member.user.name),
        )
        connection.display_name = request.display_name or connection.display_name
        connection.access_mode, connection.scopes = request.access_mode, granted
        connection.status, connection.revoked_at, connection.keeps_place = Status.ACTIVE, None, False
        if renewed:
            connection.last_reauth_at = now
        else:
            connection.created_at, connection.membership = now, request.manager or member
            Share.objects.filter(connection=connection.pk).delete()
        connection.save()
        tokens.store(connection.pk, issued)
        ConnectRequest.objects.filter(pk=request_id).update(state=State.CONSUMED, connection=connection)
        event = Event.CONNECTION_RENEWED if renewed else Event.CONNECTION_ADDED
        reason = "Read only" if request.access_mode == AccessMode.READ_ONLY else "Reading and writing"
        if request.manager:
            reason += f". A shared account, managed by {request.manager.user.email}"
        audit.record(event, member, subject=connection.email, target_id=connection.pk, reason=reason)
        if request.manager:
            sharing.set_manager(member, connection, request.manager)
        if not shared:
            connections.keep_agents_in_place(connection, order_before, earlier_date=earlier_date)
    return connection.pk


def forget_expired() -> None:
    ConnectRequest.objects.filter(expires_at__lt=timezone.now() - timedelta(days=1)).delete()
