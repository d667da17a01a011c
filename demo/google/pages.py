"""The pages people see: consent and the practice mailbox. Neither uses JavaScript."""

from html import escape
from urllib.parse import quote, unquote

from demo.google import oauth
from demo.google.account import Account
from demo.google.mailbox import Message
from demo.google.protocol import Reply, Request
from demo.google.state import SCOPE_PREFIX, State

FOLDERS = {"inbox": "INBOX", "sent": "SENT", "drafts": "DRAFT"}
MOST_SHOWN = 100
MOST_CHARACTERS = 20_000
SCOPE_WORDS = {
    "openid": "Know which account you are",
    "userinfo.email": "See your email address",
    "userinfo.profile": "See your name",
    "gmail.readonly": "Read your email and settings",
    "gmail.send": "Send email on your behalf",
    "gmail.compose": "Manage drafts and send email",
    "calendar.readonly": "See your calendars",
    "calendar.events.readonly": "See the events on your calendars",
    "calendar.freebusy": "See when you are free or busy",
    "calendar.events.freebusy": "See when people are free or busy",
    "calendar.calendarlist.readonly": "See the list of your calendars",
}
STYLE = """
:root { color-scheme: light dark; --line: #8885; --accent: light-dark(#1a56b0, #8ab4f8); }
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 44rem; margin: 0 auto; padding: 1rem; }
body { overflow-wrap: anywhere; }
a { color: var(--accent); }
.notice { border: 1px solid var(--accent); border-radius: .5rem; padding: .6rem 1rem; }
fieldset { border: 1px solid var(--line); border-radius: .5rem; margin: 1rem 0; }
label { display: block; padding: .5rem 0; }
button { font: inherit; min-width: 8rem; min-height: 44px; margin-right: 1rem; }
nav a { display: inline-block; padding: .6rem 1.2rem .6rem 0; }
nav a[aria-current] { color: inherit; font-weight: 600; text-decoration: none; }
article { border-top: 1px solid var(--line); padding: 1rem 0; }
h2 { font-size: 1.1rem; margin: 0; }
dl { display: grid; grid-template-columns: 4rem 1fr; margin: .4rem 0; font-size: .9rem; }
dd { margin: 0; }
pre { font: inherit; white-space: pre-wrap; margin: .6rem 0 0; }
"""


def answer(google: State, request: Request) -> Reply | None:
    if request.path == "/o/oauth2/v2/auth":
        try:
            return _decide(google, request) if request.method == "POST" else _consent(google, request)
        except oauth.OAuthError as error:
            text = f"<p>{escape(error.description)}</p><p>Error {error.status}: {error.code}</p>"
            return _page("Access blocked", text, error.status)
    if request.path in ("/", "/mailbox", "/mailbox/"):
        return _accounts(google)
    if request.path.startswith("/mailbox/"):
        email, _, folder = request.path.removeprefix("/mailbox/").partition("/")
        account, folder = google.find_account(unquote(email)), folder.strip("/").lower() or "inbox"
        if account and folder in FOLDERS:
            return _folder(account, folder)
        return _page("No such folder", '<p><a href="/mailbox">Choose a practice mailbox</a></p>', 404)
    return None


def _consent(google: State, request: Request) -> Reply:
    scopes = oauth.requested_scopes(google, request)
    chosen = google.find_account(request.get("login_hint")) or next(iter(google.accounts), None)
    accounts = "".join(
        f'<label><input type="radio" name="email" value="{escape(account.email)}"'
        f"{' checked' if account is chosen else ''}> {escape(account.name)} ({escape(account.email)})</label>"
        for account in google.accounts
    )
    boxes = "".join(
        f'<label><input type="checkbox" name="scope" value="{escape(scope)}" checked'
        f"{' disabled' if scope in oauth.SIGN_IN_SCOPES else ''}> "
        f"{escape(SCOPE_WORDS.get(scope.removeprefix(SCOPE_PREFIX), scope))}</label>"
        for scope in scopes
    )
    return _page(
        "Connect a practice account",
        f'<form method="post"><fieldset><legend>Choose an account</legend>{accounts}</fieldset>'
        f"<fieldset><legend>The app will be able to</legend>{boxes}</fieldset>"
        '<button name="decision" value="allow">Allow</button>'
        '<button name="decision" value="cancel">Cancel</button></form>',
    )


def _decide(google: State, request: Request) -> Reply:
    form = request.form
    email, deny = form.get("email", [""])[-1], form.get("decision") != ["allow"]
    target = oauth.decide(google, request, email, form.get("scope", []), deny)
    return Reply(302, headers={"Location": target})


def _accounts(google: State) -> Reply:
    rows = "".join(
        f'<li><a href="{_link(account, "inbox")}">{escape(account.email)}</a> ({escape(account.name)})</li>'
        for account in google.accounts
    )
    return _page("Practice mailboxes", f"<ul>{rows}</ul>" if rows else "<p>There are no accounts yet.</p>")


def _folder(account: Account, folder: str) -> Reply:
    current = {folder: ' aria-current="page"'}
    links = "".join(
        f'<a href="{_link(account, name)}"{current.get(name, "")}>{name.title()}</a>' for name in FOLDERS
    )
    messages = account.newest(lambda message: FOLDERS[folder] in message.label_ids, MOST_SHOWN + 1)
    articles = "".join(_article(account, message) for message in messages[:MOST_SHOWN])
    more = f"<p>Only the newest {MOST_SHOWN} are shown.</p>" if len(messages) > MOST_SHOWN else ""
    nav = f'<nav>{links}<a href="/mailbox">All accounts</a></nav>'
    title = f"{folder.title()}: practice mailbox of {account.email}"
    return _page(title, nav + (articles or "<p>Nothing here yet.</p>") + more)


def _article(account: Account, message: Message) -> str:
    content = message.content
    facts = {
        **{name: content.header(name) for name in ("From", "To", "Cc", "Bcc")},
        "Date": f"{message.date:%a %d %b %Y, %H:%M} UTC",
        "Labels": ", ".join(account.labels.get(each, each) for each in message.label_ids),
        "Files": ", ".join(content.filenames),
    }
    rows = "".join(f"<dt>{name}</dt><dd>{escape(value)}</dd>" for name, value in facts.items() if value)
    subject, text = content.header("subject") or "(no subject)", content.text[:MOST_CHARACTERS].strip()
    return f"<article><h2>{escape(subject)}</h2><dl>{rows}</dl><pre>{escape(text)}</pre></article>"


def _link(account: Account, folder: str) -> str:
    return f"/mailbox/{quote(account.email, safe='@')}/{folder}"


def _page(title: str, content: str, status: int = 200) -> Reply:
    document = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title><style>{STYLE}</style><main>'
        '<p class="notice">This is a practice mailbox, not Google. No mail leaves this computer.</p>'
        f"<h1>{escape(title)}</h1>{content}</main></html>"
    )
    headers = {
        "Cache-Control": "no-store",
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    }
    return Reply(status, document.encode(errors="replace"), "text/html; charset=utf-8", headers)
