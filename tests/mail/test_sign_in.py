"""Sign-in secrets are withheld, and what only looks like one stays readable."""

import random
import re
import string
import textwrap
import time
import unicodedata
from dataclasses import replace

import pytest

from benchmarks.sign_in import load, newsletter
from connectors.mail.sign_in import (
    Kind,
    Scanner,
    Secret,
    find,
    is_sign_in_mail,
    looks_like_secret,
    mask,
)
from connectors.mail.sign_in.cues import find_cues, meanings_of, phrases_in
from connectors.mail.sign_in.meanings import CODE as NAMES_A_CODE
from connectors.mail.sign_in.meanings import PASSWORD, SECRET
from connectors.mail.sign_in.vocabulary import PASSWORD_SEARCH_WORDS, PHRASES

CODE, LINK = Kind.CODE.value, Kind.LINK.value
TUNING = load("tuning")
SEARCH_WORDS = [word.strip() for word in PASSWORD_SEARCH_WORDS.split(",")]


@pytest.mark.parametrize("secrets", [True, False], ids=["secrets", "look-alikes"])
def test_96_in_100_unseen_mails_are_handled(secrets):
    """Only the rate is reported, so that nobody tunes the rules to the held-out mail."""
    results = [mail.is_handled() for mail in load("held_out") if bool(mail.secret) == secrets]
    count, rate = len(results), sum(results) / len(results)
    assert count >= 500 and rate >= 0.96


def test_few_look_alikes_have_any_mask():
    results = [mail.is_unchanged() for mail in load("held_out") if mail.keep]
    rate = sum(results) / len(results)
    assert rate >= 0.96


@pytest.mark.parametrize(
    ("text", "context", "expected"),
    [
        ("Your login code is 482019. Again: 482019", "", f"Your login code is {CODE}. Again: {CODE}"),
        ("Welcome, 482019", "Your verification code is 482019", f"Welcome, {CODE}"),
        ("Hello\n\n482019\n\nThanks", "Your sign-in code", f"Hello\n\n{CODE}\n\nThanks"),
        ("Hello\n\n482019\n\nThanks", "Lunch", "Hello\n\n482019\n\nThanks"),
        ("認証コード：４８２０１９です", "", f"認証コード：{CODE}です"),
        ("Your veri\u200bfication code: 48\u200b20\u206019.", "", f"Your veri\u200bfication code: {CODE}."),
        (
            "> Your verification\r\n> code is\r\n> 482019\r\n",
            "",
            f"> Your verification\r\n> code is\r\n> {CODE}\r\n",
        ),
        ("Security code\n4 | 8 | 2 | 0 | 1 | 9", "", f"Security code\n{CODE}"),
        ("Your verification code is 48", "", f"Your verification code is {CODE}"),
        ("Reset it at https://x.example/reset?token=a8", "", f"Reset it at {LINK}"),
        ("Open x.example/password/reset/9fK2mQ7xLp04 today", "", f"Open {LINK} today"),
        ("Login code: 482019\nhttps://x.example/go/482019", "", f"Login code: {CODE}\n{LINK}"),
        (
            "Click here <https://t.example/c/9fK2mQ7xLp04> to reset your password.",
            "",
            f"Click here <{LINK}> to reset your password.",
        ),
        ("Reset password <https://t.exam ple/c/9fK2mQ 7xLp04> Thanks", "", f"Reset password <{LINK}> Thanks"),
        (
            "For the trip, your sign-in code is 159357.",
            "Fwd: hotel",
            f"For the trip, your sign-in code is {CODE}.",
        ),
        ("Fwd: 482913 is your sign-in code", "", f"Fwd: {CODE} is your sign-in code"),
        ("Temporary password: maple-otter-river", "Welcome", f"Temporary password: {CODE}"),
        ("Meeting ID: 884 1022 7731\nPasscode: 771204", "", "Meeting ID: 884 1022 7731\nPasscode: 771204"),
        ("Your verification code is 2010.", "", f"Your verification code is {CODE}."),
        ("Your verification code is KATEMO.", "", f"Your verification code is {CODE}."),
        ("Your temporary password is: @gwfWicph3%i", "", f"Your temporary password is: {CODE}"),
        ("Dein Code: 7396", "Dein Code", f"Dein Code: {CODE}"),
        (
            "To: <mia@acme.example> Hi Mia, 482913 Thanks",
            "Fwd: Your verification code",
            f"To: <mia@acme.example> Hi Mia, {CODE} Thanks",
        ),
        (
            "Click to sign in: https://a.example/l?token=zVU_CWm_qMJpJ-JRCyhl3jsoWlEg9X6dll0wd",
            "",
            f"Click to sign in: {LINK}",
        ),
        ("Use KQXZMP to log in.", "", f"Use {CODE} to log in."),
        ("Order 582047: your login code is 482019.", "", f"Order 582047: your login code is {CODE}."),
        ("Your login code is 482019 \ud800", "", f"Your login code is {CODE} \ud800"),
        ("", "Your login code", ""),
    ],
)
def test_only_the_secret_is_masked(text, context, expected):
    assert mask(text, context=context) == expected
    assert mask(text, context=context, only_console=True) == text


def test_find_gives_positions_in_the_original_text():
    assert find("\u200bLogin code: 482019") == [Secret(13, 19, Kind.CODE)]


@pytest.mark.parametrize("prefix", ["", "> ", ">> > "])
def test_a_wrapped_link_is_masked_to_its_end(prefix):
    link = "https://shop.example/password/reset?token=q8Zr2LmVx0Tb7NcYe4HsK1uDw9PaGf3Jq8Zr2LmVx0Tb7NcYe4Hs"
    for width in range(24, len(link)):
        lines = ["Reset your password:", *textwrap.wrap(link, width), "", "Thanks"]
        masked = mask("\n".join(prefix + line for line in lines))
        assert re.fullmatch(
            rf"[> ]*Reset your password:\n[> ]*{re.escape(LINK)}[\s>]*\w?\w?[\s>]*Thanks", masked
        )


@pytest.mark.parametrize(
    ("subject", "snippet", "hidden"),
    [
        ("Your verification code", "Use 482019 to verify your login.", True),
        ("Fwd: Your verification code", "Use 482019 to verify your login.", False),
        ("[EXT] AW: Ihr Anmeldecode", "Ihr Anmeldecode lautet 482019.", False),
        ("回复：验证码", "您的验证码为482019", False),
        ("Reset your password", "We received a request to reset your password. Click the", True),
        ("Your password was reset", "If you did not reset your password, click the link", False),
        ("How do I reset my password?", "I click the reset link and nothing happens.", False),
        ("Password reset", "Hi Mia, can you reset my password? Thanks, Ben", False),
        (
            "Magic link login",
            "Hi team, I'd like us to discuss magic link login at Thursday's planning.",
            False,
        ),
        ("Dinner", "The login code is 482019, by the way. See you at eight.", False),
    ],
)
def test_only_mail_sent_to_deliver_a_secret_is_hidden(subject, snippet, hidden):
    assert is_sign_in_mail(subject, snippet) is hidden


def test_search_terms_that_could_be_a_secret():
    secrets = ["482019", "４８", "k7", "kxqmpt", "KXQMPT", "ABC-DEF", "Tq!mzR", "a b c d e f", "token zkqwmp"]
    ordinary = """invoice strengths Geschäftsführer Rechnungsnummer Weihnachtsfeier reunião desarrollo aujourd'hui
        follow-up Schmidt McDonald Nguyen Zhang Okafor Matthew 請求書 验证 dana@xkcd.example HR rhythm psychology
        subject project quarterly exchange Herbstferien""".split()  # noqa: SIM905
    assert [term for term in secrets if not looks_like_secret(term)] == []
    assert [term for term in [*ordinary, "budget review for March"] if looks_like_secret(term)] == []


def with_other_digits(secret, chance):
    return re.sub("[0-9]", lambda _: chance.choice("3456789"), secret)


def test_the_output_does_not_depend_on_the_secrets_value():
    chance = random.Random(17)
    mails = [mail for mail in TUNING if mail.secret and mail.secret not in mail.masked()]
    assert len(mails) > 100
    for mail in chance.sample(mails, 300):
        for _ in range(3):
            other = with_other_digits(mail.secret, chance)
            if len(other) >= 16 and other.isalnum() and not other.islower():
                other = "".join(chance.choices(string.ascii_letters, k=len(other) - 4)) + "7q4Z"
            subject, body = (text.replace(mail.secret, other) for text in (mail.subject, mail.body))
            twin = replace(mail, subject=subject, body=body, secret=other)
            assert twin.as_read() == mail.as_read(), other


def test_a_prefix_is_masked_as_the_whole_text_is():
    chance = random.Random(17)
    for _ in range(10):
        text = "\n\n".join(mail.body for mail in chance.sample(TUNING, 60))
        cut = chance.randrange(3000, len(text))
        settled = [
            [secret for secret in find(part) if secret.end < cut - 2000] for part in (text[:cut], text)
        ]
        assert settled[0] == settled[1]


HOSTILE = [
    *("1", "1 ", "a", "A-", " ", "\n> ", "\u200b", "４", "://", "a.bc/", "%25", "b ", "Ympr", "/setup/"),
    *(
        "code ",
        "login code 482019 ",
        "password: ",
        "password ",
        "password!",
        "code-",
        "验证码1",
        "backup codes a1b2c3 ",
    ),
    *(
        "https://x.example/reset/a1B2c3D4e5 ",
        "https://x.example/\n",
        "a1\n",
        " a/b",
        "*",
        "\n****",
        "accounts/invitation/",
    ),
]


@pytest.mark.parametrize("piece", HOSTILE, ids=ascii)
def test_time_grows_in_step_with_hostile_input(piece):
    def seconds(size):
        text = "Your verification code https://x.example/" + piece * (size // len(piece))
        started = time.process_time()
        mask(text, context="Your verification code")
        return time.process_time() - started

    mask("Build the vocabulary first.")
    assert seconds(64_000) < 24 * seconds(8_000) + 0.05


def test_a_megabyte_of_mail_takes_well_under_a_second():
    text = newsletter(1_000_000, 2_000)
    started = time.process_time()
    assert mask(text) == text
    assert time.process_time() - started < 1


def test_the_detector_knows_each_word_that_a_search_takes_for_the_label_of_a_password():
    # "Phrase" is a label only after another word.
    labels = {
        word: meanings_of(find_cues(f"login {word}" if word == "phrase" else word)) for word in SEARCH_WORDS
    }
    assert [
        word for word, meaning in labels.items() if not meaning & (SECRET | NAMES_A_CODE | PASSWORD)
    ] == []


def test_a_search_looks_for_each_word_that_the_detector_takes_for_password():
    def plain(words):
        letters = unicodedata.normalize("NFD", words.casefold().replace("-", " "))
        return " " + "".join(c for c in letters if not unicodedata.combining(c)) + " "

    names = [plain(phrase.strip("*")) for phrase in phrases_in(PHRASES[PASSWORD])]
    assert len(names) > 15
    assert [name for name in names if not any(plain(word) in name for word in SEARCH_WORDS)] == []


def test_one_scanner_for_many_texts_gives_what_a_new_one_for_each_would():
    scanner = Scanner()
    for mail in TUNING[::20]:
        assert is_sign_in_mail(mail.subject, mail.snippet, scanner) == is_sign_in_mail(
            mail.subject, mail.snippet
        )
        for context in (mail.subject, ""):
            assert scanner.mask(mail.snippet, context=context) == mask(mail.snippet, context=context)
