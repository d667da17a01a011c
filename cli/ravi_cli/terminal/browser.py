"""Opens a page in the person's browser. Callers also print the link, so failing here is harmless."""

import os
import re
import sys
from contextlib import suppress


def open_link(link: str) -> None:
    if not re.fullmatch("https?://[!-~]+", link) or not _has_browser():
        return
    import subprocess

    # In a process of its own, a browser can neither hold up the command nor write into its output.
    with suppress(OSError):
        subprocess.Popen(
            [sys.executable, "-I", "-m", "webbrowser", "-t", link],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )


def _has_browser() -> bool:
    """Return whether a graphical browser can start.

    Without a display, Python would start a text browser that nobody sees.
    """
    return sys.platform != "linux" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
