"""What this machine stores in ~/.ravi/machine, for both the daemon and the commands.

- `db`: the SQLite file and its schema.
- `agents`, `agent_fields`: the agents, and checking what an operator sets on them.
- `sessions`, `folders`: sessions with their transcripts, and the folders that turns write in.
- `instances`, `chats`, `contacts`: accounts at chat services, who has written to them, and who may.
- `routes`: which agent and session a chat's messages go to.
- `trusted_commands`: the shell jobs that the operator typed at this machine.
- `preferences`: the settings of `ravi settings`.

A parameter called `login` is a `Login.key`, which keeps apart what was stored under different logins.
"""
