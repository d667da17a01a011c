from tests.people import MAIL


def approved(agent, tool, parameters):
    approval = agent.person.approve(agent.call(tool, parameters))
    answer = agent.call(tool, parameters, approval=approval)
    assert answer.ok, answer
    return answer.result


def test_a_send_waits_for_approval_and_goes_once(mia, agent, google):
    asked = agent.send()
    assert google.sent_ids() == []
    approval = mia.approve(asked)
    sent = agent.send(approval=approval).result
    assert not agent.send(approval=approval).ok
    assert google.sent_ids() == [sent["messageId"]]
    read = agent.read(sent["messageId"]).result
    assert (read["headers"]["to"], read["headers"]["subject"]) == (MAIL["to"][0], MAIL["subject"])
    assert read["body"]["text"].strip() == MAIL["body"]


def test_any_script_arrives_intact(agent, google):
    mail = {
        "to": ["佐藤 遥 <haruka@sakura.example>"],
        "subject": "打ち合わせの日程",
        "body": "火曜日はいかが",
    }
    sent = approved(agent, "gmail.message.send", mail)
    arrived = google.mail(sent["messageId"])
    assert (arrived["To"], arrived["Subject"]) == (mail["to"][0], mail["subject"])
    assert agent.read(sent["messageId"]).result["body"]["text"].strip() == mail["body"]


def test_a_reply_goes_to_reply_to_in_the_same_thread(agent, google):
    parent = google.add("Renewal", Reply_To="sales@partner.example")
    sent = approved(agent, "gmail.message.reply", {"id": parent["id"], "body": "Yes."})
    reply = google.mail(sent["messageId"])
    assert (reply["To"], reply["Subject"]) == ("sales@partner.example", "Re: Renewal")
    assert reply["In-Reply-To"] == reply["References"] == "<1@partner.example>"
    assert google.message(sent["messageId"])["threadId"] == parent["threadId"]


def test_in_reply_to_finds_its_thread(agent, google):
    parent = google.add("Lunch")
    sent = approved(agent, "gmail.message.send", MAIL | {"inReplyTo": "<1@partner.example>"})
    assert sent["threadId"] == parent["threadId"]


def test_a_draft_is_saved_and_not_sent(agent, google):
    saved = approved(agent, "gmail.draft.create", MAIL)
    assert [draft["id"] for draft in google.drafts()] == [saved["draftId"]]
    assert google.mail(saved["messageId"])["Subject"] == MAIL["subject"]
    assert google.sent_ids() == []


def test_a_reply_draft_joins_the_thread(agent, google):
    parent = google.add("Renewal")
    saved = approved(agent, "gmail.draft.reply", {"id": parent["id"], "body": "Yes."})
    stored = google.message(saved["messageId"])
    assert (stored["threadId"], stored["labelIds"]) == (parent["threadId"], ["DRAFT"])
    assert google.sent_ids() == []
