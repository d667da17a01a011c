"""Builds the seccomp filter, which blocks the system calls that could get around the sandbox's namespaces.

The filter is in classic BPF, the format that bubblewrap loads.
"""

import errno
import platform
import socket
import struct
from typing import NamedTuple


class _Machine(NamedTuple):
    """One processor architecture's identifier, and its numbers for the system calls that are filtered."""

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

# BPF opcodes, and then offsets into the kernel's `struct seccomp_data`.
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
_CALL, _ARCH, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24


def _instruction(code: int, value: int, *, skip_if: int = 0, skip_unless: int = 0) -> bytes:
    """Encode one BPF instruction. A test skips `skip_if` instructions if true, and `skip_unless` if false."""
    return struct.pack("HBBI", code, skip_if, skip_unless, value)


_ALLOW = _instruction(_RETURN, 0x7FFF0000)
_DENY = _instruction(_RETURN, 0x50000 | errno.EPERM)
_NOT_IMPLEMENTED = _instruction(_RETURN, 0x50000 | errno.ENOSYS)


def compile_filter(*, unix_sockets: bool) -> bytes:
    """Return the filter for this machine's architecture. It allows every call that it has no rule for.

    Pass `unix_sockets=False` when the program sees folders of the operator's: a socket file in one can be
    connected to even on a read-only mount.
    """
    machine = MACHINES[platform.machine()]
    # Only these socket families are allowed. Others, such as vsock, ignore network namespaces.
    families = [socket.AF_INET, socket.AF_INET6, _AF_NETLINK, *([socket.AF_UNIX] if unix_sockets else [])]
    no_user_namespace = [
        _instruction(_LOAD, _FIRST_ARGUMENT),
        *_when(_CLONE_NEWUSER, [_DENY], _IF_ANY_BIT),
        _ALLOW,
    ]
    rules = {
        machine.socket: [_instruction(_LOAD, _FIRST_ARGUMENT), *_allow_only(families)],
        # A new user namespace would give the program capabilities again.
        machine.clone: no_user_namespace,
        machine.unshare: no_user_namespace,
        # A filter cannot see what these two calls are asked to do. Told that they do not exist, programs fall
        # back to older calls.
        _CLONE3: [_NOT_IMPLEMENTED],
        _IO_URING_SETUP: [_NOT_IMPLEMENTED],
        # The program inherits the operator's kernel keyring, which may hold secrets.
        **{call: [_NOT_IMPLEMENTED] for call in machine.keyring},
    }
    # One end of a datagram socket pair can still send to any socket file, so only connected kinds are allowed.
    if not unix_sockets:
        kinds = _allow_only([socket.SOCK_STREAM, socket.SOCK_SEQPACKET])
        rules[machine.socketpair] = [
            _instruction(_LOAD, _SECOND_ARGUMENT),
            _instruction(_AND, _SOCKET_TYPE_MASK),
            *kinds,
        ]

    # Other calling conventions (32-bit, x32) number their calls differently and would slip past the rules.
    instructions = [
        _instruction(_LOAD, _ARCH),
        _instruction(_IF_EQUAL, machine.audit_arch, skip_if=1),
        _NOT_IMPLEMENTED,
    ]
    instructions += [_instruction(_LOAD, _CALL), *_when(_FIRST_X32_CALL, [_NOT_IMPLEMENTED], _IF_AT_LEAST)]
    for call, rule in rules.items():
        instructions += _when(call, rule)
    return b"".join([*instructions, _ALLOW])


def _when(value: int, instructions: list[bytes], test: int = _IF_EQUAL) -> list[bytes]:
    """Return instructions that run `instructions` only if the loaded value passes `test` against `value`."""
    return [_instruction(test, value, skip_unless=len(instructions)), *instructions]


def _allow_only(values: list[int]) -> list[bytes]:
    """Return instructions that allow the call if the loaded value is one of `values`, and deny it otherwise."""
    return [*(step for value in values for step in _when(value, [_ALLOW])), _DENY]
