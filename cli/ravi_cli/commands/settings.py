"""`ravi settings`: this machine's defaults for its agents."""

import click

from ravi_cli.runtime.machine import preferences
from ravi_cli.terminal.command import Group
from ravi_cli.terminal.layout import show_table
from ravi_cli.terminal.output import show, show_result


@click.group(cls=Group, default="list", example="ravi settings list\nravi settings set turnTimeout 30m")
def settings() -> None:
    """This machine's settings for its agents. They never change an agent's mode."""


def _show(key: str) -> None:
    show_result({"key": key, "value": preferences.get(key)}, lambda data: show(data["value"]))


@settings.command("list", example="ravi settings list")
def list_settings() -> None:
    """Show every setting."""
    values = {key: preferences.get(key) for key in preferences.SETTINGS}
    rows = [(key, value, preferences.SETTINGS[key].about) for key, value in values.items()]
    show_result({"settings": values}, lambda _: show_table(["KEY", "VALUE", "ABOUT"], rows, shrink=["ABOUT"]))


@settings.command(example="ravi settings get defaultDmScope")
@click.argument("key")
def get(key: str) -> None:
    """Show one setting."""
    _show(preferences.named(key))


@settings.command("set", example="ravi settings set turnTimeout 30m")
@click.argument("key")
@click.argument("value")
def set_setting(key: str, value: str) -> None:
    """Change a setting."""
    preferences.put(key := preferences.named(key), value)
    _show(key)


@settings.command(example="ravi settings delete turnTimeout")
@click.argument("key")
def delete(key: str) -> None:
    """Put a setting back to its default."""
    preferences.reset(key := preferences.named(key))
    _show(key)
