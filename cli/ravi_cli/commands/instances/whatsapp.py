"""`ravi instances add whatsapp`."""

import os
from contextlib import closing
from itertools import count
from secrets import token_urlsafe

import click

from ravi_cli.commands.instances.base import add_instance, instance_options
from ravi_cli.errors import CliError, Json
from ravi_cli.runtime.machine import instances
from ravi_cli.terminal.command import Command, Matching
from ravi_cli.terminal.output import say

_FIRST_PORT = 8790
_SECRETS = {
    "token": ("RAVI_WHATSAPP_TOKEN", "The access token"),
    "app_secret": ("RAVI_WHATSAPP_APP_SECRET", "The app secret"),
}


def _fetch_title(phone_id: str, secrets: dict[str, str]) -> str:
    """Ask Meta for the number's display name, which also verifies the secrets."""
    from ravi_cli.runtime.channels.whatsapp.graph import (  # pywa is too slow to import for --help.
        Failure,
        Graph,
    )

    with closing(Graph(phone_id, secrets["token"], secrets["app_secret"])) as graph:
        try:
            return graph.title()
        except Failure as failure:
            if failure.temporary:
                raise CliError("SERVER_UNAVAILABLE", str(failure), "Try again in a moment.") from None
            hint = "Compare --phone-id and both secrets with your app's pages at developers.facebook.com."
            raise CliError("CHANNEL_REFUSED", str(failure), hint) from None


def _choose_settings(phone_id: str, port: int | None, template: str | None) -> Json:
    """Return the number's webhook port, template and verify token.

    What is not given stays as it was, so that replacing the secrets needs no change at the proxy or at Meta.
    """
    numbers = [instance for instance in instances.every() if instance.channel == "whatsapp"]
    before = next((n.config for n in numbers if n.config["account"] == phone_id), {})
    taken = {n.config["port"]: n.name for n in numbers if n.config["account"] != phone_id}
    if port in taken:
        raise CliError("CONFLICT", f"The instance {taken[port]} has port {port}.", "Choose another --port.")
    if template is None:
        template = before.get("template")
    elif template == "clear":
        template = None
    elif ":" not in template:
        template += ":en_US"
    return {
        "port": port or before.get("port") or next(free for free in count(_FIRST_PORT) if free not in taken),
        "template": template,
        "verifyToken": before.get("verifyToken") or token_urlsafe(24),
    }


@click.command(
    "whatsapp",
    cls=Command,
    example="ravi instances add whatsapp phone --agent desk --phone-id 106540352242922",
)
@instance_options
@click.option(
    "--phone-id",
    required=True,
    type=Matching("ID", "[0-9]{1,32}", "a phone number ID, which is all digits"),
    help="Meta's phone number ID, which is not the number.",
)
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    metavar="N",
    help=f"The webhook's port on loopback. The first from {_FIRST_PORT} that no instance has, by default.",
)
@click.option(
    "--template",
    type=Matching("NAME[:LANG]", "[a-z0-9_]{1,512}(:[a-z]{2,3}(_[A-Z]{2,3})?)?", "like answer_waiting:en_US"),
    metavar="NAME[:LANG]",
    help="An approved template that asks someone to write again after 24 hours. `clear` removes it.",
)
def add(name: str, agent_id: str, phone_id: str, port: int | None, template: str | None) -> None:
    """Connect a WhatsApp Business number.

    Its secrets come from RAVI_WHATSAPP_TOKEN and RAVI_WHATSAPP_APP_SECRET, or are asked for.
    """
    settings = _choose_settings(phone_id, port, template)
    add_instance(
        name,
        agent_id,
        channel="whatsapp",
        asks_for=_SECRETS,
        verify=lambda secrets: {
            "apiUrl": os.environ.get("RAVI_WHATSAPP_URL", ""),
            "account": phone_id,
            "title": _fetch_title(phone_id, secrets),
            **settings,
        },
    )
    say(f"Have your HTTPS proxy forward a public address to http://127.0.0.1:{settings['port']}/")
    say("With the daemon running, enter these in your Meta app, under WhatsApp > Configuration:")
    say("  Callback URL:    that public address")
    say(f"  Verify token:    {settings['verifyToken']}")
    say("  Webhook fields:  messages")
