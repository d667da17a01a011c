"""How to say who gets what from a route.

A rule maps callers to answers, with `...` for everyone it does not name, so a new kind of token is
expected to be refused everywhere until a rule says otherwise. A method that a route does not list must
be refused for everyone. `{name}` in a path or a body is one of the targets in url_targets.py.
"""

from dataclasses import dataclass, field

OK, SIGN_IN, ASKS = "ok", "sent to sign in", "asks for approval"

MIA_BROWSER = ["mia", "mia without csrf"]
OTHER_BROWSERS = ["outside owner", "member", "admin"]
MIA_TOKENS = ["mia's token", "mia's refresh token", "mia's turn"]
OTHER_TOKENS = ["member's token", "admin's token", "outside owner's token"]
TURNS = ["stranger's turn", "closed turn"]
CALLERS = [
    "stranger",
    *MIA_BROWSER,
    *OTHER_BROWSERS,
    *MIA_TOKENS,
    *OTHER_TOKENS,
    "ended token",
    "mcp token",
    *TURNS,
]


def everyone(answer):
    return {...: answer}


def page(*, others, mia=OK):
    return {...: SIGN_IN} | dict.fromkeys(MIA_BROWSER, mia) | dict.fromkeys(OTHER_BROWSERS, others)


def api(*, others, mia=OK, ended=403, turn=None, strangers=403):
    """Mia's own turn gets what her login does, unless `turn` says otherwise."""
    turns = {"mia's turn": turn or mia, "stranger's turn": strangers}
    return {...: 401, "mia's token": mia, "ended token": ended} | turns | dict.fromkeys(OTHER_TOKENS, others)


def link(**answers):
    """The upstream client's /cli/* routes, where an ended membership is a 401."""
    return api(**answers, ended=401)


def login_only(**answers):
    return api(**answers, turn=403)


SIGNED_IN, HOLDER = page(others=OK), page(others=404)
NOBODYS = page(others=404, mia=404)
ACME = SIGNED_IN | {"outside owner": 403}
ADMINS = SIGNED_IN | {"member": 403}  # The outside owner sees their own organization's page.
ACME_ADMINS = ACME | {"member": 403}
OF_ACME = SIGNED_IN | {"outside owner": 404}
ONLY_OWNERS = OF_ACME | {"member": 403, "admin": 403}
IN_PROJECT = OF_ACME | {"member": 404}
# Where colleagues see each other's addresses.
DIRECTORIES = {"agents", "audit", "audit/export", "shared", "members", "projects/<id:project_id>"}


@dataclass
class Route:
    get: dict | None = None
    post: dict | None = None
    form: dict | None = None
    json: dict | None = None
    query: dict = field(default_factory=dict)
    delete: dict | None = None
    path: dict = field(default_factory=dict)  # Where a name in the path means another target.
    is_page: bool = True  # A page's POST needs a CSRF token.


def endpoint(**route):
    return Route(**route, is_page=False)


def holder_form(**form):
    return Route(HOLDER, HOLDER, form)
