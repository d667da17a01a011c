"""Processes and servers that stop, one kind at a time."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from demo.google import Fault
from tests.fleet.marks import ON_THE_SHARED_FLEET
from tests.fleet.processes import eventually
from tests.people import Http

pytestmark = ON_THE_SHARED_FLEET


def test_a_send_that_no_worker_took_never_goes_out_and_keeps_its_approval(fleet, box):
    approval = box.approval()
    for worker in fleet.workers:
        worker.kill()
    answer = box.send(approval=approval)
    assert (answer.status, answer.code) == (503, "SERVER_UNAVAILABLE")
    assert "No worker" in answer.message

    fleet.start_stopped()
    # The queue is in order, so whatever was left of the send has been taken before this is.
    eventually(lambda: box.labels().ok, "a worker to answer")
    assert (box.account.sent, box.ledger_states()) == ([], ["failed"])
    assert box.send(approval=approval).ok
    assert (len(box.account.sent), box.ledger_states()) == (1, ["failed", "sent"])


@pytest.mark.parametrize("kind", ["workers", "webs"])
def test_sigterm_lets_a_send_in_flight_finish(fleet, box, kind):
    approval, stopping = box.approval(), getattr(fleet, kind)
    # Long enough for a caller to give up on a worker whose heartbeat has stopped too early.
    fleet.google.fail("messages.send", Fault(delay=6))
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(box.send, approval=approval)
        eventually(lambda: box.account.sent, "the mail to reach Google")
        for process in stopping:
            process.terminate()
    answer = sending.result()
    assert answer.ok, answer
    assert [mail.id for mail in box.account.sent] == [answer.result["messageId"]]
    assert box.ledger_states() == ["sent"]
    assert [process.exit_code() for process in stopping] == [0, 0]


@pytest.mark.parametrize("name", ["redis", "postgres"])
def test_calls_and_sweeps_work_again_after_a_restart(fleet, box, name):
    approval, server = box.approval(), getattr(fleet, name)
    server.stop()
    try:
        answer = box.send(approval=approval)
        with Http(fleet.url) as http:
            assert http.get("/healthz").status_code == 503
    finally:
        server.start()
    assert (answer.status, answer.code, box.account.sent) == (503, "SERVER_UNAVAILABLE", [])

    def both_workers_answer():
        replies = [box.post("gmail.label.list", web=n % 2) for n in range(6)]
        ids = {reply.headers["X-Request-Id"] for reply in replies}
        took_part = [ids & {line.get("request_id") for line in worker.log()} for worker in fleet.workers]
        return all(reply.ok for reply in replies) and all(took_part)

    eventually(both_workers_answer, "calls to work again")
    fleet.google.fail("messages.send", Fault(drop="after"))
    assert box.send(approval=approval).code == "CONNECTOR_SEND_UNKNOWN"
    eventually(lambda: box.ledger_states() == ["sent"], "the sweep to find the send")
    assert len(box.account.sent) == 1
    assert all(process.running for process in fleet.processes)
