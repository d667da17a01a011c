"""Runs errands in waves, and crashes something during each wave.

The seed fixes the errands, the order of the crashes and Google's faults. It cannot fix how processes interleave.
"""

import math
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from demo.google.faults import Fault, Faults
from tests.fleet.errands import PLANTED, Errand
from tests.fleet.installs import Fleet
from tests.fleet.processes import eventually

MAILBOXES, LEAST_WAVES, LARGEST_WAVE = 4, 8, 14
SEND_FAULTS = {
    "reply dropped after sending": Fault(drop="after"),
    "dropped before sending": Fault(drop="before"),
    "429": Fault(status=429, retry_after=1),
    "500 before sending": Fault(status=500),
    "500 after sending": Fault(status=500, after_work=True),
}
_READ_FAULTS = [(0.03, Fault(drop="after")), (0.03, Fault(status=429)), (0.03, Fault(status=500))]
_ODDS = {
    # A slow reply keeps sends in flight for a crash to hit.
    "messages.send": [*((0.03, fault) for fault in SEND_FAULTS.values()), (0.25, Fault(delay=0.7))],
    "messages.list": _READ_FAULTS,
    "batch": _READ_FAULTS,
    "token": [(0.1, Fault(status=500))],
}
_FLEET_TARGETS = ["a worker", "a web", "Redis", "PostgreSQL", "a worker", "a web", "both workers", "beat"]


class CountedFaults(Faults):
    def __init__(self):
        super().__init__()
        self.sends, self.happened = 0, Counter()

    def next_for(self, operation):
        fault = super().next_for(operation)
        if operation == "messages.send":
            self.sends += 1
            self.happened.update(name for name, known in SEND_FAULTS.items() if known == fault)
        return fault


class Storm:
    def __init__(self, install, *, sends, seed):
        self.install, self.seed, self._random = install, seed, random.Random(seed)
        self.boxes = [install.mailbox() for _ in range(MAILBOXES)]
        for box in self.boxes:
            box.account.add_message(subject=PLANTED["search"], body=PLANTED["incoming"])
        decisions = ["approve"] * sends + ["deny", "ignore"] * max(2, sends // 20)
        self._random.shuffle(decisions)
        self.errands = [
            Errand(number, self._random.choice(self.boxes), decision, seed)
            for number, decision in enumerate(decisions)
        ]
        self.targets = _FLEET_TARGETS if isinstance(install, Fleet) else ["a web"]
        self.crashes, self.faults = Counter(), CountedFaults()

    def run(self):
        google = self.install.google
        google.faults, google.latency = self.faults, 0.03
        google.chaos(self.seed, _ODDS)
        calm = [errand for errand in self.errands if errand.decision == "approve"][: len(SEND_FAULTS)]
        rest = [errand for errand in self.errands if errand not in calm]
        count = max(LEAST_WAVES, math.ceil(len(rest) / LARGEST_WAVE))
        waves = [rest[number::count] for number in range(count)]
        with ThreadPoolExecutor(len(self.errands)) as pool:
            try:
                started = [pool.submit(errand.run) for errand in waves[0]]
                # First each of Google's faults with no crash, which could hide how the Console takes it.
                for fault in SEND_FAULTS.values():
                    google.fail("messages.send", fault)
                for errand in calm:
                    errand.may_send.set()
                list(pool.map(Errand.run, calm))
                for wave, following, target in zip(waves, [*waves[1:], []], self._order(), strict=False):
                    eventually(
                        lambda wave=wave: all(e.decided.is_set() for e in wave), "decisions", seconds=240
                    )
                    # These are being asked for and decided when the crash comes.
                    started += [pool.submit(errand.run) for errand in following]
                    self._release(wave)
                    self._crash(target)
                google.clear_faults()
                for errand in started:
                    errand.result()
            finally:
                for errand in self.errands:
                    errand.called_off.set()
                    errand.may_send.set()

    def _order(self):
        while True:
            yield from self._random.sample(self.targets, len(self.targets))

    def _release(self, wave):
        """Returns around the time that the wave reaches Google."""
        if self._random.random() < 0.3:
            self._random.choice(self.boxes).account.expire_access_tokens()
        enough, deadline = (
            self.faults.sends + self._random.randint(1, len(wave) // 2 + 1),
            time.monotonic() + 5,
        )
        for errand in wave:
            errand.may_send.set()
        while self.faults.sends < enough and time.monotonic() < deadline:
            time.sleep(0.002)
        time.sleep(self._random.uniform(0, 0.04))

    def _crash(self, target):
        install = self.install
        assert [process.name for process in install.processes if not process.running] == [], (
            "Stopped by itself."
        )
        match target:
            case "a web":
                self._random.choice(install.webs).kill()
            case "a worker":
                self._random.choice(install.workers).kill()
            case "both workers":
                for worker in install.workers:
                    worker.kill()
            case "beat":
                install.beat.kill()
            case "Redis":
                install.redis.restart(down_for=self._random.uniform(0, 2))
            case "PostgreSQL":
                install.postgres.restart(down_for=self._random.uniform(0, 2))
        install.start_stopped()
        self.crashes[target] += 1
