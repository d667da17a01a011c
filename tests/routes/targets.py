"""Creates one of everything that a route can name, all of it Mia's, and fills its ids into requests."""

import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.assistants import Assistant
from tests.chats import ChatTurn, SharedAccount, ask_to_link, consent, link, set_mode
from tests.crons.jobs import add_job, in_chat
from tests.factories import DeviceFactory
from tests.library.wire import API, propose, publish
from tests.machines.fleet import id_of, make_code, require_approval
from tests.people import Machine, hidden_field
from tests.requests.wire import asked as asked_agent
from tests.requests.wire import report
from tests.routes.table import ROUTES

# A word in every part of Mia's mail, jobs and requests. A response that holds it has shown something of hers.
PRIVATE = "aubergine"


def _machine_targets(mia, console):
    heir = console.member("hal@acme.example")
    require_approval(mia)
    waiting = mia.log_in("waiting")
    require_approval(mia, "off")
    return {
        "machine_id": id_of(mia.machine),
        "waiting_id": id_of(waiting),
        "heir_id": heir.membership.pk,
        "install_code": make_code(mia, heir),
        "code_id": re.search(r"codes/(\w+)/revoke", mia.browser.get("/machines/joining").text)[1],
    }


def _library_targets(mia):
    assert publish(mia.machine, "reviewed").ok
    assert propose(mia.machine, "reviewed", {"SKILL.md": "Be kind.\n"}, base=1).ok
    published = publish(
        mia.machine, "brand", {"theme.json": '{"$description": "Ours"}'}, kind="themes"
    ).json()
    chosen = mia.machine.post(
        f"{API}/themes/active", json={"scope": "org", "ref": "brand", "dryRun": True}
    ).json()
    return {
        "lib_slug": "reviewed",
        "theme_id": chosen["plan"]["to"]["itemId"],
        "theme_hash": published["version"]["contentHash"],
    }


def _targets_with_colleagues(mia, console):
    """Create the targets that involve other people: Mia uses a colleague's agents, and manages a shared account."""
    operator = console.member("opal@acme.example")
    link(operator, "ct_mia", mia)
    for agent in ("allowed", "asking"):
        set_mode(operator.machine, "person-asking", agent)
    consent(mia, ChatTurn(operator, contact="ct_mia", agent="allowed").search())
    asked = ask_to_link(mia, "ct_phone", expectedEmail=mia.email).json()
    for machine in (mia.machine, operator.machine):
        report(machine, "billing")
    assert publish(mia.machine, "ours").ok and propose(mia.machine, "ours", {"SKILL.md": "New"}, base=1).ok
    waiting = ChatTurn(mia, "operator", "none")
    mia.approve(waiting.send())
    waiting.close()
    [work] = mia.machine.post("/api/work/poll", json={"daemon": "d", "kinds": ["approval"]}).json()["work"]
    job = add_job(mia.machine, name=PRIVATE, message=PRIVATE)
    assert in_chat(mia, "eve").http.post(f"/api/crons/{job['id']}", json={"every": 7200}).ok
    return {
        "job_id": job["id"],
        "version_id": re.search(r"/crons/kept/(\w+)", mia.browser.get("/crons").text)[1],
        **_machine_targets(mia, console),
        "sent_request": asked_agent(mia.machine, operator.machine, message=PRIVATE),
        "received_request": asked_agent(operator.machine, mia.machine, message=PRIVATE),
        **_library_targets(mia),
        "device_id": DeviceFactory(membership=mia.membership).pk,
        **{"kind": "skills", "scope": "org", "slug": "ours", "number": "1"},
        "work_id": work["id"],
        "agent": "desk",
        "turn_id": ChatTurn(mia, "operator", "none").opened["id"],
        "link_request": asked["request"]["id"],
        "link_token": asked["approveUrl"].rpartition("/")[2],
        "link_id": re.search(r"/link/(\w+)/remove", mia.browser.get("/link").text)[1],
        "consent_id": ChatTurn(operator, contact="ct_mia", agent="asking")
        .search()
        .details["consentRequestId"],
        "given_consent": re.search(r"consent/(\w+)/remove", mia.browser.get("/connectors").text)[1],
        "shared_id": SharedAccount(mia, mia).id,
    }


def _own_targets(mia, google):
    """Create Mia's own mail, approval, assistant, project and half-finished sign-ins."""
    message = mia.mailbox.add_message(subject=PRIVATE, body=PRIVATE, labels=["INBOX", PRIVATE])
    agent = mia.agent()
    asked = agent.send(to=[f"{PRIVATE}@x.example"], subject=PRIVATE, body=PRIVATE)
    assert agent.subjects(PRIVATE)
    started = mia.machine.post("/api/cli/connectors/connect/start", json={"provider": "google"}).json()
    consent_page = mia.browser.submit(started["connectUrl"], allow_redirects=False).headers["Location"]
    machine = Machine(mia.console.url)
    machine.start_login()
    assistant = Assistant(mia).allowed()
    invited = mia.browser.submit("/members/invite", {"addresses": "ivy@acme.example", "role": "viewer"})
    return {
        "invitation_id": re.search(r"invitations/(\w+)/withdraw", invited.text)[1],
        "login_id": re.search(r"machines/(\w+)/end", mia.browser.get("/accounts/machines").text)[1],
        "membership_id": mia.membership.pk,
        "project_id": mia.machine.post("/api/cli/projects", json={"slug": "website"}).json()["project"]["id"],
        "client_id": assistant.client_id,
        "consent": hidden_field(assistant.consent_page(), "request"),
        "resource": f"{mia.console.url}/mcp",
        "grant_id": re.search(r"grants/(\w+)/remove", mia.browser.get("/connectors").text)[1],
        **machine.codes,
        **dict(parse_qsl(urlsplit(google.consent(consent_page, mia.email)).query)),
        "organization": mia.membership.organization_id,
        "connection_id": mia.connection_id,
        "wanted": mia.connection_id,
        "agent_id": agent.settings_page.rpartition("/")[2],
        "approval_id": asked.approval_id,
        "digest": hidden_field(mia.browser.get(asked.details["approvalUrl"]), "digest"),
        "message": message.id,
        "request_id": started["pendingGrantId"],
        "token": started["connectUrl"].rpartition("/")[2],
    }


def make_targets(mia, console):
    """Create all the targets, and return their ids and tokens by the names that the route table uses."""
    return _own_targets(mia, console.google) | _targets_with_colleagues(mia, console)


def filled(fields, targets):
    """Return a copy of a form, query or JSON body with each `{name}` replaced by that target."""

    def fill(value):
        if isinstance(value, dict):
            return filled(value, targets)
        return value.format(**targets) if isinstance(value, str) else value

    return {name: fill(value) for name, value in (fields or {}).items()}


def address_of(pattern, targets, route=None):
    """Return the path and query that aim a URL pattern at the targets."""
    route = route or ROUTES[pattern]
    path = re.sub(r"<\w+:(\w+)>", lambda match: (targets | filled(route.path, targets))[match[1]], pattern)
    return f"/{path}?{urlencode(filled(route.query, targets))}"
