"""Django looks here for the app's models; each subpackage has its own."""

from agents_directory.agents.models import Agent
from agents_directory.machines.models import DeviceCode, Login, Machine
from agents_directory.turns.models import ReadMark

__all__ = ["Agent", "DeviceCode", "Login", "Machine", "ReadMark"]
