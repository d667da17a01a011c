"""Families of tools. People and organization limits choose a setting for a whole family at once."""

from dataclasses import dataclass

from connectors.policy.permission import ALWAYS_ALLOW, BLOCKED, NEEDS_APPROVAL

# Stored for a tool, in place of a setting, when the tool is not set apart from its family.
SAME_AS_FAMILY = "same_as_family"


@dataclass(frozen=True, kw_only=True)
class Family:
    # Its key in stored settings and its field in forms, beside those of tools.
    id: str
    title: str
    writes: bool
    # What it starts as on a person's own account, and on a shared one.
    default: str
    shared_default: str


READ_MAIL = Family(
    id="family:read_mail", title="Read mail", writes=False, default=ALWAYS_ALLOW, shared_default=BLOCKED
)
READ_CALENDAR = Family(
    id="family:read_calendar",
    title="Read calendar",
    writes=False,
    default=ALWAYS_ALLOW,
    shared_default=BLOCKED,
)
SEND = Family(
    id="family:send", title="Send", writes=True, default=NEEDS_APPROVAL, shared_default=NEEDS_APPROVAL
)
DRAFTS = Family(
    id="family:drafts", title="Drafts", writes=True, default=NEEDS_APPROVAL, shared_default=NEEDS_APPROVAL
)
