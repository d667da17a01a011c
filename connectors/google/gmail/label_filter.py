"""`LabelFilter`: applies label rules to fetched messages, and asks the store for what the rules need to know."""

from collections.abc import Callable, Sequence

from django.utils.functional import cached_property

from connectors.errors import RulesNeedReview
from connectors.google.gmail.store import GmailStore, labels_on
from connectors.google.requester import Resource
from connectors.models import Connection
from connectors.policy.labels import LabelRule, LabelVisibility, conversation_blockers

_NO_RULES = LabelVisibility([], {})


class LabelFilter:
    """The label rules of one tool call. `LabelVisibility` decides, and this fetches the labels for it."""

    def __init__(
        self,
        store: GmailStore,
        rules: Sequence[LabelRule],
        *,
        save_rules: Callable[[Sequence[LabelRule]], None],
    ) -> None:
        """`rules` are the layers' non-empty label rules. `save_rules` stores them when the mailbox's labels have changed."""
        self._store, self._rules, self._save_rules = store, list(rules), save_rules

    @property
    def has_rules(self) -> bool:
        return bool(self._rules)

    def prepare(self, *, whole_thread: bool = False) -> None:
        """Ask the store to fetch what the rules need in its next round trip. Call this before fetching mail."""
        if self._rules:
            self._store.expect(
                threads_labelled=frozenset() if whole_thread else conversation_blockers(self._rules)
            )

    @cached_property
    def visibility(self) -> LabelVisibility:
        """The rules, applied to the mailbox's labels as they are now.

        It raises `RulesNeedReview` if a blocked label was deleted, since its mail can no longer be told apart.
        """
        visibility = LabelVisibility(self._rules, self._store.labels())
        if visibility.rules != self._rules:
            self._save_rules(visibility.rules)
        if visibility.needs_review:
            raise RulesNeedReview(
                reason="labels_changed", settingsLink=Connection(pk=self._store.connection_id).url
            )
        return visibility

    def last_seen_visibility(self) -> LabelVisibility:
        """Return `visibility` as remembered labels give it, to plan a search without waiting for the present ones.

        It may be out of date, so never use it to decide what is shown.
        """
        self._store.expect(threads_labelled=conversation_blockers(self._rules))
        last_seen = LabelVisibility(self._rules, self._store.last_seen_labels())
        return self.visibility if last_seen.needs_review else last_seen

    @property
    def _deciding_visibility(self) -> LabelVisibility:
        """`visibility`, except that with no rules the labels need not be fetched."""
        return self.visibility if self._rules else _NO_RULES

    def known_blocked_threads(self) -> frozenset[str]:
        """Return the ids of conversations already known to be blocked, whose messages need not be fetched."""
        blockers = conversation_blockers(self._deciding_visibility.rules)
        return self._store.known_labelled_threads(blockers) if blockers else frozenset()

    def visible(self, messages: Sequence[Resource]) -> list[Resource]:
        """Return the messages that their own labels allow and that are in no blocked conversation."""
        visibility = self._deciding_visibility
        allowed = [message for message in messages if visibility.shows_mail(message.get("labelIds", ()))]
        if not (blockers := conversation_blockers(visibility.rules)):
            return allowed
        blocked = self._store.labelled_threads(blockers, messages)
        return [message for message in allowed if message["threadId"] not in blocked]

    def visible_in_thread(self, messages: Sequence[Resource]) -> list[Resource]:
        """Do what `visible` does for all the messages of one conversation. No lookup of the others is needed."""
        visibility = self._deciding_visibility
        if visibility.blocks_conversation(labels_on(messages)):
            return []
        return [message for message in messages if visibility.shows_mail(message.get("labelIds", ()))]
