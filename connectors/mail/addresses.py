"""Reads addresses as people type them and as received headers carry them."""

import re

from connectors.mail.address_syntax import Address, Token, ascii_email, check_name, name_from, tokenize
from connectors.mail.charsets import decode_words
from connectors.mail.limits import MAX_NAME_CHARS, MAX_RECIPIENTS
from connectors.mail.text import clean_line, quoted

__all__ = ["Address", "header_addresses", "parse_address", "parse_addresses"]

_BREAK_OR_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")


def parse_address(text: str) -> Address:
    """Exactly one address, with or without a name."""
    addresses = parse_addresses(text)
    if len(addresses) != 1:
        raise ValueError(f"Expected one email address, but {quoted(text)} has {len(addresses) or 'none'}.")
    return addresses[0]


def parse_addresses(text: str) -> list[Address]:
    """A typed list, separated by commas, semicolons or spaces. Nothing in it is skipped or guessed."""
    if _BREAK_OR_CONTROL.search(text):
        raise ValueError(f"An address cannot have a line break or a control character: {quoted(text)}.")
    addresses: list[Address] = []
    name: list[Token] = []
    tokens = tokenize(text.replace("\t", " "))
    for index, token in enumerate(tokens):
        following = tokens[index + 1] if index + 1 < len(tokens) else None
        if token.kind == "separator":
            _refuse_leftover(name)
        elif token.kind == "angle":
            addresses.append(Address(_typed_name(name), ascii_email(token.inner)))
            name = []
        elif token.kind == "word" and "@" in token.text:
            if name and name[-1].end == token.start:
                ascii_email(name[-1].text + token.text)  # Raises, and names the cause.
            _refuse_leftover(name)
            email = ascii_email(token.text)
            if not following or following.kind != "angle":
                addresses.append(Address("", email))
            elif email.lower() != ascii_email(following.inner).lower():
                raise ValueError(
                    f"{quoted(text[token.start : following.end])} could be one address or two. "
                    "Put a comma between them, or quotes around the name."
                )
        else:
            name.append(token)
        _check_count(addresses)
    _refuse_leftover(name)
    return addresses


def header_addresses(value: str) -> list[Address]:
    """The addresses of a received header, whose names Gmail has decoded but not quoted."""
    addresses: list[Address] = []
    pending: list[Token] = []
    start = 0  # Where in `pending` the text since the last comma begins.
    for token in [*tokenize(value), Token("separator", ",", len(value), len(value))]:
        if token.kind != "separator":
            pending.append(token)
        elif address := _received_address(pending, start):
            addresses.append(address)
            _check_count(addresses)
            pending, start = [], 0
        elif pending:
            # No address yet, so this comma belongs to a name.
            pending.append(token)
            start = len(pending)
    if pending:
        raise ValueError(f"{quoted(value[pending[0].start :])} is not an email address.")
    return addresses


def _received_address(tokens: list[Token], start: int) -> Address | None:
    end = len(tokens)
    while end > start and tokens[end - 1].kind == "comment":
        end -= 1
    if end == start:
        return None
    last = tokens[end - 1]
    if last.kind == "angle":
        name = name_from(tokens[: end - 1])
    elif end == 1 and last.kind == "word" and "@" in last.text and not last.text.startswith("=?"):
        name = " ".join(comment.inner for comment in tokens[1:])
    else:
        return None
    name = " ".join(clean_line(decode_words(name)).split())
    return Address(clean_line(name[:MAX_NAME_CHARS]), ascii_email(last.inner))


def _typed_name(tokens: list[Token]) -> str:
    name = name_from(tokens)
    words = "".join(token.text for token in tokens if token.kind == "word")
    if ":" in words:
        raise ValueError(f"Groups such as {quoted(name)} are not supported. Quote a name that has a colon.")
    if re.search('["<>]', words):
        raise ValueError(f"The name {quoted(name)} has an unmatched quote or angle bracket.")
    return check_name(name)


def _refuse_leftover(tokens: list[Token]) -> None:
    if tokens:
        raise ValueError(
            f"{quoted(_typed_name(tokens))} is not an email address. "
            'Write name@example.com, or "Lima, Ana" <ana@example.com>.'
        )


def _check_count(addresses: list[Address]) -> None:
    if len(addresses) > MAX_RECIPIENTS:
        raise ValueError(f"The list has more than {MAX_RECIPIENTS} addresses, the limit for one mail.")
