"""Starting an agent's program for one turn, and putting its end into words."""

import json
import os
import shlex
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ravi_cli.errors import CliError, Json
from ravi_cli.runtime import presets
from ravi_cli.runtime.daemon.turn_request import CUT_MARK, OPERATOR, Request, Result
from ravi_cli.runtime.machine import preferences, trusted_commands
from ravi_cli.runtime.machine.agents import Agent
from ravi_cli.runtime.presets.base import Launch
from ravi_cli.runtime.sandbox import probe, runner
from ravi_cli.runtime.sandbox.program import Outcome, Program
from ravi_cli.terminal import durations


def _shell(request: Request) -> Launch:
    if request.resumes:  # The daemon's own command.
        return Launch(request.command)
    command, env_file = request.command, request.env_file
    is_trusted, with_its_file = trusted_commands.check(request.routine_id or "", command, env_file)
    if request.principal != OPERATOR:
        is_trusted = with_its_file = False
    # `ravi` reads the file, inside the sandbox.
    whole = shlex.join(["ravi", "cron", "with-env", "--", env_file, command]) if env_file else command
    return Launch(
        whole, trusted_command=command if is_trusted else "", paths=[Path(env_file)] if with_its_file else []
    )


def launch_of(agent: Agent, request: Request, *, tools: bool) -> Launch:
    base = Launch(agent.command)
    if request.command:
        base = _shell(request)
    elif agent.preset:
        model = request.model or agent.model
        base = presets.launch(agent.preset, model=model, tools=tools, sandboxed=not probe.problem())
    passed = {name: os.environ[name] for name in agent.env if name in os.environ}
    return replace(
        base,
        env={**passed, **base.env},
        paths=[*base.paths, *map(Path, agent.paths)],
        hosts=[*base.hosts, *agent.hosts],
    )


def turn_file(request: Request, *, tools: bool) -> bytes:
    """The turn for a program that would rather not read prose."""
    facts: Json = {
        "agentId": request.agent_id,
        "session": request.session,
        "speaker": request.speaker,
        "author": request.author,
        "conversation": request.conversation,
        "message": request.text,
        "tools": tools,
    }
    return json.dumps(facts | request.details).encode()


def _failure(outcome: Outcome, program: Program) -> CliError | None:
    if outcome.stopped:
        return CliError(
            "TURN_STOPPED", "The turn was stopped, because the daemon stopped or the login changed."
        )
    if outcome.timed_out:
        message = f"The turn was ended at its time limit of {durations.in_words(int(program.seconds))}."
        return CliError("TURN_TIMED_OUT", message, "Raise the agent's or the job's timeout.")
    if outcome.cut or outcome.exit_code == 0:
        return None
    hint = "A turn sees only the system and its program. List more with `ravi agents set ID paths …`."
    if outcome.refused_hosts:
        hint = "If it needs a host that was refused, list it with `ravi agents set ID hosts …`."
    return CliError("TURN_FAILED", f"The command ended with exit code {outcome.exit_code}.", hint)


def run(
    program: Program,
    result: Result,
    *,
    secrets: list[str],
    operators_own: bool,
    stop: threading.Event,
    note: Callable[[str], None],
) -> None:
    problem = probe.problem()
    if problem and (not operators_own or preferences.get("requireSandbox") == "true"):
        raise CliError("SANDBOX_UNAVAILABLE", f"This turn needs a sandbox. {problem.message}", problem.hint)
    if problem:
        note(f"This turn runs without a sandbox. {problem.message}")
    outcome = (runner.run_bare if problem else runner.run)(program, stop)

    def masked(text: str) -> str:
        for secret in filter(None, secrets):
            text = text.replace(secret, "[secret]")
        return text.strip()

    result.exit_code, result.error = outcome.exit_code, _failure(outcome, program)
    result.answer = masked(outcome.stdout) + (CUT_MARK if outcome.cut else "")
    if outcome.refused_hosts:
        note(f"The sandbox refused to connect to: {', '.join(outcome.refused_hosts)}")
    result.stderr = masked(outcome.stderr)
    if result.error and (said := result.stderr or result.answer[-2000:]):
        result.error.details["output"] = said
