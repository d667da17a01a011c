"""The parts of the operating commands that need a worker's secrets."""

from connectors.errors import ClientMissing, ClientRejected, GoogleUnavailable
from connectors.google import oauth
from ravi_console.core import crypto
from ravi_console.core.errors import Conflict
from ravi_console.core.tasks import task
from ravi_console.operations import stored_tokens


@task
def count_tokens(after: str) -> stored_tokens.Batch:
    return stored_tokens.batch(crypto.token_sealer(), after=after, reseal=False)


@task
def reseal_tokens(after: str, key_id: str) -> stored_tokens.Batch:
    sealer = crypto.token_sealer()
    if sealer.key_id.hex() != key_id:
        raise Conflict(
            "A worker has started with another first token key. Run `ravi-console rotate-key` again."
        )
    return stored_tokens.batch(sealer, after=after, reseal=True)


@task
def try_google_client() -> str:
    """Google checks the client before the code, so a made-up code shows what it thinks of the client."""
    try:
        oauth.exchange("made-up-by-ravi-console-doctor", crypto.new_secret())
    except oauth.GrantDead:
        return "accepted"
    except ClientRejected:
        return "rejected"
    except ClientMissing:
        return "missing"
    except GoogleUnavailable:
        pass
    return "no answer"
