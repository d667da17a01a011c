"""Django looks here for the app's models; each subpackage has its own."""

from agents_directory.agents.models import Agent
from agents_directory.chats.models import ChatLink, LinkRequest
from agents_directory.machines.models import DeviceCode, Login, Machine
from agents_directory.turns.models import OpenTurn, ReadMark

__all__ = ["Agent", "ChatLink", "DeviceCode", "LinkRequest", "Login", "Machine", "OpenTurn", "ReadMark"]
