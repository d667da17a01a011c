import platform
import resource
from pathlib import Path

import pytest

from ravi_console import sweeps


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() >> 20


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc needs asking")
def test_memory_that_a_large_mail_needed_goes_back_to_the_system(transactional_db):
    pieces = [b"x" * (20_000 + number) for number in range(5_000)]
    still_in_use = pieces[::100]
    del pieces
    before = resident_mib()
    sweeps.run(group="memory")
    assert before - resident_mib() > 50
    assert all(piece.startswith(b"x") for piece in still_in_use)
