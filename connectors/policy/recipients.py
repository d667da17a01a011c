"""Recipient rules. A rule lists addresses and domains in lower-case ASCII; None allows anyone."""

from collections.abc import Collection, Iterable

RecipientRule = Collection[str] | None


def not_covered(entries: Iterable[str], *rules: RecipientRule) -> list[str]:
    """The addresses or domains that at least one rule does not allow. A domain does not cover its subdomains."""
    lists = [frozenset(rule) for rule in rules if rule is not None]
    return [
        entry
        for entry in entries
        if not all(entry in listed or entry.rpartition("@")[2] in listed for listed in lists)
    ]
