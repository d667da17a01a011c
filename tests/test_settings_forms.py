"""The cases of SettingsForm that the organization's pages do not reach: disabled, grouped and new settings."""

from django.test import RequestFactory

from ravi_console.core.settings_forms import FIELD, SettingsForm


def form_for(stored, sent=None, **options):
    request = RequestFactory().post("/", sent or {})
    request.session = {}
    return SettingsForm(request, stored=lambda: stored, titles={}, **options)


def opened_with(stored, **options):
    return {FIELD: form_for(stored, **options).hidden_value}


def test_a_checkbox_that_was_disabled_or_not_yet_there_is_not_taken_as_cleared():
    sent = opened_with({"locked": True, "free": True}, disabled=["locked"])
    form = form_for({"locked": True, "free": True, "new": True}, sent)
    assert form.merge({"locked": False, "free": False, "new": False})
    assert form.values == {"locked": True, "free": False, "new": True}


def test_changing_a_setting_that_was_disabled_since_is_refused():
    form = form_for({"locked": True}, opened_with({"locked": True}), disabled=["locked"])
    assert not form.merge({"locked": False})
    assert form.values == {"locked": True} and form.status == 409


def test_settings_that_go_together_are_not_merged_from_two_tabs():
    sent, now = opened_with({"only": True, "hosts": ["a", "b"]}), {"only": True, "hosts": ["a"]}
    posted = {"only": False, "hosts": ("a", "b")}
    assert form_for(now, sent).merge(posted)
    form = form_for(now, sent, together=[["only", "hosts"]])
    assert not form.merge(posted)
    assert [(one.title, one.now, one.yours) for one in form.differences] == [("hosts", "a", "a, b")]
