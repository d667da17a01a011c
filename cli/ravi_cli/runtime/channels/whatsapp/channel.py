"""The `Channel` for one WhatsApp number, put together from its webhook and its outbox."""

import threading

from ravi_cli.runtime.channels.base import Channel, Chat, Inbox, Incoming, NotDelivered, WindowClosed
from ravi_cli.runtime.channels.whatsapp import events
from ravi_cli.runtime.channels.whatsapp.graph import Failure, Graph
from ravi_cli.runtime.channels.whatsapp.outbox import Outbox
from ravi_cli.runtime.channels.whatsapp.webhook import Webhook
from ravi_cli.runtime.machine.instances import Instance

FIRST_RETRY = 0.5
_SLOWEST_RETRY = 60
_CHECK_EVERY = 15 * 60


class _WhatsApp:
    """One connected WhatsApp number."""

    def __init__(self, instance: Instance, inbox: Inbox) -> None:
        self.trouble: str | None = "Connecting."
        self._instance, self._inbox = instance, inbox
        self._phone_id = instance.config["account"]
        self._closing, self._check_now = threading.Event(), threading.Event()
        self._graph = Graph(
            self._phone_id,
            instance.secrets["token"],
            instance.secrets["app_secret"],
            instance.config.get("apiUrl", ""),
        )
        self._outbox = Outbox(instance, self._graph, inbox, self._closing)
        self._webhook: Webhook | None = None
        self._webhook_lock = threading.Lock()
        threading.Thread(target=self._watch, name="whatsapp-watch", daemon=True).start()

    def _watch(self) -> None:
        """Keep `trouble` current until the channel is closed, checking more often while something is wrong."""
        pause = FIRST_RETRY
        while not self._closing.is_set():
            self.trouble = self._start_webhook() or self._check_token()
            self._check_now.wait(pause if self.trouble else _CHECK_EVERY)
            self._check_now.clear()
            pause = min(pause * 2, _SLOWEST_RETRY) if self.trouble else FIRST_RETRY

    def _start_webhook(self) -> str | None:
        """Start the webhook's server unless it is running, and return what went wrong, if anything."""
        config = self._instance.config
        with self._webhook_lock:
            if self._webhook or self._closing.is_set():
                return None
            try:
                self._webhook = Webhook(
                    config["port"],
                    verify_token=config["verifyToken"],
                    app_secret=self._instance.secrets["app_secret"],
                    deliver=self._handle_webhook,
                )
            except OSError as error:
                return f"Cannot listen on port {config['port']}: {error.strerror}."
        return None

    def _check_token(self) -> str | None:
        """Make a harmless call to Meta, and return what went wrong, if anything."""
        try:
            self._graph.title()
        except Failure as failure:
            return str(failure)
        return None

    def _handle_webhook(self, body: bytes) -> None:
        """Pass a webhook's messages to the daemon, and its bounces to the outbox."""
        for event in events.read(body, instance=self._instance.name, phone_id=self._phone_id):
            if isinstance(event, Incoming):
                self._inbox.receive(event)
            else:
                self._outbox.bounced(event)

    def send(self, chat: Chat, text: str) -> None:
        try:
            self._outbox.send(chat, text)
        except NotDelivered as reason:
            if not isinstance(reason, WindowClosed):  # The token may have expired, so check it now.
                self._check_now.set()
            raise

    def close(self) -> None:
        self._closing.set()
        self._check_now.set()
        with self._webhook_lock:
            if self._webhook:
                self._webhook.close()
                self._webhook = None
        self._graph.close()


def connect(instance: Instance, inbox: Inbox) -> Channel:
    """Start the channel for one WhatsApp number. It starts listening in the background."""
    return _WhatsApp(instance, inbox)
