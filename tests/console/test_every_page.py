"""Every page in Chromium, with hostile text in every field that someone can fill.

SCREENSHOTS=folder saves pictures of each instead, with ordinary text.
"""

import pytest
from django.apps import apps
from django.db.models import Value
from django.db.models.functions import Concat, Left

from tests.console import looks
from tests.journeys.pages import HEIGHT, chromium, new_page, sign_in  # noqa: F401
from tests.routes.rules import OK
from tests.routes.table import ROUTES
from tests.routes.targets import address_of, make_targets

pytestmark = pytest.mark.pages
HOSTILE = "\"'></textarea></title><x-evil a='{{7*7}}'>"
# Where people's and machines' own words end up. Mail, labels and requests are not in the tables, and are sent below.
FIELDS = {
    *("name", "description", "display_name", "sender_name", "contact_name", "agent_title", "owner_name"),
    *(
        "hostname",
        "platform",
        "ravi_version",
        "local_id",
        "provider",
        "model",
        "sender_agent",
        "target_agent",
    ),
    *("text", "note", "body", "error", "failure", "decision_reason", "reply_session", "env_file"),
    *("actor", "subject", "reason", "asker", "title", "account"),
}


def make_everything_hostile(mia):
    for model in apps.get_models():
        if not model.__module__.startswith(("django", "allauth")):
            for field in model._meta.fields:
                if field.name in FIELDS and field.get_internal_type() in {"CharField", "TextField"}:
                    text = Left(
                        Concat(Value(HOSTILE), field.name, output_field=field), field.max_length or 9999
                    )
                    model.objects.update(**{field.name: text})
    mia.mailbox.add_message(subject=HOSTILE, body=HOSTILE, labels=["INBOX", HOSTILE])
    return mia.agent("late").send(subject=HOSTILE, body=HOSTILE).details["approvalUrl"]


def test_every_page_is_accessible_fits_a_phone_and_keeps_text_as_text(console, mia, sign_in):
    page, targets = sign_in(mia), make_targets(mia, console)
    pages = {
        pattern: address_of(pattern, targets)
        for pattern, route in ROUTES.items()
        if route.is_page
        and route.get
        and route.get.get("mia", route.get[...]) == OK
        and "callback" not in pattern
    }
    pages = {name: url for name, url in pages.items() if "<html" in mia.browser.get(url).text[:200]}
    if not looks.PICTURES:
        pages["a hostile mail"] = make_everything_hostile(mia)
    faults, seen = [], set()
    for name, url in pages.items():
        page.goto(url)
        if page.url in seen:
            continue
        seen.add(page.url)
        if page.locator("x-evil").count():
            faults.append(f"{name}: text became markup")
        for width in looks.WIDTHS.values():
            page.set_viewport_size({"width": width, "height": HEIGHT})
            faults += looks.faults_of(page, name)
    assert len(seen) > 45 and not faults, "\n".join(faults)
