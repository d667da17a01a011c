from hypothesis import given
from hypothesis import strategies as st

from ravi_cli.runtime.channels.base import split
from tests.daemon.conftest import bare  # noqa: F401


def test_a_contact_is_named_as_people_type_it(bare):
    def status(*arguments):
        return bare("contacts", *arguments, "--json").json

    for typed in ("+1 (555) 123-4567", "+1 (0)555 123 4567", "WhatsApp:+15551234567", "whatsapp:15551234567"):
        assert status("allow", typed) == {"contact": "whatsapp:15551234567", "status": "allowed"}
    assert status("block", "slack:T1:*")["contact"] == "slack:t1:*"
    assert "country code" in status("allow", "555 123 4567")["error"]["suggestedAction"]
    assert status("block", "slack:U1")["error"]["code"] == "USAGE_ERROR"
    assert status("allow", "Ben")["error"]["code"] == "NOT_FOUND"
    assert status("forget", "+15551234567")["removed"]
    assert status("list")["rules"] == [{"pattern": "slack:t1:*", "allowed": False}]


@given(st.text("ab \n😀", max_size=200), st.integers(2, 40))
def test_splitting_keeps_every_word_within_the_limit(text, limit):
    def units(part):
        return len(part.encode("utf-16-le")) // 2

    parts = list(split(text, limit, units))
    assert all(part.strip() and units(part) <= limit for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_an_instances_catch_all_is_the_last_route_tried(bare):
    bare.agent("desk", "cat")
    for pattern in ("frontdesk:*", "*:group:*", "frontdesk:group:c1"):
        bare.ok("routes", "add", pattern, "desk")
    tried = [route["pattern"] for route in bare.ok("routes", "list", "--json").json["routes"]]
    assert tried == ["frontdesk:group:c1", "*:group:*", "frontdesk:*"]
