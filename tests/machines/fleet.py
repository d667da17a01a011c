"""What an admin and a server do, through the Console's forms and API."""

import secrets

from agents_directory.machines import models
from tests.people import Machine, hidden_field


def id_of(machine):
    return machine.login["installation"]["id"]


def row_of(machine):
    return models.Machine.objects.get(pk=id_of(machine))


def code_of(reply):
    return reply.json()["error"]["code"] if not reply.ok else "ok"


def standing(machine):
    return code_of(machine.get("/api/cli/me"))


def ask_for_code(admin, operator, **terms):
    form = {"name": "Servers", "operator": operator.membership.pk, "uses": 1, "hours": 1, **terms}
    return admin.browser.submit("/machines/joining", form)


def make_code(admin, operator, **terms):
    return hidden_field(ask_for_code(admin, operator, **terms), "secret")


def install(console, code, key=None):
    machine = Machine(console.url)
    details = {"name": "server-1", "machineFingerprint": key or secrets.token_urlsafe(32)}
    machine.reply = machine._keep(
        machine.post("/api/cli/auth/install", json={"installCode": code, "installation": details})
    )
    return machine


def require_approval(admin, approval="on"):
    assert admin.browser.submit("/machines/approval", {"approval": approval}).ok


def act(person, action, machine, **form):
    return person.browser.submit(f"/machines/{id_of(machine)}/{action}", form)
