"""Who gets what from the routes that only themes have."""

from tests.library.wire import API, publish
from tests.url_rules import OF_ACME, OK, Route, api, endpoint

_API = "api/cli/library/themes"
_FILES = {"theme.json": '{"$description": "Ours"}'}
_ANYONE = api(others=OK, strangers=OK)
_PATH = {"item_id": "{theme_id}", "digest": "{theme_hash}"}

ROUTES = {
    f"{_API}/default": endpoint(get=_ANYONE),
    f"{_API}/check": endpoint(post=_ANYONE, json={"files": [{"path": "theme.json", "content": "{}"}]}),
    f"{_API}/active": endpoint(
        get=_ANYONE,
        post=api(others=OK, turn=403) | {"member's token": 403, "outside owner's token": 404},
        json={"scope": "org", "ref": "org/brand"},
    ),
    "theme/<id:item_id>/<id:digest>.css": Route(OF_ACME, path=_PATH),
    "theme/<id:item_id>/<id:digest>.svg": Route(OF_ACME, path=_PATH),
}


def things(mia, console):
    published = publish(mia.machine, "brand", _FILES, kind="themes").json()
    chosen = mia.machine.post(
        f"{API}/themes/active", json={"scope": "org", "ref": "brand", "dryRun": True}
    ).json()
    return {"theme_id": chosen["plan"]["to"]["itemId"], "theme_hash": published["version"]["contentHash"]}
