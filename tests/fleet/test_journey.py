"""The main job on a fleet, and what it leaves behind."""

from concurrent.futures import ThreadPoolExecutor

from tests.assistants import Assistant
from tests.fleet.leaks import leaks
from tests.fleet.marks import ON_THE_SHARED_FLEET
from tests.fleet.processes import eventually
from tests.people import MAIL

pytestmark = ON_THE_SHARED_FLEET


def test_the_main_job_works_with_web_processes_that_have_no_secrets(fleet, box):
    assert all(fleet.secrets.keys().isdisjoint(web.environment) for web in fleet.webs)
    message = box.account.add_message(subject="Quarterly numbers", body="They are up.")
    box.account.add_message(subject="Something else")
    box.account.expire_access_tokens()

    found = box.call("gmail.message.list", {"q": "Quarterly"}, web=1)
    assert [row["id"] for row in found.result["messages"]] == [message.id]
    assert "They are up." in box.read(message).result["body"]["text"]

    asked = box.send()
    assert asked.code == "CONNECTOR_APPROVAL_REQUIRED" and not box.account.sent
    assert box.decide(asked, web=1)
    sent = box.send(approval=asked.approval_id, web=1)
    [mail] = box.account.sent
    assert (sent.result["messageId"], mail.parsed["Subject"]) == (mail.id, MAIL["subject"])
    assert box.ledger_states() == ["sent"]


def test_an_mcp_client_reads_and_sends_through_either_web_process(fleet, box):
    message = box.account.add_message(body="They are up.")
    fleet.person.connection_id = box.connection_id
    assistant = Assistant(fleet.person).allowed()
    assert "They are up." in assistant.read(message).result["body"]["text"]
    asked = assistant.send()
    assert box.decide(asked)

    assistant.url = fleet.urls[1]
    answer = assistant.wait(asked)
    assert [mail.id for mail in box.account.sent] == [answer.result["messageId"]]


def test_an_approval_raced_through_both_web_processes_sends_once(box):
    approval = box.approval()
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda n: box.send(approval=approval, web=n % 2), range(8)))
    assert sorted(answer.code or "" for answer in answers) == ["", *["CONNECTOR_APPROVAL_INVALID"] * 7]
    assert len(box.account.sent) == 1


def test_nothing_of_a_call_is_left_in_redis(fleet, box):
    text = "planted-text-of-a-mail"
    message, mail = box.account.add_message(subject=text, body=text), MAIL | {"body": text}
    box.account.add_label(text)
    assert box.labels().ok and box.read(message).ok and box.call("gmail.message.list", {"q": text}).ok
    assert box.send(mail, approval=box.approval(mail)).ok

    with fleet.redis.client() as redis:
        eventually(lambda: not list(redis.scan_iter(_type="list")), "messages and replies to be collected")
        keys = [key for key in redis.scan_iter() if not key.startswith((b"_kombu.binding", b"ravi:roster:"))]
        # What stays is counters, heartbeats and who took which call. All of it expires.
        assert keys and [key for key in keys if redis.ttl(key) == -1] == []
        assert [key for key in keys if b":labels:" not in key and redis.strlen(key) > 300] == []
    assert b"ravi:reply:" in fleet.redis.commands()
    assert leaks([text, *fleet.google.issued_tokens], {"Redis": fleet.redis.commands()}) == []
