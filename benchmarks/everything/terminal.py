"""Runs commands as whole processes, and keeps what each cost under the command's name."""

import json
import resource
import shlex
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from benchmarks.everything.timing import RAVI, RAVI_CONSOLE, Timing
from benchmarks.processes import installed
from benchmarks.web import expect
from ravi_cli.main import ravi
from ravi_console.main import COMMANDS

# A million rows take a while to restore.
_PATIENCE = 900


def _leaves(command: click.Command, name: str) -> Iterator[str]:
    if not isinstance(command, click.Group):
        yield name
        return
    context = click.Context(command)
    for word in command.list_commands(context):
        if child := command.get_command(context, word):
            yield from _leaves(child, f"{name} {word}")


def command_names() -> list[str]:
    return [*_leaves(ravi, "ravi"), *(f"ravi-console {name}" for name in COMMANDS)]


def _children_cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


class Terminal:
    def __init__(self, folder: Path, environments: dict[str, dict[str, str]]) -> None:
        """Each program has its own environment."""
        self.folder, self._environments, self._names = folder, environments, command_names()
        self.runs: dict[str, list[Timing]] = defaultdict(list)

    def __call__(self, line: str, *, status: int = 0, stdin: str = "", **variables: str) -> Any:
        """Returns the output, parsed if the line asks for JSON."""
        program, *arguments = shlex.split(line)
        start, cpu = time.perf_counter(), _children_cpu()
        done = subprocess.run(
            [installed(program), *arguments],
            cwd=self.folder,
            env=self._environments[program] | variables,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=_PATIENCE,
        )
        wall, cpu = time.perf_counter() - start, _children_cpu() - cpu
        expect(done.returncode == status, f"`{line}` to exit with {status}", done.stderr + done.stdout)
        [name] = (name for name in self._names if f"{line} ".startswith(f"{name} "))
        kind = RAVI if program == "ravi" else RAVI_CONSOLE
        self.runs[name].append(Timing(kind, wall * 1000, cpu * 1000, len(done.stdout)))
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    def each(self, lines: str) -> None:
        for line in lines.strip().splitlines():
            self(line.strip())
