"""Decides how to start a turn's program, runs it, and turns its outcome into the turn's result."""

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


def _shell_job_launch(request: Request) -> Launch:
    """Return how to start a shell job's command.

    The files that the command names, and its env file, are shown in the sandbox only if the job is the
    operator's and they typed it at this machine. See `machine.trusted_commands`.
    """
    if request.resumes:  # A wake-up's command was written by the daemon, so it is trusted.
        return Launch(request.command)
    command, env_file = request.command, request.env_file
    is_trusted, env_file_is_trusted = trusted_commands.check(request.routine_id or "", command, env_file)
    if request.principal != OPERATOR:
        is_trusted = env_file_is_trusted = False
    # The env file is read by `ravi` inside the sandbox, never by the daemon.
    full_command = shlex.join(["ravi", "cron", "with-env", "--", env_file, command]) if env_file else command
    return Launch(
        full_command,
        trusted_command=command if is_trusted else "",
        paths=[Path(env_file)] if env_file_is_trusted else [],
    )


def launch_of(agent: Agent, request: Request, *, tools: bool) -> Launch:
    """Return how to start this turn: as a shell job, a preset, or the agent's own command.

    The variables, paths and hosts that the operator listed for the agent are added in every case.
    """
    base = Launch(agent.command)
    if request.command:
        base = _shell_job_launch(request)
    elif agent.preset:
        model = request.model or agent.model
        base = presets.launch(agent.preset, model=model, tools=tools, sandboxed=not probe.problem())
    passed_env = {name: os.environ[name] for name in agent.env if name in os.environ}
    return replace(
        base,
        env={**passed_env, **base.env},
        paths=[*base.paths, *map(Path, agent.paths)],
        hosts=[*base.hosts, *agent.hosts],
    )


def turn_file(request: Request, *, tools: bool) -> bytes:
    """Return the contents of turn.json, which a scripted agent can read instead of the prompt."""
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
    """Return the error for a program that failed, or None. An answer that was cut short is not a failure."""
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
    """Run a turn's program, and write its answer, exit code and error into `result`, with `secrets` masked.

    If the machine has no sandbox, this raises SANDBOX_UNAVAILABLE, unless the turn is the operator's own and
    `requireSandbox` is off. `note` is given warnings for the operator.
    """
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
    if result.error and (output := result.stderr or result.answer[-2000:]):
        result.error.details["output"] = output
