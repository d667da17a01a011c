"""`GmailStore`: reads a Gmail mailbox in as few round trips as possible.

It hides nothing. `VisibleMailbox` does that.
"""

import threading
import time
from collections.abc import Collection, Container, Hashable, Iterable, Sequence, Sized
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cachetools import TTLCache
from googleapiclient.http import MAX_URI_LENGTH, HttpRequest

from connectors.errors import GoogleUnavailable, MailNotFound
from connectors.google.gmail.search_plan import Plan
from connectors.google.gmail.thread_index import ThreadIndex
from connectors.google.requester import BATCH_SIZE, Requester, Resource
from connectors.google.services import api
from connectors.policy.labels import PLACES, Labels
from ravi_console.core.crypto import b64decode

# The most that Gmail gives in one page of messages or of history.
MAX_PAGE = 500
_LIST_FIELDS = "messages(id,threadId),nextPageToken"
# How long one call may spend on listing large labels. Later calls go on where it stopped.
_INDEXING_SECONDS = 2
_MAX_SIGN_IN_IDS = 5000  # For each mailbox.

# What this process remembers about mailboxes between calls, to save round trips: ids and label names, never mail.
# Anything may be forgotten at any time, and is then fetched again. Threads share the values, so a value is
# replaced and never changed in place. Its size is the number of ids in it, and 500,000 take about 50 MB.
_cache: TTLCache[Hashable, Sized] = TTLCache(500_000, 7 * 24 * 3600, getsizeof=lambda value: len(value) + 10)
_cache_lock = threading.Lock()


def _recall(key: Hashable) -> Any:
    """Return the value last remembered under this key, or None."""
    with _cache_lock:
        return _cache.get(key)


def _remember(key: Hashable, value: Sized) -> None:
    # cachetools raises ValueError for a value that is larger than the whole cache.
    with _cache_lock, suppress(ValueError):
        _cache[key] = value


def message_request(message_id: str, headers: Sequence[str] | None) -> HttpRequest:
    """Build the request for a message's `headers`. With None, it asks for the whole message, at three times the quota."""
    if headers is None:
        return api().messages.get(userId="me", id=message_id, format="full")
    fields = "id,threadId,labelIds,snippet,internalDate,payload/headers"
    return api().messages.get(
        userId="me", id=message_id, format="metadata", metadataHeaders=list(headers), fields=fields
    )


def labels_on(messages: Iterable[Resource]) -> set[str]:
    """Return the id of every label that any of these messages has."""
    return {label_id for message in messages for label_id in message.get("labelIds", ())}


def _present(answer: Resource | None) -> Resource:
    """Return the answer for a resource that every mailbox has. If it is missing, Google has failed."""
    if answer is None:
        raise GoogleUnavailable
    return answer


class GmailStore:
    """One tool call's view of one mailbox. It fetches the labels and the history at most once."""

    def __init__(self, requester: Requester) -> None:
        self._requester, self.connection_id = requester, requester.connection_id
        self._labels: Labels | None = None
        self._index: ThreadIndex | None = None
        self._expects_labels = False
        self._expected_index: frozenset[str] = frozenset()
        self._indexing_until = time.monotonic() + _INDEXING_SECONDS

    def expect(self, *, threads_labelled: frozenset[str] = frozenset()) -> None:
        """Make the next round trip also fetch the labels, and the changes to the index for `threads_labelled`.

        Later calls of `labels` and `labelled_threads` then need fewer round trips. Their answers do not change.
        """
        self._expects_labels, self._expected_index = True, threads_labelled

    def _read(self, requests: Sequence[HttpRequest]) -> list[Resource | None]:
        """Send the requests in one batch, with any that `expect` announced. A missing resource gives None."""
        # The client sends a very long search as a POST, which it can do only outside a batch.
        if any(len(request.uri) > MAX_URI_LENGTH for request in requests):
            return [self._requester.read(request) for request in requests]
        extra = {}
        if self._expects_labels and self._labels is None:
            extra["labels"] = api().labels.list(userId="me", fields="labels(id,name)")
        label_ids, earlier = self._expected_index, None
        if label_ids and (self._index is None or self._index.label_ids != label_ids):
            earlier = self._remembered_index(label_ids)
            extra["changes"] = self._changes_request(earlier)
        answers = self._requester.read_all([*requests, *extra.values()])
        found = dict(zip(extra, answers[len(requests) :], strict=True))
        if "labels" in found:
            named = {label["id"]: label["name"] for label in _present(found["labels"]).get("labels", [])}
            self._labels = {i: i for i in PLACES} | named
            _remember(("labels", self.connection_id), self._labels)
        if "changes" in found:
            self._keep(self._caught_up(earlier, found["changes"], label_ids))
        return answers[: len(requests)]

    # Messages

    def list_messages(self, plans: Sequence[Plan], token: str, count: int) -> list[Resource]:
        """Return one page of each search: its `messages`, each with `id` and `threadId`, and its `nextPageToken`."""
        requests = [
            api().messages.list(
                userId="me",
                q=plan.q,
                labelIds=list(plan.label_ids) or None,
                includeSpamTrash=plan.include_bins or None,
                maxResults=min(count, MAX_PAGE),
                pageToken=token or None,
                fields=_LIST_FIELDS,
            )
            for plan in plans
        ]
        return list(map(_present, self._read(requests)))

    def messages(
        self, ids: Sequence[str], headers: Sequence[str], *, whole: Container[str] = ()
    ) -> list[Resource]:
        """Return the messages that exist, in the order given. Those in `whole` have bodies, and the rest only `headers`."""
        requests = [message_request(i, None if i in whole else headers) for i in ids]
        return list(filter(None, self._read(requests)))

    def message_and_aliases(
        self, message_id: str, headers: Sequence[str]
    ) -> tuple[list[Resource], list[str]]:
        """Return what `messages` gives for this id, and the addresses that the account can send from."""
        aliases_request = api().send_as.list(userId="me", fields="sendAs/sendAsEmail")
        message, aliases = self._read([message_request(message_id, headers), aliases_request])
        addresses = [alias["sendAsEmail"] for alias in (aliases or {}).get("sendAs", [])]
        return [message] if message else [], addresses

    def thread(self, thread_id: str) -> list[Resource]:
        """Return a conversation's whole messages, oldest first. A missing conversation has none."""
        [thread] = self._read([api().threads.get(userId="me", id=thread_id, format="full")])
        return list((thread or {}).get("messages", []))

    def part(self, message_id: str, attachment_id: str) -> bytes:
        """Download a part of a message that Gmail did not send inline."""
        [part] = self._read([api().attachments.get(userId="me", messageId=message_id, id=attachment_id)])
        if part is None:
            raise MailNotFound
        return b64decode(part.get("data", ""))

    def ping(self) -> None:
        """Make one round trip and ignore its answer, so that a call takes as long as one that fetched mail."""
        self._read([self._changes_request(None)])

    def known_sign_in_ids(self) -> Collection[str]:
        """Return the ids of messages that earlier calls found to be sign-in mail, so that a search can skip them."""
        return _recall(("sign-in mail", self.connection_id)) or ()

    def remember_sign_in_ids(self, ids: Iterable[str]) -> None:
        known = list(dict.fromkeys((*self.known_sign_in_ids(), *ids)))
        _remember(("sign-in mail", self.connection_id), dict.fromkeys(known[-_MAX_SIGN_IN_IDS:]))

    # Labels

    def labels(self) -> Labels:
        """Return every label's present name, by its id."""
        self._expects_labels = True
        if self._labels is None:
            self._read([])
        assert self._labels is not None
        return self._labels

    def last_seen_labels(self) -> Labels:
        """Return the labels as an earlier call saw them, or fetch them if none did. They may be out of date."""
        return self._labels or _recall(("labels", self.connection_id)) or self.labels()

    # Labelled conversations

    def known_labelled_threads(self, label_ids: frozenset[str]) -> frozenset[str]:
        """Return the threads already known to have one of these labels. Some may be missing, so use it only to skip work."""
        return self._current_index(label_ids).labelled

    def labelled_threads(self, label_ids: frozenset[str], messages: Sequence[Resource]) -> set[str]:
        """Return the ids of those of these messages' threads in which any message has one of these labels."""
        index = self._current_index(label_ids)
        # The history may have missed a label that these messages have.
        seen = {one["threadId"] for one in messages if not label_ids.isdisjoint(one.get("labelIds", ()))}
        if not seen <= index.labelled:
            index = self._keep(replace(index, labelled=index.labelled | seen))
        if unsure := list({message["threadId"] for message in messages if index.needs_lookup(message)}):
            threads = self._read(
                [
                    api().threads.get(userId="me", id=i, format="minimal", fields="id,messages/labelIds")
                    for i in unsure
                ]
            )
            labels = (labels_on((thread or {}).get("messages", [])) for thread in threads)
            index = self._keep(index.with_lookups(dict(zip(unsure, labels, strict=True))))
        return {message["threadId"] for message in messages} & index.labelled

    def _current_index(self, label_ids: frozenset[str]) -> ThreadIndex:
        """Return the thread index for these labels, brought up to date and listed as far as time allows."""
        self._expected_index = label_ids
        self._read([])
        index = self._index
        assert index is not None
        while index.unlisted and time.monotonic() < self._indexing_until:
            tokens = dict(list(index.unlisted.items())[:BATCH_SIZE])
            pages = self._read([self._label_page_request(i, token) for i, token in tokens.items()])
            index = self._keep(index.with_pages(dict(zip(tokens, map(_present, pages), strict=True))))
        return index

    @staticmethod
    def _label_page_request(label_id: str, token: str) -> HttpRequest:
        """Build the request for one page of the messages that have this label."""
        return api().messages.list(
            userId="me",
            labelIds=[label_id],
            includeSpamTrash=True,
            maxResults=MAX_PAGE,
            pageToken=token or None,
            fields=_LIST_FIELDS,
        )

    @staticmethod
    def _changes_request(earlier: ThreadIndex | None) -> HttpRequest:
        """Build the request for the changes since an index was made or, with no index, for the present history id."""
        if earlier is None:
            return api().users.getProfile(userId="me", fields="historyId")
        return api().history.list(userId="me", startHistoryId=earlier.history_id, maxResults=MAX_PAGE)

    def _caught_up(
        self, earlier: ThreadIndex | None, changes: Resource | None, label_ids: frozenset[str]
    ) -> ThreadIndex:
        """Return the earlier index with Google's changes applied, or a new, empty one if that is not possible."""
        if earlier is not None and changes and not changes.get("nextPageToken"):
            return earlier.with_history(changes)
        # There is no index yet, its history id has expired, or so much has changed that listing is quicker.
        present = changes or _present(self._requester.read(self._changes_request(None)))
        return ThreadIndex.starting_at(present["historyId"], label_ids)

    def _remembered_index(self, label_ids: frozenset[str]) -> ThreadIndex | None:
        """Return the index that an earlier call built for these labels, unless it has expired."""
        index: ThreadIndex | None = _recall(("threads", self.connection_id, label_ids))
        return None if index is None or index.is_expired else index

    def _keep(self, index: ThreadIndex) -> ThreadIndex:
        """Store the index for this call and for later ones, and return it."""
        # Calls may overwrite each other here. Each index is right for its own history id, so any one will do.
        self._index = index
        _remember(("threads", self.connection_id, index.label_ids), index)
        return index
