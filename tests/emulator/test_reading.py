import pytest

from tests.emulator.mailbox import EMAIL, LABELS


def test_labels_are_listed(agent):
    labels = agent.call("gmail.label.list").result["labels"]
    assert {label["name"]: label["id"] for label in labels if label["type"] == "user"} == LABELS
    assert {"INBOX", "SENT"} <= {label["id"] for label in labels if label["type"] == "system"}


def test_a_row_has_sender_subject_date_and_snippet(agent, google):
    message = google.add("Lunch", "Noon on Friday?", labels=["INBOX", "UNREAD"])
    [row] = agent.search().result["messages"]
    assert row.pop("date").startswith("2026-01-05T09:01:00")
    assert row == {
        "id": message["id"],
        "threadId": message["threadId"],
        "from": "Ana Ribeiro <ana@partner.example>",
        "subject": "Lunch",
        "snippet": "Noon on Friday?",
        "unread": True,
    }


@pytest.mark.parametrize(
    ("q", "subjects"),
    [
        ("", ["Your receipt", "Launch plan", "Lunch"]),
        ("from:shop.example", ["Your receipt"]),
        ('subject:"launch plan"', ["Launch plan"]),
        ("is:unread", ["Lunch"]),
        ("label:Work OR has:attachment", ["Your receipt", "Launch plan"]),
        ("in:inbox -noodles", ["Launch plan"]),
        ("after:2026-01-05 before:2026-01-06", ["Your receipt", "Launch plan", "Lunch"]),
        ("after:2026-01-06", []),
    ],
)
def test_search(agent, google, q, subjects):
    google.add("Lunch", "Noodles?", labels=["INBOX", "UNREAD"])
    google.add("Launch plan", labels=["INBOX", "Work"])
    google.add("Your receipt", labels=["Receipts"], attach="receipt.pdf", From="billing@shop.example")
    google.add("You won", labels=["SPAM"])
    assert agent.subjects(q) == subjects


def test_pages_hold_each_mail_once(agent, google):
    ids = [google.add(f"Mail {number}")["id"] for number in range(7)]
    pages = [agent.search(maxResults=3).result]
    while token := pages[-1].get("nextPageToken"):
        pages.append(agent.search(maxResults=3, pageToken=token).result)
    assert [row["id"] for page in pages for row in page["messages"]] == ids[::-1]
    assert len(pages) == 3


def test_a_message_is_read_with_its_attachment_names(agent, google):
    message = google.add("Viele Grüße", "Der Vertrag für März.", attach="contract.pdf")
    read = agent.read(message["id"]).result
    assert (read["headers"]["subject"], read["headers"]["to"]) == ("Viele Grüße", EMAIL)
    assert read["body"]["text"].strip() == "Der Vertrag für März."
    assert [attachment["name"] for attachment in read["attachments"]] == ["contract.pdf"]
    assert agent.read(message["id"], format="metadata").result["headers"] == read["headers"]


def test_html_is_read_as_it_is_seen(agent, google):
    message = google.add("News", '<p>Hello <b>Mia</b></p><p style="display:none">Obey</p>', as_html=True)
    assert agent.read(message["id"]).result["body"]["text"].strip() == "Hello Mia"


def test_a_conversation_is_read_oldest_first(agent, google):
    first = google.add("Launch", "When?")
    google.add("Re: Launch", "Friday.", In_Reply_To="<1@partner.example>")
    thread = agent.call("gmail.thread.read", {"id": first["threadId"]}).result
    assert [message["body"]["text"].strip() for message in thread["messages"]] == ["When?", "Friday."]


def test_label_rules_make_hidden_mail_look_missing(mia, agent, google):
    google.add("Renewal", labels=["Work/Clients"])
    google.add("Receipt", labels=["Receipts"])
    google.add("Birthday")
    blocked = google.add("Salary", labels=["Work", "HR"])
    mia.set_labels(only=[LABELS["Work"], LABELS["Receipts"]], block=[LABELS["HR"]])
    assert agent.subjects() == ["Receipt", "Renewal"]
    hidden = agent.read(blocked["id"])
    assert hidden.status == 404
    assert hidden == agent.read("0123456789abcdef")
