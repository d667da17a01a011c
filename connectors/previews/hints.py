"""Hints: the warnings and background that help a holder to judge a write, such as "Look-alike" on a domain.

They are sealed with the approval and erased with it. They are no part of its digest, so they only ever add
to what the page shows from the preview.
"""

import html
import re
from collections import Counter
from typing import Any
from urllib.parse import unquote

from django import template

from agents_directory.turns import reads
from agents_directory.turns.turn import Turn
from connectors.mail.addresses import Address
from connectors.models import Connection, Write
from connectors.previews import familiar, spelling
from connectors.tools import registry
from connectors.tools.base import PreparedWrite
from organizations.models import Membership
from ravi_console.core.filters import reveal
from ravi_console.core.public_domains import is_public_domain

register = template.Library()

_SITES_CHECKED = 50
_READS_KEPT = 50
_LINK_IN_TEXT = re.compile(
    r"""(?:https?://|\bwww\.)[^\s<>"]+|(?<![\w@./-])(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}[/?][^\s<>"]+""", re.I
)
_HREF = re.compile(r'href="(https?:[^"]*)"', re.I)
_AUTHORITY = re.compile(r"(?:https?:[/\\]*)?([^/\\?#]*)", re.I)


def gather(turn: Turn, connection: Connection, write: PreparedWrite, content_hash: str) -> dict[str, Any]:
    """Work out the hints for a write. This can take a good part of a second, so hold no lock around it."""
    recipients = write.everyone
    by_site: dict[str, list[str]] = {}
    for target in _link_targets(write):
        by_site.setdefault(host_of(target), []).append(target)
    sites = list(by_site)[:_SITES_CHECKED]
    resembling = familiar.lookalikes(connection, {address.domain for address in recipients} | set(sites))
    inside, before = _inside(connection, recipients), familiar.approved_before(connection, recipients)

    def about(domain: str) -> dict[str, Any]:
        return {"resembles": resembling.get(domain, ""), "international": spelling.is_international(domain)}

    def person(address: Address) -> dict[str, Any]:
        marks = {"outside": address.key not in inside, "new": address.key not in before}
        return {"email": address.email, **marks, **about(address.domain)}

    written = (*write.written_texts, *(address.name for address in recipients))
    return {
        "recipients": [[title, list(map(person, people))] for title, people in write.recipients.items()],
        "sites": [{"host": host, "targets": by_site[host], **about(host)} for host in sites],
        "more_sites": len(by_site) - len(sites),
        "lookalike": bool(resembling),
        "invisible": sum(reveal(text).count("<mark ") for text in written),
        "twin": _last_identical(content_hash),
        "answers": write.answered_message_id,
        **_earlier_reads(turn, connection),
    }


@register.filter
def with_hints(recipients: list[Any], hints: dict[str, Any]) -> list[tuple[str, list[dict[str, Any]]]]:
    """A preview's recipients by field, each with the hints about their address. A missing hint hides nobody."""
    marks = {one["email"]: one for _, people in (hints or {}).get("recipients", []) for one in people}
    return [
        (title, [marks.get(email, {}) | {"name": name, "email": email} for name, email in people])
        for title, people in recipients
    ]


def _link_targets(write: PreparedWrite) -> list[str]:
    """The links in a write's HTML, and those that a mail program would make out of its plain text."""
    formatted = [html.unescape(target) for target in _HREF.findall(write.written_html)]
    written = _LINK_IN_TEXT.findall("\n".join(write.written_texts))
    return list(dict.fromkeys([*formatted, *(target.rstrip(".,;:!?)]'") for target in written)]))


def host_of(target: str) -> str:
    """The host that a browser would go to for a link. In `https://bank.com@evil.example`, it is evil.example."""
    authority = _AUTHORITY.match(target)
    assert authority, "every part of it is optional"
    return re.sub(r":\d*$", "", unquote(authority[1].rpartition("@")[2])).lower().rstrip(".")


def _inside(connection: Connection, recipients: list[Address]) -> set[str]:
    """The addresses that are no outsider's: the account itself, its own private domain, and fellow members."""
    account = Address("", connection.email)
    members = Membership.objects.filter(
        organization=connection.membership.organization_id,
        ended_at=None,
        user__email__in=[address.key for address in recipients],
    )
    same_domain = {a.key for a in recipients if a.domain == account.domain and not is_public_domain(a.domain)}
    return {account.key, *same_domain, *members.values_list("user__email", flat=True)}


def _last_identical(content_hash: str) -> dict[str, Any] | None:
    """When an identical write was last tried, and whether it surely happened. None if there was none."""
    tried = Write.objects.filter(content_hash=content_hash).exclude(state=Write.State.FAILED)
    if not content_hash or not (last := tried.order_by("-created_at").first()):
        return None
    at = last.created_at
    return {"when": f"{at.day} {at:%b %Y at %H:%M} UTC", "sure": last.state == Write.State.DONE}


def _earlier_reads(turn: Turn, connection: Connection) -> dict[str, Any]:
    """Return the hints about what the turn read before this write.

    Reads of the holder's own accounts are listed. For any other account, the hints say only that one was read.
    """
    traces = reads.traces(turn, _READS_KEPT + 1)
    own = set(connection.membership.connections.filter(is_shared=False).values_list("pk", flat=True))
    shown = [trace for trace in traces[:_READS_KEPT] if trace.connection_id in own]
    return {
        "reads": [[trace.tool, trace.connection_id, trace.message_ids] for trace in shown],
        "read_tools": list(Counter(registry.find(trace.tool).title for trace in shown).items()),
        "read_messages": any(trace.message_ids for trace in shown),
        "read_more": len(traces) > _READS_KEPT,
        "read_elsewhere": any(trace.connection_id not in own for trace in traces),
    }
