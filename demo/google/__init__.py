"""The practice Google: OAuth, Gmail and Calendar on loopback, awkward parts included."""

from demo.google.account import Account
from demo.google.faults import Fault
from demo.google.mailbox import Message
from demo.google.practice import PracticeGoogle
from demo.google.state import RoundTrip

__all__ = ["Account", "Fault", "Message", "PracticeGoogle", "RoundTrip"]
