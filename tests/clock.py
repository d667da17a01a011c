from datetime import timedelta

import time_machine
from django.utils import timezone


def later(**time):
    return time_machine.travel(timezone.now() + timedelta(**time))
