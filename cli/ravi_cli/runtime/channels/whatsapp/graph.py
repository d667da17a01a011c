"""Calls Meta's Graph API, and turns its errors into `Failure`.

Only Meta's error codes are kept, because its error texts can quote the request.
"""

import hmac
import logging
import os
from collections.abc import Callable

import httpx
from pywa import errors
from pywa.client import WhatsApp

from ravi_cli.errors import Json

# pywa logs whole requests and replies, and httpx their addresses.
for _library in ("pywa", "httpx", "httpcore"):
    logging.getLogger(_library).setLevel(logging.ERROR)

_BUSY = (
    errors.ToManyAPICalls,
    errors.RateLimitIssues,
    errors.RateLimitHit,
    errors.TooManyMessages,
    errors.ServiceUnavailable,
)
_REASONS: dict[type[Exception] | tuple[type[Exception], ...], str] = {
    (errors.ExpiredAccessToken, errors.AuthException): "The access token is wrong or has expired",
    (errors.AuthorizationError, errors.AccessDenied): "The access token lacks a permission for this number",
    errors.ReEngagementMessage: "They have not written for 24 hours",
    errors.ThrottlingError: "WhatsApp is limiting this number's messages",
    errors.IntegrityError: "Meta has restricted this account",
    errors.MessageUndeliverable: "WhatsApp cannot reach this person",
    errors.RecipientNotInAllowedList: "This person is not among the test number's recipients",
    errors.BusinessPaymentIssue: "The account's payment method has a problem",
    errors.TemplateNotExists: "There is no approved template of that name and language",
    errors.TemplateParamCountMismatch: "The template must have no variables",
}


class Failure(Exception):
    """A call to WhatsApp failed.

    `temporary`: nothing was done, and the same call may work later. `window_closed`: the person has not
    written for 24 hours.
    """

    def __init__(self, reason: str, *, temporary: bool = False, window_closed: bool = False) -> None:
        super().__init__(reason)
        self.temporary = temporary
        self.window_closed = window_closed


def failure_of(error: errors.WhatsAppError) -> Failure:
    """Return the Failure for one of Meta's errors, with a reason in our own words."""
    temporary = isinstance(error, _BUSY) or error.status_code == httpx.codes.TOO_MANY_REQUESTS
    known = next((reason for kind, reason in _REASONS.items() if isinstance(error, kind)), None)
    if "appsecret_proof" in str(error.message):
        known = "The app secret is not that of the access token's app"
    elif (error.code, error.subcode) == (100, 33):
        known = "The access token sees no phone number with that id"
    elif not known and not temporary and (error.status_code or 0) >= 500:
        known = "WhatsApp failed, and may or may not have acted"
    reason = known or ("WhatsApp is busy" if temporary else "WhatsApp refused")
    closed = isinstance(error, errors.ReEngagementMessage)
    return Failure(f"{reason} (error {error.code}).", temporary=temporary, window_closed=closed)


def _call(request: Callable[[], Json]) -> Json:
    """Make one API call and return its reply. Any error becomes a Failure."""
    try:
        return dict(request())
    except errors.WhatsAppError as error:
        raise failure_of(error) from None
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError):
        raise Failure("WhatsApp cannot be reached.", temporary=True) from None
    except Exception as error:  # pywa takes a reply's shape on trust, so a strange one can raise anything.
        reason = f"WhatsApp's reply was lost ({type(error).__name__}), so it may or may not have acted."
        raise Failure(reason) from None


class Graph:
    """The Graph API client for one phone number."""

    def __init__(self, phone_id: str, token: str, app_secret: str, url: str = "") -> None:
        url = (url or os.environ.get("RAVI_WHATSAPP_URL", "")).rstrip("/")
        # Send a proof of the app secret with each call. Meta checks it, so a wrong secret shows up as an error
        # here, and not as webhooks that are silently refused.
        proof = hmac.new(app_secret.encode(), token.encode(), "sha256").hexdigest()
        self._session = httpx.Client(
            timeout=httpx.Timeout(30, connect=10), params={"appsecret_proof": proof}, trust_env=not url
        )
        self._api = WhatsApp(phone_id=phone_id, token=token, session=self._session).api
        self._phone_id = phone_id
        if url:
            self._session.base_url = httpx.URL(url + self._session.base_url.path)

    def title(self) -> str:
        """Fetch the account's name and phone number, as `Name (number)`."""
        fields = ("display_phone_number", "verified_name")
        found = _call(lambda: self._api.get_business_phone_number(self._phone_id, fields))
        if not (number := found.get("display_phone_number")):
            raise Failure("That id is not a phone number's.")
        return f"{found.get('verified_name') or 'WhatsApp'} ({number})"

    def post_text(self, user_id: str, text: str, tracker: str) -> None:
        """Send one text message. `tracker` comes back in its status webhooks, to identify a bounce."""
        self._post(user_id, "text", {"body": text, "preview_url": False}, tracker)

    def post_template(self, user_id: str, template: str) -> None:
        """Send an approved template, written as `name:language`. It is allowed outside the 24-hour window."""
        name, _, language = template.partition(":")
        self._post(user_id, "template", {"name": name, "language": {"code": language}}, None)

    def _post(self, user_id: str, kind: str, content: Json, tracker: str | None) -> None:
        # `WhatsApp.send_message` is not used, because it takes any id of an unfamiliar form for a group's.
        to, recipient = (user_id, None) if user_id.isdecimal() else (None, user_id)
        _call(
            lambda: self._api.send_message(
                self._phone_id, to, recipient, "individual", kind, content, biz_opaque_callback_data=tracker
            )
        )

    def close(self) -> None:
        self._session.close()
