"""Finds a program as the daemon would, and the parts of its installation that it cannot run without."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ravi_cli.runtime.sandbox.places import follow

# Never a whole prefix: a venv can be a project's own folder, and an interpreter's can be ~/.local.
_VENV_PARTS = ("pyvenv.cfg", "bin", "lib", "lib64")
_PYTHON_PARTS = ("lib", "lib64", "ssl")
_PYENV_PARTS = ("bin", "libexec", "pyenv.d", "shims", "version", "versions")
_MAX_INTERPRETERS = 4


def search_path() -> list[Path]:
    """The daemon's PATH, with pyenv's slow shims replaced by the versions that they would pick."""
    folders: list[Path] = []
    for folder in map(Path, os.get_exec_path()):
        if folder.is_absolute():
            folders += _pyenv_versions(folder.parent) if _is_pyenv_shims(folder) else [folder]
    return list(dict.fromkeys(folders))


def parts_of(name: str, avoid: Sequence[Path] = (), depth: int = 0) -> Iterator[Path]:
    """A program in a folder to avoid is not even read: a job may have written its first line."""
    with suppress(OSError, ValueError):
        found = name if "/" in name else shutil.which(name, path=os.pathsep.join(map(str, search_path())))
        if not found or not (program := Path(found)).is_absolute() or not program.is_file():
            return
        if (trail := follow(program)).enters(avoid):
            return
        yield program
        for step in (program, *trail.links, trail.real):
            yield from _venv(step)
        yield from _python(trail.real)
        yield from npm_package(trail.real)
        if _is_pyenv_shims(program.parent):
            yield from (program.parent.parent / part for part in _PYENV_PARTS)
        if depth < _MAX_INTERPRETERS:
            for interpreter in _interpreters(trail.real):
                yield from parts_of(interpreter, avoid, depth + 1)


def npm_package(file: Path) -> Iterator[Path]:
    if "node_modules" not in file.parts[:-1]:
        return
    end = file.parts.index("node_modules") + 1
    if file.parts[end - 2] == "lib":  # A global package holds its dependencies; a local one's lie beside it.
        end += 2 if file.parts[end].startswith("@") else 1
    yield Path(*file.parts[:end])


def _venv(program: Path) -> Iterator[Path]:
    prefix = program.parent.parent
    if program.parent.name != "bin" or not (prefix / "pyvenv.cfg").is_file():
        return
    yield from (prefix / part for part in _VENV_PARTS)
    if home := re.search(r"^home *= *(/.*)", (prefix / "pyvenv.cfg").read_text(errors="replace"), re.M):
        base = Path(home[1].strip(), "python3")
        yield base
        yield from _python(base)


def _python(program: Path) -> Iterator[Path]:
    prefix = program.parent.parent
    if program.name.startswith(("python", "pypy")) and any(prefix.glob("lib*/py*/os.py")):
        yield from (prefix / part for part in _PYTHON_PARTS)


def _interpreters(script: Path) -> list[str]:
    with script.open("rb") as file:
        start = os.fsdecode(file.read(1024))
    if not start.startswith("#!") or not (words := start[2:].partition("\n")[0].split()):
        return []
    if Path(words[0]).name == "env":
        return [words[0], *[word for word in words[1:] if word[0] != "-" and "=" not in word][:1]]
    # What pip and uv write when the interpreter's path is long or has spaces.
    relaunch = re.search(r"""^'''exec' ["']?(/.+?)["']? "\$0\"""", start, re.M)
    return [words[0], relaunch[1]] if relaunch else words[:1]


def _is_pyenv_shims(folder: Path) -> bool:
    return folder.name == "shims" and "pyenv" in folder.parent.name


def _pyenv_versions(root: Path) -> list[Path]:
    folders = []
    with suppress(OSError, ValueError):
        chosen = os.environ.get("PYENV_VERSION") or (root / "version").read_text()
        installed = sorted((root / "versions").iterdir(), key=lambda each: (len(each.name), each.name))
        for name in chosen.replace(":", " ").split():
            matches = [each for each in installed if f"{each.name}.".startswith(f"{name}.")]
            folders += [each / "bin" for each in matches[-1:]]
    return folders
