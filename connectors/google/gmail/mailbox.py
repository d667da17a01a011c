"""A mailbox as one agent may see it. Every read of mail goes through `fetch` and `shows`."""

from collections.abc import Callable, Sequence

from django.core.cache import cache
from googleapiclient.http import HttpRequest

from connectors.errors import GoogleUnavailable, RulesNeedReview
from connectors.google.gmail import own_mail
from connectors.google.services import api
from connectors.google.session import Resource, Session
from connectors.mail.reading import headers_of
from connectors.models import Connection
from connectors.policy.labels import PLACES, LabelRule, Labels, Sight
from ravi_console.core.crypto import BrokenSeal, b64decode, b64encode, sealer

_REMEMBER_LABELS_SECONDS = 7 * 24 * 3600


class Mailbox:
    def __init__(
        self,
        session: Session,
        rules: Sequence[LabelRule] = (),
        *,
        learned: Callable[[Sequence[LabelRule]], None] = lambda rules: None,
    ) -> None:
        """`rules` are the layers that restrict anything. `learned` stores them when they have seen more."""
        self.session, self._rules, self._learned = session, list(rules), learned
        self._cache_key = f"labels:{session.connection_id}"
        self.sight = Sight([], {})
        self.has_fresh_labels = False

    @property
    def is_restricted(self) -> bool:
        return bool(self._rules)

    def fetch(self, requests: Sequence[HttpRequest], *, with_labels: bool = False) -> list[Resource | None]:
        """Under rules, the label list comes in the same round trip, and `sight` is made from it."""
        if not (self._rules or with_labels):
            return self.session.read_all(requests)
        *answers, listed = self.session.read_all(
            [*requests, api().labels.list(userId="me", fields="labels(id,name)")]
        )
        if listed is None:
            raise GoogleUnavailable
        labels = {i: i for i in PLACES} | {label["id"]: label["name"] for label in listed.get("labels", [])}
        if labels != self.sight.labels:
            self.sight = Sight(self._rules, labels)
            if with_labels:
                cache.set(
                    self._cache_key,
                    b64encode(sealer().seal(labels, place=self._cache_key)),
                    _REMEMBER_LABELS_SECONDS,
                )
        self.has_fresh_labels = True
        if self.sight.rules != self._rules:
            self._learned(self.sight.rules)
            self._rules = self.sight.rules
        if self.sight.needs_review:
            raise RulesNeedReview(
                reason="labels_changed", settingsLink=Connection(pk=self.session.connection_id).url
            )
        return answers

    def fresh_labels(self) -> Labels:
        self.fetch([], with_labels=True)
        return self.sight.labels

    def recall_labels(self) -> None:
        """Set `sight` from the labels as last seen, to save a round trip. It may plan, never decide."""
        try:
            self.sight = Sight(
                self._rules, sealer().open(b64decode(cache.get(self._cache_key, "")), place=self._cache_key)
            )
        except BrokenSeal:
            self.fresh_labels()
        if self.sight.needs_review:
            self.fresh_labels()

    def shows(self, message: Resource) -> bool:
        """The message needs its `labelIds` and its From header."""
        if self._rules and not self.has_fresh_labels:
            return False
        return self.sight.shows_mail(message.get("labelIds", ())) and not own_mail.is_from_console(
            headers_of(message).get("from", "")
        )
