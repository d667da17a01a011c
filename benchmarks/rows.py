"""The rows of the table, and their targets."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from benchmarks import actions, peer_actions, turns
from benchmarks.actions import Prepare, new_mail, new_reply, page, read, search, tool
from benchmarks.processes import installed
from benchmarks.stage import Stage
from benchmarks.ways import OLDER_MCP
from demo.sample import SAMPLE_EMAIL

FAR = 0.05
FLOOR = "floor: read straight from Google"
CROWD = 32
CROWDED_FLOOR = f"{FLOOR}, {CROWD} clients"


@dataclass(frozen=True)
class Target:
    milliseconds: int | None = None
    round_trips: int | None = None
    per_second: int | None = None
    # The command's peak memory.
    mebibytes: int | None = None
    # Another row's name, and how many times its median this one may take.
    growth: tuple[str, int] | None = None
    # Another row's name, and how many milliseconds this one may add to its median.
    extra: tuple[str, int] | None = None


def _console(stage: Stage) -> list[int]:
    return stage.console.pids


def _google(stage: Stage) -> list[int]:
    return [stage.google.pid]


def _peer(stage: Stage) -> list[int]:
    return [stage.peer.pid]


@dataclass(frozen=True)
class Row:
    name: str
    prepare: Prepare
    target: Target | None = None
    latency: float = FAR
    label_rules: bool = False
    clients: int = 1
    # Slow rows are repeated this many times less often.
    weight: int = 1
    # The command whose peak memory is reported.
    command: Callable[[Stage], list[str]] | None = None
    # The processes whose CPU time and memory are reported.
    server: Callable[[Stage], list[int]] = _console
    # In a row of the peer: our rows that do the same, over REST and over MCP.
    rivals: tuple[str, ...] = ()


def _peer_row(name: str, prepare: Prepare, ours: str, clients: int = 1) -> Row:
    crowd = f", {clients} clients" if clients > 1 else ""
    rivals = (f"{ours}{crowd}", f"{ours} over MCP{crowd}")
    return Row(f"peer: {name}{crowd}", prepare, clients=clients, server=_peer, rivals=rivals)


def _tool_row(name: str, tool_id: str, parameters: Callable[[Stage], dict[str, object]], gives: str) -> Row:
    return Row(name, tool(Stage.rest, tool_id, parameters, gives))


def _process_row(name: str, command: Callable[[Stage], list[str]], shows: str) -> Row:
    return Row(
        name, actions.process(command, shows), Target(150, mebibytes=40), latency=0, weight=2, command=command
    )


def _size_rows(name: str, larger: str, prepare: Callable[[int], Prepare], size: int) -> list[Row]:
    return [
        Row(name, prepare(size), Target(1000), latency=0, weight=5),
        Row(larger, prepare(10 * size), Target(growth=(name, 12)), latency=0, weight=10),
    ]


def _send_command(stage: Stage) -> list[str]:
    assert stage.with_daemon
    return [installed("ravi"), "sessions", "send", turns.AGENT, "Hello"]


def _settings(stage: Stage) -> str:
    return f"/connectors/{stage.connection_id}"


_ONE_TRIP, _TWO_TRIPS = Target(58, 1), Target(120, 2)
_INLINE = "read, same database without Celery"
_HOP = [
    Row(_INLINE, read(Stage.inline)),
    Row("read through Celery", read(Stage.rest), Target(extra=(_INLINE, 5))),
]


def every_row(*, fleet: bool) -> list[Row]:
    throughput = Target(per_second=200 if fleet else 300)
    return [
        Row(FLOOR, actions.floor, server=_google),
        Row("read", read(Stage.rest), _ONE_TRIP),
        *(_HOP if fleet else []),
        Row("read over /cli/exec", read(Stage.upstream), _ONE_TRIP),
        Row("list 25", search(Stage.rest), _TWO_TRIPS),
        Row("search for a word, 25 matches", search(Stage.rest, "seats"), _TWO_TRIPS),
        # A number could be a guess at a sign-in code, so each match's body is fetched and checked.
        Row("search for a number, 25 matches", search(Stage.rest, "seats OR 482913")),
        Row("read over MCP", read(Stage.mcp), _ONE_TRIP),
        Row("read over MCP 2025-11-25", read(Stage.older_mcp), _ONE_TRIP),
        Row("list 25 over MCP", search(Stage.mcp), _TWO_TRIPS),
        _peer_row("read", peer_actions.read(), "read"),
        _peer_row(f"read over MCP {OLDER_MCP}", peer_actions.read(OLDER_MCP), "read"),
        _peer_row("read as a batch of one", peer_actions.read_as_batch, "read"),
        _peer_row("list 25", peer_actions.search, "list 25"),
        _peer_row("list 25 as two calls", peer_actions.search_in_two_calls, "list 25"),
        Row("read, label rules", read(Stage.rest), _ONE_TRIP, label_rules=True),
        Row("list 25, label rules", search(Stage.rest), _TWO_TRIPS, label_rules=True),
        _process_row("ravi gmail read", actions.read_command, "fifteen seats"),
        _process_row("ravi gmail list", actions.list_command, "Renewal"),
        Row(
            "sandboxed turn", lambda stage: partial(turns.one_turn, stage.with_daemon), Target(100), latency=0
        ),
        Row(
            "ravi sessions send, a turn",
            actions.process(_send_command, "done"),
            latency=0,
            command=_send_command,
        ),
        # Rows from here on add mail, which would change what the lists above show.
        Row("send", tool(Stage.rest, "gmail.message.send", new_mail, "messageId"), _ONE_TRIP),
        Row("send over MCP", tool(Stage.mcp, "gmail.message.send", new_mail, "messageId"), _ONE_TRIP),
        _peer_row("send", peer_actions.send(), "send"),
        _peer_row("send without a signature", peer_actions.send(include_signature=False), "send"),
        _tool_row("reply", "gmail.message.reply", new_reply, "messageId"),
        _tool_row("draft", "gmail.draft.create", new_mail, "draftId"),
        _tool_row("reply draft", "gmail.draft.reply", new_reply, "draftId"),
        _tool_row("labels", "gmail.label.list", lambda _: {}, "labels"),
        Row("conversation of 4", actions.conversation(4)),
        _tool_row("calendar events", "gcal.event.list", lambda _: {}, "events"),
        _tool_row("calendar free/busy", "gcal.freebusy.query", lambda _: {}, "calendars"),
        Row(CROWDED_FLOOR, actions.floor, clients=CROWD, server=_google),
        Row(f"read, {CROWD} clients", read(Stage.rest), throughput, clients=CROWD),
        Row(f"read over MCP, {CROWD} clients", read(Stage.mcp), throughput, clients=CROWD),
        _peer_row("read", peer_actions.read(), "read", CROWD),
        _peer_row("read as a batch of one", peer_actions.read_as_batch, "read", CROWD),
        Row("Connectors page", page(lambda _: "/connectors", SAMPLE_EMAIL)),
        Row("connection page", page(_settings, "Send email")),
        Row("labels page", page(lambda stage: f"{_settings(stage)}/labels", "Team 1"), label_rules=True),
        Row("sign-in mail page", page(lambda stage: f"{_settings(stage)}/sign-in-mail", "Your sign-in code")),
        Row("approval page", page(actions.pending_approval, "Noon on Friday?")),
        Row("activity page", page(lambda _: "/activity", "bench")),
        *_size_rows("newsletter of 2 MB", "newsletter of 20 MB", actions.newsletter, 2_000_000),
        *_size_rows(
            "conversation of 100", "conversation of 1,000, first page of 100", actions.conversation, 100
        ),
    ]


def chosen(rows: list[Row], filters: list[str], *, with_peer: bool) -> list[Row]:
    """The rows whose names contain any filter, with the rows that they are compared to."""
    found = [row for row in rows if not filters or any(text.lower() in row.name.lower() for text in filters)]
    found = [row for row in found if with_peer or not row.rivals]
    compared = (row.target.growth or row.target.extra for row in found if row.target)
    bases = {FLOOR} | {other[0] for other in compared if other}
    bases |= {name for row in found for name in row.rivals}
    bases |= {CROWDED_FLOOR for row in found if row.clients > 1}
    return [row for row in rows if row in found or row.name in bases] if found else []
