"""No token and no mail is ever in the database, the cache, a log or an answer."""

import logging

import pytest
from django.apps import apps
from django.conf import settings
from django.core.cache import cache
from django.utils.module_loading import import_string

from demo.google import Fault
from tests.ways_in import WAYS_IN


def everything_stored():
    rows = [list(model.objects.values_list()) for model in apps.get_models()]
    return repr(
        [[[bytes(v) if isinstance(v, memoryview) else v for v in row] for row in table] for table in rows]
    )


@pytest.mark.parametrize("way_in", WAYS_IN)
def test_planted_secrets_turn_up_nowhere(console, mia, google, caplog, way_in):
    caplog.set_level(logging.DEBUG)
    options = dict(settings.LOGGING["formatters"]["json"])
    factory = options.pop("()")
    caplog.handler.setFormatter((import_string(factory) if isinstance(factory, str) else factory)(**options))
    message = mia.mailbox.add_message(sender="planted@x.example", subject="PLANTED", body="PLANTED")
    mia.set_labels(only=["INBOX"])
    agent = WAYS_IN[way_in](mia)
    mia.mailbox.expire_access_tokens()
    google.fail("messages.list", Fault(status=400))
    mail = {"to": ["planted@x.example"], "subject": "PLANTED", "body": "PLANTED"}
    answers = [agent.search("PLANTED"), agent.search("PLANTED"), agent.read(message)]
    google.fail("messages.send", Fault(drop="after"))
    answers.append(agent.send(**mail, approval=mia.approve(agent.send(**mail))))
    try:
        raise ValueError(mail["body"])
    except ValueError:
        logging.getLogger("any.library").exception("it failed")

    kept = everything_stored() + repr(getattr(cache, "_cache", "")) + caplog.text
    assert "it failed" in kept and mia.email in kept
    assert "planted" not in kept.lower().replace("test_planted", "")
    pages = "".join(mia.browser.get(url).text for url in ("/connectors", mia.settings_page, "/activity"))
    assert len(google.issued_tokens) >= 3
    for secret in (
        *google.issued_tokens,
        google.client_secret,
        mia.machine.login["accessToken"],
        mia.machine.login["refreshToken"],
    ):
        assert secret not in kept + pages + repr(answers)
