"""What `ravi themes` and `ravi widgets` both do with a folder: fill it with starter files, and have it checked."""

from pathlib import Path

import click

from ravi_cli.console.client import open_console
from ravi_cli.console.replies import required
from ravi_cli.errors import EXIT_HELD, CliError, Json
from ravi_cli.library import package, validation
from ravi_cli.library.kinds import Kind
from ravi_cli.terminal.output import show, show_result

folder_argument = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
force_option = click.option("--force", is_flag=True, help="Replace files that are already there.")


def cannot_write(path: Path, error: OSError) -> CliError:
    return CliError("WRITE_FAILED", f"Cannot write {error.filename or path}: {error.strerror}.")


def write_starter_files(kind: Kind, folder: Path, reply: Json, *, force: bool) -> None:
    """Write the files in the Console's reply into `folder`. Existing files are replaced only with --force."""
    package.check(files := package.from_api(required(reply, "files", list)))
    try:
        present = [name for name in files if (folder / name).is_symlink() or (folder / name).exists()]
        if present and not force:
            message, hint = f"{folder} already has {', '.join(present)}.", "Add --force to replace them."
            raise CliError("LIBRARY_FILES_EXIST", message, hint, exit_code=EXIT_HELD)
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).unlink(missing_ok=True)  # A link is replaced, not written through.
            (folder / name).write_bytes(text.encode())
    except OSError as error:
        raise cannot_write(folder, error) from error
    done = f"Wrote {', '.join(files)} in {folder}. After editing, run `ravi {kind.plural} check` on it."
    show_result({"dir": str(folder), "files": list(files)}, lambda _: show(done))


def check_folder(kind: Kind, folder: Path) -> Json:
    """Have the Console check a folder's files, and return its reply. Raise if they have errors."""
    files = package.pack(folder)
    return validation.check(open_console(), kind, files)
