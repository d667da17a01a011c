"""From an empty data folder to a Console with an owner, members and a Google client."""

import json
import re
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.install.running import PASSWORD, Visitor, refusal, run, started

LINK = r"(http://\S+/setup/\S+)"
OWNER = {"name": "Mia", "email": "mia@acme.example", "password": PASSWORD, "organization": "Acme Labs"}
SECRET = "planted-client-secret"


def query(folder, sql):
    with closing(sqlite3.connect(folder / "data/console.sqlite3")) as database, database:
        return database.execute(sql).fetchall()


def test_the_link_makes_one_owner_who_sets_up_google(tmp_path):
    with started(tmp_path, "serve") as first:
        old_link = first.find(LINK).removeprefix(first.url)
    with started(tmp_path, "serve") as console:
        link, page = console.find(LINK), f"{console.url}/setup/google"
        assert Visitor().get(console.url + old_link).status_code == 404
        assert link.rpartition("/")[2] not in str(query(tmp_path, "SELECT * FROM organizations_setuplink"))
        assert "too short" in Visitor().submit(link, **OWNER | {"password": "short"}).text

        rivals = [Visitor() for _ in range(3)]
        assert all(rival.get(link).ok for rival in rivals)
        with ThreadPoolExecutor() as pool:
            replies = list(
                pool.map(lambda n: rivals[n].submit(link, **OWNER | {"email": f"{n}@acme.example"}), range(3))
            )
        statuses = [reply.status_code for reply in replies]
        assert sorted(statuses) == [200, 404, 404]
        assert query(tmp_path, "SELECT count(*) FROM organizations_user") == [(1,)]
        owner, landing = rivals[statuses.index(200)], replies[statuses.index(200)]
        callback = f"{console.url}/connectors/google/callback"
        assert landing.url == page
        assert callback in landing.text

        web = {
            "client_id": "1.apps.example",
            "client_secret": SECRET,
            "token_uri": "http://127.0.0.1:1/steal",
        }
        refused = owner.submit(page, pasted=json.dumps({"web": web}))
        assert refused.status_code == 400
        assert SECRET not in refused.text
        download = json.dumps({"web": web | {"redirect_uris": [callback]}})
        assert "is saved" in owner.submit(page, files={"file": ("client.json", download)}).text
        assert "1.apps.example" in owner.get(page).text
        assert SECRET not in owner.get(page).text
        assert "Google client set" in owner.get(f"{console.url}/audit").text
        assert "steal" not in (tmp_path / "data/google-client.json").read_text()
        assert [path for path in (tmp_path / "data").iterdir() if path.stat().st_mode & 0o077] == []

        elsewhere = Visitor().sign_in(console, f"{statuses.index(200)}@acme.example")
        security = f"{console.url}/accounts/security"
        assert len(re.findall(r'name="session" value="\d+"', elsewhere.get(security).text)) == 1
        elsewhere.submit(f"{console.url}/accounts/sessions/end", session="others")
        assert "/accounts/login/" in owner.get(security).url


def test_the_link_dies_with_age_or_with_the_first_user(tmp_path):
    with started(tmp_path, "serve", GOOGLE_CLIENT_ID="from-env", GOOGLE_CLIENT_SECRET=SECRET) as console:
        link = console.find(LINK)
        query(tmp_path, "UPDATE organizations_setuplink SET expires_at = datetime('now', '-1 second')")
        assert Visitor().get(link).status_code == 404
        query(tmp_path, "UPDATE organizations_setuplink SET expires_at = datetime('now', '+1 hour')")
        assert Visitor().get(link).status_code == 200
        run(tmp_path, "adduser", "mia@acme.example", "--org", "acme", "--role", "Owner", stdin=PASSWORD)
        assert Visitor().get(link).status_code == 404

        owner, page = Visitor().sign_in(console, "mia@acme.example"), f"{console.url}/setup/google"
        assert "environment sets this client" in owner.get(page).text
        assert owner.submit(page, pasted="{}").status_code == 409


def test_adduser_asks_only_a_new_person_for_a_password(tmp_path):
    def add(organization, role, stdin=""):
        return run(
            tmp_path, "adduser", "Ben@Acme.example", "--org", organization, "--role", role, stdin=stdin
        )

    assert "needs a password" in refusal(add("acme", "admin"))
    assert "to acme as developer" in add("acme", "MEMBER", f"{PASSWORD}\r\n").stdout
    assert "password is unchanged" in add("beta", "viewer").stdout
    assert "There is no role" in refusal(add("gamma", "boss"))


def test_the_server_reads_chunks_and_finishes_requests_before_it_stops(tmp_path):
    with started(tmp_path, "serve") as console:
        assert "Another Console" in refusal(run(tmp_path, "serve", "--port", "0"))
        refresh = f"{console.url}/api/cli/auth/refresh"
        too_large = Visitor().post(refresh, (b" " * 2**20 for _ in range(17)))
        assert (too_large.status_code, too_large.json()["error"]["code"]) == (413, "PAYLOAD_INVALID")

        with socket.create_connection(("127.0.0.1", console.port), timeout=30) as slow:
            slow.sendall(
                b"POST /api/cli/auth/refresh HTTP/1.1\r\nHost: localhost\r\n"
                b"Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n"
            )
            assert Visitor().get(f"{console.url}/healthz").status_code == 200
            console.process.terminate()
            with pytest.raises(subprocess.TimeoutExpired):
                console.process.wait(0.4)
            slow.sendall(b"1\r\n]\r\n0\r\n\r\n")
            assert b"not valid JSON" in slow.makefile("rb").read()
        assert console.process.wait(30) == 0
