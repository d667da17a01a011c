"""Slack, in Socket Mode: the daemon connects outward and needs no public address."""

from ravi_cli.runtime.channels.base import Channel, Inbox
from ravi_cli.runtime.machine.instances import Instance


def connect(instance: Instance, inbox: Inbox) -> Channel:
    # Imported late, since `ravi instances --help` loads this package and has no use for slack_sdk.
    from ravi_cli.runtime.channels.slack.channel import Slack

    return Slack(instance, inbox)
