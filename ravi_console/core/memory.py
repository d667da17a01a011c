"""glibc keeps what each thread has freed, so every large mail would otherwise leave the process larger."""

import ctypes

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def give_back() -> None:
    if _trim:
        _trim(0)
