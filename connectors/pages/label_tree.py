"""The label rules form: it shows a rule as a tree of labels with a menu each, and reads the menus back into a rule."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest

from connectors.policy.labels import PLACES, LabelRule, Labels, LabelVisibility, can_rule
from ravi_console.core.pages import posted_choice
from ravi_console.core.settings_forms import Values, in_words

_FIELD = "label:"
_CHOICE_TITLES = {"": "Not set", "allow": "Allow", "block": "Block"}
_MODE_TITLES = {"every": "Every label, except those I block", "only": "Only the labels I allow"}
# Saving also accepts these two kinds of change in Gmail. The form treats each as a setting that a save
# empties, so that a tab which never showed such a change cannot accept it.
_TO_REVIEW = {"lost": "Blocked labels that were deleted", "moved": "Labels moved under an allowed one"}
_DEEPEST_INDENT = 4


@dataclass(frozen=True)
class Row:
    """One label in the tree."""

    field: str
    name: str
    depth: int
    choice: str
    readable: bool
    note: str
    # It was moved under an allowed label, and becomes readable when the form is saved.
    moved: bool


def form_values(rule: LabelRule, labels: Labels) -> Values:
    """The form's values for a stored rule."""
    tree = rows(rule, labels, above=LabelRule())
    return {
        "mode": "every" if rule.allowed is None else "only",
        "lost": rule.learn(labels).lost,
        "moved": [row.name for row in tree if row.moved],
        **{row.field: row.choice for row in tree},
    }


def _fields(labels: Labels) -> dict[str, str]:
    """The name of each label that has a menu, by the menu's field."""
    return {_FIELD + i: name for i, name in {**labels, **PLACES}.items() if can_rule(i)}


def field_titles(labels: Labels) -> dict[str, str]:
    return {"mode": "What can be read", **_TO_REVIEW, **_fields(labels)}


def value_in_words(field: str, value: Any) -> str:
    titles = _MODE_TITLES if field == "mode" else _CHOICE_TITLES
    return titles.get(str(value)) or in_words(field, value)


def posted_values(request: HttpRequest, labels: Labels) -> Values:
    """Read the submitted form, including the acceptance of whatever it showed for review."""
    choices = {field: posted_choice(request, field, _CHOICE_TITLES) for field in _fields(labels)}
    return {
        "mode": posted_choice(request, "mode", _MODE_TITLES),
        **{name: [] for name in _TO_REVIEW},
        **choices,
    }


def chosen(values: Values, choice: str) -> frozenset[str]:
    """The ids of the labels that are set to "allow" or to "block"."""
    return frozenset(
        field.removeprefix(_FIELD)
        for field, value in values.items()
        if field.startswith(_FIELD) and value == choice
    )


def rule_from(values: Values, labels: Labels) -> LabelRule:
    """Build the rule that the form's values describe."""
    allowed = chosen(values, "allow") if values["mode"] == "only" else None
    return LabelRule(allowed, chosen(values, "block")).learn(labels)


def rows(rule: LabelRule, labels: Labels, *, above: LabelRule) -> list[Row]:
    """The tree's rows: the person's own labels in order, then Gmail's places such as Inbox.

    `above` is the connection's rule when `rule` is an agent's. Saving makes a rule forget where labels used to be,
    so each row has a note if that would change what can be read.
    """
    now, outer = LabelVisibility([rule], labels), LabelVisibility([above], labels).visible_labels()
    afresh = LabelVisibility([LabelRule(rule.allowed, rule.blocked)], labels)
    readable, readable_afresh, names = now.visible_labels(), afresh.visible_labels(), set(labels.values())

    def row(label_id: str) -> Row:
        choice, note = ("allow" if label_id in (rule.allowed or ()) else ""), ""
        moved = False
        if label_id in rule.blocked:
            choice = "block"
        elif label_id in now.blocked and label_id not in afresh.blocked:
            choice, note = "block", "It was under a blocked label, and stays blocked."
        elif label_id in now.blocked:
            note = "Under a blocked label."
        elif label_id not in outer:
            note = "Not allowed by the account's own rules."
        elif label_id in readable_afresh and label_id not in readable:
            moved = True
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
            moved=moved,
        )

    own = sorted(
        (i for i in labels if can_rule(i) and i not in PLACES), key=lambda i: labels[i].casefold().split("/")
    )
    return [row(label_id) for label_id in (*own, *PLACES)]
