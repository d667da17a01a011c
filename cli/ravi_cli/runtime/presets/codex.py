"""The command line, settings and model catalog that run one turn of Codex."""

import json
import os
import shlex
import subprocess
import tempfile
from functools import lru_cache
from pathlib import Path

from ravi_cli.errors import CliError, Json
from ravi_cli.runtime.presets import base
from ravi_cli.runtime.presets.base import TOOL_SECONDS, WITH_SCRATCH, Launch
from ravi_cli.runtime.sandbox.program import TURN_DIR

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
_FEATURES_OFF = [
    "apps", "browser_use", "computer_use", "daemon_auto_start", "goals", "hooks", "image_generation",
    "memories", "plugins", "shell_snapshot", "skill_mcp_dependency_install", "tool_suggest",
    "unbounded_connection_retries",
]  # fmt: skip
_SHELL_FEATURES = ["shell_tool", "sleep_tool", "unified_exec", "view_image"]
# The experimental tools include a search that runs at the provider.
_ALWAYS_OFF: Json = {"experimental_supported_tools": [], "multi_agent_version": None}
_NO_TOOLS: Json = {
    "apply_patch_tool_type": None,
    "shell_type": "disabled",
    "supports_search_tool": False,
    "tool_mode": None,
}


def launch(*, model: str, tools: bool, shell: bool) -> Launch:
    """Return how to start Codex. `tools` gives it `ravi mcp`, and `shell` its own shell and file tools."""
    executable = base.find_executable("codex", package="@openai/codex")
    _, secret = base.credential("CODEX_API_KEY", "OPENAI_API_KEY", advice="Get an OpenAI API key.")
    url, host = base.model_address("OPENAI_BASE_URL", default="https://api.openai.com/v1")
    words = [executable, "exec", "--ephemeral", "--skip-git-repo-check", "--ignore-rules", "--strict-config"]
    words.append("--dangerously-bypass-approvals-and-sandbox" if shell else "--sandbox=read-only")
    if model:
        words.append(f"--model={model}")
    return Launch(
        command=_SCRIPT.format(with_scratch=WITH_SCRATCH, turn_dir=TURN_DIR, codex=shlex.join(words)),
        env={"CODEX_API_KEY": secret},
        files={
            "codex/config.toml": _config(url, tools=tools, shell=shell).encode(),
            "codex/models.json": _model_catalog(executable, tools=shell),
        },
        hosts=[host],
        secrets=[secret],
    )


def _config(url: str, *, tools: bool, shell: bool) -> str:
    """Return the text of Codex's config.toml for one turn."""
    features = "".join(
        f"{name} = false\n" for name in (_FEATURES_OFF if shell else _FEATURES_OFF + _SHELL_FEATURES)
    )
    return f"{_CONFIG.format(url=json.dumps(url))}\n[features]\n{features}{_MCP if tools else ''}"


def _model_catalog(executable: str, *, tools: bool) -> bytes:
    """Return Codex's catalog of models as JSON, with unwanted tools taken out.

    The bundled catalog grants some tools whatever the settings say, so each turn gets this copy instead.
    """
    try:
        return _read_catalog(executable, Path(executable).stat().st_ctime_ns, tools)
    except (OSError, subprocess.SubprocessError, ValueError, KeyError, TypeError) as error:
        raise CliError(
            "AGENT_PROGRAM_UNUSABLE",
            f"`{executable} debug models --bundled` did not list Codex's models.",
            "Run it to see why. `npm install -g @openai/codex` updates Codex.",
        ) from error


@lru_cache(maxsize=2)
def _read_catalog(executable: str, _installed_at: int, tools: bool) -> bytes:
    """Ask Codex for its bundled catalog and edit it. `_installed_at` only renews the cache after an update."""
    with tempfile.TemporaryDirectory() as home:
        listed = subprocess.run(
            [executable, "debug", "models", "--bundled"],
            env={"HOME": home, "PATH": os.environ.get("PATH", os.defpath)},
            cwd=home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=30,
        )
    limits = _ALWAYS_OFF if tools else _ALWAYS_OFF | _NO_TOOLS
    return json.dumps({"models": [model | limits for model in json.loads(listed.stdout)["models"]]}).encode()
