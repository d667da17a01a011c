"""Checks a Slack app's bot token and app-level token, and explains what is wrong with them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from slack_sdk import WebClient
from slack_sdk.web import SlackResponse

from ravi_cli.errors import CliError, Json, usage_error, without_none
from ravi_cli.runtime.channels.slack import api
from ravi_cli.runtime.channels.slack.manifest import NEEDED_SCOPES

_BOT_HINT = "Copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page."
_APP_HINT = "Under Basic Information, generate an app-level token (xapp-…) with the scope connections:write."


@contextmanager
def _explaining_failures(token: str, hint: str) -> Iterator[None]:
    """Turn a failed Slack call inside the block into a CliError that names which `token` was refused."""
    try:
        with api.calling():
            yield
    except api.Failure as failure:
        if failure.temporary:
            problem = f"Slack is not answering ({failure.code})."
            raise CliError(
                "SERVER_UNAVAILABLE", problem, "Try again.", retry_after=failure.retry_after
            ) from None
        raise CliError("CREDENTIALS_INVALID", f"Slack refused the {token} ({failure.code}).", hint) from None


def check_bot(web: WebClient) -> SlackResponse:
    """Check that the client's token is a bot's and has the needed scopes, and return Slack's facts about it."""
    with _explaining_failures("bot token", _BOT_HINT):
        bot = web.auth_test()
    if not bot.get("bot_id"):
        raise CliError("CREDENTIALS_INVALID", "The bot token is a person's, not a bot's.", _BOT_HINT)
    if (scopes := api.header(bot, "x-oauth-scopes")) is not None:
        granted = {scope.strip() for scope in scopes.split(",")}
        if missing := [scope for scope in NEEDED_SCOPES if scope not in granted]:
            raise CliError(
                "CREDENTIALS_INVALID",
                f"The Slack app lacks these scopes: {', '.join(missing)}.",
                "Paste what `ravi instances manifest` prints as its manifest, then reinstall it.",
            )
    return bot


def socket_url(web: WebClient, app_token: str) -> str:
    """Ask Slack for the address of a new Socket Mode connection."""
    with _explaining_failures("app-level token", _APP_HINT):
        return str(web.apps_connections_open(app_token=app_token)["url"])


def verify(secrets: dict[str, str]) -> Json:
    """Check both tokens with Slack, and return the config to store for the instance."""
    bot_token, app_token = secrets["botToken"], secrets["appToken"]
    if bot_token.startswith("xapp-") and app_token.startswith("xoxb-"):
        raise usage_error(
            "The two tokens are swapped.", "The bot token is xoxb-…, and the app-level one xapp-…."
        )
    if not bot_token.startswith("xoxb-"):
        raise usage_error("The bot token does not start with xoxb-.", _BOT_HINT)
    if not app_token.startswith("xapp-"):
        raise usage_error("The app-level token does not start with xapp-.", _APP_HINT)
    web = api.client(bot_token)
    bot = check_bot(web)
    with _explaining_failures("bot token", _BOT_HINT):
        app_id = web.bots_info(bot=bot["bot_id"])["bot"]["app_id"]
    socket_url(web, app_token)
    if (named := re.match(r"xapp-\d+-(A[A-Z0-9]+)-", app_token)) and named[1] != app_id:
        raise CliError("CREDENTIALS_INVALID", "The two tokens are of different Slack apps.", _APP_HINT)
    return without_none(
        # The account is the app, not the workspace. Slack divides an app's events among all of its sockets, so
        # two instances of one app would each miss some.
        account=app_id,
        title=f"@{bot['user']} in {bot['team']}",
        teamId=bot["team_id"],
        enterpriseId=bot.get("enterprise_id"),
        botUserId=bot["user_id"],
        # Stored, so that a daemon started without the variable does not send these tokens to another server.
        apiUrl=os.environ.get(api.URL_VARIABLE) or None,
    )
