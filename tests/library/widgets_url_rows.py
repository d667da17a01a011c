"""Who gets what from the routes that only widgets have."""

from library.widgets import scaffold
from tests.url_rules import OK, api, endpoint

_API = "api/cli/library/widgets"
_PACKAGE = {"files": [{"path": path, "content": text} for path, text in scaffold.files("card").items()]}
_ANYONE = api(others=OK, strangers=OK)

ROUTES = {
    f"{_API}/catalog": endpoint(get=_ANYONE),
    f"{_API}/check": endpoint(post=_ANYONE, json=_PACKAGE),
    f"{_API}/preview": endpoint(post=_ANYONE, json=_PACKAGE),
    f"{_API}/scaffold": endpoint(post=_ANYONE, json={"slug": "card"}),
}


def things(mia, console):
    return {}
