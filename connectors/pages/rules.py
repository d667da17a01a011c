"""The pages that set tools, labels and recipients, for a connection or for one agent on it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from agents_directory.agents.models import Agent
from connectors.access import rules
from connectors.access.layers import Layers, tool_settings
from connectors.accounts import connect_flow
from connectors.execution import tasks
from connectors.execution.tasks import MailboxContext
from connectors.models import AgentRules, Connection, Rules
from connectors.pages import label_tree, tool_rows
from connectors.pages.accounts import actor_for, managed_connection
from connectors.policy.labels import LabelRule
from connectors.policy.permission import SETTING_TITLES
from connectors.tools.gmail_reads import SEARCH
from connectors.tools.registry import PRESETS, TOOLS, Preset
from connectors.tools.settings import ToolSettings
from ravi_console.core.errors import NotFound, PayloadInvalid
from ravi_console.core.pages import posted_choice
from ravi_console.core.settings_forms import SettingsForm, Values, in_words

_PREVIEW_ROWS = 10
_RECIPIENT_MODES = {"anyone": "Anyone", "only": "Only these addresses and domains"}


def _agents_of(connection: Connection) -> QuerySet[Agent]:
    """The agents that can use this connection.

    An MCP assistant that was never given it is left out, because saving rules for it would give it access.
    """
    if connection.is_shared:
        return Agent.objects.filter(share__connection=connection)
    given = AgentRules.objects.filter(connection=connection, grants__isnull=False).values("agent")
    own = Q(membership=connection.membership_id) & (Q(machine__isnull=False) | Q(pk__in=given))
    return Agent.objects.filter(own | Q(pk__in=connection.consents.values("agent")))


@dataclass(frozen=True)
class Subject:
    """The connection, or the agent on a connection, whose rules a page sets."""

    layers: Layers
    agent: Agent | None

    @classmethod
    def of(cls, request: HttpRequest, connection_id: str, agent_id: str) -> "Subject":
        connection, agent = managed_connection(request, connection_id), None
        if agent_id:
            agent = _agents_of(connection).filter(pk=agent_id).first()
            if not agent:
                raise NotFound
        return cls(Layers.of(connection, agent), agent)

    @property
    def connection(self) -> Connection:
        return self.layers.connection

    @property
    def layer(self) -> Rules:
        """The row of rules that the page edits. It is unsaved for an agent that has none yet."""
        return (self.layers.agent_rules or AgentRules()) if self.agent else self.connection

    def stored_layer(self) -> Rules:
        """Read the layer again: it may have changed since this request began."""
        if self.agent:
            return (
                AgentRules.objects.filter(connection=self.connection, agent=self.agent).first()
                or AgentRules()
            )
        return Connection.objects.get(pk=self.connection.pk)

    @property
    def url(self) -> str:
        return reverse("connection", args=[self.connection.pk, *([self.agent.pk] if self.agent else [])])

    def page(self, request: HttpRequest, name: str, form: SettingsForm, **more: Any) -> HttpResponse:
        context = {"connection": self.connection, "agent": self.agent, "layer": self.layer, "here": self.url}
        return render(request, f"connectors/{name}.html", context | more | {"form": form}, status=form.status)


def _is_in_use(preset: Preset, settings: ToolSettings) -> bool:
    """Whether the settings already are what the preset would make them."""
    with_preset = settings.changed(preset.settings)
    return all(with_preset.of_tool(tool) == settings.of_tool(tool) for tool in TOOLS.values())


@require_http_methods(["GET", "POST"])
def tools_page(request: HttpRequest, connection_id: str, agent_id: str = "") -> HttpResponse:
    subject = Subject.of(request, connection_id, agent_id)
    connection, settings = subject.connection, tool_settings(subject.layer)
    titles = rules.AGENT_SETTING_TITLES if subject.agent else SETTING_TITLES
    groups = tool_rows.groups(settings, titles, subject.layers, for_agent=bool(subject.agent))
    preset = PRESETS[posted_choice(request, "preset", PRESETS)] if "preset" in request.POST else None
    form = SettingsForm(
        request,
        stored=lambda: tool_settings(subject.stored_layer()).choices(),
        titles=tool_rows.field_titles(groups),
        words=partial(tool_rows.option_title, groups),
        # A preset is applied whole or not at all.
        together=[preset.settings.keys()] if preset else tool_rows.family_and_tool_pairs(),
    )
    if request.method == "POST":
        posted = preset.settings if preset else tool_rows.posted_choices(request, groups)
        write = partial(rules.set_tools, connection, subject.agent, actor=actor_for(request, connection))
        if form.save(posted, lock=connection.lock_name, write=write):
            messages.success(request, "Tool settings saved.")
            tool_rows.report_tools_taken_in(request, form)
            return redirect(subject.url)
    agents = _agents_of(connection).select_related("machine").order_by("local_id")
    agent_rules = [] if subject.agent else list(connection.agent_rules.all())
    with_own_settings = {
        r.agent_id
        for r in agent_rules
        if tool_settings(r).narrows
        or r.labels
        or r.recipients is not None
        or r.allows_sign_in_mail is not None
    }
    return subject.page(
        request,
        "connection",
        form,
        groups=tool_rows.showing(groups, form.values),
        presets=[(key, one, _is_in_use(one, settings)) for key, one in PRESETS.items()],
        label_rule=subject.layer.label_rule,
        paused=[subject.url] * bool(subject.layer.label_rule.lost)
        + [reverse("connection", args=[connection.pk, r.agent_id]) for r in agent_rules if r.label_rule.lost],
        unticked=connect_flow.unticked(connection),
        agents=[(agent, agent.pk in with_own_settings) for agent in agents],
        allows_sign_in_mail=subject.layers.allows_sign_in_mail,
        agents_allowed_sign_in_mail=sum(bool(r.allows_sign_in_mail) for r in agent_rules),
    )


def _preview(subject: Subject, rule: LabelRule) -> list[dict[str, Any]]:
    """What an agent's first search would give under a rule that is not saved yet."""
    unsaved = AgentRules(labels=rule.to_json())
    layers = [subject.connection, unsaved] if subject.agent else [unsaved]
    context = MailboxContext.of(
        subject.connection, *layers, allows_sign_in_mail=subject.layers.allows_sign_in_mail
    )
    found = tasks.run(tasks.read, context, tool_id=SEARCH.id, parameters={"maxResults": _PREVIEW_ROWS})
    return list(found["result"]["messages"])


@require_http_methods(["GET", "POST"])
def labels_page(request: HttpRequest, connection_id: str, agent_id: str = "") -> HttpResponse:
    subject = Subject.of(request, connection_id, agent_id)
    connection, labels = subject.connection, rules.all_labels(subject.connection)
    titles = label_tree.field_titles(labels)
    form = SettingsForm(
        request,
        stored=lambda: label_tree.form_values(subject.stored_layer().label_rule, labels),
        titles=titles,
        words=label_tree.value_in_words,
        # The mode and the labels make one rule: allowing a label would undo a narrower list made since.
        together=[titles.keys()],
    )

    def write(changes: Values) -> None:
        if changes:
            rule = label_tree.rule_from(form.values, labels)
            rules.set_labels(connection, subject.agent, rule, actor=actor_for(request, connection))

    preview = None
    if request.method == "POST" and form.merge(posted := label_tree.posted_values(request, labels)):
        if form.stored["mode"] == form.values["mode"] == "every" and label_tree.chosen(form.values, "allow"):
            form.changes["mode"] = "only"
            form.refuse(
                "You allowed some labels while Every label was chosen. Check the choice below and save again."
            )
        elif "preview" in request.POST:
            preview = _preview(subject, label_tree.rule_from(form.values, labels))
        elif form.save(posted, lock=connection.lock_name, write=write):
            messages.success(request, "Label rules saved.")
            return redirect(subject.url)
    rule = label_tree.rule_from(form.values, labels) if form.changes else subject.layer.label_rule
    tree = label_tree.rows(rule, labels, above=connection.label_rule if subject.agent else LabelRule())
    return subject.page(
        request,
        "labels",
        form,
        tree=[replace(row, choice=form.values[row.field]) for row in tree],
        preview=preview,
    )


def _recipient_values(layer: Rules) -> Values:
    return {"mode": "anyone" if layer.recipients is None else "only", "recipients": layer.recipients or []}


@require_http_methods(["GET", "POST"])
def recipients_page(request: HttpRequest, connection_id: str, agent_id: str = "") -> HttpResponse:
    subject = Subject.of(request, connection_id, agent_id)
    connection, text, warning = subject.connection, request.POST.get("recipients", ""), ""
    form = SettingsForm(
        request,
        stored=lambda: _recipient_values(subject.stored_layer()),
        titles={"mode": "Who mail can go to", "recipients": "Addresses and domains"},
        words=lambda field, value: _RECIPIENT_MODES.get(str(value)) or in_words(field, value),
        together=[("mode", "recipients")],
    )

    def write(changes: Values) -> None:
        entries = form.values["recipients"] if form.values["mode"] == "only" else None
        rules.set_recipients(connection, subject.agent, entries, actor=actor_for(request, connection))

    if request.method == "POST":
        try:
            entries, problem = rules.read_recipients(text), ""
        except PayloadInvalid as error:
            entries, problem = [text], error.message
        posted = {"mode": posted_choice(request, "mode", _RECIPIENT_MODES), "recipients": entries}
        # Merge even a list with a mistake: the page that comes back starts from today's stored list.
        if form.merge(posted):
            listed = form.changes.get("recipients", [])
            if listed and not problem and form.values["mode"] == "anyone":
                problem = (
                    "You listed recipients while Anyone was chosen. Check the choice below and save again."
                )
            if problem:
                form.changes["mode"] = "only"
                form.refuse(problem)
            else:
                warning = rules.public_domain_warning(
                    [e for e in listed if e not in form.stored["recipients"]]
                )
                accepted = not warning or request.POST.get("accepted") == warning
                if accepted and form.save(posted, lock=connection.lock_name, write=write):
                    messages.success(request, "Recipient rules saved.")
                    return redirect(subject.url)
    if "recipients" not in form.changes:
        text = "\n".join(form.stored["recipients"])
    return subject.page(request, "recipients", form, text=text, warning=warning)
