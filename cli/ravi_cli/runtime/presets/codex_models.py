"""Codex's catalog of models, less the tools that it grants whatever the settings say."""

import json
import os
import subprocess
import tempfile
from functools import lru_cache
from pathlib import Path

from ravi_cli.errors import CliError, Json

# The experimental tools include a search that runs at the provider.
_NEVER: Json = {"experimental_supported_tools": [], "multi_agent_version": None}
_NO_TOOLS: Json = {
    "apply_patch_tool_type": None,
    "shell_type": "disabled",
    "supports_search_tool": False,
    "tool_mode": None,
}


def catalog(program: str, *, tools: bool) -> bytes:
    try:
        return _catalog(program, Path(program).stat().st_ctime_ns, tools)
    except (OSError, subprocess.SubprocessError, ValueError, KeyError, TypeError) as error:
        raise CliError(
            "AGENT_PROGRAM_UNUSABLE",
            f"`{program} debug models --bundled` did not list Codex's models.",
            "Run it to see why. `npm install -g @openai/codex` updates Codex.",
        ) from error


@lru_cache(maxsize=2)
def _catalog(program: str, _installed_at: int, tools: bool) -> bytes:
    with tempfile.TemporaryDirectory() as home:
        listed = subprocess.run(
            [program, "debug", "models", "--bundled"],
            env={"HOME": home, "PATH": os.environ.get("PATH", os.defpath)},
            cwd=home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=30,
        )
    limits = _NEVER if tools else _NEVER | _NO_TOOLS
    return json.dumps({"models": [model | limits for model in json.loads(listed.stdout)["models"]]}).encode()
