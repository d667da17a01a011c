"""How to start one turn of an agent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

# How long a program waits for `ravi mcp`, whose calls can take 90 seconds.
TOOL_SECONDS = 120


@dataclass(frozen=True)
class Launch:
    """The fields are those of a sandbox's Job."""

    command: str
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    paths: Sequence[Path] = ()
    hosts: Sequence[str] = ()
    # Taken out of whatever the agent prints.
    secrets: Sequence[str] = ()
