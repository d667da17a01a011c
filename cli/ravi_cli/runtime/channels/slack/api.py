"""Makes clients for Slack's Web API, and turns their errors into `Failure`.

Only a short error code is kept, and the library's logging is off, because both can quote tokens and text.
"""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from urllib.error import URLError

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web import SlackResponse

URL_VARIABLE = "RAVI_SLACK_URL"
UNREACHABLE, NO_REPLY, RATE_LIMITED = "unreachable", "no_reply", "ratelimited"
# After these, Slack may or may not have acted.
_UNCERTAIN = {NO_REPLY, "internal_error", "fatal_error", "request_timeout", "service_unavailable"}

SILENT = logging.Logger("slack_sdk")
SILENT.disabled = True


class Failure(Exception):
    """A call to Slack failed.

    `uncertain`: Slack may have acted anyway. `safe_to_repeat`: it surely did not, and may later. `temporary`:
    either of these, so a call that changes nothing can be tried again.
    """

    def __init__(self, code: str, retry_after: float = 0) -> None:
        super().__init__(code)
        self.code = code
        self.retry_after = retry_after
        self.uncertain = code in _UNCERTAIN
        self.safe_to_repeat = code in (UNREACHABLE, RATE_LIMITED)
        self.temporary = self.uncertain or self.safe_to_repeat


def client(token: str, url: str | None = None, *, timeout: int = 15) -> WebClient:
    """Return a Web API client that neither logs nor retries."""
    url = os.environ.get(URL_VARIABLE) or url or WebClient.BASE_URL
    # The library's own retry handler would post again after a lost reply.
    return WebClient(token, base_url=url, timeout=timeout, logger=SILENT, retry_handlers=[])


def header(response: SlackResponse, name: str) -> str | None:
    """Return the response header with this lower-case name, or None."""
    return next((str(value) for key, value in response.headers.items() if key.lower() == name), None)


def _failure_of(response: SlackResponse) -> Failure:
    """Return the Failure for an error response. A server error or a malformed code counts as NO_REPLY."""
    code = str(response.data.get("error")) if isinstance(response.data, dict) else ""
    if response.status_code == 429 or code in (RATE_LIMITED, "rate_limited"):
        wait = header(response, "retry-after") or ""
        return Failure(RATE_LIMITED, int(wait) if re.fullmatch("[0-9]{1,6}", wait) else 1)
    return Failure(code if response.status_code < 500 and re.fullmatch("[a-z_]{1,60}", code) else NO_REPLY)


@contextmanager
def calling() -> Iterator[None]:
    """Turn any error of a Slack call inside the block into a Failure."""
    try:
        yield
    except SlackApiError as error:
        raise _failure_of(error.response) from None
    # Urllib raises URLError only before the whole request has been sent, so Slack cannot have acted.
    except URLError:
        raise Failure(UNREACHABLE) from None
    except (OSError, HTTPException, SlackClientError, ValueError, KeyError):
        raise Failure(NO_REPLY) from None
