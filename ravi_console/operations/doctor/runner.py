"""Runs the checks side by side, so that one that fails or hangs holds up no other."""

import threading
import time
from collections.abc import Callable, Iterable

from django.conf import settings
from django.db import connection

from ravi_console.operations.doctor import checks
from ravi_console.operations.doctor.findings import Finding, not_checked, reason

SECONDS = 15
Check = Callable[[], Iterable[Finding]]


def _run(by_name: dict[str, Check]) -> list[Finding]:
    """Run each check in a thread of its own. One that raises or runs out of time becomes a failed finding."""
    found: dict[str, list[Finding]] = {name: [] for name in by_name}

    def run(name: str) -> None:
        try:
            for finding in by_name[name]():
                found[name].append(finding)
        except Exception as error:
            fix = "Clear any other failure first, then see the Console's log."
            found[name].append(Finding(name, "failed", f"The check stopped: {reason(error)}.", fix))
        finally:
            connection.close()

    # Daemons, so that a stuck one does not keep the process from ending.
    threads = {name: threading.Thread(target=run, args=[name], daemon=True) for name in by_name}
    for thread in threads.values():
        thread.start()
    deadline, findings = time.monotonic() + SECONDS, []
    for name, thread in threads.items():
        thread.join(max(0, deadline - time.monotonic()))
        late = Finding(
            name, "failed", f"No answer in {SECONDS} seconds.", "Check its load and the network to it."
        )
        findings += [*found[name], late] if thread.is_alive() else found[name]
    return findings


def run_checks() -> list[Finding]:
    """Run the basic checks, then those that depend on them, and return all their findings."""
    findings = _run(
        {
            "database": checks.database,
            "broker": checks.processes,
            "public address": checks.public_address,
            "file modes": checks.file_modes,
        }
    )

    def lacking(*needed: str) -> str:
        passed = {finding.check for finding in findings if finding.status == "ok"}
        return " and ".join(f"the {check}" for check in needed if check not in passed)

    def given(name: str, check: Check, lacks: str) -> dict[str, Check]:
        return {name: (lambda: [not_checked(name, lacks)]) if lacks else check}

    own = checks.workers_keys if settings.FLEET else checks.own_keys
    return findings + _run(
        given("keys", own, lacking("broker"))
        | given("stored tokens", checks.tokens, lacking("migrations", "workers"))
        | given("Google client", checks.google_client, lacking("workers"))
    )
