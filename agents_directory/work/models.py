"""The table of work that the Console hands to daemons."""

from typing import Any

from django.db import models
from django.utils import timezone

from agents_directory.machines.models import Machine
from ravi_console.core.crypto import sealer
from ravi_console.core.db import id_field


class Work(models.Model):
    """Something for a machine's daemon to do. It waits, is leased to one daemon, and is deleted when it ends."""

    id = id_field("w")
    machine = models.ForeignKey(Machine, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=16)
    # The id of what it is about, such as a cron job. Each subject has at most one row waiting and one running.
    subject = models.CharField(max_length=64)
    # Each pool of a kind has its own limit on how many run at once.
    pool = models.CharField(max_length=16, blank=True)
    # It is not offered while a turn with this key is open.
    after_turn = models.CharField(max_length=32, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    running = models.BooleanField(default=False)
    # Whether a person asked to run it now, in which case it runs whatever its job's schedule says.
    manual = models.BooleanField(default=False)
    # The daemon process that started it, and the payload that it got, which is encrypted because it may quote mail.
    daemon = models.CharField(max_length=64, blank=True)
    sealed = models.BinaryField(null=True)
    # While it waits, the time at which it is dropped. While it runs, the end of its lease.
    until = models.DateTimeField(db_index=True)
    # What `until` was before it started, which applies again if it goes back to waiting.
    wanted_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "subject", "running"], name="one_work_each")]
        indexes = [
            models.Index(fields=["machine", "running", "kind", "pool", "created_at"], name="work_by_machine")
        ]

    @property
    def payload(self) -> dict[str, Any]:
        """The decrypted payload that the daemon got when it started this work."""
        return dict(sealer().open(self.sealed, place=self.pk)) if self.sealed else {}
