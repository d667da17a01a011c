"""The result of one of the doctor's checks. This module can be imported before the settings have loaded."""

import os
import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

_PASSWORD = re.compile(r"://[^:/@]*:(.+)@|[?&]password=([^&]+)")


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "failed"]
    message: str
    fix: str = ""


def not_checked(check: str, needs: str) -> Finding:
    """Return the warning for a check that was skipped because something that it needs has failed."""
    return Finding(
        check, "warning", f"Not checked: it needs {needs}.", "Clear the failures above, and run this again."
    )


def reason(error: BaseException) -> str:
    """Return an error's first line, with the passwords of DATABASE_URL and REDIS_URL masked."""
    text = str(error).strip().partition("\n")[0] or type(error).__name__
    for name in ("DATABASE_URL", "REDIS_URL"):
        for match in _PASSWORD.finditer(os.environ.get(name, "")):
            password = match[1] or match[2]
            # A parser that splits a badly escaped password quotes its parts, as a host or a port.
            parts = {password, unquote(password), *re.split(r"[@/:?#\[\]]", password)} - {""}
            for part in sorted(parts, key=len, reverse=True):
                text = re.sub(rf"(?i)(?<![a-z0-9]){re.escape(part)}(?![a-z0-9])", "***", text)
    return " ".join(re.sub(r"://\S*@", "://***@", text).split()).rstrip(".")
