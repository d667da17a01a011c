"""The `Channel` for one Slack app, put together from its listener, receiver and poster."""

import threading

from ravi_cli.runtime.channels.base import Chat, Inbox
from ravi_cli.runtime.channels.slack import api
from ravi_cli.runtime.channels.slack.people import People
from ravi_cli.runtime.channels.slack.poster import Poster
from ravi_cli.runtime.channels.slack.receiver import Receiver
from ravi_cli.runtime.channels.slack.socket_mode import Listener
from ravi_cli.runtime.machine.instances import Instance

# Slack waits 3 seconds for an acknowledgement, and the author is looked up before it.
LOOKUP_SECONDS = 2


class Slack:
    """One connected Slack app. It listens in a background thread until it is closed."""

    def __init__(self, instance: Instance, inbox: Inbox) -> None:
        token, url = instance.secrets["botToken"], instance.config.get("apiUrl")
        web = api.client(token, url)
        people = People(api.client(token, url, timeout=LOOKUP_SECONDS), instance.config)
        self._closed = threading.Event()
        self._poster = Poster(web, self._closed)
        self._receiver = Receiver(instance, inbox, people, self._poster, self._closed)
        self._listener = Listener(web, instance.secrets["appToken"], self._receiver.take, self._closed)
        threading.Thread(target=self._listener.run, name="slack-socket", daemon=True).start()

    @property
    def trouble(self) -> str | None:
        return self._listener.trouble or self._receiver.trouble

    @trouble.setter
    def trouble(self, sentence: str | None) -> None:
        self._listener.trouble = sentence

    def send(self, chat: Chat, text: str) -> None:
        self._poster.send(chat.id, chat.thread, text)

    def close(self) -> None:
        self._closed.set()
