from urllib.parse import urlsplit

from tests.emulator.mailbox import EMAIL


def test_the_emulator_and_its_front_listen_on_loopback(google):
    assert {urlsplit(url).hostname for url in (google.front.emulator_url, google.url)} == {"127.0.0.1"}


def test_connecting_goes_through_its_page_with_pkce(mia, google):
    assert google.front.grants == ["authorization_code"]
    assert [connection["status"] for connection in mia.connections()] == ["active"]
    assert EMAIL in mia.browser.read("/connectors")


def test_an_expired_token_is_refreshed_each_time(agent, google):
    google.add("Lunch")
    for _ in range(2):
        google.front.live_tokens.clear()
        assert agent.subjects() == ["Lunch"]
    assert google.front.grants == ["authorization_code", "refresh_token", "refresh_token"]


def test_a_401_inside_a_batch_is_refreshed(mia, agent, google):
    message = google.add("Lunch")
    mia.set_labels(only=["INBOX"])
    google.front.live_tokens.clear()
    assert agent.read(message["id"]).ok
    assert google.front.grants == ["authorization_code", "refresh_token"]


def test_a_wrong_client_secret_connects_nothing(console, settings):
    settings.GOOGLE_CLIENT_SECRET = "wrong"
    person = console.member(EMAIL, role="owner")
    assert person.connect().status_code != 500
    assert person.connections() == []
