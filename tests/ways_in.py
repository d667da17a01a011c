"""Each way in which an agent of a person's own reaches the tools."""

from tests.assistants import Assistant
from tests.chats import ChatTurn

WAYS_IN = {
    "rest": lambda person: person.agent(),
    "upstream": lambda person: person.agent(via="upstream"),
    "mcp": Assistant.unrestricted,
    "turn": lambda person: ChatTurn(person, "operator", "none", session="main"),
    "cron": lambda person: ChatTurn(person, "cron", "none", routineId="digest"),
}
