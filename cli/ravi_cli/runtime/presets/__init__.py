"""Ready-made agents: Claude Code and Codex, set up to run one turn in the sandbox.

- `base`: `Launch`, which a preset returns, and the look-ups in the daemon's environment that presets share.
- `claude_code`, `codex`: each one's command line and settings.
"""

import re

from ravi_cli.errors import usage_error
from ravi_cli.runtime.presets.base import Launch

# Each preset's name, and what the Console's directory and Library call its provider.
PROVIDERS = {"claude-code": "claude", "codex": "codex"}
NAMES = tuple(PROVIDERS)


def launch(name: str, *, model: str, tools: bool, sandboxed: bool = True) -> Launch:
    """Return how to start one turn of the preset called `name`.

    An empty `model` means the preset's default. Without `tools`, the agent can only answer in text. Outside a
    sandbox it gets `ravi mcp` but no shell or file tools, because one mail could then steer it to do anything
    that the operator can.
    """
    from ravi_cli.runtime.presets import claude_code, codex

    if name not in NAMES:
        raise usage_error(f"There is no preset named {name!r}.", f"Choose {' or '.join(NAMES)}.")
    # The model's name goes into the command, and the sandbox shows the files that a command names. So the name
    # must not contain a path.
    if not model.isprintable() or re.search(r"(^|[\s='\"])[/~]", model):
        raise usage_error(f"{model!r} is not a model's name.", "Leave it out to use the program's default.")
    preset = claude_code if name == "claude-code" else codex
    made: Launch = preset.launch(model=model, tools=tools, shell=tools and sandboxed)
    return made
