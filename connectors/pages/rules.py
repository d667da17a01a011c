"""One layer's pages: tools, labels and recipients, for a connection or for one agent on it."""

from dataclasses import dataclass, replace
from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from agents_directory.agents.models import Agent
from connectors import connecting, rules, tasks
from connectors.layers import Layers, job_for, limits_of, tool_settings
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

_PREVIEW_ROWS = 10


def _agents_of(connection: Connection) -> QuerySet[Agent]:
    """Those that can use it. Not an MCP client that was never given it: rules for it would be the giving."""
    if connection.is_shared:
        return Agent.objects.filter(share__connection=connection)
    given = AgentRules.objects.filter(connection=connection).values("agent")
    own = Q(membership=connection.membership_id) & (Q(machine__isnull=False) | Q(pk__in=given))
    return Agent.objects.filter(own | Q(pk__in=connection.consents.values("agent")))


@dataclass(frozen=True)
class _Subject:
    """Whose rules a page is about."""

    layers: Layers
    agent: Agent | None

    @classmethod
    def of(cls, request: HttpRequest, connection_id: str, agent_id: str) -> "_Subject":
        connection, agent = managed_connection(request, connection_id), None
        if agent_id:
            agent = _agents_of(connection).filter(pk=agent_id).first()
            if not agent:
                raise NotFound
        return cls(Layers.load(limits_of(connection.membership), connection, agent), agent)

    @property
    def connection(self) -> Connection:
        return self.layers.connection

    @property
    def layer(self) -> Rules:
        return (self.layers.agent_rules or AgentRules()) if self.agent else self.connection

    @property
    def url(self) -> str:
        return reverse("connection", args=[self.connection.pk, *([self.agent.pk] if self.agent else [])])

    def page(self, request: HttpRequest, name: str, status: int = 200, **more: Any) -> HttpResponse:
        context = {"connection": self.connection, "agent": self.agent, "layer": self.layer, "here": self.url}
        return render(request, f"connectors/{name}.html", context | more, status=status)


def _is_in_use(preset: Preset, settings: ToolSettings) -> bool:
    with_preset = settings.changed(preset.settings)
    return all(with_preset.of_tool(tool) == settings.of_tool(tool) for tool in TOOLS.values())


@require_http_methods(["GET", "POST"])
def tools_page(request: HttpRequest, connection_id: str, agent_id: str = "") -> HttpResponse:
    subject = _Subject.of(request, connection_id, agent_id)
    connection, settings = subject.connection, tool_settings(subject.layer)
    titles = rules.AGENT_SETTING_TITLES if subject.agent else SETTING_TITLES
    groups = tool_rows.groups(settings, titles, subject.layers, for_agent=bool(subject.agent))
    if request.method == "POST":
        if "preset" in request.POST:
            changes = PRESETS[posted_choice(request, "preset", PRESETS)].settings
        else:
            changes = tool_rows.posted_changes(request, groups)
        rules.set_tools(connection, subject.agent, changes, actor=actor_for(request, connection))
        messages.success(request, "Tool settings saved.")
        tool_rows.report_tools_taken_in(request, settings, changes)
        return redirect(subject.url)
    agents = _agents_of(connection).select_related("machine").order_by("local_id")
    agent_rules = [] if subject.agent else list(connection.agent_rules.all())
    narrowed = {
        r.agent_id for r in agent_rules if tool_settings(r).narrows or r.labels or r.recipients is not None
    }
    return subject.page(
        request,
        "connection",
        groups=groups,
        presets=[(key, preset, _is_in_use(preset, settings)) for key, preset in PRESETS.items()],
        label_rule=subject.layer.label_rule,
        paused=[subject.url] * bool(subject.layer.label_rule.lost)
        + [reverse("connection", args=[connection.pk, r.agent_id]) for r in agent_rules if r.label_rule.lost],
        unticked=connecting.unticked(connection),
        agents=[(agent, agent.pk in narrowed) for agent in agents],
    )


def _preview(subject: _Subject, rule: LabelRule) -> list[dict[str, Any]]:
    """What an agent's first search would give under a rule that is not saved yet."""
    unsaved = AgentRules(labels=rule.to_json())
    job = job_for(subject.connection, *([subject.connection] if subject.agent else []), unsaved)
    found = tasks.run(tasks.read, job, tool_id=SEARCH.id, parameters={"maxResults": _PREVIEW_ROWS})
    return list(found["result"]["messages"])


@require_http_methods(["GET", "POST"])
def labels_page(request: HttpRequest, connection_id: str, agent_id: str = "") -> HttpResponse:
    subject = _Subject.of(request, connection_id, agent_id)
    labels, saved = rules.all_labels(subject.connection), subject.layer.label_rule
    rule, problem, preview = saved, "", None
    if request.method == "POST":
        only = posted_choice(request, "mode", {"every", "only"}) == "only"
        rule = label_tree.posted_rule(request.POST, labels)
        if not only and rule.allowed and saved.allowed is None:
            problem = (
                "You allowed some labels while Every label was chosen. Check the choice below and save again."
            )
        else:
            rule = (rule if only else replace(rule, allowed=None)).learn(labels)
            if "preview" not in request.POST:
                rules.set_labels(
                    subject.connection, subject.agent, rule, actor=actor_for(request, subject.connection)
                )
                messages.success(request, "Label rules saved.")
                return redirect(subject.url)
            preview = _preview(subject, rule)
    return subject.page(
        request,
        "labels",
        status=400 if problem else 200,
        problem=problem,
        only=rule.allowed is not None,
        tree=label_tree.rows(
            rule, labels, above=subject.connection.label_rule if subject.agent else LabelRule()
        ),
        lost=saved.learn(labels).lost,
        preview=preview,
    )


@require_http_methods(["GET", "POST"])
def recipients_page(request: HttpRequest, connection_id: str, agent_id: str = "") -> HttpResponse:
    subject = _Subject.of(request, connection_id, agent_id)
    saved = subject.layer.recipients
    if request.method == "GET":
        return subject.page(request, "recipients", only=saved is not None, text="\n".join(saved or ()))
    only, text = (
        posted_choice(request, "mode", {"anyone", "only"}) == "only",
        request.POST.get("recipients", ""),
    )
    try:
        entries = rules.read_recipients(text)
        if not only and entries and entries != saved:
            raise PayloadInvalid(
                "You listed recipients while Anyone was chosen. Check the choice below and save again."
            )
    except PayloadInvalid as error:
        return subject.page(request, "recipients", status=400, only=True, text=text, problem=error.message)
    warning = rules.public_domain_warning([entry for entry in entries if entry not in (saved or ())])
    if warning and request.POST.get("accepted") != warning:
        return subject.page(request, "recipients", only=only, text=text, warning=warning)
    rules.set_recipients(
        subject.connection,
        subject.agent,
        entries if only else None,
        actor=actor_for(request, subject.connection),
    )
    messages.success(request, "Recipient rules saved.")
    return redirect(subject.url)
