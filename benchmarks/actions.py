"""What rows do. Each function prepares, untimed, and returns the action to time, which checks its answer."""

import json
import secrets
from collections.abc import Callable

from benchmarks import mails
from benchmarks.processes import installed, run
from benchmarks.stage import Stage
from benchmarks.ways import Way, new_turn
from benchmarks.web import Json, expect

Action = Callable[[], None]
Prepare = Callable[[Stage], Action]
OpenWay = Callable[[Stage], Way]
PAGE_ROWS = 25


def floor(stage: Stage) -> Action:
    client = stage.google.direct_client()
    target = f"/gmail/v1/users/me/messages/{stage.message_id}?format=full"
    return lambda: expect(client.get(target).json()["id"] == stage.message_id, "the message")


def _check_message(result: Json) -> None:
    expect(mails.SENTENCE in result["body"]["text"], "the message's text", result["snippet"])


def _check_rows(result: Json) -> None:
    rows = result["messages"]
    whole = [row for row in rows if row["from"] and row["subject"] and row["snippet"]]
    expect(len(rows) == len(whole) == PAGE_ROWS, f"{PAGE_ROWS} whole rows", len(whole))


def read(open_way: OpenWay) -> Prepare:
    def prepare(stage: Stage) -> Action:
        way = open_way(stage)
        return lambda: _check_message(way.call("gmail.message.read", {"id": stage.message_id}))

    return prepare


def search(open_way: OpenWay, q: str = "") -> Prepare:
    def prepare(stage: Stage) -> Action:
        way = open_way(stage)
        return lambda: _check_rows(way.call("gmail.message.list", {"q": q, "maxResults": PAGE_ROWS}))

    return prepare


def check_label_rules(stage: Stage) -> None:
    reply = stage.machine().post("/api/tools/gmail.message.read", {"id": stage.blocked_id}, new_turn())
    expect(reply.status == 404, "the rules to hide a blocked message", reply.status)


def tool(open_way: OpenWay, tool_id: str, parameters: Callable[[Stage], Json], gives: str) -> Prepare:
    def prepare(stage: Stage) -> Action:
        way = open_way(stage)
        return lambda: expect(way.call(tool_id, parameters(stage)).get(gives), f"{gives} from {tool_id}")

    return prepare


def new_mail(_: Stage) -> Json:
    """Return a mail that differs from every earlier one, because a repeated mail always needs approval."""
    return {"to": ["ana@acme.example"], "subject": f"Lunch {secrets.token_hex(8)}", "body": "Noon on Friday?"}


def new_reply(stage: Stage) -> Json:
    return {"id": stage.message_id, "body": f"Yes. Your reference is {secrets.token_hex(8)}."}


def page(address: Callable[[Stage], str], shows: str) -> Prepare:
    def prepare(stage: Stage) -> Action:
        target = address(stage)
        return lambda: expect(shows in stage.person.page(target), f"{shows!r} on {target}")

    return prepare


def pending_approval(stage: Stage) -> str:
    """Return the URL of a new pending approval, made by reading and then sending in one turn."""
    machine, turn = stage.machine(), new_turn()
    machine.post("/api/tools/gmail.message.read", {"id": stage.message_id}, turn).json()
    asked = machine.post("/api/tools/gmail.message.send", new_mail(stage), turn)
    expect(b"approvalUrl" in asked.body, "the send to need approval", asked.body)
    return str(json.loads(asked.body)["error"]["details"]["approvalUrl"])


def read_command(stage: Stage) -> list[str]:
    return [installed("ravi"), "gmail", "read", stage.message_id]


def list_command(_: Stage) -> list[str]:
    return [installed("ravi"), "gmail", "list"]


def process(command: Callable[[Stage], list[str]], shows: str) -> Prepare:
    def prepare(stage: Stage) -> Action:
        arguments, environment = command(stage), stage.terminal
        return lambda: expect(shows in run(arguments, environment), f"{shows!r} from ravi")

    return prepare


def newsletter(size: int) -> Prepare:
    def prepare(stage: Stage) -> Action:
        way, message = stage.rest(), stage.google.add(mails.newsletter(size), ["Personal"])

        def act() -> None:
            text = way.call("gmail.message.read", {"id": message["id"]})["body"]["text"]
            expect("Story 100" in text and "Preview" not in text, "the newsletter as it is seen", text[:200])

        return act

    return prepare


def conversation(length: int) -> Prepare:
    def prepare(stage: Stage) -> Action:
        way, thread_id = stage.rest(), stage.add_conversation(length)

        def act() -> None:
            result = way.call("gmail.thread.read", {"id": thread_id})
            expect(len(result["messages"]) == min(length, 100), "a full page", len(result["messages"]))
            expect(("nextPageToken" in result) == (length > 100), "a cursor only when there is more")
            for message in result["messages"]:
                _check_message(message)

        return act

    return prepare
