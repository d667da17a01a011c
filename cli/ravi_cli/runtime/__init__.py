"""Everything that runs agents on this machine.

- `daemon`: the long-running process that turns messages and the Console's work into turns.
- `sandbox`: runs one program, cut off from the machine's files and network.
- `presets`: how to start Claude Code and Codex.
- `channels`: Slack, WhatsApp and `ravi chat`.
- `machine`: what is stored in ~/.ravi/machine, such as agents, sessions and routes.
- `skills`: the Library's skills that agents load.
"""
