"""The first process in the sandbox: it gives the daemon listening sockets, and then becomes the program.

Only a process inside the sandbox can listen on the sandbox's network, so the proxy's sockets are made here
and passed out. Arguments: the descriptor of a socket to the daemon, and then the ports.

This file runs alone, without `ravi_cli`. It starts with every turn, so it imports only modules written in C:
`socket` and `os` would double its start-up time.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import posix
import sys


def main() -> None:
    channel = _socket.socket(fileno=int(sys.argv[1]))
    listeners = []
    for port in sys.argv[2:]:
        listeners.append(listener := _socket.socket())
        listener.bind(("127.0.0.1", int(port)))
        listener.listen(128)
    descriptors = b"".join(each.fileno().to_bytes(4, sys.byteorder) for each in listeners)
    channel.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptors)])

    # The daemon sends the command and its environment once the proxy is serving.
    message = b""
    while chunk := channel.recv(65536):
        message += chunk
    command, environment = marshal.loads(message)

    # The program inherits only stdin, stdout and stderr, and gets the usual signal handling.
    posix.closerange(3, max(map(int, posix.listdir("/proc/self/fd"))) + 1)
    for ignored_by_python in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(ignored_by_python, _signal.SIG_DFL)
    posix.execve("/bin/sh", [b"/bin/sh", b"-c", command], environment)


if __name__ == "__main__":
    main()
