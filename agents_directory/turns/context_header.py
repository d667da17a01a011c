"""Reading `X-Ravi-Exec-Context`, the header in which a machine states who is asking and in what kind of chat.

The Console can check the header's form, but not its truth. A call with a turn token does not use it.
"""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, ValidationError

from agents_directory.agents.mentions import mentioned
from agents_directory.agents.models import LocalId
from agents_directory.chats import links
from agents_directory.machines.models import Machine
from agents_directory.turns.kinds import Audience, Speaker
from agents_directory.turns.turn import Turn
from organizations.models import Membership
from ravi_console.core.api import Schema, parse
from ravi_console.core.crypto import b64decode
from ravi_console.core.errors import PayloadInvalid
from ravi_console.core.text import label

MAX_BYTES = 2048
Name = Annotated[str, Field(max_length=512)]


class ContextInvalid(PayloadInvalid):
    link_code = "connector_exec_context_invalid"


class _StrictSchema(Schema):
    """A schema that refuses unknown fields and does not convert types."""

    model_config = ConfigDict(extra="forbid", strict=True)


class _Speaker(_StrictSchema):
    kind: Literal["terminal", "owner", "contact", "automation", "agent"]
    contact_id: LocalId | None = None
    console_user_id: Name | None = None


class _Routine(_StrictSchema):
    kind: Literal["cron", "heartbeat", "trigger"]
    id: LocalId | None = None


class _Context(_StrictSchema):
    v: Annotated[int, Field(ge=1, le=1)]
    speaker: _Speaker
    conversation: Literal["terminal", "dm", "group", "automation"]
    routine: _Routine | None = None
    agent_id: LocalId | None = None
    session_name: str | None = None
    turn_key: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")] | None = None
    agent_display_name: Annotated[str, Field(max_length=120)] | None = None


def _parse(header: str) -> _Context:
    """Decode and validate the header. Raises ContextInvalid."""
    if len(header) > MAX_BYTES:
        raise ContextInvalid(f"X-Ravi-Exec-Context is longer than {MAX_BYTES} bytes.")
    try:
        return _Context.model_validate_json(b64decode(header))
    except ValidationError as error:
        cause = PayloadInvalid.from_validation(error).message
        raise ContextInvalid(f"X-Ravi-Exec-Context is not valid. {cause}") from None
    except ValueError:
        raise ContextInvalid("X-Ravi-Exec-Context is not base64url.") from None


def _speaker(context: _Context, machine: Machine, person: Membership | None) -> Speaker:
    """Classify who speaks. `person` is the member linked to the chat's author. Contradictory facts give OTHER."""
    named = context.speaker.console_user_id
    names_operator = named == machine.membership.user_id
    if context.routine and context.routine.kind == "trigger":
        return Speaker.OTHER
    match context.speaker.kind, context.conversation:
        case "terminal", "terminal" | "group":
            return Speaker.TERMINAL
        case "owner", "terminal" | "dm" | "group":
            return Speaker.OPERATOR if names_operator or not named else Speaker.OTHER
        case "contact", "dm" | "group" if context.speaker.contact_id or names_operator:
            return Speaker.OPERATOR if names_operator or person == machine.membership else Speaker.PERSON
        case "automation", "automation" | "dm" | "group" if context.routine:
            return Speaker.ROUTINE
    return Speaker.OTHER


def turn_from(machine: Machine, header: str | None, *, actor_contact: str = "") -> Turn:
    """Build the turn of a call made with a machine's login. With no header, it is the operator's terminal.

    `actor_contact` is how the upstream client says, on Console routes, that a chat contact wrote the turn.
    """
    if header is None and not actor_contact:
        return Turn(machine.membership, machine)
    context = _parse(header) if header is not None else None
    if actor_contact or not context:
        stated = context.model_dump(by_alias=True) if context else {"v": 1, "conversation": "dm"}
        context = parse(_Context, stated | {"speaker": {"kind": "contact", "contactId": actor_contact}})
    contact_id = context.speaker.contact_id or ""
    person = links.member_behind(machine, contact_id) if contact_id else None
    speaker = _speaker(context, machine, person)
    # The header cannot say that a session is shared, or that the answer to an operator or a routine goes to someone
    # else's private chat. The client refuses those calls itself, so any other private chat is the operator's.
    private = Audience.PRIVATE_CHAT if speaker == Speaker.PERSON else Audience.OPERATORS_CHAT
    return Turn(
        machine.membership,
        machine,
        mentioned(machine, context.agent_id) if context.agent_id else None,
        speaker,
        {"dm": private, "group": Audience.GROUP}.get(context.conversation, Audience.NO_CHAT),
        contact_id=contact_id,
        person=person,
        routine=context.routine.kind if context.routine else "",
        routine_id=(context.routine and context.routine.id) or "",
        key=f"{machine.pk}:{context.turn_key.lower()}" if context.turn_key else "",
        agent_title=label(context.agent_display_name or ""),
    )
