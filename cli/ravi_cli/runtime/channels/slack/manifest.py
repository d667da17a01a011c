"""The Slack app's manifest, with the scopes and events that it needs."""

from ravi_cli.errors import Json

NEEDED_SCOPES = ("app_mentions:read", "chat:write", "im:history", "users:read", "users:read.email")
GROUP_DM_SCOPE = "mpim:history"


def app_manifest(name: str) -> Json:
    """Return the manifest to paste into Slack to create an app called `name`."""
    return {
        "display_information": {"name": name, "description": "An agent of Ravi Console."},
        "features": {
            "app_home": {
                "home_tab_enabled": False,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "bot_user": {"display_name": name, "always_online": True},
        },
        "oauth_config": {"scopes": {"bot": sorted((*NEEDED_SCOPES, GROUP_DM_SCOPE))}},
        "settings": {
            "event_subscriptions": {"bot_events": ["app_mention", "message.im", "message.mpim"]},
            "socket_mode_enabled": True,
            "org_deploy_enabled": False,
            "token_rotation_enabled": False,
        },
    }
