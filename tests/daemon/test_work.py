"""The work table, as a daemon uses it over HTTP."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import time_machine
from django.conf import settings

from tests.chats import ChatTurn
from tests.people import Http


def poll(machine, daemon="first", wait=0):
    with Http(machine.base) as http:
        body = {"daemon": daemon, "kinds": ["approval", "of a later version"], "wait": wait}
        return http.post("/api/work/poll", json=body, headers=machine.headers).json()["work"]


def start(machine, work, daemon="first"):
    return machine.post(f"/api/work/{work['id']}/start", json={"daemon": daemon})


@pytest.fixture
def turn(mia):
    turn = ChatTurn(mia, "operator", "none")
    turn.asked = turn.send()
    return turn


def test_work_waits_for_its_turn_to_end_and_is_started_by_one_daemon(mia, turn):
    mia.approve(turn.asked)
    assert poll(mia.machine) == []
    turn.close()
    [work] = poll(mia.machine)
    assert poll(mia.machine) == [work], "A poll's answer may be lost."
    assert poll(mia.log_in("other")) == []

    payload = start(mia.machine, work).json()["payload"]
    assert (payload["turnKey"], payload["approved"]) == (turn.opened["key"], True)
    assert start(mia.machine, work).json()["payload"] == payload, "So may this one."
    assert start(mia.machine, work, "second").status_code == 404
    assert poll(mia.machine) == []
    assert mia.machine.post(f"/api/work/{work['id']}/finish", json={"ok": True}).ok
    assert start(mia.machine, work).status_code == 404 and poll(mia.machine, "second") == []


def test_a_lease_lasts_while_its_daemon_polls(console, mia, turn):
    mia.approve(turn.asked)
    turn.close()
    [work] = poll(mia.machine)
    start(mia.machine, work)
    with time_machine.travel(time.time()) as clock:
        for _ in range(2):
            clock.shift(120)
            console.sweep()
            poll(mia.machine)
        assert start(mia.machine, work, "second").status_code == 404
        clock.shift(200)
        console.sweep()
        assert start(mia.machine, work, "second").ok


def test_waiting_polls_hold_no_thread_and_end_when_there_is_work(mia, turn):
    turn.close()
    with ThreadPoolExecutor(settings.WEB_THREADS + 10) as pool:
        polls = [pool.submit(poll, mia.machine, wait=25) for _ in range(settings.WEB_THREADS + 10)]
        time.sleep(1)
        assert mia.agent().search().ok and not any(waiting.done() for waiting in polls)
        mia.approve(turn.asked)
        for waiting in polls:
            waiting.result(15)
    assert len(poll(mia.machine)) == 1
