"""Timed work on a fleet."""

from demo.google import Fault
from tests.fleet.marks import ON_THE_SHARED_FLEET
from tests.fleet.processes import eventually

pytestmark = ON_THE_SHARED_FLEET


def send_without_hearing_back(fleet, box):
    fleet.google.fail("messages.send", Fault(drop="after"))
    assert box.send(approval=box.approval()).code == "CONNECTOR_SEND_UNKNOWN"


def looks(fleet):
    return sum("messages.list" in request.operations for request in list(fleet.google.requests))


def test_two_beats_settle_an_unknown_send_once(fleet, box):
    second = fleet.add("beat")
    try:
        fleet.start_stopped()
        eventually(lambda: 'ravi_processes{role="beat"} 2' in fleet.metrics(), "both beats")
        send_without_hearing_back(fleet, box)
        eventually(lambda: box.ledger_states() == ["sent"], "the send to be found")
        assert second.running and fleet.beat.running
    finally:
        second.kill()
        fleet.processes.remove(second)
    found = [
        line for line in fleet.query("SELECT * FROM organizations_auditevent") if box.connection_id in line
    ]
    assert [line.reason for line in found].count("Found in Sent afterwards") == 1
    assert len(box.account.sent) == 1


def test_a_slow_search_for_an_unknown_send_does_not_stop_calls(fleet, box):
    message = box.account.add_message(subject="Hello")
    fleet.google.fail("messages.list", Fault(delay=9), times=None)
    send_without_hearing_back(fleet, box)
    eventually(lambda: looks(fleet), "the sweep to ask Google")

    assert all(box.read(message, web=n % 2).ok for n in range(4))
    assert box.ledger_states() == ["unknown"]
    fleet.google.clear_faults()
    eventually(lambda: box.ledger_states() == ["sent"], "the send to be found")
