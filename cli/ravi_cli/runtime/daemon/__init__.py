"""`ravi daemon`: the process that holds the machine's login and runs agents' turns.

A turn is one request to an agent and its answer. It goes through these steps:

1. A source builds a `turn_request.Request`: `chat_router` for a chat message, `control_server` for a `ravi`
   command, or a handler of the Console's `work` (`jobs`, `wakeups`, `remote_requests`).
2. `daemon.Daemon.submit` queues it in `lanes`, so that a session has one turn at a time.
3. `turns.Turn` checks `admission`, and has `turn_tokens` open the turn at the Console for a token.
4. `prompt` writes what the agent reads, and `turn_program` runs the agent in the sandbox.
5. The turn is closed, the answer joins the transcript, and `chat_sender` posts it.

The other modules:

- `main`: the process itself, with its lock, log and signals.
- `control`: the commands' end of the control socket.
- `login`: the login that the daemon works under.
- `reports`, `projects`: telling the Console of listed agents, and finding each agent's project.
- `agent_check`: the trial turn of `ravi agents check`.
"""
