"""Ready-made agents: other makers' programs, set up to run one turn in the sandbox."""

import re

from ravi_cli.errors import usage_error
from ravi_cli.runtime.presets.base import Launch

# What the directory and the Library call each preset.
PROVIDERS = {"claude-code": "claude", "codex": "codex"}
NAMES = tuple(PROVIDERS)


def launch(name: str, *, model: str, tools: bool, sandboxed: bool = True) -> Launch:
    """An empty `model` is the program's default. Without `tools`, the agent can only answer.

    Outside a sandbox it gets `ravi mcp` but no shell or files, since one mail could then steer it to anything.
    """
    from ravi_cli.runtime.presets import claude_code, codex

    if name not in NAMES:
        raise usage_error(f"There is no preset named {name!r}.", f"Choose {' or '.join(NAMES)}.")
    # The sandbox shows a turn the files that its command names.
    if not model.isprintable() or re.search(r"(^|[\s='\"])[/~]", model):
        raise usage_error(f"{model!r} is not a model's name.", "Leave it out to use the program's default.")
    preset = claude_code if name == "claude-code" else codex
    made: Launch = preset.launch(model=model, tools=tools, shell=tools and sandboxed)
    return made
