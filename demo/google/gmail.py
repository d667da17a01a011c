"""The practice Gmail's read operations: messages, threads, labels, drafts, history and the profile."""

import bisect
import re
from collections.abc import Callable
from operator import attrgetter

from demo.google.fields import masked_reply
from demo.google.mailbox import SYSTEM_LABELS, Change, Message
from demo.google.protocol import (
    ApiError,
    Json,
    Reply,
    invalid,
    not_found,
    page_token,
    position_of,
    to_base64url,
)
from demo.google.search import Search, all_of
from demo.google.state import SCOPE_PREFIX, Call

FULL_READ_SCOPES = frozenset(
    {f"{SCOPE_PREFIX}gmail.readonly", f"{SCOPE_PREFIX}gmail.modify", "https://mail.google.com/"}
)
BEFORE_EVERYTHING = (2**62, 0)
SPAM_AND_TRASH = frozenset({"SPAM", "TRASH"})
MOST_CACHED_REPLIES = 8
# A filter's name in the request, and the key that such a record has in the reply.
HISTORY_TYPES = {
    "messageAdded": "messagesAdded",
    "messageDeleted": "messagesDeleted",
    "labelAdded": "labelsAdded",
    "labelRemoved": "labelsRemoved",
}


def profile(call: Call) -> Json:
    account = call.account
    return {
        "emailAddress": account.email,
        "messagesTotal": len(account.messages),
        "threadsTotal": len(account.threads),
        "historyId": str(account.history_id),
    }


def list_history(call: Call) -> Json:
    account, request = call.account, call.request
    start = request.get("startHistoryId")
    if not start.isdecimal():
        raise invalid("Missing/invalid parameter: startHistoryId")
    if int(start) < account.oldest_history_id:
        raise not_found()
    latest = account.history_id
    after = position_of(request.get("pageToken"))[0] if request.get("pageToken") else int(start)
    kinds = {HISTORY_TYPES.get(name) for name in request.query.get("historyTypes", HISTORY_TYPES)}
    label_id = request.get("labelId")
    changes = [
        change
        for change in account.history[bisect.bisect_right(account.history, after, key=attrgetter("id")) :]
        if change.kind in kinds and (not label_id or label_id in change.labels_after + change.labels_changed)
    ]
    size = request.page_size(default=100, most=500)
    page: Json = {"history": [_record(call, change) for change in changes[:size]]} if changes else {}
    more = {"nextPageToken": page_token((changes[size - 1].id, 0))} if len(changes) > size else {}
    return {**page, **more, "historyId": str(latest)}


def _record(call: Call, change: Change) -> Json:
    ids = _ids(change.message)
    labels = (
        {"labelIds": change.labels_after} if change.labels_after and call.account.history_has_labels else {}
    )
    changed = {"labelIds": change.labels_changed} if change.labels_changed else {}
    return {"id": str(change.id), "messages": [ids], change.kind: [{"message": ids | labels, **changed}]}


def list_labels(call: Call) -> Json:
    return {
        "labels": [
            {"id": label_id, "name": name, "type": "system" if label_id in SYSTEM_LABELS else "user"}
            for label_id, name in call.account.labels.copy().items()
        ]
    }


def list_send_as(call: Call) -> Json:
    account = call.account
    primary = {"sendAsEmail": account.email, "displayName": "", "isPrimary": True, "isDefault": True}
    aliases = [
        {"sendAsEmail": alias, "displayName": account.name, "verificationStatus": "accepted"}
        for alias in account.aliases
    ]
    return {"sendAs": [primary, *aliases]}


def list_messages(call: Call) -> Json:
    if call.request.get("q"):
        _refuse_metadata_scope(call, "Metadata scope does not support 'q' parameter")
    return _page(call, "messages", call.request.query.get("labelIds", []), _ids)


def list_drafts(call: Call) -> Json:
    def row(message: Message) -> Json:
        return {"id": message.draft_id or f"r-{message.serial}", "message": _ids(message)}

    return _page(call, "drafts", ["DRAFT"], row)


def _page(call: Call, key: str, label_ids: list[str], row: Callable[[Message], Json]) -> Json:
    request, labels = call.request, call.account.labels.copy()
    for label_id in label_ids:
        if label_id not in labels:
            raise invalid(f"Invalid label: {label_id}")
    size = request.page_size(default=100, most=500)
    start = position_of(request.get("pageToken")) if request.get("pageToken") else None
    if call.empty_page:
        return {"nextPageToken": page_token(start or BEFORE_EVERYTHING), "resultSizeEstimate": 0}
    required = set(label_ids)
    search = Search(request.get("q"), labels, call.account.email)
    tests = [search.matches]
    if required:
        tests.insert(0, lambda message: required.issubset(message.label_ids))
    if not (request.flag("includeSpamTrash") or search.names_spam_or_trash or required & SPAM_AND_TRASH):
        tests.append(lambda message: SPAM_AND_TRASH.isdisjoint(message.label_ids))
    found = call.account.newest(all_of(tests), size + 1, start)
    page: Json = {key: [row(message) for message in found[:size]]} if found else {}
    if len(found) > size:
        # Gmail's estimate is not a count; 201 is what it usually says when there is more.
        return {**page, "nextPageToken": page_token(found[size - 1].position), "resultSizeEstimate": 201}
    return {**page, "resultSizeEstimate": len(found)}


def get_message(call: Call) -> Reply:
    format = _format(call, ("minimal", "metadata", "full", "raw"))
    message = _message(call)
    if format == "raw" and "CHAT" in message.label_ids:
        raise ApiError(400, "failedPrecondition", "Precondition check failed.")
    key = (call.request.query_string, message.thread_id, call.google.large_body_bytes, *message.label_ids)
    if key not in message.replies:
        if len(message.replies) >= MOST_CACHED_REPLIES:
            message.replies.clear()
        message.replies[key] = masked_reply(_resource(call, message, format), call.request.get("fields"))
    return message.replies[key]


def get_thread(call: Call) -> Json:
    format = _format(call, ("minimal", "metadata", "full"))
    messages = list(call.account.threads.get(call.args["id"], ()))
    if not messages:
        raise _missing(call.args["id"])
    return {
        "id": call.args["id"],
        "snippet": messages[-1].content.snippet,
        "historyId": str(max(message.history_id for message in messages)),
        "messages": [_resource(call, message, format) for message in messages],
    }


def get_attachment(call: Call) -> Json:
    for part in _message(call).content.root.walk():
        if part.attachment_id == call.args["attachment"]:
            return {"size": len(part.original), "data": to_base64url(part.original)}
    raise invalid("Invalid attachment token")


def summary(message: Message) -> Json:
    return {**_ids(message), "labelIds": message.label_ids} if message.label_ids else _ids(message)


def _ids(message: Message) -> Json:
    return {"id": message.id, "threadId": message.thread_id}


def _resource(call: Call, message: Message, format: str) -> Json:
    root = message.content.root
    resource = {
        **summary(message),
        "snippet": message.content.snippet,
        "sizeEstimate": len(message.raw),
        "historyId": str(message.history_id),
        "internalDate": str(message.internal_date),
    }
    if format == "full":
        resource["payload"] = root.payload(call.google.large_body_bytes)
    elif format == "raw":
        resource["raw"] = to_base64url(message.raw)
    elif format == "metadata":
        wanted = {name.lower() for name in call.request.query.get("metadataHeaders", ())}
        headers = [
            {"name": name, "value": value}
            for name, value in root.headers
            if not wanted or name.lower() in wanted
        ]
        resource["payload"] = {"mimeType": root.mime_type, **({"headers": headers} if headers else {})}
    return resource


def _format(call: Call, allowed: tuple[str, ...]) -> str:
    format = call.request.get("format", "full").lower()
    if format not in allowed:
        raise invalid(f"Invalid value at 'format': \"{format}\"")
    if format in ("full", "raw"):
        _refuse_metadata_scope(call, f"Metadata scope doesn't allow format {format.upper()}")
    return format


def _refuse_metadata_scope(call: Call, message: str) -> None:
    if FULL_READ_SCOPES.isdisjoint(call.token.scopes):
        raise ApiError(403, "forbidden", message)


def _message(call: Call) -> Message:
    message = call.account.messages.get(call.args["id"])
    if message is None:
        raise _missing(call.args["id"])
    return message


def _missing(wanted: str) -> ApiError:
    return not_found() if re.fullmatch(r"[0-9a-fA-F]{1,16}", wanted) else invalid("Invalid id value")
