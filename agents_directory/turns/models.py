"""What is stored about turns: open turns, sessions, what each has read, and private messages to deliver."""

import json
from typing import Self

from django.db import models
from django.utils import timezone

from agents_directory.agents.models import Agent
from agents_directory.machines.models import Login, Machine
from ravi_console.core.crypto import secret_hash
from ravi_console.core.db import id_field

TURN_ID_PREFIX = "t"


def session_key(agent_id: str, name: str, session_id: str | None) -> str:
    """Return the primary key of an agent's session.

    It is a plain hash, not a keyed one, so that replacing the Console's secret key clears no session's marks.
    """
    return secret_hash(json.dumps([agent_id, name, session_id]))


class Session(models.Model):
    """An agent's session on its machine. What was read in it is marked for as long as this row exists."""

    key = models.CharField(max_length=64, primary_key=True)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    # A hash of the session's name, which stays the same when a reset gives it a new id.
    name_hash = models.CharField(max_length=64)
    # When a turn was last opened in it, or its machine last listed it.
    seen_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        indexes = [models.Index(fields=["agent", "name_hash"], name="session_by_name")]

    @classmethod
    def of(cls, agent_id: str, name: str, session_id: str | None) -> Self:
        """Return an unsaved row for this session."""
        return cls(
            key=session_key(agent_id, name, session_id), agent_id=agent_id, name_hash=secret_hash(name)
        )


class ReadMark(models.Model):
    """Text of one kind was read in this scope, so what is written there may have been steered by it."""

    # The scope and the source together, so that reading the same kind again overwrites the row.
    key = models.CharField(max_length=128, primary_key=True)
    # The key of a turn or a session, or the id of a machine or of an MCP grant's agent.
    scope = models.CharField(max_length=128)
    source = models.CharField(max_length=16)
    # Null for a session.
    until = models.DateTimeField(null=True, db_index=True)

    class Meta:
        indexes = [models.Index(fields=["scope"], name="read_mark_by_scope")]


class ReadTrace(models.Model):
    """One read, for the page that approves a later write. Ids only: never a search, never mail."""

    # The session, if there is one. Otherwise the scope of the read's mark.
    scope = models.CharField(max_length=128)
    turn_key = models.CharField(max_length=128, blank=True)
    tool = models.CharField(max_length=64)
    connection_id = models.CharField(max_length=32)
    message_ids = models.JSONField()
    at = models.DateTimeField(db_index=True)

    class Meta:
        indexes = [models.Index(fields=["scope", "at"], name="read_trace_by_scope")]


class OpenTurn(models.Model):
    """A turn that a machine opened, with the facts that it fixed then. Closing it deletes the row."""

    id = id_field(TURN_ID_PREFIX)
    # Its own id, or that of the turn which it resumes. Reads and denials are remembered by this.
    key = models.CharField(max_length=32, db_index=True)
    token_hash = models.CharField(max_length=64, unique=True)
    login = models.ForeignKey(Login, models.CASCADE, related_name="turns")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    facts = models.JSONField()
    # Why a tool call in this turn was refused, and the id of its approval if it was only waiting for one.
    refusal = models.CharField(max_length=400, blank=True)
    refused_approval = models.CharField(max_length=32, blank=True)
    expires_at = models.DateTimeField(db_index=True)


class Notice(models.Model):
    """A private message with a link in it, which the machine must deliver to one person, even after the turn ends."""

    id = models.CharField(max_length=32, primary_key=True)
    machine = models.ForeignKey(Machine, models.CASCADE, related_name="+", db_index=False)
    turn_id = models.CharField(max_length=32, db_index=True)
    # Empty for an operator who has linked no chat.
    contact_id = models.CharField(max_length=120, blank=True)
    for_operator = models.BooleanField()
    text = models.TextField()
    expires_at = models.DateTimeField(db_index=True)
