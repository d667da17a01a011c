"""Who gets what from the notifications page."""

from tests.factories import DeviceFactory
from tests.url_rules import ACME, HOLDER, OK, SIGNED_IN, Route, everyone, page

_IN_ACME = {"organization": "{organization}"}

ROUTES = {
    "notifications": Route(SIGNED_IN),
    # With no subscription in the form, those who are let in are told that it is not valid.
    "notifications/devices": Route(None, page(mia=400, others=400) | {"outside owner": 403}, _IN_ACME),
    "notifications/devices/<id:device_id>": Route(None, HOLDER, {"action": "remove"}),
    "notifications/email": Route(None, ACME, _IN_ACME | {"email": "off"}),
    "service-worker.js": Route(everyone(OK)),
}


def things(mia, console):
    return {"device_id": DeviceFactory(membership=mia.membership).pk}
