"""One turn of Codex."""

import json
import shlex

from ravi_cli.runtime.presets import codex_models, machine
from ravi_cli.runtime.presets.launch import TOOL_SECONDS, WITH_SCRATCH, Launch
from ravi_cli.runtime.sandbox.job import TURN_DIR

# Codex sets up its helper programs only in a home that is outside TMPDIR.
# Its stderr repeats the prompt and what tools printed, mail included, so only the errors are passed on.
_SCRIPT = """\
{with_scratch}
export CODEX_HOME="$scratch/codex" TMPDIR="$scratch/tmp"
mkdir "$CODEX_HOME" "$TMPDIR" && cp "${turn_dir}"/codex/* "$CODEX_HOME" || exit
{codex} - 2>"$scratch/log"
status=$?
[ $status = 0 ] || grep -ai '^error' "$scratch/log" | uniq | grep . >&2 || tail -n 1 "$scratch/log" >&2
exit $status
"""
_CONFIG = """\
model_provider = "ravi"
model_catalog_json = "models.json"
approval_policy = "never"
web_search = "disabled"
check_for_update_on_startup = false
cli_auth_credentials_store = "ephemeral"
project_doc_max_bytes = 0
# Wait for `ravi mcp` to start, but answer without it if it fails.
mcp_optional_startup_grace_ms = 0
# A login shell would reset PATH, and lose `ravi`.
allow_login_shell = false
skills.bundled.enabled = false
skills.include_instructions = false
agents.enabled = false
tools.experimental_request_user_input.enabled = false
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
# The Console does the asking.
default_tools_approval_mode = "approve"
startup_timeout_sec = 30
tool_timeout_sec = {TOOL_SECONDS}
"""
_OFF = [
    "apps", "browser_use", "computer_use", "daemon_auto_start", "goals", "hooks", "image_generation",
    "memories", "plugins", "shell_snapshot", "skill_mcp_dependency_install", "tool_suggest",
    "unbounded_connection_retries",
]  # fmt: skip
_OFF_WITHOUT_SHELL = ["shell_tool", "sleep_tool", "unified_exec", "view_image"]


def launch(*, model: str, tools: bool, shell: bool) -> Launch:
    program = machine.program("codex", package="@openai/codex")
    _, secret = machine.credential("CODEX_API_KEY", "OPENAI_API_KEY", advice="Get an OpenAI API key.")
    url, host = machine.model_address("OPENAI_BASE_URL", default="https://api.openai.com/v1")
    words = [program, "exec", "--ephemeral", "--skip-git-repo-check", "--ignore-rules", "--strict-config"]
    words.append("--dangerously-bypass-approvals-and-sandbox" if shell else "--sandbox=read-only")
    if model:
        words.append(f"--model={model}")
    return Launch(
        command=_SCRIPT.format(with_scratch=WITH_SCRATCH, turn_dir=TURN_DIR, codex=shlex.join(words)),
        env={"CODEX_API_KEY": secret},
        files={
            "codex/config.toml": _config(url, tools=tools, shell=shell).encode(),
            "codex/models.json": codex_models.catalog(program, tools=shell),
        },
        hosts=[host],
        secrets=[secret],
    )


def _config(url: str, *, tools: bool, shell: bool) -> str:
    features = "".join(f"{name} = false\n" for name in (_OFF if shell else _OFF + _OFF_WITHOUT_SHELL))
    return f"{_CONFIG.format(url=json.dumps(url))}\n[features]\n{features}{_MCP if tools else ''}"
