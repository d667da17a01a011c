"""Keeps the developer's own Claude and Codex credentials out of these tests."""

import os

import pytest


@pytest.fixture(autouse=True)
def _no_real_credentials(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "CLAUDE_", "CODEX_", "OPENAI_")):
            monkeypatch.delenv(name)
