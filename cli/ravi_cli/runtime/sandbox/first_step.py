"""Runs first in the sandbox: hands the daemon listening sockets in this network, then becomes the program.

It starts with every turn, so it imports only modules written in C: `socket` and `os` would double its time.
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
    numbers = b"".join(each.fileno().to_bytes(4, sys.byteorder) for each in listeners)
    channel.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, numbers)])

    order = b""
    while chunk := channel.recv(65536):
        order += chunk
    command, environment = marshal.loads(order)

    posix.closerange(3, max(map(int, posix.listdir("/proc/self/fd"))) + 1)
    for ignored_by_python in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(ignored_by_python, _signal.SIG_DFL)
    posix.execve("/bin/sh", [b"/bin/sh", b"-c", command], environment)


if __name__ == "__main__":
    main()
