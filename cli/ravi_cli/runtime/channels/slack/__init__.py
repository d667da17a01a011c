"""The Slack channel. It uses Socket Mode, so the daemon connects outward and needs no public address.

- `channel`: puts the parts together.
- `socket_mode`, `receiver`: keep the socket open, and pass its messages to the daemon.
- `events`, `people`: find the message in an event, and look up its author.
- `poster`, `markup`: post answers, and convert to and from Slack's markup.
- `api`: the Web API client and its errors.
- `manifest`, `credentials`: set an app up, and check its tokens.
"""

from ravi_cli.runtime.channels.base import Channel, Inbox
from ravi_cli.runtime.machine.instances import Instance


def connect(instance: Instance, inbox: Inbox) -> Channel:
    """Start the channel for one Slack app. It connects in the background."""
    # Imported late, since `ravi instances --help` loads this package and has no use for slack_sdk.
    from ravi_cli.runtime.channels.slack.channel import Slack

    return Slack(instance, inbox)
