"""Applies label rules to what a `GmailStore` returns."""

from collections.abc import Callable, Sequence

from django.utils.functional import cached_property

from connectors.errors import RulesNeedReview
from connectors.google.gmail.store import GmailStore, labels_on
from connectors.google.session import Resource
from connectors.models import Connection
from connectors.policy.labels import LabelRule, LabelVisibility, conversation_blockers

_NO_RULES = LabelVisibility([], {})


class LabelFilter:
    def __init__(
        self,
        store: GmailStore,
        rules: Sequence[LabelRule],
        *,
        save_rules: Callable[[Sequence[LabelRule]], None],
    ) -> None:
        """`rules` are the layers that restrict anything. `save_rules` stores them after they see new labels."""
        self._store, self._rules, self._save_rules = store, list(rules), save_rules

    @property
    def has_rules(self) -> bool:
        return bool(self._rules)

    def prepare(self, *, whole_thread: bool = False) -> None:
        """Call this before fetching mail, so that what the rules need comes in the same round trip."""
        if self._rules:
            self._store.expect(
                threads_labelled=frozenset() if whole_thread else conversation_blockers(self._rules)
            )

    @cached_property
    def visibility(self) -> LabelVisibility:
        """The rules, applied to the mailbox's labels as they are now."""
        visibility = LabelVisibility(self._rules, self._store.labels())
        if visibility.rules != self._rules:
            self._save_rules(visibility.rules)
        if visibility.needs_review:
            raise RulesNeedReview(
                reason="labels_changed", settingsLink=Connection(pk=self._store.connection_id).url
            )
        return visibility

    def last_seen_visibility(self) -> LabelVisibility:
        """`visibility` from remembered labels, to plan a search without waiting for them. Never decide by it."""
        self._store.expect(threads_labelled=conversation_blockers(self._rules))
        last_seen = LabelVisibility(self._rules, self._store.last_seen_labels())
        return self.visibility if last_seen.needs_review else last_seen

    @property
    def _deciding_visibility(self) -> LabelVisibility:
        return self.visibility if self._rules else _NO_RULES

    def known_blocked_threads(self) -> frozenset[str]:
        """Threads whose messages need not be fetched at all."""
        blockers = conversation_blockers(self._deciding_visibility.rules)
        return self._store.known_labelled_threads(blockers) if blockers else frozenset()

    def visible(self, messages: Sequence[Resource]) -> list[Resource]:
        """The messages that their own labels allow and that are in no blocked conversation."""
        visibility = self._deciding_visibility
        allowed = [message for message in messages if visibility.shows_mail(message.get("labelIds", ()))]
        if not (blockers := conversation_blockers(visibility.rules)):
            return allowed
        blocked = self._store.labelled_threads(blockers, messages)
        return [message for message in allowed if message["threadId"] not in blocked]

    def visible_in_thread(self, messages: Sequence[Resource]) -> list[Resource]:
        """Like `visible`, for all the messages of one thread, which tell its labels by themselves."""
        visibility = self._deciding_visibility
        if visibility.blocks_conversation(labels_on(messages)):
            return []
        return [message for message in messages if visibility.shows_mail(message.get("labelIds", ()))]
