"""Changing tool settings, rules and limits. Only `restrict` may be reached with a token, and it only narrows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from django.db import transaction

from agents_directory.agents.models import Agent
from agents_directory.turns.turn import Turn
from connectors.access import gates
from connectors.access.gates import Gate
from connectors.access.layers import Layers, tool_settings
from connectors.errors import ConnectionNotFound, MailNotFound, WideningRefused
from connectors.execution import tasks
from connectors.execution.tasks import MailboxContext
from connectors.google.gmail.search_plan import find_label
from connectors.mail.recipient_rules import parse_recipient_rules
from connectors.models import AgentRules, Connection, Limits, Rules
from connectors.policy.labels import LabelRule, Labels, LabelVisibility, can_rule
from connectors.policy.permission import ALWAYS_ALLOW, BLOCKED, NEEDS_APPROVAL, SETTING_TITLES
from connectors.policy.recipients import not_covered
from connectors.tools.families import SAME_AS_FAMILY
from connectors.tools.gmail_reads import LIST_LABELS
from connectors.tools.registry import by_family
from connectors.tools.settings import ToolSettings
from organizations import audit
from organizations.models import Event, Membership
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import PayloadInvalid
from ravi_console.core.public_domains import is_public_domain

_FIELDS = ("tools", "labels", "recipients", "allows_sign_in_mail")
# An agent's rules and an organization's limits only narrow, so there Always allow means "no limit of its own".
AGENT_SETTING_TITLES = SETTING_TITLES | {ALWAYS_ALLOW: "Same as the account"}
SIGN_IN_MAIL_TITLES = {None: "Same as the account", False: "Withhold", True: "Allow"}
LIMIT_TITLES = {ALWAYS_ALLOW: "Members choose", NEEDS_APPROVAL: "Require approval", BLOCKED: "Block"}


def _change(
    connection: Connection,
    agent: Agent | None,
    edit: Callable[[Rules], object],
    event: Event,
    actor: str,
    what: str,
) -> bool:
    """Apply `edit` to the layer as it is now, and audit it if anything changed."""
    with one_at_a_time(connection.lock_name):
        layer: Rules
        if agent:
            if not agent.machine_id and not agent.rules.filter(connection=connection).exists():
                raise ConnectionNotFound
            layer, _ = AgentRules.objects.select_for_update().get_or_create(
                connection=connection, agent=agent
            )
        else:
            layer = Connection.objects.select_for_update().get(pk=connection.pk)
        before = [getattr(layer, name) for name in _FIELDS]
        edit(layer)
        if before == [getattr(layer, name) for name in _FIELDS]:
            return False
        layer.labels_version += 1
        layer.save(update_fields=[*_FIELDS, "labels_version"])
        subject = f"{connection.email}, for {agent}" if agent else connection.email
        audit.record(
            event, connection.membership, actor=actor, subject=subject, target_id=connection.pk, reason=what
        )
    return True


def _in_words(choices: Mapping[str, str], titles: Mapping[str, str]) -> str:
    """Describe tool settings for the audit log. A tool that follows its family is named only if the family is not."""
    said = []
    for family, tools in by_family().items():
        if family.id in choices:
            said.append(f"{family.title}: {titles[choices[family.id]]}")
        for tool in tools:
            if choices.get(tool.id) in titles:
                said.append(f"{tool.title}: {titles[choices[tool.id]]}")
            elif tool.id in choices and family.id not in choices:
                said.append(f"{tool.title}: Same as {family.title}")
    return ", ".join(said)


def set_tools(connection: Connection, agent: Agent | None, changes: Mapping[str, str], *, actor: str) -> None:
    """Change tool settings of a connection, or of one agent on it. `changes` are choices by family or tool id."""

    def edit(layer: Rules) -> None:
        layer.tools = tool_settings(layer).changed(changes).stored

    titles = AGENT_SETTING_TITLES if agent else SETTING_TITLES
    _change(connection, agent, edit, Event.TOOLS_CHANGED, actor, _in_words(changes, titles))


def set_labels(connection: Connection, agent: Agent | None, rule: LabelRule, *, actor: str) -> None:
    def edit(layer: Rules) -> None:
        layer.labels = rule.to_json()

    _change(connection, agent, edit, Event.RULES_CHANGED, actor, "Labels")


def set_recipients(
    connection: Connection, agent: Agent | None, entries: list[str] | None, *, actor: str
) -> None:
    def edit(layer: Rules) -> None:
        layer.recipients = entries

    _change(connection, agent, edit, Event.RULES_CHANGED, actor, "Recipients")


def set_sign_in_mail(
    connection: Connection, agent: Agent | None, allowed: bool | None, *, actor: str
) -> None:
    """Allow or withhold sign-in mail for a connection, or for one agent on it. None means "Same as the account"."""

    def edit(layer: Rules) -> None:
        layer.allows_sign_in_mail = allowed

    _change(
        connection, agent, edit, Event.RULES_CHANGED, actor, f"Sign-in mail: {SIGN_IN_MAIL_TITLES[allowed]}"
    )


def read_recipients(text: str) -> list[str]:
    """Parse a typed list of allowed addresses and domains."""
    try:
        return parse_recipient_rules(text)
    except ValueError as error:
        raise PayloadInvalid(str(error)) from None


def public_domain_warning(entries: Sequence[str]) -> str:
    public = [entry for entry in entries if "@" not in entry and is_public_domain(entry)]
    return (
        f"Anyone can get an address at {', '.join(public)}, so this allows mail to strangers."
        if public
        else ""
    )


@dataclass
class Narrowing:
    """What `restrict` did, in words for its caller."""

    changed: bool = False
    summary: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def _rule_label(name: str, labels: Labels) -> str | None:
    """The id of the label that a person named for a rule, or None if it is not among `labels`."""
    try:
        label_id = find_label(name, labels)
    except MailNotFound:
        return None
    if not can_rule(label_id):
        raise PayloadInvalid(
            f"{name!r} cannot be part of a rule: unread, starred and important authorize nothing."
        )
    return label_id if label_id in labels else None


def restrict(
    layers: Layers,
    agent: Agent | None,
    *,
    only: Sequence[str],
    block: Sequence[str],
    only_to: Sequence[str],
    turn: Turn,
) -> Narrowing:
    """Narrow the label and recipient rules of a connection, or of one agent on it. Refuses to widen them.

    `layers` are the caller's own. A label that is hidden from the caller gets the same answer as a missing one.
    """
    connection, report = layers.connection, Narrowing()
    entries = read_recipients("\n".join(only_to))
    if not (only or block or entries):
        raise PayloadInvalid("Give at least one label to allow or block, or one address or domain.")
    labels: Labels = {}
    if only or block:
        gates.admit(layers, LIST_LABELS, skip=Gate.TOOL_SETTINGS)
        labels = tasks.run(tasks.all_labels, MailboxContext.for_agent(layers))
    callers = LabelVisibility([layer.label_rule for layer in layers.rules if layer.labels], labels)
    allowed = {name: _rule_label(name, callers.visible_labels()) for name in only}
    unseen = [name for name in (*only, *block) if not _rule_label(name, callers.visible_labels())]
    # The operator may block a label that is out of sight. An agent could use that to see which mail has it.
    if unseen and not (callers.rules and turn.is_terminal):
        raise MailNotFound(f"There is no label {unseen[0]!r}. See them with: ravi gmail labels")
    blocked = {label_id for name in block if (label_id := _rule_label(name, labels))}

    def edit(layer: Rules) -> None:
        rule = layer.label_rule
        readable = LabelVisibility([rule], labels).visible_labels()
        outside = [name for name, label_id in allowed.items() if label_id not in readable]
        outside += not_covered(entries, layer.recipients, connection.recipients)
        if outside:
            raise WideningRefused(
                f"{outside[0]!r} is not among what is allowed now. Only the account holder can widen that, in the Console.",
                settingsLink=connection.url,
            )
        if labels:
            # The rule first records which labels it leaves out now, so that narrowing cannot let one of them in.
            chosen = frozenset(filter(None, allowed.values())) if only else rule.allowed
            narrower = replace(rule.learn(labels), allowed=chosen, blocked=rule.blocked | blocked)
            layer.labels = narrower.learn(labels).to_json()
        if entries:
            layer.recipients = entries

    report.changed = _change(connection, agent, edit, Event.RULES_CHANGED, str(turn), "Narrowed") or bool(
        unseen
    )
    sentences = (
        ("Reads only mail labelled", only),
        ("Never reads mail labelled", block),
        ("Sends only to", entries),
    )
    report.summary = [f"{start} {', '.join(names)}." for start, names in sentences if names]
    report.warnings = [
        f"{name!r} is not among the labels that can be read now. If it exists, it is blocked."
        for name in unseen
    ]
    report.warnings += filter(None, [public_domain_warning(entries)])
    return report


def all_labels(connection: Connection) -> Labels:
    """Every label of the account, hidden ones too, for the page on which its holder sets the rules."""
    gates.admit(Layers.of(connection), LIST_LABELS, skip=gates.FOR_SETTINGS_PAGES)
    return dict(tasks.run(tasks.all_labels, MailboxContext.of(connection)))


@transaction.atomic
def set_limits(admin: Membership, limits: Limits) -> None:
    """Save and audit an organization's limits."""
    # This leaves out `paused`, which someone may have set since these were read.
    chosen = ["google_enabled", "writes_allowed", "shared_allowed", "ceilings", "redirect_hosts"]
    Limits.objects.get_or_create(pk=limits.pk)
    limits.save(update_fields=chosen)
    hosts = "anywhere" if limits.redirect_hosts is None else ", ".join(limits.redirect_hosts) or "nowhere"
    switches = {
        "Google": limits.google_enabled,
        "writing": limits.writes_allowed,
        "shared accounts": limits.shared_allowed,
    }
    subject = (
        "".join(f"{name} {'on' if on else 'off'}, " for name, on in switches.items())
        + f"assistants from {hosts}"
    )
    choices = ToolSettings(limits.ceilings).choices()
    limited = {key: choice for key, choice in choices.items() if choice != SAME_AS_FAMILY}
    audit.record(Event.LIMITS_CHANGED, admin, subject=subject, reason=_in_words(limited, LIMIT_TITLES))
