from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from agents_directory.machines.models import Machine
from tests.crons.jobs import add_job
from tests.factories import AgentFactory, AgentRequestFactory, ListingFactory, MachineFactory, insert
from tests.machines.fleet import row_of
from tests.people import text_of


def list_agents(machines, names):
    agents = insert(AgentFactory.build(machine=each, local_id=name) for each in machines for name in names)
    insert(ListingFactory.build(agent=agent) for agent in agents)


def bring_online(machine):
    now = timezone.now()
    Machine.objects.filter(pk=machine.pk).update(last_seen_at=now, online_until=now + timedelta(minutes=1))


def fail_request(machine, agent, *, ago=timedelta()):
    AgentRequestFactory(
        failed=True,
        sender=machine,
        target=machine,
        target_agent=agent,
        message="aubergine",
        failure="aubergine",
        answered_at=(ended := timezone.now() - ago),
        expires_at=ended,
    )


@pytest.fixture
def ada(console):
    return console.member("ada@acme.example", role="admin")


def test_admins_see_every_machine_and_a_member_their_own(console, ada):
    ben, olga = console.member("ben@acme.example"), console.member("o@x.example", org="x", role="owner")
    adas, bens = row_of(ada.log_in("ada-desk")), row_of(ben.log_in("ben-desk"))
    assert "ada-desk" in ada.browser.read("/machines") and "ben-desk" in ada.browser.read("/machines")
    assert "ben-desk" in ben.browser.read("/machines") and "ada-desk" not in ben.browser.read("/machines")
    assert "-desk" not in olga.browser.read("/machines")
    assert [p.browser.get(f"/machines/{adas.pk}").status_code for p in (ada, ben, olga)] == [200, 404, 404]
    query = {"shown": f"{adas.pk} {bens.pk}"}
    polled = ben.browser.get("/machines", params=query, headers={"HX-Request": "true"}).text
    assert bens.pk in polled and adas.pk not in polled


def test_health_filter_and_search(ada):
    logins = {
        name: ada.log_in(f"m-{name}") for name in ("online", "failing", "offline", "no_daemon", "logged_out")
    }
    machines = {name: row_of(login) for name, login in logins.items()}
    for name in ("online", "failing", "offline"):
        bring_online(machines[name])
    Machine.objects.filter(name="m-offline").update(online_until=None)
    logins["logged_out"].post("/api/cli/auth/logout", json={})
    fail_request(machines["failing"], "finance")
    fail_request(machines["online"], "finance", ago=timedelta(hours=25))
    list_agents([machines["offline"]], ["finance"])

    def found(query):
        page = ada.browser.read(f"/machines?{query}")
        return [name for name in machines if f"m-{name}" in page]

    for name in machines:
        assert found(f"show={name}") == [name]
    assert found("q=FINAN") == ["offline"]
    assert found("q=ada@acme+linux") == found("show=nonsense&page=x") == list(machines)
    assert found("q=%25") == []


def test_no_page_shows_a_request_an_unlisted_agent_or_a_cron_job(ada):
    machine = row_of(ada.machine)
    add_job(ada.machine, name="aubergine", message="aubergine")
    AgentFactory(machine=machine, local_id="aubergine")
    list_agents([machine], ["finance"])
    fail_request(machine, "finance")
    fail_request(machine, "aubergine")
    overview, own = ada.browser.get("/machines"), ada.browser.get(f"/machines/{machine.pk}")
    assert "1 listed agent · 2 failed requests" in text_of(overview)
    assert "finance 1 failed request" in text_of(own)
    assert "aubergine" not in overview.text + own.text
    assert "No machine matches" in ada.browser.read("/machines?q=aubergine")


@pytest.mark.parametrize("count", [1, 120])
def test_the_number_of_queries_is_fixed(ada, count, django_assert_num_queries):
    list_agents(insert(MachineFactory.build_batch(count, membership=ada.membership)), ["a", "b"])
    client = Client(headers={"Cookie": "; ".join(f"{k}={v}" for k, v in ada.browser.cookies.items())})
    with django_assert_num_queries(8):
        assert client.get("/machines?q=m").status_code == 200
