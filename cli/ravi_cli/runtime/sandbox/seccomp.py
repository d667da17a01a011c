"""A system call filter for what namespaces leave open, in the classic BPF that bubblewrap loads."""

import errno
import platform
import socket
import struct
from typing import NamedTuple


class _Machine(NamedTuple):
    audit_arch: int
    socket: int
    socketpair: int
    clone: int
    unshare: int
    keyring: tuple[int, int, int]


MACHINES = {
    "x86_64": _Machine(0xC000003E, socket=41, socketpair=53, clone=56, unshare=272, keyring=(248, 249, 250)),
    "aarch64": _Machine(
        0xC00000B7, socket=198, socketpair=199, clone=220, unshare=97, keyring=(217, 218, 219)
    ),
}
_IO_URING_SETUP, _CLONE3, _FIRST_X32_CALL = 425, 435, 0x40000000
_CLONE_NEWUSER, _AF_NETLINK, _SOCKET_TYPE_MASK = 0x10000000, 16, 0xF

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
_CALL, _ARCH, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24


def _step(code: int, value: int, *, skip_if: int = 0, skip_unless: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if, skip_unless, value)


_ALLOW = _step(_RETURN, 0x7FFF0000)
_DENY = _step(_RETURN, 0x50000 | errno.EPERM)
_ABSENT = _step(_RETURN, 0x50000 | errno.ENOSYS)


def compile_filter(*, unix_sockets: bool) -> bytes:
    machine = MACHINES[platform.machine()]
    # Other families, such as vsock, ignore network namespaces.
    families = [socket.AF_INET, socket.AF_INET6, _AF_NETLINK, *([socket.AF_UNIX] if unix_sockets else [])]
    no_user_namespace = [_step(_LOAD, _FIRST_ARGUMENT), *_when(_CLONE_NEWUSER, [_DENY], _IF_ANY_BIT), _ALLOW]
    rules = {
        machine.socket: [_step(_LOAD, _FIRST_ARGUMENT), *_only(families)],
        machine.clone: no_user_namespace,
        machine.unshare: no_user_namespace,
        # A filter cannot read these two calls' arguments. Programs fall back to the older ones.
        _CLONE3: [_ABSENT],
        _IO_URING_SETUP: [_ABSENT],
        # The operator's session keyring is inherited.
        **{call: [_ABSENT] for call in machine.keyring},
    }
    if not unix_sockets:  # Half of a datagram pair can still send to any path.
        kinds = _only([socket.SOCK_STREAM, socket.SOCK_SEQPACKET])
        rules[machine.socketpair] = [_step(_LOAD, _SECOND_ARGUMENT), _step(_AND, _SOCKET_TYPE_MASK), *kinds]

    steps = [_step(_LOAD, _ARCH), _step(_IF_EQUAL, machine.audit_arch, skip_if=1), _ABSENT]
    steps += [_step(_LOAD, _CALL), *_when(_FIRST_X32_CALL, [_ABSENT], _IF_AT_LEAST)]
    for call, rule in rules.items():
        steps += _when(call, rule)
    return b"".join([*steps, _ALLOW])


def _when(value: int, steps: list[bytes], test: int = _IF_EQUAL) -> list[bytes]:
    return [_step(test, value, skip_unless=len(steps)), *steps]


def _only(values: list[int]) -> list[bytes]:
    return [*(step for value in values for step in _when(value, [_ALLOW])), _DENY]
