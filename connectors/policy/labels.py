"""Label rules: which mail exists for an agent.

Gmail nests labels only by name, and names change. So a rule holds ids, and remembers what it has
seen, so that no rename, move or deletion in Gmail can widen it.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

Labels = Mapping[str, str]  # id → name

CHAT = "CHAT"
# The system labels that say where a mail is. The others (unread, starred, important) authorize nothing.
PLACES = {
    "INBOX": "Inbox",
    "SENT": "Sent",
    "DRAFT": "Drafts",
    "SPAM": "Spam",
    "TRASH": "Trash",
    "CATEGORY_PERSONAL": "Category: Primary",
    "CATEGORY_SOCIAL": "Category: Social",
    "CATEGORY_PROMOTIONS": "Category: Promotions",
    "CATEGORY_UPDATES": "Category: Updates",
    "CATEGORY_FORUMS": "Category: Forums",
}
MARKS = frozenset({"UNREAD", "STARRED", "IMPORTANT"})


def is_system(label_id: str) -> bool:
    """Return whether a label is one of Gmail's own, such as INBOX, and not one that the person made."""
    return label_id.replace("_", "").isalpha() and label_id.isupper()


def can_rule(label_id: str) -> bool:
    """Return whether a rule may allow or block this label. Marks such as Starred cannot be used."""
    return label_id in PLACES or not is_system(label_id)


def _is_under(name: str, names: Collection[str]) -> bool:
    """Return whether a label's name is one of `names`, or is nested under one."""
    while name and name not in names:
        name = name.rpartition("/")[0]
    return bool(name)


def nested_in(labels: Labels, names: Collection[str]) -> set[str]:
    """Return the ids of the labels that have one of these case-folded names, or are nested under one."""
    if not names:
        return set()
    return {
        label_id
        for label_id, name in labels.items()
        if _is_under(name.casefold(), names) and can_rule(label_id)
    }


@dataclass(frozen=True)
class LabelRule:
    """The labels that a person allowed and blocked, for a connection or for one agent."""

    # What the person chose. None allows every label, and mail with none.
    allowed: frozenset[str] | None = None
    blocked: frozenset[str] = frozenset()
    # Every label ever seen blocked, with the name it had then. It stays blocked wherever it moves.
    seen_blocked: Labels = field(default_factory=dict)
    # Every label ever seen outside the allowed ones. Moving it under one does not allow it.
    seen_outside: frozenset[str] = frozenset()
    # Names of blocked labels that were deleted. Their mail no longer carries what hid it.
    lost: tuple[str, ...] = ()

    @property
    def restricts(self) -> bool:
        """Whether the rule hides any mail at all."""
        return self.allowed is not None or bool(self.blocked)

    def learn(self, labels: Labels) -> Self:
        """Return the rule updated with the mailbox's present labels, such as a new one under a blocked one.

        This only ever narrows the rule.
        """
        known = self.blocked | self.seen_blocked.keys()
        names = {*self.seen_blocked.values(), *(labels[i] for i in known if i in labels)}
        blocked = nested_in(labels, {name.casefold() for name in names})
        lost = tuple(sorted(name for i, name in self.seen_blocked.items() if i not in labels))
        rule = replace(self, seen_blocked={**{i: labels[i] for i in blocked}, **self.seen_blocked}, lost=lost)
        if self.allowed is None:
            return rule
        inside = nested_in(labels, {labels[i].casefold() for i in self.allowed if i in labels})
        return replace(rule, seen_outside=self.seen_outside | (labels.keys() - inside))

    def to_json(self) -> dict[str, Any]:
        if not self.restricts:
            return {}
        return {
            "allowed": None if self.allowed is None else sorted(self.allowed),
            "blocked": sorted(self.blocked),
            "seenBlocked": dict(self.seen_blocked),
            "seenOutside": sorted(self.seen_outside),
            "lost": list(self.lost),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        if not stored:
            return cls()
        allowed = None if stored["allowed"] is None else frozenset(stored["allowed"])
        return cls(
            allowed,
            frozenset(stored["blocked"]),
            stored["seenBlocked"],
            frozenset(stored["seenOutside"]),
            tuple(stored["lost"]),
        )


def conversation_blockers(rules: Iterable[LabelRule]) -> frozenset[str]:
    """Return the ids of the person's own labels that these rules block. Each hides whole conversations."""
    return frozenset(i for rule in rules for i in rule.seen_blocked if not is_system(i))


class LabelVisibility:
    """Which labels and mail an agent may see, given all its rules and the mailbox's labels."""

    def __init__(self, rules: Iterable[LabelRule], labels: Labels) -> None:
        self.labels = labels
        self.rules = [rule.learn(labels) for rule in rules]
        self.blocked = {label_id for rule in self.rules for label_id in rule.seen_blocked}
        # A mail needs one label from each of these sets.
        self.required = [
            labels.keys() - rule.seen_outside - self.blocked
            for rule in self.rules
            if rule.allowed is not None
        ]

    @property
    def needs_review(self) -> bool:
        """Whether a blocked label was deleted, so that its holder must look at the rule again."""
        return any(rule.lost for rule in self.rules)

    def blocks_conversation(self, label_ids: Iterable[str]) -> bool:
        """Return whether a message with these labels hides its whole conversation. System labels never do."""
        # A label newer than our list could be nested under a blocked one.
        return bool(self.blocked) and any(
            i in self.blocked or i not in self.labels for i in label_ids if not is_system(i)
        )

    def shows_mail(self, label_ids: Collection[str]) -> bool:
        """Return whether a message's own labels allow it. Another message of its conversation may still hide it."""
        if CHAT in label_ids or not self.blocked.isdisjoint(label_ids) or self.blocks_conversation(label_ids):
            return False
        return all(not allowed.isdisjoint(label_ids) for allowed in self.required)

    def visible_labels(self) -> dict[str, str]:
        """Return the name of each label that the agent may know of, by its id."""
        return {
            label_id: name
            for label_id, name in self.labels.items()
            if label_id != CHAT
            and label_id not in self.blocked
            and all(label_id in allowed for allowed in self.required)
        }
