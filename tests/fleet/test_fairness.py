"""One mailbox takes neither every thread nor more than its quota."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from demo.google import Fault
from tests.fleet.conftest import THREADS
from tests.fleet.marks import ON_THE_SHARED_FLEET
from tests.fleet.processes import eventually
from tests.people import Answer

pytestmark = ON_THE_SHARED_FLEET

FLOOD = 4 * THREADS
QUOTA, FOR_READS, PER_READ = 6000, 5400, 60


@pytest.mark.parametrize(
    "fault", [Fault(delay=9), Fault(status=429, retry_after=9)], ids=["slow", "throttled"]
)
def test_a_flooded_mailbox_does_not_stop_another(fleet, box, fault):
    other = fleet.mailbox()
    thread = {"id": box.account.add_message().thread_id}
    # Google's faults go by operation, and only the flooded mailbox reads threads.
    fleet.google.fail("threads.get", fault, times=None)
    with ThreadPoolExecutor(FLOOD) as pool:
        flood = [pool.submit(box.call, "gmail.thread.read", thread, web=n % 2) for n in range(FLOOD)]
        # Half of each web process's threads may stay with it.
        eventually(lambda: sum(not call.done() for call in flood) <= THREADS, "the excess to be refused")

        assert all(other.labels(web=n % 2).ok for n in range(4))
        assert not all(call.done() for call in flood)
        refused = [call.result() for call in flood if call.done()]
        fleet.google.clear_faults()
    assert {answer.code for answer in refused} == {"RATE_LIMITED"}
    assert all(answer.details["retryAfter"] > 0 for answer in refused)


def test_workers_share_one_quota_and_keep_some_for_sends(fleet, box):
    wanted, approval = {"id": box.account.add_message().id}, box.approval()
    with ThreadPoolExecutor(4) as pool:
        reads = range(QUOTA // PER_READ + 20)
        replies = list(pool.map(lambda n: box.post("gmail.message.read", wanted, web=n % 2), reads))

    assert {Answer.of(reply).code for reply in replies} == {None, "RATE_LIMITED"}
    assert FOR_READS - 5 * PER_READ <= box.account.units_used <= FOR_READS + 10
    served = {reply.headers["X-Request-Id"] for reply in replies if reply.ok}
    assert all(served & {line.get("request_id") for line in worker.log()} for worker in fleet.workers)
    assert box.send(approval=approval).ok
