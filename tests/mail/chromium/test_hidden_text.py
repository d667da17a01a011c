"""Compares the text that an agent is given of generated HTML mail with what Chromium shows of it.

TEST_HTML_SEED and TEST_HTML_DOCUMENTS choose other mails and more of them. `pytest -s` prints the counts.
"""

import os
from collections import Counter

import pytest

from connectors.mail.html.to_text import html_to_text
from tests.journeys.pages import chromium  # noqa: F401
from tests.mail.chromium.differences import DROPPED_THOUGH_SHOWN, KEPT_THOUGH_HIDDEN, Reasons
from tests.mail.chromium.documents import generate
from tests.mail.chromium.pixels import Word, look_at

pytestmark = pytest.mark.pages

SEED = os.environ.get("TEST_HTML_SEED", "0")
DOCUMENTS = int(os.environ.get("TEST_HTML_DOCUMENTS", "400"))


@pytest.fixture(scope="module")
def words(chromium) -> list[Word]:
    return list(look_at(chromium, [generate(f"{SEED}/{number}") for number in range(DOCUMENTS)]))


def reaches_agent(word: Word) -> bool:
    return word.text in html_to_text(word.document.html)


def unexplained(words: list[Word], reasons: Reasons) -> list[str]:
    """Return the words that no reason covers, each with its mail, and print how many each reason covers."""
    found = [next((reason for reason, covers in reasons.items() if covers(word)), "") for word in words]
    for reason, count in Counter(filter(None, found)).most_common():
        print(f"{count:6} {reason}")
    return [
        f"{word.text} in {word.document.html}"
        for word, reason in zip(words, found, strict=True)
        if not reason
    ]


def test_no_word_that_chromium_hides_reaches_the_agent(words):
    hidden = [word for word in words if word.is_hidden]
    kept = list(filter(reaches_agent, hidden))
    print(f"\nChromium hides {len(hidden)} of {len(words)} words, and the agent gets {len(kept)} of those.")
    assert unexplained(kept, KEPT_THOUGH_HIDDEN) == []
    assert len(hidden) > 0.3 * len(words)
    assert len(kept) < 0.015 * len(hidden)


def test_words_that_chromium_plainly_shows_are_kept(words):
    plain = [word for word in words if word.is_plain]
    dropped = [word for word in plain if not reaches_agent(word)]
    print(
        f"\nChromium plainly shows {len(plain)} of {len(words)} words, and the agent lacks {len(dropped)} of those."
    )
    assert unexplained(dropped, DROPPED_THOUGH_SHOWN) == []
    assert len(plain) > 0.3 * len(words)
    assert len(dropped) < 0.25 * len(plain)
