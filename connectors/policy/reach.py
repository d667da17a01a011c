"""Whether one account gives an agent more than another does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from connectors.policy.labels import LabelRule, is_system
from connectors.policy.permission import Level
from connectors.policy.recipients import RecipientRule, not_covered


@dataclass(frozen=True)
class Reach:
    """What one agent may do with one account, after every layer has had its say."""

    # By tool id. A tool that is missing counts as blocked.
    tools: Mapping[str, Level]
    # One rule for each layer. All of them apply.
    labels: Sequence[LabelRule] = ()
    recipients: Sequence[RecipientRule] = ()
    # Whether any tool that recipient rules govern can be used.
    can_send: bool = True
    sign_in_mail: bool = False


def is_wider(other: Reach, first: Reach) -> bool:
    """Whether `other` might allow something that `first` does not. In doubt, it does."""
    return (
        any(level < first.tools.get(tool_id, Level.BLOCK) for tool_id, level in other.tools.items())
        or not all(_hides_as_much(other.labels, rule) for rule in first.labels)
        or (other.can_send and _reaches_more_people(other.recipients, first.recipients))
        or (other.sign_in_mail and not first.sign_in_mail)
    )


def _hides_as_much(rules: Sequence[LabelRule], rule: LabelRule) -> bool:
    """Whether `rules` surely hide all that `rule` hides in another mailbox.

    Only Gmail's own labels, such as Inbox, mean the same in two mailboxes. A person's own never match.
    """
    blocked = {label_id for one in rules for label_id in one.blocked if is_system(label_id)}
    if not rule.blocked <= blocked:
        return False
    if rule.allowed is None:
        return True
    allowed = set(filter(is_system, rule.allowed))
    return any(one.allowed is not None and one.allowed <= allowed for one in rules)


def _reaches_more_people(other: Sequence[RecipientRule], first: Sequence[RecipientRule]) -> bool:
    if all(rule is None for rule in other):
        return any(rule is not None for rule in first)
    listed = {entry for rule in other for entry in rule or ()}
    reached = listed.difference(not_covered(listed, *other))
    return bool(not_covered(reached, *first))
