"""The Console's own links are masked in every form, also for a holder who allowed sign-in mail."""

import base64
import random
import re
import string
import textwrap
from urllib.parse import quote

import pytest

from connectors.mail.sign_in import Kind, find, mask
from organizations.sign_in.link_marks import AFTER_LINK, BEFORE_LINK, LETTERS

KEY = "".join(random.Random(1).choices(LETTERS, k=76))
TOKEN = "".join(random.Random(2).choices(string.ascii_letters + string.digits + "-_", k=43))
LINKS = {
    f"https://ravi.example.com/accounts/password/reset/key/u_{'0' * 20}-{KEY}/": KEY,
    f"https://ravi.example.com/accounts/confirm-email/{KEY}": KEY,
    f"https://ravi.example.com/accounts/invitation/inv_{'0' * 20}-{TOKEN}": TOKEN,
    f"https://ravi.example.com/setup/{TOKEN}": TOKEN,
}
both_settings = pytest.mark.parametrize("only_console", [False, True])


def wrapped(text, width, prefix="> "):
    return "\n".join(prefix + line for part in text.splitlines() for line in textwrap.wrap(part, width))


def shows(secret, text):
    squeezed = re.sub(r"[\s>|]", "", text)
    return any(secret[at : at + 16] in squeezed for at in range(len(secret) - 15))


@both_settings
@pytest.mark.parametrize("link", LINKS)
def test_a_link_is_masked_when_wrapped_or_redirected(link, only_console):
    copies = [link, f"https://filter.example/?url={quote(quote(link, safe=''), safe='')}"]
    copies += [wrapped(link, width, prefix) for width in range(1, 130) for prefix in ("", "> ", "| ")]
    for copy in copies:
        masked = mask(f"Open {copy}\n\nThanks", only_console=only_console)
        assert Kind.CONSOLE_LINK.value in masked and not shows(LINKS[link], masked), copy


@both_settings
@pytest.mark.parametrize("link", list(LINKS)[:3])
@pytest.mark.parametrize("shift", ["", "a", "ab"])
def test_a_link_is_masked_in_base64(link, shift, only_console):
    encoded = base64.urlsafe_b64encode((shift + link).encode()).decode().rstrip("=")
    masked = mask(f"See https://filter.example/?u={shift}{encoded} now", only_console=only_console)
    assert Kind.CONSOLE_LINK.value in masked and not shows(encoded, masked)


@both_settings
def test_whatever_a_filter_put_in_the_links_place_is_masked(only_console):
    text = f"{BEFORE_LINK}:\nhttps://filter.example/s/0paque\n{AFTER_LINK} hour."
    assert mask(text, only_console=only_console) == f"{Kind.CONSOLE_LINK.value}\n{AFTER_LINK} hour."


@pytest.mark.parametrize(
    "path",
    [
        "password/reset/key/3f-cq9x2b-8d1e5a7c90b4/",
        "confirm-email/MTI:1rXk2B:p9Qw7Lm3Zt",
        "invitation/9d8c7b6a5f4e",
    ],
)
def test_another_sites_link_with_the_same_path_is_not_called_the_consoles(path):
    text = f"Go to https://shop.example/accounts/{path} and carry on."
    assert [secret.kind for secret in find(text)] == [Kind.LINK]
    assert mask(text) == "Go to [sign-in link hidden] and carry on."
    assert mask(text, only_console=True) == text
