"""Django looks here for the app's models; each subpackage has its own."""

from agents_directory.agents.models import Agent
from agents_directory.chats.models import ChatLink, LinkRequest
from agents_directory.machines.models import DeviceCode, Login, Machine
from agents_directory.turns.models import Notice, OpenTurn, ReadMark
from agents_directory.work.models import Work

__all__ = [
    "Agent",
    "ChatLink",
    "DeviceCode",
    "LinkRequest",
    "Login",
    "Machine",
    "Notice",
    "OpenTurn",
    "ReadMark",
    "Work",
]
