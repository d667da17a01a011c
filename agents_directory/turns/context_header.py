"""`X-Ravi-Exec-Context`: what a machine says about the turn. We can check its form, not its truth."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, ValidationError

from agents_directory.agents.mentions import mentioned
from agents_directory.agents.models import LocalId
from agents_directory.machines.models import Machine
from agents_directory.turns.turn import Turn
from ravi_console.core.api import Shape
from ravi_console.core.crypto import b64decode
from ravi_console.core.errors import PayloadInvalid

MAX_BYTES = 2048
Name = Annotated[str, Field(max_length=512)]


class ContextInvalid(PayloadInvalid):
    link_code = "connector_exec_context_invalid"


class _Exact(Shape):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Speaker(_Exact):
    kind: Literal["terminal", "owner", "contact", "automation", "agent"]
    contact_id: Name | None = None
    console_user_id: Name | None = None


class _Routine(_Exact):
    kind: Literal["cron", "heartbeat", "trigger"]
    id: Name | None = None


class _Context(_Exact):
    v: Annotated[int, Field(ge=1, le=1)]
    speaker: _Speaker
    conversation: Literal["terminal", "dm", "group", "automation"]
    routine: _Routine | None = None
    agent_id: LocalId | None = None
    session_name: str | None = None
    turn_key: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")] | None = None
    agent_display_name: Annotated[str, Field(max_length=120)] | None = None


def _parse(header: str) -> _Context:
    if len(header) > MAX_BYTES:
        raise ContextInvalid(f"X-Ravi-Exec-Context is longer than {MAX_BYTES} bytes.")
    try:
        return _Context.model_validate_json(b64decode(header))
    except ValidationError as error:
        cause = PayloadInvalid.from_validation(error).message
        raise ContextInvalid(f"X-Ravi-Exec-Context is not valid. {cause}") from None
    except ValueError:
        raise ContextInvalid("X-Ravi-Exec-Context is not base64url.") from None


def turn_from(machine: Machine, header: str | None) -> Turn:
    """No header means the operator's terminal."""
    if header is None:
        return Turn(machine.membership, machine)
    context = _parse(header)
    return Turn(
        machine.membership,
        machine,
        agent=mentioned(machine, context.agent_id) if context.agent_id else None,
        speaker=context.speaker.kind,
        conversation=context.conversation,
        contact_id=context.speaker.contact_id or "",
        speaker_user_id=context.speaker.console_user_id or "",
        routine=context.routine.kind if context.routine else "",
        routine_id=(context.routine and context.routine.id) or "",
        key=f"{machine.pk}:{context.turn_key.lower()}" if context.turn_key else "",
    )
