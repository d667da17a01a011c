"""Runs one program so that it sees only the files it was given and reaches only the hosts that were listed.

A program is a shell command: an agent's, or a shell job's. Assume that it is hostile, because any mail that
an agent reads can steer it. `runner.run` takes it through these steps:

1. `filesystem` works out which of the machine's files it may see.
2. `bubblewrap` makes its namespaces, with those files, no network and the `seccomp` filter.
3. `first_step` runs inside, hands the daemon listening sockets, and then becomes the program.
4. `proxy` serves those sockets. It is the only way out: to listed hosts, and to the Console.
5. `supervision` feeds stdin, collects the output, and ends the program at its limits.

The other modules:

- `program`: `Program` and `Outcome`, the runner's input and output.
- `paths`, `executables`: which paths may be shown, and which ones a command needs in order to start.
- `hosts`, `console_gate`: which hosts may be reached, and which requests may go to the Console.
- `http_relay`, `outbound`: the proxy's HTTP handling, and its connections to servers.
- `probe`: whether this machine can make a sandbox at all.
"""
