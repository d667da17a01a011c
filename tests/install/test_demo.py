import re
import signal
import subprocess

from tests.install.running import PATIENCE, Visitor, environment, started


def test_the_printed_commands_work_and_the_demo_leaves_nothing(tmp_path):
    real = {
        "RAVI_CONSOLE_URL": "http://127.0.0.1:1",
        "RAVI_STATE_DIR": str(tmp_path / "state"),
        "RAVI_TOKEN_KEY_FILE": str(tmp_path / "missing"),
        "RAVI_TURN_TOKEN": "another-console's",
        "DATABASE_URL": "postgres://127.0.0.1:1/real",
    }

    def paste(command):
        shell = environment(tmp_path, **real)
        return subprocess.run(
            command,
            shell=True,
            cwd="/",
            env=shell,
            input="",
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    with started(tmp_path, "demo", **real) as demo:
        listing, reading, sending = re.findall(r"(?m)^ +(.*ravi gmail .*)$", demo.printed)
        assert "Lunch on Thursday?" in paste(listing).stdout
        assert "noodle" in paste(reading).stdout
        asked = paste(sending)
        assert asked.returncode == 3

        owner = Visitor().sign_in(demo, demo.find(r"Email: +(\S+)"), demo.find(r"Password: +(\S+)"))
        approval = re.search(r"http://\S+/connectors/approvals/\w+", asked.stdout + asked.stderr)[0]
        page = owner.get(approval).text
        assert "for practice" in page
        sent_folder = demo.find(r"Sent folder: (\S+)")
        assert "Thursday works." not in owner.get(sent_folder).text
        hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page))
        button = re.search(r'name="(\w+)" value="(\w+)"[^>]*>Approve<', page)
        assert owner.submit(approval, **hidden, **{button[1]: button[2]}).ok
        assert paste(sending).returncode == 0
        assert "Thursday works." in owner.get(sent_folder).text

        own_turn, strangers_turn = map(
            paste, re.findall(r"(?m)^ +(.*ravi (?:sessions|chat) .*)$", demo.printed)
        )
        assert "Lunch on Thursday?" in own_turn.stdout
        assert strangers_turn.stdout and "Lunch" not in strangers_turn.stdout

        demo.process.send_signal(signal.SIGINT)
        assert demo.process.wait(PATIENCE) == 0
    assert list(tmp_path.iterdir()) == []
