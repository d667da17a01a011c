"""The addresses and domains that an account's holder has approved mail to, kept as keyed hashes."""

from collections.abc import Iterable
from itertools import islice

from connectors.mail.addresses import Address
from connectors.models import Connection, Familiar
from connectors.previews import spelling
from ravi_console.core.crypto import digest
from ravi_console.core.public_domains import is_public_domain

_OFTEN_IMITATED = ("gmail.com", "google.com", "outlook.com", "hotmail.com", "yahoo.com", "icloud.com")
_PER_QUERY = 900

Fact = tuple[str, str]


def _hash(connection: Connection, fact: Fact) -> str:
    return digest("familiar", connection.pk, *fact)


def _known(connection: Connection, facts: Iterable[Fact]) -> set[Fact]:
    """Those of the facts whose hashes are stored for this connection."""
    by_hash = {_hash(connection, fact): fact for fact in set(facts)}
    found, hashes = set[Fact](), iter(by_hash)
    while some := list(islice(hashes, _PER_QUERY)):
        found.update(by_hash[h] for h in Familiar.objects.filter(pk__in=some).values_list("pk", flat=True))
    return found


def _spellings(domain: str) -> set[Fact]:
    return {("near", name) for name in spelling.near(domain)}


def remember(connection: Connection, recipients: Iterable[Address]) -> None:
    """Store that the holder has approved mail to these addresses, and the spellings near their domains."""
    facts: set[Fact] = set()
    for address in recipients:
        facts |= {("address", address.key), ("domain", spelling.registered(address.domain))}
        facts |= _spellings(address.domain)
    rows = [Familiar(hash=_hash(connection, fact), connection=connection) for fact in sorted(facts)]
    Familiar.objects.bulk_create(rows, ignore_conflicts=True)


def approved_before(connection: Connection, recipients: Iterable[Address]) -> set[str]:
    """The keys of those recipients to whom the holder has approved mail before."""
    return {key for _, key in _known(connection, (("address", address.key) for address in recipients))}


def _signs(domain: str) -> set[Fact]:
    """The facts that, if stored, show that this domain resembles one which was approved."""
    return _spellings(domain) | {("domain", other) for other in spelling.posing_as(domain)}


def lookalikes(connection: Connection, domains: set[str]) -> dict[str, str]:
    """Those of the domains that resemble a known one, each with words for the one that it resembles.

    An approved domain is stored only as a hash, so it cannot be named.
    """
    own = [email.rpartition("@")[2].lower() for email in (connection.email, connection.membership.user.email)]
    named = {
        name: _spellings(name) | {("domain", name)}
        for name in map(spelling.registered, (*own, *_OFTEN_IMITATED))
    }
    itself = {domain: ("domain", spelling.registered(domain)) for domain in domains}
    signs = {d: _signs(d) for d, (_, name) in itself.items() if not (name in named or is_public_domain(d))}
    known = _known(connection, set(itself.values()).union(*signs.values()))
    found = {}
    for domain, its in signs.items():
        if itself[domain] in known:
            continue
        if name := next((name for name, theirs in named.items() if its & theirs), ""):
            found[domain] = name
        elif its & known:
            found[domain] = "a domain that you approved before"
    return found
