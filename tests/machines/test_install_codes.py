import re

import pytest

from agents_directory.machines.models import InstallCode
from organizations.models import Membership
from tests.clock import later
from tests.machines.fleet import ask_for_code, code_of, id_of, install, make_code, standing
from tests.people import at_once

INVALID = "INSTALL_CODE_INVALID"


@pytest.fixture
def ada(console):
    return console.member("ada@acme.example", role="admin")


def test_uses_are_limited_even_in_a_race(console, ada):
    code = make_code(ada, ada, uses=3)
    outcomes = at_once(8, lambda: code_of(install(console, code).reply))
    assert sorted(outcomes) == [INVALID] * 5 + ["ok"] * 3
    audit = ada.browser.read("/audit")
    assert "The install code “Servers”" in audit
    assert code not in audit + str(list(InstallCode.objects.values()))


def test_a_code_expires_and_can_be_revoked(console, ada):
    code = make_code(ada, ada, uses=9)
    server = install(console, code)
    with later(minutes=61):
        assert code_of(install(console, code).reply) == INVALID
    page = ada.browser.get("/machines/joining").text
    assert code not in page and "1 of 9 used" in page
    ada.browser.submit(re.search(r"/machines/codes/\w+/revoke", page)[0])
    assert (code_of(install(console, code).reply), standing(server)) == (INVALID, "ok")
    assert "Revoked" in ada.browser.read("/audit")


def test_a_code_ends_when_its_maker_could_not_make_it(console, ada):
    ben = console.member("ben@acme.example")
    code = make_code(ada, ben, uses=9)
    ended = {"ended_at": "2020-01-01T00:00Z"}
    for person, change in (
        (ada, {"role": "developer"}),
        (ada, ended),
        (ben, {"role": "owner"}),
        (ben, ended),
    ):
        Membership.objects.filter(pk=person.membership.pk).update(**change)
        assert code_of(install(console, code).reply) == INVALID
        person.membership.save()
        assert install(console, code).reply.ok


def test_terms_are_checked_and_only_an_owner_names_an_owner(console, ada):
    owner, outsider = console.member("o@acme.example", role="owner"), console.member("x@x.example", org="x")
    assert [ask_for_code(ada, one).status_code for one in (owner, outsider, ada)] == [400, 400, 200]
    assert ask_for_code(owner, owner).ok
    for terms in ({"uses": 0}, {"uses": 1001}, {"hours": 9999}, {"name": " "}):
        assert ask_for_code(ada, ada, **terms).status_code == 400


def test_guessing_is_rate_limited(console):
    assert any(code_of(install(console, "ravi_ic_x").reply) == "RATE_LIMITED" for _ in range(121))


def test_a_code_never_takes_over_the_operators_own_machine(console, ada):
    key, code = "k" * 43, make_code(ada, ada, uses=2)
    own = ada.log_in(key=key)
    server = install(console, code, key)
    assert id_of(install(console, code, key)) == id_of(server) != id_of(own)
    assert standing(own) == "AUTH_REQUIRED"
