"""Everything that rows run against: a Console, a connected mailbox, a person and their machines."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property

from benchmarks import mails, turns
from benchmarks.console import Console, serving
from benchmarks.google import Google, practice_google
from benchmarks.peer import Peer, serving_peer
from benchmarks.person import Person
from benchmarks.ways import NEWEST_MCP, OLDER_MCP, Mcp, Rest, Upstream, Way
from benchmarks.web import Client

_WRITES = ("gmail.message.send", "gmail.message.reply", "gmail.draft.create", "gmail.draft.reply")


@dataclass(frozen=True)
class Size:
    messages: int
    labels: int
    allowed: int
    blocked: int


USUAL, LARGE = Size(2_000, 30, 4, 1), Size(20_000, 300, 40, 10)


class Stage:
    def __init__(self, console: Console, google: Google, size: Size, until_the_end: ExitStack) -> None:
        self._until_the_end = until_the_end
        self.console, self.google, self.size = console, google, size
        self._teams = [f"Team {number}" for number in range(size.labels)]
        for team in self._teams:
            google.add(mails.letter(f"News of {team}"), ["INBOX", team])
        self.message_id: str = google.add(mails.letter("Renewal"), ["INBOX", "Work"])["id"]
        self.blocked_id: str = google.add(mails.letter("Salary"), ["INBOX", "Work", "HR"])["id"]
        self.person = Person(console)
        self.person.connect(google)
        self.login = self.person.log_in_machine()
        self.connection_id: str = self.machine().get("/cli/connect/list").json()["connections"][0]["id"]
        self.person.always_allow(self.connection_id, _WRITES)
        self._label_ids = {
            label["name"]: label["id"] for label in self.rest().call("gmail.label.list", {})["labels"]
        }
        self._has_rules = False

    def machine(self) -> Client:
        return Client(self.console.url, self.login)

    def rest(self) -> Way:
        return Rest(self.console.url, self.login)

    def upstream(self) -> Way:
        return Upstream(self.console.url, self.login, self.connection_id)

    def inline(self) -> Way:
        return Rest(self.console.inline_url, self.login)

    def mcp(self) -> Way:
        return Mcp(self.console.url, self.login, NEWEST_MCP)

    def older_mcp(self) -> Way:
        return Mcp(self.console.url, self.login, OLDER_MCP)

    @cached_property
    def peer(self) -> Peer:
        return self._until_the_end.enter_context(serving_peer(self.google))

    @cached_property
    def terminal(self) -> dict[str, str]:
        return self.person.log_in_terminal()

    @cached_property
    def with_daemon(self) -> dict[str, str]:
        """The environment for running `ravi`, with that machine's daemon started."""
        self._until_the_end.enter_context(turns.daemon(self.terminal))
        return self.terminal

    def use_label_rules(self, wanted: bool) -> None:
        if wanted == self._has_rules:
            return
        allowed = ["Work", "Receipts", *self._teams][: self.size.allowed] if wanted else []
        blocked = ["HR", *reversed(self._teams)][: self.size.blocked] if wanted else []
        ids = self._label_ids.__getitem__
        self.person.set_labels(self.connection_id, map(ids, allowed), map(ids, blocked))
        self._has_rules = wanted

    def add_conversation(self, length: int) -> str:
        mail, thread_id = mails.letter(f"A conversation of {length}"), ""
        for _ in range(length):
            thread_id = self.google.add(mail, ["Personal"], thread_id)["threadId"]
        return thread_id


@contextmanager
def staged(size: Size) -> Iterator[Stage]:
    with practice_google(size.messages) as google, serving(google.url) as console, ExitStack() as stack:
        yield Stage(console, google, size, stack)
