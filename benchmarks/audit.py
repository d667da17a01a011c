"""Exports a million audit rows from a real Console, and watches the server's memory."""

import re
import time
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks import report
from benchmarks.console import Console, serving
from benchmarks.person import Person
from benchmarks.web import expect

ROWS = 1_000_000


def _resident_megabytes(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def _export(console: Console, person: Person, extension: str) -> None:
    form = {"csrfmiddlewaretoken": person._cookies["csrftoken"].value, "format": extension}
    request = Request(f"{console.url}/audit/export", urlencode(form).encode(), person._browser.headers)
    before = peak = _resident_megabytes(console.pids[0])
    start, lines, size = time.perf_counter(), 0, 0
    with build_opener(ProxyHandler({})).open(request) as reply:
        while chunk := reply.read(1 << 20):
            lines, size = lines + chunk.count(b"\n"), size + len(chunk)
            peak = max(peak, _resident_megabytes(console.pids[0]))
    expect(lines > ROWS, "every row", lines)
    print(
        f"Export to {extension}: {lines:,} lines, {size / 2**20:.0f} MB in {time.perf_counter() - start:.0f} s. "
        f"The server held {before:.0f} MB before and at most {peak:.0f} MB.",
        flush=True,
    )


def main() -> None:
    with serving("http://127.0.0.1:1") as console:
        person = Person(console)
        console.load_django()
        from benchmarks.audit_rows import fill_log
        from organizations.models import Membership

        member = Membership.objects.latest("created_at")
        fill_log(ROWS, member, [member.pk])
        for extension in ("csv", "jsonl"):
            _export(console, person, extension)
    print(report.machine())


if __name__ == "__main__":
    main()
