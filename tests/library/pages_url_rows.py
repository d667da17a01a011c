"""Who gets what from the Library's pages."""

from tests.library.wire import propose, publish
from tests.url_rules import OF_ACME, SIGNED_IN, Route

_ITEM = "library/<id:kind>/<id:scope>/<id:slug>"
_PATH = {"kind": "skills", "scope": "org", "slug": "{lib_slug}", "number": "1"}
_PUBLISHERS = OF_ACME | {"member": 403}

ROUTES = {
    "library": Route(SIGNED_IN),
    _ITEM: Route(OF_ACME, _PUBLISHERS, {"action": "archive"}, path=_PATH),
    f"{_ITEM}/compare": Route(OF_ACME, path=_PATH),
    f"{_ITEM}/proposals/<int:number>": Route(
        OF_ACME, _PUBLISHERS, {"action": "reject", "reason": "No"}, path=_PATH
    ),
}


def things(mia, console):
    assert publish(mia.machine, "reviewed").ok
    assert propose(mia.machine, "reviewed", {"SKILL.md": "Be kind.\n"}, base=1).ok
    return {"lib_slug": "reviewed"}
