"""Which of Slack's events are someone speaking to the agent, and where."""

from dataclasses import dataclass

from ravi_cli.errors import Json
from ravi_cli.runtime.channels.base import Chat, Contact
from ravi_cli.runtime.channels.slack import markup

CHANNEL = "slack"
# A message with a file, and a reply that is also sent to its channel, are still a person's new message.
_SPOKEN = (None, "file_share", "thread_broadcast")


@dataclass(frozen=True)
class Said:
    user_id: str
    conversation: str
    timestamp: str
    thread: str
    private: bool
    text: str

    @property
    def id(self) -> str:
        """Not the event's id: one message can be two events."""
        return f"{self.conversation}:{self.timestamp}"

    def chat(self, instance: str, author: Contact) -> Chat:
        if self.private:
            return Chat(instance, CHANNEL, self.user_id, author, self.thread)
        return Chat(instance, CHANNEL, self.conversation, thread=self.thread or self.timestamp)


def _is_for(payload: Json, config: Json) -> bool:
    """The socket also carries the app's other workspaces, and whatever people let it see in their own name."""
    if payload.get("api_app_id") != config["account"]:
        return False
    if grants := payload.get("authorizations"):
        return any(grant.get("user_id") == config["botUserId"] for grant in grants)
    return bool(payload.get("team_id") == config["teamId"])


def _text(event: Json, bot: str) -> str:
    lines = [markup.readable(event.get("text") or "", bot)]
    for file in event.get("files") or ():
        name = " ".join(str(file.get("name") or "unnamed").split())[:100]
        lines.append(f"[A file was attached, which you cannot open: {name}]")
    if event.get("attachments") and not any(lines):
        lines.append("[Something was shared, which you cannot open.]")
    return "\n".join(lines).strip() or "[You were mentioned, with no text.]"


def said_in(payload: Json, config: Json) -> Said | None:
    event, bot = payload.get("event") or {}, config["botUserId"]
    user, conversation, timestamp = (event.get(key) for key in ("user", "channel", "ts"))
    if not (isinstance(user, str) and isinstance(conversation, str) and isinstance(timestamp, str)):
        return None
    if not _is_for(payload, config) or event.get("subtype") not in _SPOKEN or event.get("edited"):
        return None
    if event.get("bot_id") or user in (bot, "USLACKBOT"):
        return None
    private = event.get("type") == "message" and event.get("channel_type") == "im"
    if event.get("type") == "app_mention":
        # In a direct message it would come first under the same id, and make that message a group's.
        addressed = not conversation.startswith("D")
    else:
        mentioned = markup.mention_of(bot).search(event.get("text") or "") is not None
        addressed = private or (event.get("type") == "message" and mentioned)
    if not addressed:
        return None
    return Said(user, conversation, timestamp, event.get("thread_ts") or "", private, _text(event, bot))
