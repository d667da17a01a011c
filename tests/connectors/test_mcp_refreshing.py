"""Several sessions of one host share a stored refresh token."""

import copy

import pytest

from tests.assistants import Assistant
from tests.clock import later
from tests.people import Http, at_once


def another_session(assistant):
    session = copy.copy(assistant)
    session.http = Http(assistant.url)
    return session


@pytest.fixture
def sessions(mia):
    first = Assistant(mia).allowed()
    return first, another_session(first)


def test_two_sessions_that_use_one_token_both_go_on_for_days(console, sessions):
    for session, minutes in zip(sessions, (61, 115), strict=True):
        with later(minutes=minutes):
            console.sweep()
            assert session.search().status == 401 and session.refresh().ok and session.search().ok
    for days in (1, 20, 45):
        with later(days=days):
            console.sweep()
            assert all(session.refresh().ok and session.search().ok for session in sessions)


def test_sessions_that_refresh_at_the_same_moment_all_get_working_tokens(sessions):
    def refreshed():
        session = another_session(sessions[0])
        assert session.refresh().ok
        return session

    many = at_once(6, refreshed)
    assert len({session.tokens["refresh_token"] for session in many}) == 6
    with later(hours=3):
        assert all(session.refresh().ok and session.search().ok for session in many)


def test_a_late_replay_is_refused_and_ends_nothing(console, mia, sessions):
    busy, idle = sessions
    busy.refresh()
    with later(minutes=50):
        # This use does not extend the grace.
        assert another_session(idle).refresh().ok
    with later(minutes=62):
        assert busy.refresh().ok
        asked = busy.send()
        for _ in range(2):
            assert idle.refresh().json()["error"] == "invalid_grant"
            console.sweep()
        assert busy.send(approval=mia.approve(asked)).ok and busy.refresh().ok
        assert mia.browser.read("/activity").count("A refresh token was used again") == 1


def test_a_spent_token_is_no_use_to_another_client(mia, sessions):
    busy, idle = sessions
    busy.refresh()
    assert Assistant(mia).refresh(idle.tokens["refresh_token"]).json()["error"] == "invalid_grant"
    assert idle.refresh().ok


@pytest.mark.parametrize("how", ["sign out", "sign out with the spent token", "sign in again", "removal"])
def test_ending_a_grant_ends_every_sessions_tokens(console, mia, how):
    bo = console.member("bo@acme.example").connected()
    spent = Assistant(bo).allowed()
    one, other = another_session(spent), another_session(spent)
    assert one.refresh().ok and other.refresh().ok
    {
        "sign out": one.sign_out,
        "sign out with the spent token": spent.sign_out,
        "sign in again": another_session(spent).allowed,
        "removal": lambda: mia.browser.submit(f"/members/{bo.membership.pk}/remove"),
    }[how]()
    for session in (spent, one, other):
        assert session.search().status == 401 and session.refresh().json()["error"] == "invalid_grant"


def test_a_refresh_that_races_with_signing_out_leaves_no_working_token(sessions):
    racing = [another_session(sessions[0]) for _ in range(5)]
    actions = [session.refresh for session in racing]
    actions.insert(2, sessions[1].sign_out)
    at_once(len(actions), lambda: actions.pop()())
    assert all(session.search().status == 401 and not session.refresh().ok for session in racing)
