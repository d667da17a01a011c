"""The commands and env files of shell jobs, exactly as the operator typed them at this machine.

The sandbox shows a job the files that its command names, but only if the command matches this record. The
Console stores the job, and an agent can edit it. Without the record, either could name any file and have this
machine hand it over.
"""

from ravi_cli.runtime.machine import db


def note(job_id: str, *, command: str | None, env_file: str | None) -> None:
    """Record what the operator typed for a job. None leaves that part as it was."""
    db.run(
        """INSERT INTO vouched VALUES (?1, ?2, ?3)
        ON CONFLICT (job) DO UPDATE SET command = coalesce(?2, command), env_file = coalesce(?3, env_file)""",
        job_id,
        command,
        env_file,
    )


def check(job_id: str, command: str, env_file: str) -> tuple[bool, bool]:
    """Return two flags: whether the job's command is as the operator typed it, and whether its env file is too."""
    rows = db.run("SELECT env_file FROM vouched WHERE job = ? AND command = ?", job_id, command)
    return bool(rows), bool(rows) and rows[0]["env_file"] == env_file


def forget(job_id: str) -> None:
    db.run("DELETE FROM vouched WHERE job = ?", job_id)
