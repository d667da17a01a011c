"""Imports each subpackage's models, because Django looks for an app's models in this module."""

import agents_directory.agents.models
import agents_directory.chats.models
import agents_directory.machines.models
import agents_directory.requests.models
import agents_directory.turns.models
import agents_directory.work.models  # noqa: F401
