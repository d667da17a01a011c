"""Finds the files that a command needs in order to start: its executables, and their installations.

The sandbox shows little more than /usr. An agent installed with pip, npm or pyenv lives elsewhere, often in
the operator's home, and only the parts that it needs should be shown.
"""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from ravi_cli.runtime.sandbox.paths import follow

# Only these parts of an installation are shown, never its whole folder: a virtual environment can be a
# project's own folder, and an interpreter's can be ~/.local.
_VENV_PARTS = ("pyvenv.cfg", "bin", "lib", "lib64")
_PYTHON_PARTS = ("lib", "lib64", "ssl")
_PYENV_PARTS = ("bin", "libexec", "pyenv.d", "shims", "version", "versions")
_MAX_INTERPRETERS = 4
_PACKAGE = Path(__file__).parents[2]
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SHELL_KEYWORDS = {"!", "{", "if", "then", "elif", "else", "while", "until", "do", "exec", "command"}
# Commands whose argument is another command.
_WRAPPERS = {"env", "nice", "nohup", "time", "timeout"}


def needed_by(command: str, avoid: Sequence[Path]) -> Iterator[Path]:
    """Yield the paths that a shell command needs: its executables, and the files that it names.

    A file counts only if it is named by its absolute path and is not the target of a redirection. Nothing in
    the folders of `avoid` is yielded.
    """
    expects_executable, previous = True, ""
    for word in _words(command):
        if word and not word.strip("();<>|&\n"):
            expects_executable = expects_executable or not {"<", ">"} & set(word)
        elif previous in (">", ">>", ">|", ">&", "<<"):
            pass
        elif previous == "<" or not expects_executable or _ASSIGNMENT.match(word):
            yield from _file_named(word, avoid)
        elif word not in _SHELL_KEYWORDS and not re.fullmatch(r"-.*|[\d.]+[smhd]?", word):
            yield from parts_of(word, avoid)
            expects_executable = Path(word).name in _WRAPPERS
        previous = word


def _words(command: str) -> Iterator[str]:
    """Split a shell command into words and operators, stopping at a quote that is not closed."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    with suppress(ValueError):  # The shell itself will report bad quoting.
        yield from lexer


def _file_named(word: str, avoid: Sequence[Path]) -> Iterator[Path]:
    """Yield the existing file that an argument names (`/path` or `--option=/path`), and its npm package."""
    path = Path(word.partition("=")[2] if word.startswith("--") else word)
    with suppress(OSError, ValueError):
        if path.is_absolute() and path.is_file() and not follow(path).enters(avoid):
            yield path
            yield from _npm_package(path.resolve())


def search_path() -> list[Path]:
    """Return the daemon's PATH, with pyenv's slow shims replaced by the versions that they would pick."""
    folders: list[Path] = []
    for folder in map(Path, os.get_exec_path()):
        if folder.is_absolute():
            folders += _pyenv_versions(folder.parent) if _is_pyenv_shims(folder) else [folder]
    return list(dict.fromkeys(folders))


def parts_of(name: str, avoid: Sequence[Path] = (), depth: int = 0) -> Iterator[Path]:
    """Yield the executable called `name`, and the parts of its installation that it needs to run.

    Those are its virtual environment, Python library or npm package, and the same for the interpreter on its
    `#!` line. An executable in a folder of `avoid` is not even read: an earlier program may have written its
    `#!` line to name a file that it wants to see.
    """
    with suppress(OSError, ValueError):
        found = name if "/" in name else shutil.which(name, path=os.pathsep.join(map(str, search_path())))
        if not found or not (executable := Path(found)).is_absolute() or not executable.is_file():
            return
        if (trail := follow(executable)).enters(avoid):
            return
        yield executable
        for step in (executable, *trail.links, trail.real):
            yield from _venv_parts(step)
        yield from _python_parts(trail.real)
        yield from _npm_package(trail.real)
        if _is_pyenv_shims(executable.parent):
            yield from (executable.parent.parent / part for part in _PYENV_PARTS)
        if depth < _MAX_INTERPRETERS:
            for interpreter in _interpreters(trail.real):
                yield from parts_of(interpreter, avoid, depth + 1)


def _npm_package(file: Path) -> Iterator[Path]:
    """Yield the folder with the npm package that `file` belongs to and its dependencies, if it is in one."""
    if "node_modules" not in file.parts[:-1]:
        return
    end = file.parts.index("node_modules") + 1
    if file.parts[end - 2] == "lib":  # A global package holds its dependencies; a local one's lie beside it.
        end += 2 if file.parts[end].startswith("@") else 1
    yield Path(*file.parts[:end])


def _venv_parts(executable: Path) -> Iterator[Path]:
    """Yield the parts of the virtual environment that `executable` is in, and its base Python."""
    prefix = executable.parent.parent
    if executable.parent.name != "bin" or not (prefix / "pyvenv.cfg").is_file():
        return
    yield from (prefix / part for part in _VENV_PARTS)
    if home := re.search(r"^home *= *(/.*)", (prefix / "pyvenv.cfg").read_text(errors="replace"), re.M):
        base = Path(home[1].strip(), "python3")
        yield base
        yield from _python_parts(base)


def _python_parts(executable: Path) -> Iterator[Path]:
    """Yield the library folders of `executable`, if it is a Python interpreter."""
    prefix = executable.parent.parent
    if executable.name.startswith(("python", "pypy")) and any(prefix.glob("lib*/py*/os.py")):
        yield from (prefix / part for part in _PYTHON_PARTS)


def _interpreters(script: Path) -> list[str]:
    """Return the executables that a script's `#!` line runs. A binary has none."""
    with script.open("rb") as file:
        start = os.fsdecode(file.read(1024))
    if not start.startswith("#!") or not (words := start[2:].partition("\n")[0].split()):
        return []
    if Path(words[0]).name == "env":
        return [words[0], *[word for word in words[1:] if word[0] != "-" and "=" not in word][:1]]
    # Pip and uv start a script through /bin/sh when the interpreter's path is long or has spaces.
    relaunch = re.search(r"""^'''exec' ["']?(/.+?)["']? "\$0\"""", start, re.M)
    return [words[0], relaunch[1]] if relaunch else words[:1]


def _is_pyenv_shims(folder: Path) -> bool:
    return folder.name == "shims" and "pyenv" in folder.parent.name


def _pyenv_versions(root: Path) -> list[Path]:
    """Return the `bin` folders of the Python versions that pyenv has selected."""
    folders = []
    with suppress(OSError, ValueError):
        chosen = os.environ.get("PYENV_VERSION") or (root / "version").read_text()
        installed = sorted((root / "versions").iterdir(), key=lambda each: (len(each.name), each.name))
        for name in chosen.replace(":", " ").split():
            matches = [each for each in installed if f"{each.name}.".startswith(f"{name}.")]
            folders += [each / "bin" for each in matches[-1:]]
    return folders


def ravi_script() -> bytes:
    """Return the `ravi` command that programs get: a shell script that runs the daemon's own copy."""
    folders = [str(folder) for folder in (*_site_packages(), _PACKAGE.parent)]
    code = (
        f"import sys; sys.path += {folders!r}; sys.argv[0] = 'ravi'; from ravi_cli.main import main; main()"
    )
    # Without -I, a `ravi_cli` folder among the program's files would be imported instead.
    return f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", "-c", code])} "$@"\n'.encode()


@cache
def ravi_parts() -> list[Path]:
    """Return the paths that `ravi_script` needs: Python, its libraries and this package.

    The folder around the package is left out, because it can be a checkout with a Console's secrets.
    """
    return [*parts_of(sys.executable), *_site_packages(), _PACKAGE]


def _site_packages() -> list[Path]:
    return [path for path in map(Path, sys.path) if path.name in ("site-packages", "dist-packages")]
