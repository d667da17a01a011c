"""The hints for one outgoing mail. They are sealed with its approval, and erased with it."""

from collections import Counter
from typing import Any

from agents_directory.turns import reads
from agents_directory.turns.turn import Turn
from connectors.mail.addresses import Address
from connectors.mail.compose import Outgoing
from connectors.models import Connection, Send
from connectors.previews import familiar, links, spelling
from connectors.tools import registry
from organizations.models import Membership
from ravi_console.core.filters import reveal
from ravi_console.core.public_domains import is_public_domain

_SITES_CHECKED = 50
_READS_KEPT = 50


def _inside(connection: Connection, recipients: list[Address]) -> set[str]:
    account = Address("", connection.email)
    members = Membership.objects.filter(
        organization=connection.membership.organization_id,
        ended_at=None,
        user__email__in=[address.key for address in recipients],
    )
    same_domain = {a.key for a in recipients if a.domain == account.domain and not is_public_domain(a.domain)}
    return {account.key, *same_domain, *members.values_list("user__email", flat=True)}


def _twin(mail_hash: str) -> dict[str, Any] | None:
    tried = Send.objects.filter(mail_hash=mail_hash).exclude(state=Send.State.FAILED)
    if not mail_hash or not (last := tried.order_by("-created_at").first()):
        return None
    at = last.created_at
    return {"when": f"{at.day} {at:%b %Y at %H:%M} UTC", "sure": last.state == Send.State.SENT}


def _reads(turn: Turn, connection: Connection) -> dict[str, Any]:
    """Of an account that is not the holder's own, nothing is kept but that it was read."""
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


def gather(
    turn: Turn, connection: Connection, mail: Outgoing, *, html_text: str, mail_hash: str, parent_id: str
) -> dict[str, Any]:
    recipients = [*mail.to, *mail.cc, *mail.bcc]
    by_site: dict[str, list[str]] = {}
    for target in links.targets(mail, html_text):
        by_site.setdefault(links.host_of(target), []).append(target)
    sites = list(by_site)[:_SITES_CHECKED]
    resembling = familiar.lookalikes(connection, {address.domain for address in recipients} | set(sites))
    inside, before = _inside(connection, recipients), familiar.approved_before(connection, recipients)

    def about(domain: str) -> dict[str, Any]:
        return {"resembles": resembling.get(domain, ""), "international": spelling.is_international(domain)}

    def person(address: Address) -> dict[str, Any]:
        marks = {"outside": address.key not in inside, "new": address.key not in before}
        return {"name": address.name, "email": address.email, **marks, **about(address.domain)}

    fields = (("To", mail.to), ("Cc", mail.cc), ("Bcc", mail.bcc))
    written = (mail.subject, mail.body, html_text if html_text != mail.body else "")
    return {
        "recipients": [[title, list(map(person, people))] for title, people in fields if people],
        "sites": [{"host": host, "targets": by_site[host], **about(host)} for host in sites],
        "more_sites": len(by_site) - len(sites),
        "lookalike": bool(resembling),
        "invisible": sum(reveal(text).count("<mark ") for text in (*written, *(a.name for a in recipients))),
        "twin": _twin(mail_hash),
        "answers": parent_id,
        **_reads(turn, connection),
    }
