"""`WAYS_IN`: for each interface that runs tools, a function that returns a person's own agent using it.

Parametrize a test over its keys to check that a rule holds whichever way the call arrives.
"""

from tests.assistants import Assistant
from tests.chats import ChatTurn

WAYS_IN = {
    "rest": lambda person: person.agent(),
    "upstream": lambda person: person.agent(via="upstream"),
    "mcp": Assistant.unrestricted,
    "turn": lambda person: ChatTurn(person, "operator", "none", session="main"),
    "cron": lambda person: ChatTurn(person, "cron", "none", routineId="digest"),
}
