"""Cron jobs over HTTP, with the test as the daemon."""

from tests.chats import ChatTurn

JOB = {"name": "Digest", "message": "inbox", "every": 3600, "agent": "desk"}


def post_job(caller, **changes):
    replaced = {"every"} if changes.keys() & {"cron", "at"} else set()
    replaced |= {"message"} if "shell" in changes else set()
    return caller.post("/api/crons", json={k: v for k, v in JOB.items() if k not in replaced} | changes)


def add_job(caller, **changes):
    reply = post_job(caller, **changes)
    assert reply.ok, reply.text
    return reply.json()["job"]


def edit(caller, job, **changes):
    return caller.post(f"/api/crons/{job['id']}", json=changes)


def shown(machine, job):
    return machine.get(f"/api/crons/{job['id']}").json()["job"]


def in_chat(operator, name, *, group=None, **facts):
    place = {"session": f"local:group:{group}" if group else f"dm:{name}", "chat": f"local:{group or name}"}
    return ChatTurn(operator, contact=name, conversation="group" if group else "dm", **place, **facts)


def start_runs(machine, daemon="d"):
    offered = machine.post("/api/work/poll", json={"daemon": daemon, "kinds": ["cron"]}).json()["work"]
    starts = {
        work["id"]: machine.post(f"/api/work/{work['id']}/start", json={"daemon": daemon}) for work in offered
    }
    return [{"work": work_id, **reply.json()["payload"]} for work_id, reply in starts.items() if reply.ok]


def finish(machine, run, **outcome):
    assert machine.post(f"/api/work/{run['work']}/finish", json={"ok": True, **outcome}).ok
