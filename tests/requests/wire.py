"""The directory and requests over HTTP, as the upstream client uses them."""

API = "/api/cli/library"


def report(machine, *agents):
    listed = [{"id": agent, "acceptsRequests": True} if isinstance(agent, str) else agent for agent in agents]
    return machine.post(f"{API}/pins/sync", json={"agents": listed})


def targets(machine, /, **query):
    found = machine.get(f"{API}/directory", params=query).json()["agents"]
    return [f"{entry['installation']['name']}/{entry['agent']['id']}" for entry in found]


def ask(caller, target, message="Is invoice 12 paid?", agent="billing", **options):
    to = {"installationId": target.login["installation"]["id"], "agentId": agent}
    return caller.post(f"{API}/requests", json={"to": to, "message": message}, **options)


def asked(caller, target, **options):
    reply = ask(caller, target, **options)
    assert reply.status_code == 201, reply.text
    return reply.json()["request"]["id"]


def state(machine, request_id):
    return machine.get(f"{API}/requests/{request_id}").json()["request"]


def reason(reply):
    return reply.status_code, reply.json()["error"]["details"].get("reason")
