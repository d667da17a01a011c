"""One turn of Codex."""

import json
import shlex

from cli.presets import machine
from cli.presets.launch import TOOL_SECONDS, Launch
from cli.sandbox.job import TURN_DIR

# Codex's home is in the private /tmp, so that no settings or history pass from one turn to the next.
# It sets up its helper programs only in a home that is outside TMPDIR.
_ENV = {"CODEX_HOME": "/tmp/codex", "TMPDIR": "/tmp/scratch"}
_PREPARE = f'mkdir "$CODEX_HOME" "$TMPDIR" && cp "${TURN_DIR}/codex.toml" "$CODEX_HOME/config.toml"'

_CONFIG = """\
model_provider = "ravi"
web_search = "disabled"
check_for_update_on_startup = false
cli_auth_credentials_store = "ephemeral"
analytics.enabled = false
feedback.enabled = false
history.persistence = "none"

[model_providers.ravi]
name = "OpenAI"
base_url = {url}
env_key = "CODEX_API_KEY"
wire_api = "responses"
"""
# Codex gives an MCP server only the variables that are named here.
_MCP = f"""
[mcp_servers.ravi]
command = "ravi"
args = ["mcp"]
env_vars = [
  "RAVI_TURN_TOKEN", "RAVI_CONSOLE_URL", "RAVI_ALLOW_INSECURE_CONSOLE_URL",
  "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy",
]
required = true
startup_timeout_sec = 30
tool_timeout_sec = {TOOL_SECONDS}
"""
_OFF = [
    "apps", "browser_use", "computer_use", "daemon_auto_start", "goals", "hooks", "image_generation",
    "memories", "multi_agent", "plugins", "shell_snapshot", "skill_mcp_dependency_install", "tool_suggest",
    "unbounded_connection_retries",
]  # fmt: skip
_OFF_WITHOUT_TOOLS = ["shell_tool", "sleep_tool", "unified_exec", "view_image"]


def launch(*, model: str, tools: bool) -> Launch:
    program = machine.program("codex", package="@openai/codex")
    _, secret = machine.credential("CODEX_API_KEY", "OPENAI_API_KEY", advice="Get an OpenAI API key.")
    url, host = machine.model_address("OPENAI_BASE_URL", default="https://api.openai.com/v1")
    words = [program, "exec", "--ephemeral", "--skip-git-repo-check", "--ignore-rules", "--color=never"]
    words.append("--dangerously-bypass-approvals-and-sandbox" if tools else "--sandbox=read-only")
    if model:
        words.append(f"--model={model}")
    return Launch(
        command=f"{_PREPARE} && {shlex.join(words)} -",
        env=_ENV | {"CODEX_API_KEY": secret},
        files={"codex.toml": _config(url, tools=tools).encode()},
        hosts=[host],
        secrets=[secret],
    )


def _config(url: str, *, tools: bool) -> str:
    features = "".join(f"{name} = false\n" for name in (_OFF if tools else _OFF + _OFF_WITHOUT_TOOLS))
    return f"{_CONFIG.format(url=json.dumps(url))}\n[features]\n{features}{_MCP if tools else ''}"
