"""How to start one turn of an agent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

# How long a program waits for `ravi mcp`, whose calls can take 90 seconds.
TOOL_SECONDS = 120
# Starts a command with a folder for this turn alone, so that no settings or history reach the next one.
# Its name is not fixed, because /tmp is shared where there is no sandbox.
WITH_SCRATCH = """scratch=$(mktemp -d) || exit; trap 'rm -rf "$scratch"' EXIT"""


@dataclass(frozen=True)
class Launch:
    """The fields are those of a sandbox's Job."""

    command: str
    vouched: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    paths: Sequence[Path] = ()
    hosts: Sequence[str] = ()
    # Taken out of whatever the agent prints.
    secrets: Sequence[str] = ()
