"""JSON controls under /practice/, for a practice Google that runs in another process.

GET  /practice/stats             round trips, operations and Gmail quota units so far
POST /practice/settings          {"latency": 0.05, "quota_per_minute": null}, either or both
GET  /practice/sent?email=...    the messages sent through the API
POST /practice/messages          {"raw": base64url, "labels": [...], "thread_id": ..., "email": ...}

`email` defaults to the first account.
"""

from collections import Counter

from demo.google.account import Account
from demo.google.gmail import summary
from demo.google.protocol import (
    Json,
    Reply,
    Request,
    from_base64url,
    invalid,
    json_reply,
    not_found,
    to_base64url,
)
from demo.google.state import State


def answer(google: State, request: Request) -> Reply | None:
    match request.method, request.path:
        case "GET", "/practice/stats":
            return json_reply(_stats(google))
        case "POST", "/practice/settings":
            return json_reply(_change_settings(google, request.json()))
        case "GET", "/practice/sent":
            return json_reply(_sent(_account(google, request.get("email"))))
        case "POST", "/practice/messages":
            return json_reply(_add_message(google, request.json()))
    return None


def _stats(google: State) -> Json:
    return {
        "round_trips": len(google.requests),
        "operations": Counter(name for trip in google.requests for name in trip.operations),
        "units": sum(account.units_used for account in google.accounts),
    }


def _change_settings(google: State, changes: Json) -> Json:
    settings: Json = {"latency": google.latency, "quota_per_minute": google.quota_per_minute, **changes}
    latency, quota = settings["latency"], settings["quota_per_minute"]
    if len(settings) > 2 or not isinstance(latency, int | float) or not isinstance(quota, int | None):
        raise invalid("The settings are latency (seconds) and quota_per_minute (units, or null).")
    google.latency, google.quota_per_minute = latency, quota
    return settings


def _sent(account: Account) -> Json:
    return {
        "messages": [
            {
                **summary(message),
                "to": message.content.header("to"),
                "subject": message.content.header("subject"),
                "raw": to_base64url(message.raw),
            }
            for message in account.sent
        ]
    }


def _add_message(google: State, data: Json) -> Json:
    account = _account(google, str(data.get("email") or ""))
    labels = data.get("labels", ["INBOX"])
    if not isinstance(labels, list):
        raise invalid("labels must be a list of ids or names.")
    try:
        raw = from_base64url(str(data["raw"]))
    except (KeyError, ValueError):
        raise invalid("raw must be a message in base64url.") from None
    thread_id = str(data.get("thread_id") or "")
    return summary(account.add_message(raw=raw, labels=map(str, labels), thread_id=thread_id))


def _account(google: State, email: str) -> Account:
    account = google.find_account(email) if email else next(iter(google.accounts), None)
    if account is None:
        raise not_found()
    return account
