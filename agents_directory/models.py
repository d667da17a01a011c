"""Django looks here for the app's models; each subpackage has its own."""

import agents_directory.agents.models
import agents_directory.chats.models
import agents_directory.machines.models
import agents_directory.requests.models
import agents_directory.turns.models
import agents_directory.work.models  # noqa: F401
