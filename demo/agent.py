"""A scripted agent, in place of a model: it turns a few words into `ravi` commands.

It runs in the sandbox as any agent does, so it uses only the standard library.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

HELP = "I know a few words: inbox, read ID, send ADDRESS TEXT (add --shared for the shared account), link, unlink."


class Refused(Exception):
    pass


def ravi(*arguments: str) -> Any:
    """Run a `ravi` command and return its JSON result, or raise `Refused` with what to say in the chat."""
    reply = json.loads(
        subprocess.run(["ravi", *arguments, "--json"], capture_output=True, check=False).stdout
    )
    if error := reply.get("error"):
        # The daemon sends a link itself, to the one person that it is for.
        has_link = any(key.endswith(("Link", "Url")) for key in error)
        waits = "That is waiting for a step in the browser."
        raise Refused(waits if has_link else error.get("chatLine") or error["message"])
    return reply.get("result", reply)


def answer(turn: dict[str, Any]) -> str:
    """Carry out what a turn's `turn.json` asks for, and return the reply."""
    if approval := turn.get("approval"):
        if not approval["approved"]:
            return "That was declined, so I did not send it."
        ravi("approvals", "run", approval["id"])
        return "That was approved, and I have sent it."
    words = turn.get("job", turn)["message"].split()
    account = [word for word in words if word == "--shared"]
    match [word for word in words if word != "--shared"]:
        case ["read", message_id]:
            message = ravi("gmail", "read", message_id, *account)
            return f"{message['headers']['subject']}\n\n{message['body']['text']}"
        case ["send", address, *text] if text:
            mail = (f"--to={address}", "--subject=From your agent", f"--body={' '.join(text)}")
            ravi("gmail", "send", *mail, "--execute", *account)
            return "I have sent it."
        case ["link" | "unlink" as verb]:
            status = ravi(verb)["status"]
            return (
                "I have sent you a private link."
                if status == "awaiting_dm"
                else f"{status.replace('_', ' ').capitalize()}."
            )
    if "inbox" not in turn["message"].lower():
        return HELP
    rows = ravi("gmail", "list", "--q", "in:inbox", "--max", "5", *account)["messages"]
    return "\n".join(f"{row['id']}  {row['from']}: {row['subject']}" for row in rows) or "The inbox is empty."


def main() -> None:
    sys.stdin.buffer.read()  # The prompt, which is for a model.
    try:
        print(answer(json.loads(Path(os.environ["RAVI_TURN_DIR"], "turn.json").read_bytes())))
    except Refused as refusal:
        print(refusal)


if __name__ == "__main__":
    main()
