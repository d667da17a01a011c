from django.db import models

from agents_directory.agents.models import Agent
from agents_directory.machines.models import Login
from ravi_console.core.db import id_field


class ReadMark(models.Model):
    """Mail or calendar was read in this scope, so what is written there may have been steered by it."""

    scope = models.CharField(max_length=128, primary_key=True)
    until = models.DateTimeField(db_index=True)


class OpenTurn(models.Model):
    """A turn that a machine opened, with the facts that it fixed then. Closing it deletes the row."""

    id = id_field("t")
    token_hash = models.CharField(max_length=64, unique=True)
    login = models.ForeignKey(Login, models.CASCADE, related_name="turns")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    facts = models.JSONField()
    expires_at = models.DateTimeField(db_index=True)
