"""The `ravi-console` command. It runs our management commands, and prints any error as one line."""

import gc
import os
import sys
from importlib.metadata import version

from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand, CommandError, get_commands, load_command_class
from django.db import DatabaseError

from ravi_console.core.errors import ConsoleError
from ravi_console.management import startup

COMMANDS = (
    "demo",
    "serve",
    "adduser",
    "reset-password",
    "worker",
    "beat",
    "doctor",
    "backup",
    "restore",
    "rotate-key",
    "completion",
)
COMPLETE_VARIABLE = "_RAVI_CONSOLE_COMPLETE"


def load_command(name: str) -> BaseCommand:
    return load_command_class("ravi_console", name.replace("-", "_"))


def _help() -> str:
    rows = "\n".join(f"  {name:16}{load_command(name).help}" for name in COMMANDS)
    return (
        f"Usage: ravi-console COMMAND [OPTIONS]\n\n{rows}\n\n"
        "`ravi-console COMMAND --help` shows a command's options, and `ravi-console --version` the version."
    )


def _run(name: str, arguments: list[str]) -> None:
    """Run one of our commands, or one of Django's own."""
    if name in COMMANDS:
        # Ours load the settings themselves, because `serve` and `demo` first decide what is in them.
        command = load_command(name)
    else:
        # Django's own, such as migrate. A mistyped name must not create a data folder.
        if name not in {*get_commands(), "clearsessions"}:
            raise CommandError(f"There is no command {name!r}. Try {', '.join(COMMANDS)}.", returncode=2)
        startup.load_django()
        # The cached list of commands was made before the apps had loaded.
        get_commands.cache_clear()  # type: ignore[attr-defined]
        command = load_command_class(get_commands()[name], name)
    # Not `run_from_argv`: it loads the settings on its way out, even for a command that never began.
    command._called_from_command_line = True  # type: ignore[attr-defined]
    options = vars(command.create_parser("ravi-console", name).parse_args(arguments))
    command.execute(*options.pop("args", ()), **options)


def main() -> int:
    if instruction := os.environ.get(COMPLETE_VARIABLE):
        from ravi_console.management.completion import answer

        return answer(instruction)
    name, *arguments = sys.argv[1:] or ["--help"]
    if name in {"-h", "--help", "help"}:
        print(_help())
        return 0
    if name == "--version":
        print(f"ravi-console {version('ravi-console')}")
        return 0
    # At Python's default threshold, garbage collection takes a tenth of start-up, and 2% of a call.
    gc.set_threshold(20_000)
    # SQLite creates the database and its journals with whatever the umask allows.
    os.umask(0o077)
    try:
        _run(name, arguments)
    except KeyboardInterrupt:
        return 130
    except CommandError as error:
        return _fail(str(error), error.returncode)
    except ImproperlyConfigured as error:
        return _fail(str(error))
    except ConsoleError as error:
        return _fail(f"{error.message} {error.suggested_action}", error.exit_code)
    except DatabaseError as error:
        return _fail(
            f"The database cannot be used: {error}. Check DATABASE_URL, or else the data folder (RAVI_DATA_DIR)."
        )
    return 0


def _fail(message: str, exit_code: int = 1) -> int:
    print("ravi-console:", *message.split(), file=sys.stderr)
    return exit_code
