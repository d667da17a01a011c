"""Gmail's `q`.

Like Gmail it refuses nothing. A stray `)` closes the open group or is skipped, an open quote runs to
the end, and OR joins whatever stands on either side. So text pasted beside a `label:` clause can undo it.
"""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from demo.google.mailbox import SYSTEM_LABELS, Message
from demo.google.mime import words_of

Test = Callable[[Message], bool]

OPERATORS = (
    "from|to|cc|bcc|subject|label|l|in|is|category|has|filename|after|before|newer|older"
    "|newer_than|older_than|larger|smaller|size|rfc822msgid|list|deliveredto"
)
TOKEN = re.compile(rf'[(){{}}]|-(?=\S)|(?:{OPERATORS}):(?=\S)|"[^"]*"?|[^\s(){{}}"]+', re.I)
OPERATOR = re.compile(rf"(?:{OPERATORS}):", re.I)
MOST_DEPTH = 100
PLACES = {"drafts": "DRAFT", "chats": "CHAT", "bin": "TRASH"}
PERIODS = {"h": 3600, "d": 86400, "m": 30 * 86400, "y": 365 * 86400}
SIZES = {"": 1, "k": 1024, "m": 1024**2}


def label_key(name: str) -> str:
    return re.sub(r'[\s"&()/{}|]', "-", name.casefold())


def all_of(tests: Sequence[Test]) -> Test:
    def test(message: Message) -> bool:
        for each in tests:  # noqa: SIM110 - three times quicker than all(), and it runs for every message
            if not each(message):
                return False
        return True

    return tests[0] if len(tests) == 1 else test


def _any_of(tests: Sequence[Test]) -> Test:
    return tests[0] if len(tests) == 1 else lambda message: any(test(message) for test in tests)


def _nothing(message: Message) -> bool:
    return False


class Search:
    """A parsed query. `matches` tests one message against it."""

    def __init__(self, query: str, labels: Mapping[str, str], own_address: str) -> None:
        self.names_spam_or_trash = False
        self._labels = labels
        self._own_address = own_address
        self._tokens: list[str] = TOKEN.findall(query)[::-1]
        self.matches = all_of(self._sequence("", "", 0, False))

    def _sequence(self, closer: str, operator: str, depth: int, negated: bool) -> list[Test]:
        alternatives: list[list[Test]] = []
        joining = False
        while self._tokens:
            token = self._tokens[-1]
            if token in (")", "}", "OR", "|", "AND"):
                self._tokens.pop()
                if token == closer:
                    break
                joining = joining or token in ("OR", "|")
            elif test := self._term(operator, depth, negated):
                if joining and alternatives:
                    alternatives[-1].append(test)
                else:
                    alternatives.append([test])
                joining = False
        return [_any_of(each) for each in alternatives]

    def _term(self, operator: str, depth: int, negated: bool) -> Test | None:
        if not self._tokens or self._tokens[-1] in (")", "}"):
            return None
        token = self._tokens.pop()
        if depth > MOST_DEPTH:
            return None
        if token == "-":
            inner = self._term(operator, depth + 1, not negated)
            return (lambda message: not inner(message)) if inner else None
        if token in ("(", "{"):
            tests = self._sequence(")" if token == "(" else "}", operator, depth + 1, negated)
            return (all_of if token == "(" else _any_of)(tests) if tests else None
        if OPERATOR.fullmatch(token):
            following = self._tokens[-1] if self._tokens else ")"
            if following == "-" or OPERATOR.fullmatch(following):
                # In `label:-old` and `subject:in:out` these belong to the value.
                self._tokens.pop()
                rest = self._tokens.pop() if self._tokens and self._tokens[-1][0] not in '(){}"' else ""
                return self._condition(token[:-1].lower(), following + rest, negated)
            return self._term(token[:-1].lower(), depth + 1, negated)
        return self._condition(operator, token.strip('"'), negated)

    def _condition(self, operator: str, value: str, negated: bool) -> Test | None:
        match operator:
            case "label" | "l" | "in" | "is":
                return self._place(operator, value, negated)
            case "category":
                label = f"CATEGORY_{'PERSONAL' if value.lower() == 'primary' else value.upper()}"
                return lambda message: label in message.label_ids
            case "has":
                return _has(value.lower())
            case "after" | "newer" | "before" | "older" | "newer_than" | "older_than":
                return _dated(operator, value)
            case "larger" | "smaller" | "size":
                return _sized(operator, value)
            case "rfc822msgid":
                return lambda message: message.content.header("message-id").strip("<>") == value.strip("<>")
        return self._text(operator, value)

    def _text(self, operator: str, value: str) -> Test | None:
        if operator in ("from", "to", "cc", "bcc") and value.lower() == "me":
            value = self._own_address
        words = words_of(value)
        if not words.strip():
            return None
        match operator:
            case "":
                return lambda message: words in message.content.all_words
            case "to":  # Gmail's to: looks at every recipient.
                return lambda message: any(words in message.content.words[key] for key in ("to", "cc", "bcc"))
            case "filename":
                return lambda message: any(words in words_of(name) for name in message.content.filenames)
            case "list" | "deliveredto":
                header = "list-id" if operator == "list" else "delivered-to"
                return lambda message: words in words_of(message.content.header(header))
        return lambda message: words in message.content.words[operator]

    def _place(self, operator: str, value: str, negated: bool) -> Test:
        key = label_key(value)
        if (operator, key) == ("in", "anywhere"):
            self.names_spam_or_trash |= not negated
            return lambda message: True
        if (operator, key) == ("is", "read"):
            return lambda message: "UNREAD" not in message.label_ids
        ids = {label_id for label_id, name in self._labels.items() if label_key(name) == key}
        if not ids and key in PLACES:
            ids = {PLACES[key]}
        if ids & {"SPAM", "TRASH"} and not negated:
            self.names_spam_or_trash = True
        return lambda message: not ids.isdisjoint(message.label_ids)


def _has(what: str) -> Test:
    system = frozenset(SYSTEM_LABELS)
    tests: dict[str, Test] = {
        "attachment": lambda message: bool(message.content.filenames),
        "userlabels": lambda message: not system.issuperset(message.label_ids),
        "nouserlabels": lambda message: system.issuperset(message.label_ids),
    }
    return tests.get(what, _nothing)


def _dated(operator: str, value: str) -> Test:
    seconds = _age(value) if operator.endswith("_than") else _moment(value)
    if seconds is None:
        return _nothing
    limit = seconds * 1000
    if operator.startswith(("after", "newer")):
        return lambda message: message.internal_date >= limit
    return lambda message: message.internal_date < limit


def _age(value: str) -> float | None:
    found = re.fullmatch(r"(\d{1,9})([hdmy])", value.lower())
    return time.time() - int(found[1]) * PERIODS[found[2]] if found else None


def _moment(value: str) -> float | None:
    if value.isdecimal():
        return float(value)
    for layout in ("%Y/%m/%d", "%m/%d/%Y"):
        try:
            pacific = ZoneInfo("America/Los_Angeles")
            return datetime.strptime(value.replace("-", "/"), layout).replace(tzinfo=pacific).timestamp()
        except ValueError:
            continue
    return None


def _sized(operator: str, value: str) -> Test:
    found = re.fullmatch(r"(\d{1,12})([km]?)b?", value.lower())
    if not found:
        return _nothing
    size = int(found[1]) * SIZES[found[2]]
    if operator == "smaller":
        return lambda message: len(message.raw) < size
    return lambda message: len(message.raw) > size
