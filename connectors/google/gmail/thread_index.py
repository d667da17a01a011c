"""`ThreadIndex`: which conversations of a mailbox have one of a set of labels.

Gmail shows a label on a whole conversation but keeps it on single messages, and later replies do not inherit it.
So a message alone does not tell, and asking about its thread would add a round trip to every read. An index lists
the labelled messages once and then follows the mailbox's history, which can be asked for in the same batch as the
read. This module only computes; `GmailStore` makes the requests.
"""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from connectors.google.requester import Resource

# Listing again now and then repairs anything that the history did not report.
_LIFETIME_SECONDS = 24 * 3600
# Stands for "any of its messages" in `ThreadIndex.unchecked`.
_ANY_MESSAGE = frozenset({"*"})


@dataclass(frozen=True)
class ThreadIndex:
    label_ids: frozenset[str]
    # The index accounts for every change to the mailbox up to this point in its history.
    history_id: str
    # The labels whose messages are not all listed yet, each with its next page's token ("" for the first).
    unlisted: Mapping[str, str]
    # Threads that are known to have one of the labels.
    labelled: frozenset[str] = frozenset()
    # Threads that may have one, each with the ids of the messages whose labels the history did not tell.
    unchecked: Mapping[str, frozenset[str]] = field(default_factory=dict)
    started_at: float = field(default_factory=lambda: time.time())

    @classmethod
    def starting_at(cls, history_id: str, label_ids: frozenset[str]) -> Self:
        """Return an empty index. Get `history_id` before listing, so that no change can fall between the two."""
        return cls(label_ids, history_id, dict.fromkeys(label_ids, ""))

    def __len__(self) -> int:
        return len(self.labelled) + len(self.unchecked)

    @property
    def is_expired(self) -> bool:
        return time.time() - self.started_at > _LIFETIME_SECONDS

    def needs_lookup(self, message: Resource) -> bool:
        """Return whether this message's thread must be fetched to learn if it has one of the labels.

        It must if it is not known to have one, and either the index is incomplete or another of its messages is
        unchecked. The caller checks this message's own labels.
        """
        thread_id = message["threadId"]
        others = self.unchecked.get(thread_id, frozenset()) - {message["id"]}
        return thread_id not in self.labelled and bool(self.unlisted or others)

    def with_pages(self, pages: Mapping[str, Resource]) -> Self:
        """Return the index with one more page of messages.list added for each of these label ids."""
        found = {message["threadId"] for page in pages.values() for message in page.get("messages", [])}
        unlisted = {i: token for i, token in self.unlisted.items() if i not in pages}
        unlisted |= {i: page["nextPageToken"] for i, page in pages.items() if page.get("nextPageToken")}
        return replace(self, labelled=self.labelled | found, unlisted=unlisted)

    def with_lookups(self, labels_by_thread: Mapping[str, Iterable[str]]) -> Self:
        """Return the index with the answers of threads.get added: all the label ids on each of these threads."""
        found = {i for i, labels in labels_by_thread.items() if not self.label_ids.isdisjoint(labels)}
        unchecked = {i: messages for i, messages in self.unchecked.items() if i not in labels_by_thread}
        return replace(self, labelled=self.labelled | found if found else self.labelled, unchecked=unchecked)

    def with_history(self, page: Resource) -> Self:
        """Return the index with a reply of history.list applied, which must hold every change since `history_id`."""
        if not page.get("history"):
            return replace(self, history_id=page["historyId"])
        labelled, unchecked, unlisted = set(self.labelled), dict(self.unchecked), self.unlisted
        for record in page["history"]:
            for change in record.get("messagesAdded", []):
                message = change["message"]
                thread_id = message["threadId"]
                # Google does not promise a record's labels, and a filter's label gets no record of its own.
                if "labelIds" not in message:
                    unchecked[thread_id] = unchecked.get(thread_id, frozenset()) | {message["id"]}
                elif not self.label_ids.isdisjoint(message["labelIds"]):
                    labelled.add(thread_id)
            labelled.update(self._threads_changed(record.get("labelsAdded", [])))
            deleted = {change["message"]["threadId"] for change in record.get("messagesDeleted", [])}
            for thread_id in self._threads_changed(record.get("labelsRemoved", [])) | (deleted & labelled):
                # Another of its messages may still have one of the labels.
                labelled.discard(thread_id)
                unchecked[thread_id] = _ANY_MESSAGE
                # A list that shrinks while it is being paged through could skip a message.
                unlisted = dict.fromkeys(unlisted, "")
        return replace(
            self,
            history_id=page["historyId"],
            labelled=frozenset(labelled),
            unchecked=unchecked,
            unlisted=unlisted,
        )

    def _threads_changed(self, changes: Iterable[Resource]) -> set[str]:
        """Return the threads in which one of the index's labels was added or removed."""
        return {
            change["message"]["threadId"]
            for change in changes
            if not self.label_ids.isdisjoint(change.get("labelIds", ()))
        }
