"""Takes the server's port, before anything slow or lasting has happened."""

import errno
import socket

from django.core.management import CommandError

LOOPBACK = "127.0.0.1"


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM))
        if host == LOOPBACK:
            _check_ipv6_twin(port)
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        raise CommandError(_explain(error, host, port)) from None
    # Accepted connections inherit this. Without it, a reply's body can wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _check_ipv6_twin(port: int) -> None:
    """Browsers try ::1 first for `localhost`, and would reach whatever listens there instead of us."""
    try:
        socket.create_server(("::1", port), family=socket.AF_INET6).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise


def _explain(error: Exception, host: str, port: int) -> str:
    other = port + 1 if 1024 <= port < 65535 else 8000
    choose = f"choose another with --port {other} (with make: PORT={other})."
    match getattr(error, "errno", None):
        case errno.EADDRINUSE:
            return f"Port {port} is already in use. Stop the program that has it, or {choose}"
        case errno.EACCES:
            return f"This user may not listen on port {port}; {choose}"
    return f"Cannot listen on {host!r}. Give --host an address of this machine, such as 127.0.0.1 or 0.0.0.0."


def local_url(listener: socket.socket) -> str:
    port = listener.getsockname()[1]
    # A browser leaves the default port out of its Origin header, which the CSRF check compares.
    return "http://localhost" if port == 80 else f"http://localhost:{port}"
