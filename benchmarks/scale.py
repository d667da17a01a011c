"""A large organization on a real Console: 1,000 machines with their polls open, 10,000 cron jobs and as many skills."""

import asyncio
import json
import math
import resource
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from urllib.parse import urlsplit

from benchmarks import report
from benchmarks.console import Console, serving
from benchmarks.person import Person
from benchmarks.processes import cpu_seconds, installed, run, started
from benchmarks.web import Client, Json, expect

MACHINES, AGENTS, JOBS, ITEMS = 1000, 20, 10_000, 10_000
# Ten times as often as daemons report by default.
REPORT_EVERY, POLL_FOR = 30, 25
API = "/api/cli/library"


def row(name: str, action: Callable[[], object], target: int, repeat: int = 30) -> None:
    action()
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        action()
        times.append((time.perf_counter() - start) * 1000)
    _print(name, times, target)


def _print(name: str, times: list[float], target: int) -> None:
    median, p95 = statistics.median(times), sorted(times)[math.ceil(0.95 * len(times)) - 1]
    print(
        f"| {name} | {median:.1f} | {p95:.1f} | {target} ms | {'yes' if median < target else '**no**'} |",
        flush=True,
    )


def _agents(count: int, version: int = 0) -> Json:
    about = f"Answers questions about invoices and closings, version {version}"
    return {
        "agents": [{"id": f"agent-{n}", "description": about, "acceptsRequests": True} for n in range(count)]
    }


def _fetch(client: Client, path: str) -> None:
    expect(client.get(path).status == 200, f"{path} to answer")


class Crowd:
    """Many simulated machines. Each keeps a poll open, and reports on a second connection."""

    def __init__(self, url: str, tokens: list[str]) -> None:
        self._port, self._tokens = urlsplit(url).port, tokens
        self.reports = self.failures = 0

    async def _repeat(self, token: str, path: str, body: Json, pause: float, delay: float) -> None:
        await asyncio.sleep(delay)
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        data = json.dumps(body).encode()
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: {len(data)}"
        try:
            while True:
                writer.write(f"{head}\r\n\r\n".encode() + data)
                reply = (await reader.readuntil(b"\r\n\r\n")).lower()
                await reader.readexactly(int(reply.partition(b"content-length: ")[2].split()[0]))
                self.failures += not reply.startswith(b"http/1.1 200")
                self.reports += bool(pause)
                await asyncio.sleep(pause)
        finally:
            writer.close()

    async def _run(self, stop: threading.Event) -> None:
        poll = {"daemon": "bench", "kinds": ["request"], "wait": POLL_FOR}
        tasks = [
            asyncio.create_task(
                self._repeat(token, path, body, pause, REPORT_EVERY * number / len(self._tokens))
            )
            for number, token in enumerate(self._tokens)
            for path, body, pause in (
                ("/api/work/poll", poll, 0),
                (f"{API}/pins/sync?polls=true", _agents(AGENTS), REPORT_EVERY),
            )
        ]
        await asyncio.to_thread(stop.wait)
        self.failures += sum(not task.cancel() for task in tasks)

    @contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()
        thread = threading.Thread(target=asyncio.run, args=[self._run(stop)])
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


def _two_daemons(console: Console, person: Person) -> None:
    ravi, asking = installed("ravi"), person.log_in_terminal()
    answering = person.log_in_terminal("answering")
    run([ravi, "agents", "create", "echo", "--command", "echo done"], answering)
    run([ravi, "agents", "requests", "echo", "on", "--execute"], answering)
    with started([ravi, "daemon", "run"], answering, ready="Connected to"):
        command = [ravi, "agents", "ask", "answering/echo", "Hello", "--execute", "--wait"]
        row(
            "`ravi agents ask --wait`, answered by a real daemon",
            lambda: expect("> done" in run(command, asking), "an answer"),
            1000,
            10,
        )


def _cron(machine_ids: list[str]) -> None:
    """Time firing every cron job once, with this process as a second scheduler beside the server's own."""
    from django.utils import timezone

    from agents_directory.work.models import Work
    from crons import runs
    from crons.models import WORK_KIND, Job

    due = timezone.now()
    fields = {"name": "Digest", "owner": "operator", "kind": "shell", "text": "true", "zone": "Europe/Lisbon"}
    Job.objects.bulk_create(
        Job(pk=f"{n:08x}", machine_id=machine_ids[n % len(machine_ids)], cron=f"{n % 60} 3 1 1 *", **fields)
        for n in range(JOBS)
    )
    start = time.perf_counter()
    Job.objects.update(next_run_at=due)
    time.sleep(1)  # For the other to begin.
    here = runs.fire_due()
    while Job.objects.filter(next_run_at__lte=due).exists():
        time.sleep(0.01)
    seconds, fired = time.perf_counter() - start, Work.objects.filter(kind=WORK_KIND).count()
    expect(fired == JOBS, "each job to fire once", fired)
    _print(
        f"{JOBS:,} cron jobs fired once each, {here:,} of them by a second scheduler",
        [seconds * 1000],
        10_000,
    )


def _fill_library(organization_id: str) -> None:
    from library.models import Item
    from library.search import words_of

    about = "How we write to customers about invoices, closings and renewals. " * 4
    slugs = (f"{('tone', 'billing', 'support', 'legal')[n % 4]}-{n}" for n in range(ITEMS))
    same = {
        "organization_id": organization_id,
        "scope": "org",
        "kind": "skill",
        "number": 1,
        "description": about,
    }
    Item.objects.bulk_create(
        Item(slug=slug, name=slug, words=words_of(slug, slug, about), **same) for slug in slugs
    )


def _measure(console: Console) -> None:
    person = Person(console)
    console.load_django()
    from agents_directory.machines.logins import MachineDetails, log_in
    from organizations.models import Membership

    print("| Row | Median ms | p95 ms | Target | Met |\n| --- | --: | --: | --- | --- |")
    _two_daemons(console, person)
    member = Membership.objects.latest("created_at")
    logins = [
        log_in(member, MachineDetails(name=f"server-{n}", platform="linux-x64")) for n in range(MACHINES)
    ]
    crowd, own = (
        Crowd(console.url, [login["accessToken"] for login in logins]),
        Client(console.url, person.log_in_machine()),
    )
    with crowd.running():
        while crowd.reports < MACHINES and not crowd.failures:
            time.sleep(0.2)
        before, cpu, start = crowd.reports, cpu_seconds(console.pids) or 0, time.perf_counter()
        time.sleep(5)
        share = ((cpu_seconds(console.pids) or 0) - cpu) / (elapsed := time.perf_counter() - start)
        rate = (crowd.reports - before) / elapsed
        for name, query in {
            "first 500": "",
            "a search": "?q=server-12+invoices",
            "1,000 with one id": "?q=agent-7",
        }.items():
            row(f"directory, {name}", partial(_fetch, own, f"{API}/directory{query}"), 100)
        for page in ("/machines", "/machines?q=server-12", "/agents", "/agents?q=closings"):
            row(f"page `{page}`", partial(person.page, page), 100)
        versions = iter(range(1, 1000))
        row("report of 500 agents, unchanged", lambda: own.post(f"{API}/pins/sync", _agents(500)).json(), 200)
        row(
            "report of 500 agents, all changed",
            lambda: own.post(f"{API}/pins/sync", _agents(500, next(versions))).json(),
            200,
        )
        _cron([login["installation"]["id"] for login in logins])
        row("page `/crons`", lambda: person.page("/crons"), 100)
        _fill_library(member.organization_id)
        for name, query in {"one word": "tone", "a word in all": "write", "no match": "zzz"}.items():
            row(f"search of {ITEMS:,} skills, {name}", partial(_fetch, own, f"{API}/skills?q={query}"), 100)
        row("page `/library?q=write`", partial(person.page, "/library?q=write"), 100)
    expect(not crowd.failures, "every poll and report to succeed", crowd.failures)
    print(f"\n{MACHINES:,} machines with {AGENTS} agents each kept a poll open.")
    print(f"With {rate:.0f} reports a second, they took {share:.0%} of a core.")
    print(report.machine())


def main() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 16_384), most))
    with serving("http://127.0.0.1:1") as console:
        _measure(console)


if __name__ == "__main__":
    main()
