"""The commands and env files of shell jobs, as the operator typed them at their terminal.

Only these bring the files that they name into a sandbox. The Console keeps the job, and must not be able to make
this machine hand over a file. Nor must an agent that rewrites the job.
"""

from ravi_cli.runtime.machine import db


def note(job_id: str, *, command: str | None, env_file: str | None) -> None:
    db.run(
        """INSERT INTO vouched VALUES (?1, ?2, ?3)
        ON CONFLICT (job) DO UPDATE SET command = coalesce(?2, command), env_file = coalesce(?3, env_file)""",
        job_id,
        command,
        env_file,
    )


def check(job_id: str, command: str, env_file: str) -> tuple[bool, bool]:
    """Whether the command is as typed, and whether both are."""
    rows = db.run("SELECT env_file FROM vouched WHERE job = ? AND command = ?", job_id, command)
    return bool(rows), bool(rows) and rows[0]["env_file"] == env_file


def forget(job_id: str) -> None:
    db.run("DELETE FROM vouched WHERE job = ?", job_id)
