"""Describing a job to a person, on its page and on the page that approves it."""

from crons.models import LAST_CHAT, Job
from crons.schedules import length_in_words

TIME_PASSED = "Its time has passed. Give it a new one, or run it now."


def destination(job: Job) -> str:
    """Say in words where the job's answers are posted."""
    if job.kind == Job.Kind.SHELL or job.isolated or not job.reply_chat:
        return "No chat"
    chat = (
        f"The last chat of the session {job.reply_session}" if job.reply_chat == LAST_CHAT else job.reply_chat
    )
    return f"{chat}, through {job.account}" if job.account else chat


def facts(job: Job) -> dict[str, str]:
    """Return the job's settings as labels and values for display, leaving out those that are not set."""
    all_facts = {
        "Name": job.name,
        "About": job.description,
        "When": str(job.schedule),
        "Runs as": job.runs_as,
        "Does": {"agent": "Gives the agent a message", "shell": "Runs a shell command"}.get(
            job.kind, "Has the agent act on its HEARTBEAT.md"
        ),
        "Agent": job.agent.local_id if job.agent else "",
        "Model": job.model,
        "Machine": job.machine.name,
        "Answers in": destination(job),
        "Env file": job.env_file,
        "Failures go to": job.error_session,
        "Time limit": length_in_words(job.timeout) if job.timeout else "",
        "Afterwards": "It is deleted once it has run well" if job.delete_after else "",
    }
    return {label: value for label, value in all_facts.items() if value}
