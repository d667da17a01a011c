"""The vocabulary of the route table: the kinds of caller, the answers, and rules that map one to the other.

A rule maps callers to answers, with `...` for everyone it does not name, so a new kind of token is
expected to be refused everywhere until a rule says otherwise. A method that a route does not list must
be refused for everyone. `{name}` in a path or a body is one of the ids that `targets.make_targets` returns.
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
    """Return the rule for a page: the answer for Mia's browser, and for other people who are signed in."""
    return {...: SIGN_IN} | dict.fromkeys(MIA_BROWSER, mia) | dict.fromkeys(OTHER_BROWSERS, others)


def api(*, others, mia=OK, ended=403, turn=None, strangers=403):
    """Return the rule for an API route, in which callers with no valid token get 401.

    `others` is for other members' logins, `ended` for the login of someone who has left, and `strangers` for a
    stranger's turn. Mia's own turn gets what her login does, unless `turn` says otherwise.
    """
    turns = {"mia's turn": turn or mia, "stranger's turn": strangers}
    return {...: 401, "mia's token": mia, "ended token": ended} | turns | dict.fromkeys(OTHER_TOKENS, others)


def upstream_api(**answers):
    """Return the rule for one of the upstream client's /cli/* routes, where an ended membership gets 401."""
    return api(**answers, ended=401)


def login_only(**answers):
    """Return the rule for an API route that takes a machine's login, and refuses a turn token."""
    return api(**answers, turn=403)


# Rules for pages. Mia gets OK from each but NOBODYS, and whoever is not signed in is sent to sign in.
SIGNED_IN = page(others=OK)
# Only Mia: to anyone else, the thing does not exist.
HOLDER = page(others=404)
NOBODYS = page(others=404, mia=404)
# The request names Acme, so an outsider is refused.
ACME = SIGNED_IN | {"outside owner": 403}
ACME_ADMINS = ACME | {"member": 403}
# The request names no organization, so the outside owner sees their own organization's page.
ADMINS = SIGNED_IN | {"member": 403}
# The path names something of Acme's, which does not exist for an outsider.
OF_ACME = SIGNED_IN | {"outside owner": 404}
OF_ACME_ADMINS = OF_ACME | {"member": 403}
ONLY_OWNERS = OF_ACME_ADMINS | {"admin": 403}
IN_PROJECT = OF_ACME | {"member": 404}


@dataclass
class Route:
    """A row of the table: a rule for each method that the route takes, and a valid request to send it."""

    get: dict | None = None
    post: dict | None = None
    form: dict | None = None
    json: dict | None = None
    query: dict = field(default_factory=dict)
    delete: dict | None = None
    path: dict = field(default_factory=dict)  # Where a name in the path means another target.
    is_page: bool = True  # A page's POST needs a CSRF token.


def endpoint(**route):
    """Return the row for a route of the API."""
    return Route(**route, is_page=False)


def holder_form(**form):
    """Return the row for a page that only Mia may open and submit."""
    return Route(HOLDER, HOLDER, form)
