"""Jobs (cron jobs and heartbeats), their runs, and the versions that are kept when others change them."""

from django.db import models
from django.utils import timezone

from agents_directory.agents.models import Agent
from agents_directory.machines.models import Machine
from agents_directory.work.models import Work
from crons.schedules import Schedule
from organizations.models import Membership
from ravi_console.core.db import id_field

OPERATOR = "operator"
# As `reply_chat`: whichever chat last wrote in the session.
LAST_CHAT = "*"
# The kind of work that runs a job.
WORK_KIND = "cron"


class Job(models.Model):
    """A cron job or heartbeat: something that a machine's daemon runs on a schedule, as the job's owner."""

    class Kind(models.TextChoices):
        AGENT = "agent"
        SHELL = "shell"
        HEARTBEAT = "heartbeat"

    id = models.CharField(primary_key=True, max_length=8)
    machine = models.ForeignKey(Machine, models.CASCADE, related_name="jobs")
    # A shell job may have none.
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")
    kind = models.CharField(max_length=9, choices=Kind, default=Kind.AGENT)
    name = models.CharField(max_length=120)
    description = models.CharField(max_length=500, blank=True)
    # Whether someone other than the operator wrote the description, which anyone can edit on any job.
    described_by_other = models.BooleanField(default=False, db_default=False)
    # The owner's principal (`operator`, `contact:<id>`, `automation:<…>` or `unknown`), and their display name.
    owner = models.CharField(max_length=160)
    owner_name = models.CharField(max_length=160, blank=True)
    # The member who linked the owner's chat. The job ends with their membership, even after unlinking.
    member = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="+")
    idempotency_key = models.CharField(max_length=255, null=True)
    # The message or the command.
    text = models.TextField(blank=True)

    # One of `cron`, `every` (in seconds) and `at` is set.
    cron = models.CharField(max_length=120, blank=True)
    every = models.PositiveIntegerField(null=True)
    at = models.DateTimeField(null=True)
    zone = models.CharField(max_length=64, default="UTC")
    active_hours = models.CharField(max_length=11, blank=True)
    enabled = models.BooleanField(default=True)
    delete_after = models.BooleanField(default=False)
    # Null when it is disabled, or has no run left.
    next_run_at = models.DateTimeField(null=True, db_index=True)

    # Where and how it runs. The sessions, chat, account, file and model are names that only the machine can resolve.
    isolated = models.BooleanField(default=False)
    reply_session = models.CharField(max_length=120, blank=True)
    reply_chat = models.CharField(max_length=120, blank=True)
    account = models.CharField(max_length=32, blank=True)
    error_session = models.CharField(max_length=120, blank=True)
    env_file = models.CharField(max_length=1024, blank=True)
    model = models.CharField(max_length=120, blank=True)
    timeout = models.PositiveIntegerField(null=True)

    last_run = models.ForeignKey("Run", models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["machine", "owner", "idempotency_key"], name="one_job_per_key"),
            models.UniqueConstraint(
                fields=["agent"], condition=models.Q(kind="heartbeat"), name="one_heartbeat"
            ),
        ]

    @property
    def runs_as(self) -> str:
        """The job's owner, for display."""
        return OPERATOR if self.owner == OPERATOR else f"{self.owner_name} ({self.owner})".strip()

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.cron, self.every, self.at, self.zone, self.active_hours)

    def waiting_work(self) -> models.QuerySet[Work]:
        """Return the work row of this job's next run, if one is queued and has not started."""
        return Work.objects.filter(kind=WORK_KIND, subject=self.pk, running=False)

    def cancel_waiting_run(self, *, also_manual: bool = True) -> None:
        """Delete the run that is queued. Without `also_manual`, one that came from "run now" stays."""
        waiting = self.waiting_work()
        (waiting if also_manual else waiting.filter(manual=False)).delete()


class Run(models.Model):
    """One run of a job. It holds nothing that the job printed, which could be mail."""

    # The id of the work that started it.
    id = models.CharField(primary_key=True, max_length=32)
    job = models.ForeignKey(Job, models.CASCADE, related_name="runs")
    owner = models.CharField(max_length=160)
    manual = models.BooleanField(default=False)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    error = models.CharField(max_length=500, blank=True)
    exit_code = models.SmallIntegerField(null=True)

    @property
    def status(self) -> str:
        return "running" if not self.finished_at else "error" if self.error else "ok"

    @property
    def milliseconds(self) -> int | None:
        """How long the run took, or None while it is running."""
        return (
            round((self.finished_at - self.started_at).total_seconds() * 1000) if self.finished_at else None
        )


class KeptVersion(models.Model):
    """A job as its owner last had it, kept because someone else changed it. It stays if the job is removed."""

    id = id_field("kv")
    machine = models.ForeignKey(Machine, models.CASCADE, related_name="kept_versions")
    job_id = models.CharField(max_length=8)
    # Who is told and may put it back: `operator` or `contact:<id>`.
    keeper = models.CharField(max_length=160)
    # The member that the keeper is, who sees it in the Console.
    holder = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="+")
    # The job's fields by name. Once its agent is deleted, only `name` and `owner` are left.
    fields = models.JSONField()
    # For each person who has changed the job since: who they are, and what they did.
    changes = models.JSONField(default=list)
    # Goes up with each of those changes, so that an old page cannot accept one that it did not show.
    revision = models.PositiveIntegerField(default=0)
    announced = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job_id", "keeper"], name="one_kept_version_each")]
        indexes = [
            models.Index(
                fields=["created_at"], condition=models.Q(announced=False), name="version_to_announce"
            )
        ]

    @property
    def can_be_restored(self) -> bool:
        """Whether the whole job is still kept, which it is until its agent is deleted."""
        return "text" in self.fields
