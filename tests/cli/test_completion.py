"""Tab completion, for `ravi` and `ravi-console`."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from ravi_cli import main
from ravi_console import main as console_main


@pytest.fixture
def tab(capsys):
    def press(line):
        program, *_ = words = line.split(" ")
        variable = f"_{program.upper().replace('-', '_')}_COMPLETE"
        os.environ.update({variable: "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(len(words) - 1)})
        with pytest.raises(SystemExit) as stop:
            sys.exit({"ravi": main, "ravi-console": console_main}[program].main())
        out, err = capsys.readouterr()
        assert (stop.value.code, err) == (0, "")
        return [item.removeprefix("plain,") for item in out.split()]

    return press


def commands(command=main.ravi, line="ravi"):
    yield line, command
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            if not (child := command.get_command(None, name)).hidden:
                yield from commands(child, f"{line} {name}")


def test_every_command_option_and_choice_is_offered_without_a_call(tab, console):
    for line, command in commands():
        if line != "ravi":
            parent, name = line.rsplit(" ", 1)
            assert name in tab(f"{parent} ")
        options = [param for param in command.params if isinstance(param, click.Option) and not param.hidden]
        assert {"--help", *(name for option in options for name in option.opts)} <= set(tab(f"{line} -"))
        for option in options:
            if isinstance(option.type, click.Choice):
                assert tab(f"{line} {option.opts[0]} ") == list(option.type.choices)
    assert not console.requests


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("ravi connectors mode desk google p", ["person-asking"]),
        ("ravi gmail search --cur", ["--cursor"]),
        ("ravi gmail list --max nonsense --cur", ["--cursor"]),
        ("ravi mcp --a", ["--agent"]),
        ("ravi agents requests finance ", ["on", "off"]),
        ("ravi agents create desk --preset cl", ["claude-code"]),
        ("ravi gmail send --body-file no", ["file,no"]),
        ("ravi cron with", []),
        ("ravi-console re", ["reset-password", "restore"]),
        ("ravi-console serve --", ["--host", "--port", "--help"]),
        ("ravi-console restore --show s", ["secret.key"]),
        ("ravi-console backup ", ["file,"]),
    ],
)
def test_tab_offers(tab, line, offered):
    assert tab(line) == offered


def test_tab_looks_up_no_agent_and_writes_nothing(tab, monkeypatch, tmp_path):
    looked_up = []
    monkeypatch.setattr("ravi_cli.commands.jobs.base.agent_named", looked_up.append)
    assert tab("ravi heartbeat show nobody --j") == ["--json"]
    assert (looked_up, list(tmp_path.iterdir())) == ([], [])


def test_an_ordinary_command_loads_no_completion_code(spawn):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    loaded = spawn("agents", "list", prelude=report).communicate()[0].split()
    assert "ravi_cli.commands.agents" in loaded
    assert not [name for name in loaded if "completion" in name]


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_each_shell_has_a_script(ravi, shell):
    script = ravi("completion", shell).out
    assert f"_RAVI_COMPLETE={shell}_complete" in script
    assert ravi("completion", shell, "--json").json["script"].strip() == script.strip()


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("bash"), reason="needs bash 4.4 or newer")
def test_the_script_works_in_bash(ravi):
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.defpath}"
    press = 'COMP_WORDS=(ravi gmail rea); COMP_CWORD=2; _ravi_completion ravi; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash", "-c", ravi("completion", "bash").out + press]) == b"read\n"


@pytest.mark.parametrize("name", console_main.COMMANDS)
def test_every_console_help_has_an_example_that_parses(name):
    parser = console_main.load_command(name).create_parser("ravi-console", name)
    for example in parser.format_help().split("example:\n")[1].splitlines():
        arguments = example.split(f"ravi-console {name}")[1].split("|")[0].removesuffix(')"')
        parser.parse_args(shlex.split(arguments))
