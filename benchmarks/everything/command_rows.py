"""Every command, in an order in which each succeeds. A round can follow itself: `n` keeps its names apart."""

import json
import secrets

from django.conf import settings

from agents_directory.turns.models import ReadMark
from benchmarks.everything.organization import Organization
from benchmarks.everything.terminal import Terminal
from benchmarks.ways import NEWEST_MCP, mcp_request
from tests.channels.slack_server import SlackServer
from tests.channels.whatsapp_server import WhatsAppServer
from tests.chats import ChatTurn
from tests.factories import PASSWORD
from tests.machines.fleet import make_code
from tests.people import Answer

NOT_TIMED = dict.fromkeys(
    ["ravi daemon run", *(f"ravi-console {name}" for name in ("demo", "serve", "worker", "beat"))],
    "runs until it is stopped",
)


def _mail(run: Terminal, acme: Organization, n: int) -> None:
    message, account = acme.targets["message"], acme.targets["connection_id"]
    held = run(f"ravi gmail send --to ana@partner.example --subject {n} --body Hi --execute --json", status=3)
    error = held["error"] | {"approvalUrl": held["error"]["approvalLink"]}
    approval = acme.mia.approve(Answer(code=error["code"], details=error))
    for verb in (
        "draft create --to ana@partner.example --subject Hi",
        f"draft reply {message}",
        f"reply {message}",
    ):
        run(f"ravi gmail {verb} --body {n} --execute", status=3)
    run(
        "ravi mcp relay --agent editor",
        stdin=json.dumps(mcp_request("gmail_label_list", {}, NEWEST_MCP)[0]) + "\n",
    )
    run.each(f"""
        ravi approvals run {approval}
        ravi gmail labels
        ravi gmail list
        ravi gmail read {message}
        ravi gmail thread {message}
        ravi calendar events
        ravi calendar freebusy
        ravi connectors list
        ravi connectors show {account}
        ravi connectors explain send
        ravi connectors restrict {account} --block-label 'Team {n + 1}'
        ravi connectors connect google --no-open
    """)
    acme.mia.connect(acme.google.add_account(f"second{n}@acme.example").email)
    run(f"ravi connectors revoke second{n}@acme.example --execute")


def _logins(run: Terminal, acme: Organization, n: int) -> None:
    other = {"RAVI_STATE_DIR": str(run.folder / f"server-{n}"), "RAVI_CONSOLE_URL": acme.mia.console.url}
    run(f"ravi login --install-code {make_code(acme.mia, acme.mia)}", **other)
    run("ravi logout", **other)
    token = ChatTurn(acme.mia, contact=f"visitor-{n}").opened["token"]
    for verb in ("link", "unlink", "identity link", "identity unlink"):
        run(f"ravi {verb}", RAVI_TURN_TOKEN=token, RAVI_CONSOLE_URL=acme.mia.console.url)
    run.each(f"""
        ravi whoami
        ravi completion bash
        ravi mcp install cursor
        ravi projects create new-{n} --execute
        ravi projects list
        ravi cloud projects create newer-{n} --execute
        ravi cloud projects list
        ravi cloud scope set --global --project website
        ravi cloud scope show
        ravi cloud scope explain
        ravi cloud scope clear --global
        ravi settings set turnTimeout 30m
        ravi settings get turnTimeout
        ravi settings list
        ravi settings delete turnTimeout
    """)


def _agents(run: Terminal, bot: str) -> None:
    run.each(f"""
        ravi agents create {bot} --command 'echo done' --description Answers --instructions instructions.md
        ravi agents set {bot} timeout 5m
        ravi agents show {bot}
        ravi agents list
        ravi agents check {bot}
        ravi connectors mode {bot} google person-asking --execute
        ravi agents listing {bot} on --execute
        ravi agents requests switch {bot} on --execute
        ravi agents directory invoices
        ravi agents requests list --all
    """)
    asked = run("ravi agents ask laptop-1/billing 'Is invoice 12 paid?' --execute --json")
    run(f"ravi agents requests cancel {asked['request']['id']}")


def _library(run: Terminal, bot: str, n: int) -> None:
    run.each(f"""
        ravi agents publish {bot} --scope org --execute
        ravi agents search {bot}
        ravi agents install org/{bot} --id copy-{n} --command 'echo done' --execute
        ravi agents update copy-{n}
        ravi skills grant {bot} org/ours
        ravi skills pin org/ours --agent {bot} --execute
        ravi skills pins org/ours
        ravi skills who org/ours
        ravi skills unpin org/ours --agent {bot}
        ravi skills revoke {bot} org/ours
        ravi themes init themes-{n}
        ravi themes check themes-{n}
        ravi widgets init widgets-{n}
        ravi widgets check widgets-{n}
        ravi widgets preview widgets-{n} --out preview-{n}.html
        ravi widgets catalog
    """)
    (skill := run.folder / f"skills-{n}").mkdir()
    (skill / "SKILL.md").write_text(f"---\nname: skills-{n}\ndescription: How we write\n---\nBe brief.\n")
    for kind in ("skills", "themes", "widgets"):
        run.each(f"""
            ravi {kind} propose {kind}-{n} --scope org --execute
            ravi {kind} proposal org/{kind}-{n} 1
            ravi {kind} proposals
            ravi {kind} publish {kind}-{n} --scope org --execute
            ravi {kind} search
            ravi {kind} show org/{kind}-{n}
        """)
    run(f"ravi themes use org/themes-{n} --execute")
    run("ravi themes active")


def _chats(run: Terminal, bot: str) -> None:
    for service in (SlackServer(), WhatsAppServer()):
        with service:
            run(f"ravi instances add {' '.join(service.add_arguments)} --agent {bot}", **service.env)  # type: ignore[arg-type]
            run("ravi instances list")
            run(f"ravi instances remove {service.add_arguments[1]}")
    run.each(f"""
        ravi instances manifest
        ravi routes add 'local:dm:*' {bot}
        ravi routes list
        ravi contacts allow +15551234567
        ravi contacts block +15551234567
        ravi contacts list
        ravi contacts forget +15551234567
        ravi daemon start
        ravi daemon restart
        ravi daemon status
        ravi daemon logs
        ravi chat {bot} --as ana Hello
        ravi sessions send {bot} Hello
        ravi sessions ask {bot} 'What was said?'
        ravi sessions list
        ravi sessions show {bot}
        ravi sessions attach {bot} main local:dm:ana
        ravi sessions detach {bot} local:dm:ana
        ravi sessions reset {bot} --execute
        ravi routes remove 'local:dm:*'
        ravi daemon stop
    """)


def _schedules(run: Terminal, acme: Organization, bot: str) -> None:
    job = run(f"ravi cron add Digest --every 6h --message Inbox --agent {bot} --json")["job"]["id"]
    (run.folder / "job.env").write_text("GREETING=Hello\n")
    stranger = ChatTurn(acme.mia, contact="ct_stranger", agent=bot)
    for verb in ("restore", "accept"):
        stranger.http.post(f"/api/crons/{job}", json={"every": 3600})
        run(f"ravi cron {verb} {job} --execute")
    stranger.close()
    run.each(f"""
        ravi cron with-env job.env true
        ravi cron list --all-agents
        ravi cron show {job}
        ravi cron set {job} every 12h
        ravi cron disable {job}
        ravi cron enable {job}
        ravi cron run {job} --execute
        ravi cron rm {job} --execute
        ravi heartbeat enable {bot} 1h
        ravi heartbeat set {bot} active-hours 09:00-18:00
        ravi heartbeat show {bot}
        ravi heartbeat status
        ravi heartbeat trigger {bot} --execute
        ravi heartbeat disable {bot}
    """)


def _forget_reads() -> None:
    """Delete the read marks, as an hour would. Until then, a machine that has read must ask before a lasting change."""
    ReadMark.objects.all().delete()


def ravi_round(run: Terminal, acme: Organization, n: int) -> None:
    bot = f"bot-{n}"
    (run.folder / "instructions.md").write_text("Answer briefly.\n")
    _mail(run, acme, n)
    _logins(run, acme, n)
    _forget_reads()
    _agents(run, bot)
    _library(run, bot, n)
    _chats(run, bot)
    _forget_reads()
    _schedules(run, acme, bot)
    run(f"ravi agents delete {bot} --execute")


def console_round(run: Terminal) -> None:
    """Run the `ravi-console` commands. Do it once, and last: the running Console cannot read its tokens afterwards."""
    run("ravi-console completion bash")
    run("ravi-console adduser new@acme.example --org acme --role viewer", stdin=PASSWORD)
    run("ravi-console reset-password new@acme.example", stdin=PASSWORD[::-1])
    run("ravi-console doctor", RAVI_CONSOLE_URL=settings.CONSOLE_URL)
    run("ravi-console backup console.backup")
    run("ravi-console restore console.backup", RAVI_DATA_DIR=str(run.folder / "restored"), DATABASE_URL="")
    run("ravi-console rotate-key", RAVI_TOKEN_KEY=f"{secrets.token_urlsafe(32)},{settings.TOKEN_KEY}")
