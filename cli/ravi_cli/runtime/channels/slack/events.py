"""Picks out the Slack events in which a person writes to the agent: direct messages and mentions."""

from dataclasses import dataclass

from ravi_cli.errors import Json
from ravi_cli.runtime.channels.base import Chat, Contact
from ravi_cli.runtime.channels.slack import markup

CHANNEL = "slack"
# A message with a file, and a reply that is also sent to its channel, are still a person's new message.
_NEW_MESSAGE_SUBTYPES = (None, "file_share", "thread_broadcast")


@dataclass(frozen=True)
class Message:
    """A Slack message to the agent, before its author has been looked up."""

    user_id: str
    conversation: str
    timestamp: str
    thread: str
    private: bool
    text: str

    @property
    def id(self) -> str:
        """The id by which repeats are dropped. It is not the event's id, because one message can be two events."""
        return f"{self.conversation}:{self.timestamp}"

    def chat(self, instance: str, author: Contact) -> Chat:
        """Return the chat to answer in. In a group, that is the message's thread, or a new one under it."""
        if self.private:
            return Chat(instance, CHANNEL, self.user_id, author, self.thread)
        return Chat(instance, CHANNEL, self.conversation, thread=self.thread or self.timestamp)


def _is_for_this_bot(payload: Json, config: Json) -> bool:
    """Return whether an event was sent to this app's bot user in this workspace.

    The socket also carries the app's other workspaces, and events that people let it see in their own name.
    """
    if payload.get("api_app_id") != config["account"]:
        return False
    if authorizations := payload.get("authorizations"):
        return any(each.get("user_id") == config["botUserId"] for each in authorizations)
    return bool(payload.get("team_id") == config["teamId"])


def _text(event: Json, bot: str) -> str:
    """Return a message's plain text, with a note for each attachment, which the agent cannot open."""
    lines = [markup.readable(event.get("text") or "", bot)]
    for file in event.get("files") or ():
        name = " ".join(str(file.get("name") or "unnamed").split())[:100]
        lines.append(f"[A file was attached, which you cannot open: {name}]")
    if event.get("attachments") and not any(lines):
        lines.append("[Something was shared, which you cannot open.]")
    return "\n".join(lines).strip() or "[You were mentioned, with no text.]"


def message_in(payload: Json, config: Json) -> Message | None:
    """Return the message in an event's payload, or None if it is not a person's new message to the agent."""
    event, bot = payload.get("event") or {}, config["botUserId"]
    user, conversation, timestamp = (event.get(key) for key in ("user", "channel", "ts"))
    if not (isinstance(user, str) and isinstance(conversation, str) and isinstance(timestamp, str)):
        return None
    if (
        not _is_for_this_bot(payload, config)
        or event.get("subtype") not in _NEW_MESSAGE_SUBTYPES
        or event.get("edited")
    ):
        return None
    if event.get("bot_id") or user in (bot, "USLACKBOT"):
        return None
    private = event.get("type") == "message" and event.get("channel_type") == "im"
    if event.get("type") == "app_mention":
        # Ignore a mention in a direct message. It has the same id as the message's own event, and if it came
        # first the message would be taken for a group's.
        addressed = not conversation.startswith("D")
    else:
        mentioned = markup.mention_of(bot).search(event.get("text") or "") is not None
        addressed = private or (event.get("type") == "message" and mentioned)
    if not addressed:
        return None
    return Message(user, conversation, timestamp, event.get("thread_ts") or "", private, _text(event, bot))
