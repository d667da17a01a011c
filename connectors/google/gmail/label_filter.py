"""Applies label rules to what a `GmailStore` returns."""

from collections.abc import Callable, Sequence

from django.utils.functional import cached_property

from connectors.errors import RulesNeedReview
from connectors.google.gmail.store import GmailStore, labels_on
from connectors.google.session import Resource
from connectors.models import Connection
from connectors.policy.labels import LabelRule, Sight, conversation_blockers

_NO_RULES = Sight([], {})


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
    def sight(self) -> Sight:
        """The rules, applied to the mailbox's labels as they are now."""
        sight = Sight(self._rules, self._store.labels())
        if sight.rules != self._rules:
            self._save_rules(sight.rules)
        if sight.needs_review:
            raise RulesNeedReview(
                reason="labels_changed", settingsLink=Connection(pk=self._store.connection_id).url
            )
        return sight

    def last_seen_sight(self) -> Sight:
        """`sight` from remembered labels, to plan a search without waiting for them. Never decide by it."""
        self._store.expect(threads_labelled=conversation_blockers(self._rules))
        last_seen = Sight(self._rules, self._store.last_seen_labels())
        return self.sight if last_seen.needs_review else last_seen

    @property
    def _deciding_sight(self) -> Sight:
        return self.sight if self._rules else _NO_RULES

    def known_blocked_threads(self) -> frozenset[str]:
        """Threads whose messages need not be fetched at all."""
        blockers = conversation_blockers(self._deciding_sight.rules)
        return self._store.known_labelled_threads(blockers) if blockers else frozenset()

    def visible(self, messages: Sequence[Resource]) -> list[Resource]:
        """The messages that their own labels allow and that are in no blocked conversation."""
        sight = self._deciding_sight
        allowed = [message for message in messages if sight.shows_mail(message.get("labelIds", ()))]
        if not (blockers := conversation_blockers(sight.rules)):
            return allowed
        blocked = self._store.labelled_threads(blockers, messages)
        return [message for message in allowed if message["threadId"] not in blocked]

    def visible_in_thread(self, messages: Sequence[Resource]) -> list[Resource]:
        """Like `visible`, for all the messages of one thread, which tell its labels by themselves."""
        sight = self._deciding_sight
        if sight.blocks_conversation(labels_on(messages)):
            return []
        return [message for message in messages if sight.shows_mail(message.get("labelIds", ()))]
