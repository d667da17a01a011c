"""The scan has to be able to fail."""

import base64
import itertools

import pytest

from tests.fleet.leaks import leaks

TOKEN = "ya29.practice-???>>>Zq8"
ENCODINGS = [bytes, base64.b64encode, base64.urlsafe_b64encode, lambda data: data.hex().encode()]


@pytest.mark.parametrize("offset", range(3))
def test_planted_text_is_found_through_two_encodings(offset):
    for inner, outer in itertools.product(ENCODINGS, repeat=2):
        trace = outer(b"y" * offset + inner(b"x" * offset + TOKEN.encode() + b"tail") + b"end")
        assert leaks([TOKEN, "something else entirely"], {"a log": trace}) == [(TOKEN, "a log")]
