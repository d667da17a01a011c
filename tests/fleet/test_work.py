"""A daemon's long poll, on a fleet."""

import time
from concurrent.futures import ThreadPoolExecutor

from tests.chats import ChatTurn
from tests.daemon.test_work import poll
from tests.fleet.marks import ON_THE_SHARED_FLEET

pytestmark = ON_THE_SHARED_FLEET


def test_a_poll_on_one_web_process_is_woken_by_a_decision_on_another(fleet, box):
    turn = ChatTurn(fleet.person, "operator", "none")
    asked = turn.send()
    turn.close()
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(poll, fleet.person.machine, wait=25)
        time.sleep(0.5)
        assert not waiting.done() and box.decide(asked, web=1)
        waiting.result(15)
    assert len(poll(fleet.person.machine)) == 1
