"""What one address or domain may look like, and the tokens that lists of them are made of."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import idna
from email_validator import EmailNotValidError, validate_email

from connectors.mail.limits import MAX_HEADER_CHARS, MAX_NAME_CHARS
from connectors.mail.text import clean_line, quoted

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
    if len(text) > MAX_HEADER_CHARS:
        raise ValueError(f"The list has {len(text):,} characters, and the limit is {MAX_HEADER_CHARS:,}.")


def quote_name(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def name_from(tokens: list[Token]) -> str:
    pieces = []
    for index, token in enumerate(tokens):
        if index and token.start > tokens[index - 1].end:
            pieces.append(" ")
        pieces.append(token.inner if token.kind == "quoted" else token.text)
    return re.sub(" {2,}", " ", "".join(pieces)).strip()


def check_name(name: str) -> str:
    if len(name) > MAX_NAME_CHARS:
        raise ValueError(f"The name {quoted(name)} is longer than {MAX_NAME_CHARS} characters.")
    if clean_line(name) != name.strip():
        raise ValueError(f"The name {quoted(name)} has a line break, or a control or invisible character.")
    return name


def ascii_email(text: str) -> str:
    """Validate one bare address, and give it with its domain in lower-case ASCII."""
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
    try:
        if len(text) > 253 or clean_line(text) != text:
            raise ValueError("it is too long, or has a control or invisible character.")
        return _validated_domain("a", text)
    except ValueError as error:
        raise ValueError(f"{quoted(text)} is not a valid domain: {_reason(error)}") from None


def _validated_domain(local: str, domain: str) -> str:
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
    reason = clean_line(str(error)).rstrip(".")
    return f"{reason[:1].lower()}{reason[1:]}."
