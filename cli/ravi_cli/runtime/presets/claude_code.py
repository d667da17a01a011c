"""The command line and environment that run one turn of Claude Code."""

import json
import shlex

from ravi_cli.runtime.presets import base
from ravi_cli.runtime.presets.base import TOOL_SECONDS, WITH_SCRATCH, Launch

# The allowed tools are named, so that tools which a later version adds stay off.
_TOOLS = "Bash,Read,Edit,Write,Glob,Grep"
_MCP = {"mcpServers": {"ravi": {"command": "ravi", "args": ["mcp"]}}}
_ENV = {
    # Otherwise `@path` in a message reads that file, even with no tools.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_TELEMETRY": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    "MCP_TOOL_TIMEOUT": str(TOOL_SECONDS * 1000),
}
# Claude Code prints its failures on stdout, where they would pass for an answer.
_SCRIPT = """\
{with_scratch}
CLAUDE_CONFIG_DIR="$scratch/claude" {claude} >"$scratch/answer"
status=$?
if [ $status = 0 ]; then cat "$scratch/answer"; else cat "$scratch/answer" >&2; fi
exit $status
"""


def launch(*, model: str, tools: bool, shell: bool) -> Launch:
    """Return how to start Claude Code. `tools` gives it `ravi mcp`, and `shell` its own shell and file tools."""
    executable = base.find_executable("claude", package="@anthropic-ai/claude-code")
    variable, secret = base.credential(
        "ANTHROPIC_API_KEY",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "ANTHROPIC_AUTH_TOKEN",
        advice="Get an API key, or a subscription's token from `claude setup-token`.",
    )
    url, host = base.model_address("ANTHROPIC_BASE_URL", default="https://api.anthropic.com")
    words = [
        executable,
        "--print",
        "--no-session-persistence",
        "--setting-sources=",
        "--strict-mcp-config",
        "--disable-slash-commands",
        f"--tools={_TOOLS if shell else ''}",
    ]
    if tools:
        permissions = "--dangerously-skip-permissions" if shell else "--allowedTools=mcp__ravi"
        words += [permissions, f"--mcp-config={json.dumps(_MCP)}"]
    if model:
        words.append(f"--model={model}")
    return Launch(
        command=_SCRIPT.format(with_scratch=WITH_SCRATCH, claude=shlex.join(words)),
        env=_ENV | {"ANTHROPIC_BASE_URL": url, variable: secret},
        hosts=[host],
        secrets=[secret],
    )
