import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.mail.text import clean_line, clean_text


@pytest.mark.parametrize(
    "noise",
    [
        *("\x1b[31m", "\x9b2J", "\x1b]0;title\x07", "\x00\x08\x7f", "\u202e\u2066", "\ud800"),
        *("\u034f\u200c" * 9, "\u200b\ufeff\xad", "\U000e0041\U000e0042", "\ufe01\ufe02\U000e0100"),
    ],
    ids=ascii,
)
def test_noise_is_dropped(noise):
    assert clean_text(f"a{noise}b") == clean_line(f"a{noise}b") == "ab"


@pytest.mark.parametrize(
    "text", ["می\u200cخواهم", "क्\u200dष", "👩\u200d💻", "❤\ufe0f\u200d🔥", "1\ufe0f\u20e3", "葛\U000e0100"]
)
def test_what_scripts_and_emoji_need_survives(text):
    assert clean_line(text) == text


def test_an_emoji_cannot_carry_a_run_of_selectors():
    assert clean_text("😀" + "\U000e0141\ufe03" * 20) == "😀"


def test_line_breaks():
    assert clean_text("a\r\nb\rc\u2028d\te") == "a\nb\nc\nd\te"
    assert clean_line(" a\r\n b\tc ") == "a b c"


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.sampled_from("\x1b[]m\r\n\x07\x9d\u200d\ufe0f\u20e3\u200b1 क❤")))
def test_cleaning_twice_changes_nothing(text):
    assert clean_text(clean_text(text)) == clean_text(text)
    assert clean_line(clean_line(text)) == clean_line(text)
