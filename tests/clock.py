"""Moves the clock for a test, and for the Console that runs in its process."""

from datetime import timedelta

import time_machine
from django.utils import timezone


def later(**time):
    """Return a context manager in which it is later by this much, as in `with later(hours=1):`."""
    return time_machine.travel(timezone.now() + timedelta(**time))
