"""The Activity page (a member's own rows) and the Audit log page (everyone's), their exports, and retention."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.html import format_html_join
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_GET, require_POST

from organizations import audit
from organizations.access import current_membership, posted_membership, require_admin, work_in
from organizations.logs import chart, exports, queries, retention
from organizations.logs.filters import Filters
from organizations.models import AuditEvent, Event, Membership, Organization, Role
from ravi_console.core.errors import AccessDenied, PayloadInvalid
from ravi_console.core.pages import posted_choice
from ravi_console.core.settings_forms import SettingsForm, Values

PAGE_SIZE = 50
_EPOCH, _TICK = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)
_PERIODS = {str(days or "forever"): days for days in retention.PERIODS}


def _position(request: HttpRequest) -> queries.Position | None:
    """Return the place in the log that the `before` parameter names, or None for the newest page."""
    match = re.fullmatch(r"([0-9]{1,17})-([0-9]{1,18})", request.GET.get("before", ""))
    return queries.Position(_EPOCH + int(match[1]) * _TICK, int(match[2])) if match else None


def _older_page_query(filters: Filters, last: AuditEvent) -> str:
    return urlencode({**filters.chosen, "before": f"{(last.at - _EPOCH) // _TICK}-{last.pk}"})


def _listing_context(request: HttpRequest, filters: Filters) -> dict[str, Any]:
    """Return the template context for one page of rows, with its paging links and, for Activity, the chart."""
    context = {"filters": filters, "kept": retention.in_words(filters.reader.organization.retention_days)}
    if not filters.is_valid():
        return context
    selection, position = filters.selection, _position(request)
    events = queries.events_in(selection)
    found = queries.newest(replace(selection, older_than=position), events, PAGE_SIZE + 1)
    rows = list(found.select_related("member__user") if filters.whole_organization else found)
    if not filters.whole_organization and not position:
        today = timezone.now().date()
        context["chart"] = chart.of(selection, events, min(filters.cleaned_data["until"] or today, today))
    return context | {
        "events": rows[:PAGE_SIZE],
        "older": _older_page_query(filters, rows[PAGE_SIZE - 1]) if len(rows) > PAGE_SIZE else "",
        "newest": f"{request.path}?{urlencode(filters.chosen)}" if position else "",
    }


@require_GET
def activity(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET, current_membership(request), whole_organization=False)
    return render(request, "organizations/activity.html", _listing_context(request, filters))


def _retention_form(request: HttpRequest, member: Membership) -> SettingsForm:
    return SettingsForm(
        request,
        stored=lambda: Organization.objects.values("retention_days").get(pk=member.organization_id),
        titles={"retention_days": "Retention"},
        words=lambda _, days: retention.in_words(days),
    )


@require_GET
def audit_log(request: HttpRequest) -> HttpResponse:
    admin = require_admin(current_membership(request))
    filters, chosen = Filters(request.GET, admin, whole_organization=True), request.GET.get("member")
    # A template's loop takes several times as long over thousands of members.
    options = format_html_join(
        "",
        '<option value="{}"{}>{}</option>',
        ((pk, " selected" if pk == chosen else "", name) for pk, name in filters.members.items()),
    )
    periods = [(value, days, retention.in_words(days)) for value, days in _PERIODS.items()]
    context = {
        "member_options": options,
        "periods": periods if admin.role == Role.OWNER else [],
        "form": _retention_form(request, admin),
    }
    return render(request, "organizations/audit.html", _listing_context(request, filters) | context)


def _export(request: HttpRequest, filters: Filters, title: str) -> StreamingHttpResponse:
    """Record the export in the audit log, and stream the filtered rows as a download."""
    extension = posted_choice(request, "format", exports.FORMATS)
    if not filters.is_valid():
        raise PayloadInvalid(" ".join(str(error) for errors in filters.errors.values() for error in errors))
    kind, reader = exports.FORMATS[extension], filters.reader
    audit.record(Event.LOG_EXPORTED, reader, subject=f"{title} as {kind.name}", reason=filters.in_words)
    name = f"{reader.organization.slug} {title} {timezone.now().date()}.{extension}".lower().replace(" ", "-")
    return StreamingHttpResponse(
        exports.chunks(filters.selection, kind),
        content_type=kind.content_type,
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )


@require_POST
def export_activity(request: HttpRequest) -> StreamingHttpResponse:
    filters = Filters(request.POST, posted_membership(request), whole_organization=False)
    return _export(request, filters, "Activity")


@require_POST
def export_audit_log(request: HttpRequest) -> StreamingHttpResponse:
    filters = Filters(request.POST, require_admin(posted_membership(request)), whole_organization=True)
    return _export(request, filters, "Audit log")


@require_POST
def set_retention(request: HttpRequest) -> HttpResponse:
    """Change how long the log is kept. A shorter period erases rows, so it must be confirmed first."""
    owner = posted_membership(request)
    if owner.role != Role.OWNER:
        raise AccessDenied("Only this organization's owners can change how long the log is kept.")
    posted = {"retention_days": _PERIODS[posted_choice(request, "days", _PERIODS)]}
    work_in(request, owner)
    form = _retention_form(request, owner)
    if not form.merge(posted):
        raise form.refusal()
    days = form.changes.get("retention_days")
    if days and retention.shortens(owner.organization, days) and "confirmed" not in request.POST:
        context = {
            "days": days,
            "kept": retention.in_words(days),
            "cutoff": retention.cutoff(days),
            "form": form,
        }
        return render(request, "organizations/shorten_retention.html", context)

    def write(changes: Values) -> None:
        retention.change(owner, form.values["retention_days"])

    if not form.save(posted, lock=f"organization:{owner.organization_id}", write=write):
        raise form.refusal()
    messages.success(request, f"The log is kept {retention.in_words(form.values['retention_days'])}.")
    return redirect("audit")
