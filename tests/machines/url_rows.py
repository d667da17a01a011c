"""Who gets what from the routes that manage machines."""

import re

from tests.machines.fleet import id_of, make_code, require_approval
from tests.url_rules import ACME_ADMINS, ADMINS, IN_PROJECT, OF_ACME, OK, SIGNED_IN, Route, endpoint, everyone

_IN_ACME = {"organization": "{organization}"}
_OPERATOR_AND_ADMINS = IN_PROJECT
_OF_ACME_ADMINS = OF_ACME | {"member": 403}
_NEW_CODE = {"name": "Servers", "operator": "{heir_id}", "uses": "1", "hours": "1"}

ROUTES = {
    "api/cli/auth/install": endpoint(post=everyone(OK), json={"installCode": "{install_code}"}),
    "machines": Route(SIGNED_IN),
    "machines/joining": Route(ADMINS, ACME_ADMINS, _IN_ACME | _NEW_CODE),
    "machines/approval": Route(None, ACME_ADMINS, _IN_ACME | {"approval": "on"}),
    "machines/codes/<id:code_id>/revoke": Route(None, _OF_ACME_ADMINS),
    "machines/holds/<id:membership_id>/lift": Route(None, _OF_ACME_ADMINS),
    "machines/<id:machine_id>": Route(_OPERATOR_AND_ADMINS),
    "machines/<id:machine_id>/approve": Route(
        None, _OPERATOR_AND_ADMINS, path={"machine_id": "{waiting_id}"}
    ),
    "machines/<id:machine_id>/remove": Route(_OPERATOR_AND_ADMINS, _OPERATOR_AND_ADMINS),
    "machines/<id:machine_id>/hand-over": Route(
        _OPERATOR_AND_ADMINS, _OPERATOR_AND_ADMINS, {"operator": "{heir_id}"}
    ),
}
# Where admins see a machine's operator.
DIRECTORIES = {route for route in ROUTES if route.startswith("machines")}


def things(mia, console):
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
