"""Other services' sign-in codes and links are withheld from agents unless the holder allows them."""

import re
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage

import pytest

from tests.people import ALWAYS, hidden_field, text_of
from tests.ways_in import WAYS_IN

CODE, TOKEN, MISSING = "482913", "q8Zr2LmVx0Tb7NcYe4HsK1uD", "00000000deadbeef"
CODE_MAIL = {
    "sender": "Northbank <security@northbank.example>",
    "subject": "Your sign-in code",
    "body": f"Your code is {CODE}. Never share it with anyone.",
}
RESET_MAIL = {
    "subject": "Reset your password",
    "html": f'<p>You asked for a new password.</p><a href="https://shop.example/reset?t={TOKEN}">Reset password</a>',
}
ORDER = {
    "subject": "Order 731904 confirmed",
    "body": "Your pickup number is 5521. Track parcel HP004719283GB.",
}


def forward(code=CODE):
    """The code comes too late for Gmail's snippet."""
    note = "Hi Mia, this came to me by mistake while I was sorting out order 9917 for the offsite. " * 4
    return {
        "subject": "Fwd: For you",
        "body": f"{note}\n\nYour verification code is {code}. Do not share it.",
    }


@pytest.fixture(autouse=True)
def no_rate_limits(settings):
    settings.GMAIL_QUOTA_PER_MINUTE = settings.RATE_LIMIT_PER_MINUTE = 10**9


def choose(person, choice, page=None):
    person.save_form(f"{page or person.settings_page}/sign-in-mail", {"sign_in_mail": choice})


@pytest.mark.parametrize("way_in", WAYS_IN)
def test_sign_in_mail_does_not_exist_and_its_look_alikes_are_untouched(mia, way_in):
    mia.set_tools(ALWAYS)
    agent = WAYS_IN[way_in](mia)
    withheld = [mia.mailbox.add_message(**mail) for mail in (CODE_MAIL, RESET_MAIL)]
    order = mia.mailbox.add_message(**ORDER)
    assert (
        agent.subjects() == agent.subjects("731904") == agent.subjects("hp004719283gb") == [ORDER["subject"]]
    )
    assert agent.read(order).result["body"]["text"] == ORDER["body"]
    for message in withheld:
        for tool, more in [
            ("gmail.message.read", {}),
            ("gmail.message.read", {"format": "metadata"}),
            ("gmail.thread.read", {}),
            ("gmail.draft.reply", {"body": "Hi"}),
        ]:
            hidden, missing = (agent.call(tool, {"id": i, **more}) for i in (message.id, MISSING))
            assert hidden.code == "NOT_FOUND" and hidden == missing
    assert (
        agent.search(CODE) == agent.search(TOKEN) == agent.search("from:northbank") == agent.search("555555")
    )


def test_agents_are_told_in_general_that_it_is_withheld(mia, agent):
    assert "sign-in codes" in agent.search("code").result["notice"]
    choose(mia, "allow")
    assert "sign-in codes" not in str(agent.search("code"))


def test_a_secret_in_any_other_mail_is_masked_wherever_it_stands(mia, agent):
    mia.set_tools(ALWAYS)
    late = mia.mailbox.add_message(**forward())
    early = mia.mailbox.add_message(subject=f"Fwd: {CODE} is your sign-in code", body=CODE_MAIL["body"])
    link = mia.mailbox.add_message(subject="Fwd: Reset your password", html=RESET_MAIL["html"])
    seen = [agent.search(), agent.call("gmail.thread.read", {"id": late.id})]
    seen += [agent.read(one, format=form) for one in (late, early, link) for form in ("full", "metadata")]
    seen += [agent.read(late, offset=offset) for offset in range(370, 385)]
    assert all(answer.ok for answer in seen) and len(seen[0].result["messages"]) == 3
    assert CODE not in str(seen) and CODE[2:] + "." not in str(seen) and TOKEN not in str(seen)
    assert agent.read(late).result["body"]["text"] == forward("[sign-in code hidden]")["body"]
    assert "[sign-in link hidden]" in agent.read(link).result["body"]["text"]


def test_a_reply_draft_does_not_carry_a_secret_back_in_its_subject(mia):
    mia.set_tools(ALWAYS)
    mail = mia.mailbox.add_message(subject=f"Fwd: {CODE}", body=f"Your verification code is {CODE}.")
    draft = mia.agent().call("gmail.draft.reply", {"id": mail.id, "body": "Thanks"}).result
    assert (
        mia.agent().read(draft["messageId"]).result["headers"]["subject"] == "Re: Fwd: [sign-in code hidden]"
    )


@pytest.mark.parametrize(("code", "wrong"), [(CODE, "555555"), ("KXQMPT", "KXQMPV"), ("517-204", "518-205")])
def test_no_search_tells_a_right_guess_from_a_wrong_one(mia, agent, google, code, wrong):
    mia.mailbox.add_message(**forward(code))
    mia.mailbox.add_message(subject="Offsite", body="The offsite is in May.")

    def ask(q):
        google.requests.clear()
        return agent.search(q), len(google.requests)

    for shape in ("{}", "-{}", "offsite {}", "offsite -{}", '"code is {}"', "{{{} 111111}}", "may OR {}"):
        for right_guess, wrong_guess in ((code, wrong), (code.lower(), wrong), (code[-3:], wrong[-3:])):
            assert ask(shape.format(right_guess)) == ask(shape.format(wrong_guess)), shape
    assert agent.subjects("9917") == agent.subjects("mistake") == ["Fwd: For you"]


def test_a_password_made_of_words_cannot_be_found_word_by_word(mia, agent, google):
    body = f"{'We are glad that you have joined us. ' * 10}\n\nYour temporary password is: maple-otter-river"
    mail = mia.mailbox.add_message(subject="Welcome", body=body)
    mia.mailbox.add_message(
        subject="Re: Kitchen", body=f"{'Thanks for the plans. ' * 12} The granite is here."
    )
    assert "otter" not in str(agent.read(mail))
    for shape in ("{}", "-{}", "{{cat {}}}", "maple-{}-river"):
        assert agent.search(shape.format("otter")) == agent.search(shape.format("tiger")), shape
    assert agent.subjects("temporary") == agent.subjects("glad ana@x.example") == ["Welcome"]
    google.requests.clear()
    before = mia.mailbox.units_used
    assert agent.subjects("granite") == ["Re: Kitchen"]
    assert (len(google.requests), mia.mailbox.units_used - before) == (2, 5 + 5 + 20)


def test_a_search_confirms_no_code_that_only_gmail_can_see(mia):
    attached = EmailMessage()
    attached["Subject"] = "Your sign-in code"
    attached.set_content(CODE_MAIL["body"])
    wrapper = EmailMessage()
    wrapper["From"], wrapper["Subject"] = "ana@x.example", "Attached"
    wrapper.set_content("See the attached mail.")
    wrapper.add_attachment(attached)
    mia.mailbox.add_message(raw=wrapper.as_bytes())
    mia.mailbox.add_message(subject="Twin", body=CODE_MAIL["body"], html="<p>Open the plain version.</p>")
    agent = mia.agent()
    assert agent.subjects() == ["Twin", "Attached"] and agent.subjects(CODE) == []


def test_a_secret_in_an_event_is_masked_and_a_meeting_passcode_is_not(mia, agent):
    start = datetime.now(UTC) + timedelta(days=1)
    meeting = "Join at https://meet.example/j/8841\nMeeting ID: 884 1022 7731\nPasscode: 771204"
    for summary, description in (
        (f"Bank verification code {CODE}", f"Your verification code is {CODE}."),
        ("Budget", meeting),
    ):
        mia.mailbox.add_event(
            summary=summary, start=start, end=start + timedelta(hours=1), description=description
        )

    def events(q=""):
        return {
            one["summary"]: one["description"]
            for one in agent.call("gcal.event.list", {"q": q}).result["events"]
        }

    assert events() == {
        "Bank verification code [sign-in code hidden]": "Your verification code is [sign-in code hidden].",
        "Budget": meeting,
    }
    assert events(CODE) == {} and list(events("771204")) == ["Budget"] and len(events("bank")) == 1


def test_sign_in_mail_that_was_seen_once_costs_no_further_round_trip(mia, google):
    for number in range(30):
        mia.mailbox.add_message(subject=str(number))
        mia.mailbox.add_message(**CODE_MAIL)
    agent = mia.agent()
    assert agent.subjects() == [str(number) for number in range(29, 4, -1)]
    google.requests.clear()
    assert len(agent.subjects()) == 25 and len(google.requests) == 2


def test_the_holder_allows_it_for_one_agent_or_the_connection(mia):
    mail, desk, other = mia.mailbox.add_message(**CODE_MAIL), mia.agent(), mia.agent("other")

    def readers():
        found = [CODE in str(agent.read(mail)) for agent in (desk, other)]
        assert found == [bool(agent.subjects(CODE)) for agent in (desk, other)]
        return found

    assert readers() == [False, False]
    choose(mia, "allow", desk.settings_page)
    assert readers() == [True, False]
    choose(mia, "withhold", desk.settings_page)
    choose(mia, "allow")
    assert readers() == [False, True]
    choose(mia, "same", desk.settings_page)
    assert readers() == [True, True]
    choose(mia, "withhold")
    assert readers() == [False, False]
    assert "Sign-in mail: Allow" in mia.browser.read("/activity")


def test_allowing_it_never_shows_the_consoles_own_links(console, mia, agent, settings):
    choose(mia, "allow")
    link = f"{console.url}/accounts/password/reset/key/u_1-{'bjkqvwxz' * 9}/"
    own = mia.mailbox.add_message(sender=settings.DEFAULT_FROM_EMAIL, subject="Reset", body=link)
    theirs = f"https://shop.example/accounts/password/reset/key/1-{TOKEN}/"
    passed_on = mia.mailbox.add_message(subject="Fwd: Reset", body=f"{link}\n\nand\n\n{theirs}")
    assert agent.read(own).code == "NOT_FOUND"
    text = agent.read(passed_on).result["body"]["text"]
    assert "bjkq" not in text and "[Console account link hidden]" in text and theirs in text
    choose(mia, "withhold")
    text = agent.read(passed_on).result["body"]["text"]
    assert text.count("[Console account link hidden]") == text.count("[sign-in link hidden]") == 1


def test_the_preview_lists_what_is_withheld_without_its_secrets(mia):
    mia.mailbox.add_message(**CODE_MAIL)
    mia.mailbox.add_message(subject=f"Fwd: {CODE} is your sign-in code")
    mia.mailbox.add_message(**RESET_MAIL, labels=["HR"])
    for _ in range(30):
        mia.mailbox.add_message(**ORDER)
    mia.set_labels(block=[mia.mailbox.add_label("HR")])
    page = mia.browser.get(f"{mia.settings_page}/sign-in-mail")
    assert re.findall(r"<strong><bdi>(.*?)</bdi>", page.text) == [
        "Fwd: [sign-in code hidden] is your sign-in code",
        "Your sign-in code",
    ]
    assert CODE not in page.text and "no-store" in page.headers["Cache-Control"]


def test_an_old_tab_does_not_allow_it_again(mia):
    mail, url = mia.mailbox.add_message(**CODE_MAIL), f"{mia.settings_page}/sign-in-mail"
    choose(mia, "allow")
    old_tab = mia.browser.get(url)
    choose(mia, "withhold")
    reply = mia.browser.submit(url, {"sign_in_mail": "allow", "shown": hidden_field(old_tab, "shown")})
    assert "were kept" in text_of(reply) and mia.agent().read(mail).code == "NOT_FOUND"
