"""Parses a pasted list of allowed addresses and domains.

Whatever is unclear raises a ValueError that says how to write it, so that no guess can allow more than was meant.
"""

import csv
import re
from collections.abc import Iterator
from functools import cache

from turbohtml.clean import LinkDetector

from connectors.mail.addresses import Token, ascii_domain, ascii_email, check_list_size, tokenize
from connectors.mail.limits import MAX_RULES
from connectors.mail.text import quoted

_PUNCTUATION = str.maketrans("“”„«»‘’，；、\ufeff\u200b", '"""""\'\',;,  ')
_BULLET = re.compile(r"[-*+>|•◦▪▫■●○‣⁃·–—\uf0b7]+|\d{1,4}[.)]|and|&|(?:to|cc|bcc):", re.IGNORECASE)
_HEADING = re.compile(r"(?:allowed )?(?:e-?mails?|(?:e-?mail )?address(?:es)?|domains?|recipients?):?", re.I)
_DOTTED = re.compile(r"[\w-]+(?:\.[\w-]+)*\.[\w-]{2,}")
_NAME_SUFFIX = re.compile(r"(?:inc|llc|ltd|gmbh|corp|co|plc|s\.?a|jr|sr)\.?", re.IGNORECASE)
_MAX_QUOTING = 3


def parse_recipient_rules(text: str) -> list[str]:
    """Return the unique entries in lower-case ASCII, such as "ana@example.com" and "example.com", in order."""
    check_list_size(text)
    lines = text.translate(_PUNCTUATION).splitlines()
    rules: dict[str, None] = {}
    for number, line in _entry_lines(lines):
        if line.count('"') == 1:  # One end of a spreadsheet cell that spans lines.
            line = line.strip().strip('"')
        try:
            rules.update(dict.fromkeys(_line_rules(line, 0)))
        except ValueError as error:
            raise ValueError(f"Line {number}: {error}" if len(lines) > 1 else str(error)) from None
        if len(rules) > MAX_RULES:
            raise ValueError(f"The list has more than {MAX_RULES:,} entries. Allow whole domains instead.")
    if not rules and text.strip(" \t\r\n,;\ufeff"):
        raise _no_address(text)
    return list(rules)


def _entry_lines(lines: list[str]) -> list[tuple[int, str]]:
    """Return the lines that hold entries, with their numbers.

    Under a heading such as "Name,Email", each result is a cell from a column of addresses or domains.
    """
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip(" \t,;")]
    if len(numbered) < 2 or "@" in (heading := numbered[0][1]):
        return numbered
    reader = csv.reader((line for _, line in numbered), delimiter=max(",;\t", key=heading.count))
    try:
        titles = next(reader)
        columns = [index for index, title in enumerate(titles) if _HEADING.fullmatch(title.strip())]
        if not columns or len(titles) == 1:
            return numbered[len(columns) :]
        entries = []
        for row in reader:
            number, line = numbered[reader.line_num - 1]
            cells = [row[index] for index in columns if index < len(row) and row[index].strip()]
            if not cells or any(cell.strip() for cell in row[len(titles) :]):
                raise ValueError(f"Line {number}: {quoted(line)} does not fit the columns {quoted(heading)}.")
            entries += [(number, cell) for cell in cells]
    except csv.Error:
        raise ValueError("The list has a quote that is never closed, or an overlong cell.") from None
    return entries


def _line_rules(line: str, depth: int) -> list[str]:
    """Return the addresses and domains on one line. `depth` counts the quotes that the line was found inside."""
    cells: list[list[Token]] = [[]]
    for token in tokenize(line):
        if token.kind == "separator":
            cells.append([])
        elif not _BULLET.fullmatch(token.text) and token.inner.strip():
            cells[-1].append(token)
    cells = [cell for cell in cells if cell]
    is_row = line.count("@") == 1
    is_outlook_list = ";" in line
    rules: list[str] = []
    for index, cell in enumerate(cells):
        following = cells[index + 1] if index + 1 < len(cells) else []
        comma_in_name = bool(following) and ";" not in line[cell[-1].end : following[0].start]
        comma_in_name = comma_in_name and len(following) > 1 and following[-1].kind == "angle"
        if any(_is_explicit(token) or _is_domain(token) for token in cell):
            if comma_in_name and not _is_explicit(cell[-1]) and _NAME_SUFFIX.fullmatch(following[0].text):
                continue  # Amazon.com, Inc. <orders@amazon.com>
            rules += _cell_rules(cell, line, depth)
        elif not (is_row and not rules and following) and not (is_outlook_list and comma_in_name):
            # Only "Ana Lima,ana@x.com" and "Lima, Ana <ana@x.com>; …" have a name in a cell of its own.
            raise _no_address(line[cell[0].start : cell[-1].end])
    return rules


def _cell_rules(cell: list[Token], line: str, depth: int) -> Iterator[str]:
    """Yield the addresses and domains between two separators, leaving out people's names."""
    words: list[Token] = []
    for index, token in enumerate(cell):
        following = cell[index + 1] if index + 1 < len(cell) else None
        if not _is_explicit(token):
            words.append(token)
            continue
        if following and following.kind == "angle" and token.kind != "angle":
            if token.kind == "word" and _bare(token).lower() != _bare(following).lower():
                raise ValueError(
                    f"{quoted(line[token.start : following.end])} could be one entry or two. "
                    "Put a comma between them, or quotes around the name."
                )
            continue  # An address used as the name of another.
        if following and token.kind == "quoted" and following.start == token.end:
            ascii_email(token.text + following.text)  # Raises, and names the cause.
        if words and words[-1].end == token.start and token.kind == "word":
            ascii_email(words[-1].text + token.text)
        yield from _domains_before(words, token)
        words = []
        if token.kind == "quoted" and depth < _MAX_QUOTING:
            yield from _line_rules(token.inner, depth + 1)
        else:
            yield _explicit_rule(token)
    words = [word for word in words if word.kind != "comment"]
    if all(map(_is_domain, words)):
        yield from (ascii_domain(_bare(word)) for word in words)
    elif len(words) == len(cell) or line.count("@") > 1 or line[words[0].start - 1] != "\t":
        # Only a spreadsheet row may have its name after its address.
        raise _no_address(line[words[0].start : words[-1].end])


def _domains_before(words: list[Token], entry: Token) -> list[str]:
    """Return the words before an entry if they are domains in a list, and nothing if they are its name."""
    words = [word for word in words if word.kind != "comment"]
    domains = [word for word in words if _is_domain(word)]
    if not domains or (len(words) == 1 and entry.kind == "angle"):
        return []
    if len(domains) == len(words) and entry.kind != "angle":
        if words[-1].kind == "quoted" and entry.kind != "quoted":
            words = words[:-1]
        doubtful = [word for word in words if not (word.text.islower() or word.text.isupper())]
        if not doubtful or _bare(entry).startswith(("@", "*@")):
            return [ascii_domain(_bare(word)) for word in words]
    else:
        doubtful = [word for word in domains if word.kind == "word" and word.text.islower()]
        if not doubtful:
            return []
    word = _bare(doubtful[0])
    raise ValueError(
        f"{quoted(word)} could be a domain or part of a name. "
        f"Write {quoted('@' + word.lower())} to allow the domain, or leave the name out."
    )


def _explicit_rule(token: Token) -> str:
    """Return the address or domain that a token such as "ana@x.com" or "@x.com" allows. Patterns are refused."""
    text = _bare(token)
    if text.startswith(("@", "*@")) and "*" not in text[1:]:
        return ascii_domain(text.partition("@")[2])
    if "*" in text or text.startswith("."):
        raise ValueError(
            f"{quoted(text)} is a pattern. List each address or domain: a domain never covers its subdomains."
        )
    if "://" in text:
        raise ValueError(f"{quoted(text)} is a web address. Write only its domain, such as example.com.")
    return ascii_email(text).lower()


def _is_explicit(token: Token) -> bool:
    """Return whether the token is surely meant as an address or domain, and not as a name."""
    if token.kind == "word" and (token.text.startswith(("*.", ".")) or "://" in token.text):
        return True
    return token.kind == "angle" or "@" in token.text


def _is_domain(token: Token) -> bool:
    """Return whether the token has the shape of a domain and a known ending."""
    text = _bare(token).lower()
    if token.kind == "comment" or len(text) > 253 or not _DOTTED.fullmatch(text):
        return False
    # J.Smith has the shape of a domain, but not the ending of one.
    ending = text.rpartition(".")[2]
    if not ending.isascii() or ending.startswith("xn--") or ending in ("test", "example", "internal"):
        return True
    return any(link.text == f"a.{ending}" for link in _link_detector().find(f"a.{ending}"))


@cache
def _link_detector() -> LinkDetector:
    return LinkDetector()  # It carries the list of top-level domains.


def _bare(token: Token) -> str:
    """Return a token's text without bullets, quotes, a final full stop or "mailto:"."""
    text = token.inner.strip().lstrip("•◦▪●·").rstrip(".")
    if text[:1] + text[-1:] in ("''", "[]", "``"):
        text = text[1:-1]
    return text[7:].partition("?")[0] if text[:7].lower() == "mailto:" else text


def _no_address(text: str) -> ValueError:
    return ValueError(
        f"{quoted(text.strip())} is not an address or a domain. Write ana@example.com or @example.com."
    )
