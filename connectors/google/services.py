"""The resources of Google's client library, built once. They only build requests; a `Requester` sends them."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings
from googleapiclient.discovery import build_from_document
from googleapiclient.discovery_cache import get_static_doc


@dataclass(frozen=True)
class Services:
    users: Any
    history: Any
    messages: Any
    attachments: Any
    threads: Any
    labels: Any
    drafts: Any
    send_as: Any
    events: Any
    freebusy: Any
    userinfo: Any
    gmail_batch_url: str


def _build(name: str, version: str, origin: str) -> tuple[Any, str]:
    """Return one API's resource and its batch URL. `origin` replaces Google's address, for the practice Google."""
    document = json.loads(get_static_doc(name, version))
    if origin:
        # The client's `api_endpoint` option does not move batches, so the document is changed instead.
        document["rootUrl"] = document["mtlsRootUrl"] = f"{origin}/"
    # A placeholder for `http` keeps the client from looking for this machine's own Google credentials.
    return build_from_document(document, http=object()), document["rootUrl"] + document["batchPath"]


@cache
def _services(origin: str) -> Services:
    gmail, batch_url = _build("gmail", "v1", origin)
    calendar, users = _build("calendar", "v3", origin)[0], gmail.users()
    return Services(
        users=users,
        history=users.history(),
        messages=users.messages(),
        attachments=users.messages().attachments(),
        threads=users.threads(),
        labels=users.labels(),
        drafts=users.drafts(),
        send_as=users.settings().sendAs(),
        events=calendar.events(),
        freebusy=calendar.freebusy(),
        userinfo=_build("oauth2", "v2", origin)[0].userinfo(),
        gmail_batch_url=batch_url,
    )


def api() -> Services:
    """Return the resources for building Gmail, Calendar and user info requests."""
    return _services(settings.GOOGLE_URL)


def warm_up() -> None:
    """Build the resources before the first call has to wait for them."""
    api()
