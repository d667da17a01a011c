"""Parses Gmail's search language into a tree, and writes a tree out again.

An agent's text pasted beside a label limit could change its meaning with one OR or bracket. What `render` writes
is always one balanced expression, in which anything unusual is a quoted phrase.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

MAX_LENGTH = 2000
MAX_DEPTH = 20
OPERATORS = frozenset(
    {"from", "to", "cc", "bcc", "deliveredto", "list", "subject", "filename", "rfc822msgid", "header"}
    | {"label", "l", "in", "is", "has", "category", "size", "larger", "smaller"}
    | {"after", "before", "newer", "older", "newer_than", "older_than"}
)


@dataclass(frozen=True)
class Term:
    """A word or phrase to search for. `operator` is "from" in `from:ana`, and empty for a plain word."""

    operator: str
    text: str
    quoted: bool = False


@dataclass(frozen=True)
class Not:
    operand: "Query"


@dataclass(frozen=True)
class All:
    operands: tuple["Query", ...]


@dataclass(frozen=True)
class AnyOf:
    operands: tuple["Query", ...]


Query = Term | Not | All | AnyOf
EVERYTHING, NOTHING = All(()), AnyOf(())


def _combine(kind: type[All] | type[AnyOf], operands: Iterable[Query], absorbing: Query) -> Query:
    """Join queries with AND or OR, flattening nested ones. An operand equal to `absorbing` decides the result."""
    flat: list[Query] = []
    for operand in operands:
        if operand == absorbing:
            return absorbing
        flat.extend(operand.operands if isinstance(operand, kind) else [operand])
    return flat[0] if len(flat) == 1 else kind(tuple(flat))


def all_of(operands: Iterable[Query]) -> Query:
    return _combine(All, operands, NOTHING)


def any_of(operands: Iterable[Query]) -> Query:
    return _combine(AnyOf, operands, EVERYTHING)


def negate(query: Query) -> Query:
    if isinstance(query, Not):
        return query.operand
    return NOTHING if query == EVERYTHING else EVERYTHING if query == NOTHING else Not(query)


_TOKEN = re.compile(
    rf"""(?P<close>[)}}])
      | (?P<minus>-*)
        (?:(?P<operator>(?ai:{"|".join(sorted(OPERATORS))})):\s*(?P<inner_minus>-(?=[("{{]))?)?
        (?: (?P<open>[({{]) | "(?P<phrase>[^"]*)"? | (?P<word>[^\s(){{}}"]+) )""",
    re.VERBOSE,
)
_CURLY_QUOTES = str.maketrans(dict.fromkeys("“”„‟＂«»", '"'))


def _group(tokens: Iterator[re.Match[str]], opener: str, operator: str, depth: int) -> Query | None:
    """Parse tokens up to the closing bracket, or return None if there are none. Stray brackets and ORs are ignored."""
    if depth > MAX_DEPTH:
        raise ValueError(f"The search has brackets nested more than {MAX_DEPTH} deep.")
    # OR binds tighter than a space, so `a b OR c` is [[a], [b, c]].
    alternatives: list[list[Query]] = []
    after_or = False
    for token in tokens:
        if token["close"]:
            if depth:
                break
            continue
        if token[0] in {"OR", "|", "AND"}:
            after_or = token[0] != "AND"
            continue
        if token[0] == "AROUND":
            raise ValueError("AROUND is not supported. Search for both words, or for a phrase in quotes.")
        own_operator = (token["operator"] or operator).lower()
        operand: Query | None
        if token["open"]:
            operand = _group(tokens, token["open"], own_operator, depth + 1)
        else:
            text = " ".join((token["word"] or token["phrase"]).replace("\\", " ").split())
            operand = Term(own_operator, text, quoted=not token["word"]) if text.strip("-") else None
        if operand is None:
            continue
        if token["minus"] or token["inner_minus"]:
            operand = negate(operand)
        if after_or and alternatives:
            alternatives[-1].append(operand)
        else:
            alternatives.append([operand])
        after_or = False
    if not alternatives:
        return None
    return (any_of if opener == "{" else all_of)(any_of(choices) for choices in alternatives)


def parse(text: str) -> Query:
    """Parse a search as typed. An empty one matches everything, and an unsupported one raises ValueError."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"A search has at most {MAX_LENGTH} characters.")
    printable = "".join(c if c.isprintable() else " " for c in text.translate(_CURLY_QUOTES))
    return _group(_TOKEN.finditer(printable), "(", "", 0) or EVERYTHING


def rewrite(query: Query, change: Callable[[Term], Query]) -> Query:
    """Return the query with each term replaced by what `change` gives for it."""
    match query:
        case Term():
            return change(query)
        case Not(operand):
            return negate(rewrite(operand, change))
        case All(operands):
            return all_of([rewrite(operand, change) for operand in operands])
        case AnyOf(operands):
            return any_of([rewrite(operand, change) for operand in operands])


def wanted_terms(query: Query, *, negated: bool = False) -> Iterator[Term]:
    """Yield the terms that are searched for or, with `negated`, those that are excluded."""
    match query:
        case Term():
            yield from [] if negated else [query]
        case Not(operand):
            yield from wanted_terms(operand, negated=not negated)
        case All(operands) | AnyOf(operands):
            for operand in operands:
                yield from wanted_terms(operand, negated=negated)


def all_terms(query: Query) -> list[Term]:
    """Return the terms that are searched for, and then those that are excluded."""
    return [*wanted_terms(query), *wanted_terms(query, negated=True)]


_PLAIN = re.compile(r"[\w@+*<][\w@+*./=<>$%#~'-]*")
_KEYWORDS = {"OR", "AND", "AROUND"}
_BREAKS_A_PHRASE = re.compile('["\\\\“”„‟＂«»]')


def _operand(query: Query) -> str:
    return f"({render(query)})" if isinstance(query, All) else render(query)


def render(query: Query) -> str:
    """Write a query in Gmail's syntax. NOTHING cannot be written, so do not ask Google for it."""
    match query:
        case Term(operator, text, quoted):
            if quoted or text in _KEYWORDS or not _PLAIN.fullmatch(text):
                text = '"' + _BREAKS_A_PHRASE.sub("-", text) + '"'
            return f"{operator}:{text}" if operator else text
        case Not(operand):
            return "-" + _operand(operand)
        case All(operands):
            return " ".join(map(_operand, operands))
        case AnyOf(operands):
            if not operands:
                raise ValueError("A search that matches nothing cannot be written.")
            return "(" + " OR ".join(map(_operand, operands)) + ")"
