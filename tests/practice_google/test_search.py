from datetime import UTC, datetime

import pytest

from tests.practice_google.conftest import ME

NEW_YEAR = datetime(2020, 1, 1, 4, tzinfo=UTC)  # Still 31 December in California.
CASES = {
    "": "abc",
    "budget": "ab",
    "budg": "",
    "budget plan OR salary": "ab",
    "plan budget OR hello": "a",
    "{plan hello}": "ac",
    "-(plan OR salary)": "c",
    '"budget plan"': "a",
    '"plan budget': "",
    "subject:(plan budget)": "a",
    'subject:"budget plan" from:ana@x.example': "a",
    "from:hr.example cc:ben": "b",
    "label:work": "",
    "l:WORK-big-projects": "a",
    "-is:chat is:read": "b",
    "in:anywhere budget": "abd",
    "in:spam": "d",
    "category:updates has:attachment filename:pdf larger:1k": "b",
    "has:nouserlabels": "c",
    "before:2020/01/01": "a",
    f"after:{NEW_YEAR.timestamp() + 1:.0f}": "bc",
    "older_than:1y": "a",
    "rfc822msgid:<b@mail.practice.example>": "b",
    # Text pasted after a label clause, or into brackets, gets out of it.
    "label:work/big-projects OR salary": "ab",
    "(label:work/big-projects zz) OR (salary)": "b",
    "OR ) salary ( OR": "b",
    "(" * 2000: "abc",
}


@pytest.fixture
def found(google, account, http):
    account.add_message(
        id="a", subject="Budget plan", date=NEW_YEAR, labels=["Work/Big Projects", "UNREAD", "INBOX"]
    )
    account.add_message(
        id="b",
        sender="pay@hr.example",
        cc="Ben <b@x.example>",
        body="Salary budget",
        attachments=[("slip.pdf", "application/pdf", b"x" * 2000)],
        labels=["HR", "CATEGORY_UPDATES"],
    )
    account.add_message(id="c", body="hello", labels=["CHAT"])
    account.add_message(id="d", body="budget", labels=["SPAM"])

    def found(**query):
        rows = http.get(f"{google.url}{ME}/messages", params=query).json().get("messages", [])
        return "".join(sorted(row["id"] for row in rows))

    return found


def test_queries_find_what_gmail_would(found):
    assert {query: found(q=query) for query in CASES} == CASES


def test_spam_is_listed_only_on_request(found):
    assert (found(), found(includeSpamTrash="true")) == ("abc", "abcd")
