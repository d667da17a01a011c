"""The turn that follows a decided approval: the same speaker, place, reads and denials as the one that asked."""

import shlex
from dataclasses import replace

from ravi_cli.errors import Json
from ravi_cli.runtime.daemon import turns
from ravi_cli.runtime.daemon.request import Request


def request_for(decision: Json) -> Request | None:
    """None if the turn was not this daemon's, or its session is gone."""
    if not (earlier := turns.past_request(decision["turnKey"])):
        return None
    approval_id = decision["approvalId"]
    if note := decision.get("note"):
        step = (
            f"was denied, with this note: “{note}” Do not repeat it unchanged. "
            "If the note asks for changes, make them and try again. Otherwise say that you did not do it."
        )
    elif not decision["approved"]:
        step = "was denied. Do not try it again. Say that you did not do it."
    else:
        step = f"was approved. Do it now with `ravi approvals run {approval_id}`, then finish what was asked."
    if earlier.command:
        # Running the whole command again would repeat whatever else it does.
        if not decision["approved"]:
            return None
        earlier = replace(earlier, command=f"ravi approvals run {shlex.quote(approval_id)}", env_file="")
    approval = {"id": approval_id, "approved": decision["approved"], "request": earlier.text}
    if note:
        approval["note"] = note
    return replace(
        earlier,
        text=f"[System] Your request “{decision['title']}” {step}",
        author="Ravi",
        started_by=None,
        resumes=decision["turnKey"],
        details={"approval": approval},
    )
