"""`ravi widgets init|check|preview|catalog`."""

import json
from pathlib import Path
from typing import Any

import click

from ravi_cli.commands.library.folders import (
    cannot_write,
    check_folder,
    folder_argument,
    force_option,
    write_starter_files,
)
from ravi_cli.commands.library.reads import project_option
from ravi_cli.console.client import open_console
from ravi_cli.console.replies import required
from ravi_cli.errors import CliError, usage_error, without_none
from ravi_cli.library import display, lookup, package, refs, validation
from ravi_cli.library.kinds import WIDGET
from ravi_cli.terminal.command import Command
from ravi_cli.terminal.output import show, show_result

_API = f"{refs.API}/widgets"


@click.command(cls=Command, example="ravi widgets init ./task-card")
@folder_argument
@force_option
@click.option("--slug", help="What to name it after. The default is the folder.")
@click.option("--from-view", "view", hidden=True)
@click.option("--project", hidden=True)
def init(folder: Path, force: bool, slug: str | None, view: str | None, project: str | None) -> None:
    """Start a widget from a small example."""
    slug = refs.clean_slug(slug or refs.slug_from(folder.absolute().name) or "widget")
    WIDGET.refuse_reserved(slug)
    reply = open_console().call(
        "POST", f"{_API}/scaffold", body=without_none(slug=slug, view=view, project=project)
    )
    write_starter_files(WIDGET, folder, reply, force=force)


@click.command(cls=Command, example="ravi widgets check ./task-card")
@folder_argument
def check(folder: Path) -> None:
    """Check a widget's template, fields, examples and script."""
    reply = check_folder(WIDGET, folder)
    variants = ", ".join(required(reply, "compiled", dict)["variants"])
    show_result(reply, lambda _: show(f"The widget is valid. Its variants: {variants}."))


def _read_records(path: Path) -> Any:
    """Read the JSON file of records that --data names."""
    try:
        with path.open("rb") as file:
            if len(raw := file.read(package.LARGEST_PACKAGE + 1)) > package.LARGEST_PACKAGE:
                raise usage_error(f"{path} is over 1 MiB.")
        json.dumps(records := json.loads(raw), allow_nan=False)
    except OSError as error:
        raise usage_error(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise usage_error(f"{path} is not valid JSON: {error}.") from error
    return records


@click.command(cls=Command, example="ravi widgets preview ./task-card --out preview.html")
@folder_argument
@click.option(
    "--data", type=click.Path(path_type=Path), help="A JSON file of records, in place of example.json."
)
@click.option("--theme", metavar="REF", help="A published theme, or `default`, in place of the one in use.")
@click.option("--out", type=click.Path(path_type=Path), help="Write the page to this file, not to stdout.")
@project_option
def preview(
    folder: Path, data: Path | None, theme: str | None, out: Path | None, project: str | None
) -> None:
    """Make a page that shows a widget. It runs no script and fetches nothing."""
    files, records, console = (
        package.to_api(package.pack(folder)),
        data and _read_records(data),
        open_console(),
    )
    theme = theme and str(refs.parse(theme))
    body = without_none(
        files=files, data=records, theme=theme, project=lookup.current_project(console, project)
    )
    try:
        reply = console.call("POST", f"{_API}/preview", body=body)
    except CliError as error:
        if error.code == "NOT_FOUND" and theme:
            raise CliError("THEME_NOT_FOUND", error.message, error.hint) from error
        if "diagnostics" in error.details:
            raise validation.invalid(WIDGET, error.details["diagnostics"]) from error
        raise
    html = required(reply, "html")
    validation.say_warnings(reply)
    if not out:
        show_result(reply, lambda _: show(html.rstrip()))
        return
    try:
        out.write_bytes(html.encode())
    except OSError as error:
        raise cannot_write(out, error) from error
    written = {"out": str(out), "diagnostics": reply.get("diagnostics")}
    show_result(written, lambda _: show(f"Wrote {out}. Open it in a browser."))


@click.command(cls=Command, example="ravi widgets catalog")
@project_option
def catalog(project: str | None) -> None:
    """Describe the published widgets and the template grammar."""
    console = open_console()
    reply = console.call(
        "GET", f"{_API}/catalog", query=without_none(project=lookup.current_project(console, project))
    )
    show_result(reply, lambda _: show(display.visible(required(reply, "text")).rstrip()))
