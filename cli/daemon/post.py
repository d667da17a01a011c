"""Sending to chats, whichever channel they are on."""

import logging

from cli.channels import local
from cli.channels.base import Channel, Chat, NotDelivered
from cli.daemon.login import Login
from cli.errors import CliError
from cli.machine import chats

log = logging.getLogger(__name__)


class Post:
    def __init__(self) -> None:
        self.channels: dict[str, Channel] = {local.NAME: local.Local()}

    def send(self, login: Login, chat: Chat, text: str) -> CliError | None:
        """Returns why it did not arrive."""
        try:
            if not (channel := self.channels.get(chat.instance)):
                raise NotDelivered(f"{chat.instance} is not connected.")
            channel.send(chat, text)
        except NotDelivered as reason:
            failure = CliError("NOT_DELIVERED", f"A message to {chat.address} was not delivered. {reason}")
            log.error(failure.message)
            return failure
        return None

    def send_privately(self, login: Login, contact_id: str, text: str, *, near: Chat | None) -> None:
        is_theirs = near and near.contact and near.contact.id == contact_id
        if chat := near if is_theirs else chats.private_with(contact_id):
            self.send(login, chat, text)
        else:
            log.error("A private message to %s was not delivered: they have not written here.", contact_id)
