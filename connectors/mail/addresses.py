"""Parses and validates email addresses, as people type them and as received headers carry them."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import idna
from email_validator import EmailNotValidError, validate_email

from connectors.mail.limits import MAX_HEADER_CHARS, MAX_NAME_CHARS, MAX_RECIPIENTS
from connectors.mail.text import clean_line, decode_words, quoted

_NEEDS_QUOTES = re.compile(r'[()<>\[\]:;@\\,"]')
_TOKEN = re.compile(
    r'(?P<quoted>"(?:[^"\\]|\\.|""){0,2000}+")'
    r"|(?P<angle><[^<>]*+>)"
    r"|(?P<comment>\([^()]*+\))"
    r"|(?P<separator>[,;])"
    r'|(?P<word>(?:\\"|[^\s",;<(])++|["<(])',
    re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Address:
    """A validated email address, and its display name, which may be empty."""

    name: str
    email: str

    @property
    def domain(self) -> str:
        return self.email.rpartition("@")[2]

    @property
    def key(self) -> str:
        """The form in which addresses are compared."""
        return self.email.lower()

    def __str__(self) -> str:
        if not self.name:
            return self.email
        name = quote_name(self.name) if _NEEDS_QUOTES.search(self.name) else self.name
        return f"{name} <{self.email}>"


class Token(NamedTuple):
    """A piece of an address list: a word, a separator, or text in quotes, angle brackets or parentheses."""

    kind: str
    text: str
    start: int
    end: int

    @property
    def inner(self) -> str:
        """The text without its quotes or brackets."""
        if self.kind == "quoted":
            return re.sub(r'\\(.)|"(")', lambda found: found[1] or found[2], self.text[1:-1])
        return self.text[1:-1].strip() if self.kind in ("angle", "comment") else self.text


def tokenize(text: str) -> list[Token]:
    check_list_size(text)
    return [Token(found.lastgroup or "", found[0], *found.span()) for found in _TOKEN.finditer(text)]


def check_list_size(text: str) -> None:
    """Raise ValueError if the text of an address list is too long to parse."""
    if len(text) > MAX_HEADER_CHARS:
        raise ValueError(f"The list has {len(text):,} characters, and the limit is {MAX_HEADER_CHARS:,}.")


def quote_name(name: str) -> str:
    """Put a display name in quotes, as a header needs it."""
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def name_from(tokens: list[Token]) -> str:
    """Join tokens into a display name, without its quotes."""
    pieces = []
    for index, token in enumerate(tokens):
        if index and token.start > tokens[index - 1].end:
            pieces.append(" ")
        pieces.append(token.inner if token.kind == "quoted" else token.text)
    return re.sub(" {2,}", " ", "".join(pieces)).strip()


def check_name(name: str) -> str:
    """Return a display name unchanged, or raise ValueError if it is too long or has invisible characters."""
    if len(name) > MAX_NAME_CHARS:
        raise ValueError(f"The name {quoted(name)} is longer than {MAX_NAME_CHARS} characters.")
    if clean_line(name) != name.strip():
        raise ValueError(f"The name {quoted(name)} has a line break, or a control or invisible character.")
    return name


def ascii_email(text: str) -> str:
    """Validate one bare address, and return it with its domain in lower-case ASCII."""
    email = text[7:] if text[:7].lower() == "mailto:" else text
    local, at, domain = email.rpartition("@")
    try:
        if len(email) > 254:
            raise ValueError("it is longer than 254 characters.")
        if not (at and local and domain):
            raise ValueError("it must look like name@example.com.")
        if clean_line(email) != email:
            raise ValueError("it has a control or invisible character.")
        if not local.isascii():
            raise ValueError("the part before the @ must be ASCII.")
        if '"' in local:
            raise ValueError("quotes before the @ are not supported.")
        if "%" in local or "!" in local:
            raise ValueError("% and ! can route mail to another address.")
        if "=?" in local:
            raise ValueError("mail programs would decode the part before the @ into another address.")
        return f"{local}@{_validated_domain(local, domain)}"
    except ValueError as error:
        raise ValueError(f"{quoted(text)} is not a valid email address: {_reason(error)}") from None


def ascii_domain(text: str) -> str:
    """Validate a domain, and return it in lower-case ASCII."""
    try:
        if len(text) > 253 or clean_line(text) != text:
            raise ValueError("it is too long, or has a control or invisible character.")
        return _validated_domain("a", text)
    except ValueError as error:
        raise ValueError(f"{quoted(text)} is not a valid domain: {_reason(error)}") from None


def _validated_domain(local: str, domain: str) -> str:
    """Validate the two halves of an address, and return the domain in lower-case ASCII."""
    if "\u200c" in domain or "\u200d" in domain:
        raise ValueError("it has an invisible character.")
    if not domain.isascii():
        # Not Python's own codec, which turns faß.de into another domain.
        domain = idna.encode(domain, uts46=True).decode()
    if "." not in domain:
        raise ValueError("the domain needs a dot, as in example.com.")
    try:
        validate_email(f"{local}@{domain}", check_deliverability=False, test_environment=True)
    except EmailNotValidError as error:
        raise ValueError(str(error)) from None
    if domain.rpartition(".")[2].isdigit():
        raise ValueError("an IP address cannot stand for the domain.")
    return domain.lower()


def _reason(error: ValueError) -> str:
    """Return an error's message as the second half of a sentence."""
    reason = clean_line(str(error)).rstrip(".")
    return f"{reason[:1].lower()}{reason[1:]}."


_BREAK_OR_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")


def parse_address(text: str) -> Address:
    """Parse exactly one address, with or without a name."""
    addresses = parse_addresses(text)
    if len(addresses) != 1:
        raise ValueError(f"Expected one email address, but {quoted(text)} has {len(addresses) or 'none'}.")
    return addresses[0]


def parse_addresses(text: str) -> list[Address]:
    """Parse a typed list, separated by commas, semicolons or spaces.

    Nothing is skipped or guessed: whatever is unclear raises ValueError.
    """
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
    """Parse the addresses of a received header, whose names Gmail has decoded but not quoted."""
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
    """Return the address that ends these tokens, named by the rest, or None if there is none from `start` on."""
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
    """Return the display name that these typed tokens spell, or raise ValueError if it is malformed."""
    name = name_from(tokens)
    words = "".join(token.text for token in tokens if token.kind == "word")
    if ":" in words:
        raise ValueError(f"Groups such as {quoted(name)} are not supported. Quote a name that has a colon.")
    if re.search('["<>]', words):
        raise ValueError(f"The name {quoted(name)} has an unmatched quote or angle bracket.")
    return check_name(name)


def _refuse_leftover(tokens: list[Token]) -> None:
    """Raise ValueError if there are tokens that belong to no address."""
    if tokens:
        raise ValueError(
            f"{quoted(_typed_name(tokens))} is not an email address. "
            'Write name@example.com, or "Lima, Ana" <ana@example.com>.'
        )


def _check_count(addresses: list[Address]) -> None:
    if len(addresses) > MAX_RECIPIENTS:
        raise ValueError(f"The list has more than {MAX_RECIPIENTS} addresses, the limit for one mail.")
