"""The Celery tasks of `doctor` and `rotate-key`: the steps that need secrets which only a worker has."""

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
    """Return whether Google accepts our client: "accepted", "rejected", "missing" or "no answer".

    It exchanges a made-up code. Google checks the client before the code, so the error shows which of them is
    wrong.
    """
    try:
        oauth.exchange("made-up-by-ravi-console-doctor", crypto.new_secret())
    except oauth.InvalidGrant:
        return "accepted"
    except ClientRejected:
        return "rejected"
    except ClientMissing:
        return "missing"
    except GoogleUnavailable:
        pass
    return "no answer"
