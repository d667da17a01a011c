"""The filter form of the Activity and Audit log pages, which their exports use too."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

from django import forms
from django.utils import timezone

from organizations.logs import dates
from organizations.logs.queries import Selection, midnight
from organizations.models import Event, Membership


def _events_about(*topics: str) -> frozenset[str]:
    """Return the events whose name starts with one of these topics, such as "tool" for "tool.ran"."""
    return frozenset(event for event in Event.values if event.partition(".")[0] in topics)


_NAMED = {
    "uses": ("Every use of an account", _events_about("tool")),
    "ran": ("Uses that ran", frozenset({Event.TOOL_RAN.value})),
    "refused": ("Uses that were refused", frozenset({Event.TOOL_REFUSED.value})),
    "failed": (
        "Uses that failed or may have",
        frozenset({Event.TOOL_FAILED.value, Event.TOOL_UNKNOWN.value}),
    ),
    "approvals": ("Approvals", _events_about("approval")),
    "access": (
        "Accounts and permissions",
        _events_about(
            "connection", "grant", "consent", "chat", "pause", "sharing", "tools", "rules", "limits"
        ),
    ),
    "machines": ("Machines and agents", _events_about("machine", "install_code", "login", "agent", "cron")),
    "people": ("People and sign-in", _events_about("member", "invitation", "join_rule", "sign_in")),
    "log": ("Exports and retention", _events_about("log")),
}
_REST = frozenset(Event.values).difference(*(events for _, events in _NAMED.values()))
KINDS = _NAMED | {"other": ("Settings, projects and Library", _REST)}


def _members_of(organization_id: str) -> dict[str, str]:
    """Return a label for each present and former membership, by id."""
    rows = Membership.objects.filter(organization=organization_id).order_by("user__email", "-created_at")
    return {
        pk: f"{email} (until {dates.in_words(ended)})" if ended else email
        for pk, email, ended in rows.values_list("pk", "user__email", "ended_at")
    }


def _date_field(label: str, example: str) -> forms.CharField:
    box = forms.TextInput({"placeholder": example, "autocomplete": "off"})
    return forms.CharField(label=label, required=False, max_length=40, widget=box)


class Filters(forms.Form):
    """Filters by member, kind of event and dates.

    Without `whole_organization`, the reader sees only their own rows.
    """

    member = forms.CharField(required=False)
    kind = forms.ChoiceField(
        required=False,
        choices=[("", "Everything"), *((key, label) for key, (label, _) in KINDS.items())],
        error_messages={"invalid_choice": "Choose a kind from the list."},
    )
    since = _date_field("From", "e.g. 3 Jan")
    until = _date_field("To", "e.g. today")

    def __init__(self, data: Mapping[str, Any], reader: Membership, *, whole_organization: bool) -> None:
        super().__init__(data)
        self.reader, self.whole_organization = reader, whole_organization
        self.members = _members_of(reader.organization_id) if whole_organization else {}
        if not whole_organization:
            del self.fields["member"]

    def _day(self, field: str, side: int) -> date | None:
        """Return the first (`side` 0) or last (`side` 1) day of what was typed in a date field."""
        typed = self.cleaned_data[field]
        try:
            return dates.span(typed, timezone.now().date())[side] if typed else None
        except dates.UnclearDate as error:
            raise forms.ValidationError(str(error)) from None

    def clean_member(self) -> str:
        chosen: str = self.cleaned_data["member"]
        if chosen and chosen not in self.members:
            raise forms.ValidationError("Choose a member from the list.")
        return chosen

    def clean_since(self) -> date | None:
        return self._day("since", 0)

    def clean_until(self) -> date | None:
        since, until = self.cleaned_data.get("since"), self._day("until", 1)
        if since and until and until < since:
            raise forms.ValidationError(f"That is before {dates.in_words(since)}, where the dates begin.")
        return until

    @property
    def chosen(self) -> dict[str, str]:
        """Return the filters as query parameters.

        Dates such as "today" are resolved, so that a link or an export means the same after midnight.
        """
        return {name: str(value) for name, value in self.cleaned_data.items() if value}

    @property
    def selection(self) -> Selection:
        kind, since, until = (self.cleaned_data[name] for name in ("kind", "since", "until"))
        return Selection(
            self.reader.organization_id,
            member_id=self.cleaned_data["member"] if self.whole_organization else self.reader.pk,
            events=KINDS[kind][1] if kind else None,
            start=midnight(since) if since else None,
            end=midnight(until + timedelta(1)) if until else None,
        )

    @property
    def in_words(self) -> str:
        """Describe the filters in a phrase, for the audit row of an export."""
        given = self.cleaned_data
        parts = [
            KINDS[given["kind"]][0] if given["kind"] else "Everything",
            given.get("member") and f"for {self.members[given['member']]}",
            given["since"] and f"from {dates.in_words(given['since'])}",
            given["until"] and f"to {dates.in_words(given['until'])}",
        ]
        return " ".join(filter(None, parts))
