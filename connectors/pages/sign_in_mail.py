"""The page on which a holder sees what is withheld as sign-in mail, and may allow it."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from connectors.access import gates, rules
from connectors.execution import tasks
from connectors.execution.tasks import MailboxContext
from connectors.pages.accounts import actor_for
from connectors.pages.rules import Subject
from connectors.tools.gmail_reads import SEARCH
from ravi_console.core.errors import ConsoleError
from ravi_console.core.pages import posted_choice
from ravi_console.core.settings_forms import SettingsForm, Values

_FIELD = "sign_in_mail"
# The form's choices, and what each stores in `Rules.allows_sign_in_mail`.
_STORED = {"same": None, "withhold": False, "allow": True}


def _stored_choice(subject: Subject) -> str:
    stored = subject.stored_layer().allows_sign_in_mail
    if stored is None:
        return "same" if subject.agent else "withhold"
    return "allow" if stored else "withhold"


def _preview(subject: Subject) -> dict[str, Any]:
    """Fetch examples of withheld mail. A failure becomes a note, so that the choice can still be changed."""
    connection = subject.connection
    try:
        gates.admit(subject.layers, SEARCH, skip=gates.FOR_SETTINGS_PAGES)
        context = MailboxContext.of(connection, *subject.layers.rules, allows_sign_in_mail=True)
        return {"preview": tasks.run(tasks.recent_sign_in_mail, context)}
    except ConsoleError as error:
        return {"preview_problem": error.message}


@require_http_methods(["GET", "POST"])
def page(request: HttpRequest, connection_id: str, agent_id: str = "") -> HttpResponse:
    subject = Subject.of(request, connection_id, agent_id)
    connection, agent = subject.connection, subject.agent
    form = SettingsForm(
        request,
        stored=lambda: {_FIELD: _stored_choice(subject)},
        titles={_FIELD: "Sign-in mail"},
        words=lambda _, choice: rules.SIGN_IN_MAIL_TITLES[_STORED.get(choice)],
    )

    def write(changes: Values) -> None:
        if changes:
            allowed = _STORED[changes[_FIELD]]
            rules.set_sign_in_mail(connection, agent, allowed, actor=actor_for(request, connection))

    if request.method == "POST":
        choice = posted_choice(request, _FIELD, _STORED if agent else {"withhold", "allow"})
        if form.save({_FIELD: choice}, lock=connection.lock_name, write=write):
            messages.success(request, "Sign-in mail setting saved.")
            return redirect(subject.url)
    exceptions = (
        []
        if agent
        else connection.agent_rules.filter(allows_sign_in_mail=True).select_related("agent__machine")
    )
    return subject.page(
        request, "sign_in_mail", form, allowed_agents=[one.agent for one in exceptions], **_preview(subject)
    )
