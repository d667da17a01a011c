"""The label form: a rule as a tree of choices, and back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from connectors.policy.labels import PLACES, LabelRule, Labels, Sight, can_rule

_FIELD = "label:"
_DEEPEST_INDENT = 4


@dataclass(frozen=True)
class Row:
    field: str
    name: str
    depth: int
    choice: str
    readable: bool
    note: str


def posted_rule(form: Mapping[str, Any], labels: Labels) -> LabelRule:
    def chosen(choice: str) -> frozenset[str]:
        return frozenset(i for i in labels if can_rule(i) and form.get(_FIELD + i) == choice)

    return LabelRule(chosen("allow"), chosen("block"))


def rows(rule: LabelRule, labels: Labels, *, above: LabelRule) -> list[Row]:
    """Saving the form starts the rule's memory afresh, so whatever that would change is shown."""
    now, outer = Sight([rule], labels), Sight([above], labels).visible_labels()
    afresh = Sight([LabelRule(rule.allowed, rule.blocked)], labels)
    readable, readable_afresh, names = now.visible_labels(), afresh.visible_labels(), set(labels.values())

    def row(label_id: str) -> Row:
        choice, note = ("allow" if label_id in (rule.allowed or ()) else ""), ""
        if label_id in rule.blocked:
            choice = "block"
        elif label_id in now.blocked and label_id not in afresh.blocked:
            choice, note = "block", "It was under a blocked label, and stays blocked."
        elif label_id in now.blocked:
            note = "Under a blocked label."
        elif label_id not in outer:
            note = "Not allowed by the account's own rules."
        elif label_id in readable_afresh and label_id not in readable:
            note = "Moved under an allowed label since you last saved. Saving allows it, unless you block it."
        parent, _, leaf = labels[label_id].rpartition("/")
        nested = parent in names
        return Row(
            field=_FIELD + label_id,
            name=PLACES.get(label_id) or (leaf if nested else labels[label_id]),
            depth=min(labels[label_id].count("/"), _DEEPEST_INDENT) if nested else 0,
            choice=choice,
            readable=label_id in readable and label_id in outer,
            note=note,
        )

    own = sorted(
        (i for i in labels if can_rule(i) and i not in PLACES), key=lambda i: labels[i].casefold().split("/")
    )
    return [row(label_id) for label_id in (*own, *PLACES)]
